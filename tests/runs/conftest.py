import pytest

pytest.register_assert_rewrite("harness", "reference")

from harness import LOOPS, Nbsim  # noqa: E402


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem():
    """Marks the cases that quick_cases names. A name that is gone would shrink the quick tier unnoticed."""
    made = yield
    if isinstance(made, list) and made and (mark := made[0].get_closest_marker("quick_cases")):
        cases = {item.callspec.id: item for item in made}
        for name in mark.args:
            assert name in cases, f"{made[0].originalname} has no case {name}"
            cases[name].add_marker("quick")
    return made


@pytest.fixture
def nbsim(tmp_path):
    return Nbsim(tmp_path)


@pytest.fixture(params=LOOPS)
def loops(request):
    """Both inner loops run on any device, so a CPU tests the GPU's too."""
    return request.param
