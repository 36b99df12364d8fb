import pytest

pytest.register_assert_rewrite("harness", "reference")

from harness import LOOPS, Nbsim  # noqa: E402


@pytest.fixture
def nbsim(tmp_path):
    return Nbsim(tmp_path)


@pytest.fixture(params=LOOPS)
def loops(request):
    """Both inner loops run on any device, so a CPU tests the GPU's too."""
    return request.param
