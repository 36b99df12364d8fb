"""Each way to install, with the source removed afterwards, and the manual's commands on those installs."""

import json
import re
import shutil

import pytest
from harness import read_snapshot, read_table, water
from installs import ROOT, blocks, follow, sh
from PIL import Image

FIRST_RUN = "nbsim example flock_2d > flock.json; nbsim run flock.json --set time.steps=3; ls out/flock"
IDENTITY = "git -c user.name=test -c user.email=test@example.org"


def follow_the_tutorial(folder, commands):
    peak = re.search(r"The drag peaks at (\d+) N", follow("docs/tutorial.md", folder, commands))
    assert 5 < int(peak[1]) < 100
    assert Image.open(folder / "pier.gif").n_frames == 31
    assert Image.open(folder / "force.png").width == Image.open(folder / "scene.png").width == 900
    assert (folder / "out/pier/report.html").read_text().count('<img src="data:image/png') == 4
    assert "Error of the finest run" in (folder / "convergence.html").read_text()
    assert (folder / "water_solids/solid_1_pier.stl").stat().st_size == 84 + 8 * 50


def test_meson_installs_all_that_it_promises(checkout, tmp_path):
    prefix = tmp_path / "prefix"
    sh(f"meson setup build --prefix {prefix} --libdir lib -Dtests=disabled -Doptimization=0", checkout)
    sh("meson install -C build", checkout)
    shutil.rmtree(checkout)

    def use(script):
        paths = {"PKG_CONFIG_PATH": prefix / "lib/pkgconfig", "LD_LIBRARY_PATH": prefix / "lib"}
        return sh(script, tmp_path / "empty", path=prefix / "bin", **paths)

    assert "particles_000001.hdf" in use(FIRST_RUN)
    assert "pier" in use(f"nbsim check {prefix}/share/nbsim/examples/chute/chute.json")
    assert "--max-wall-time" in use(f"MANWIDTH=200 man --warnings -l {prefix}/share/man/man1/nbsim.1")
    completing = (
        f". {prefix}/share/bash-completion/completions/nbsim; COMP_CWORD=2; COMP_WORDS=(nbsim run --re)"
    )
    assert use(completing + "; _nbsim; echo ${COMPREPLY[@]}") == "--resume\n"

    declared = set(
        re.findall(r"^NBSIM_API [^(]*?(\w+)\(", (prefix / "include/nbsim.h").read_text(), re.MULTILINE)
    )
    assert set(use(f"nm -Dj --defined-only {prefix}/lib/libnbsim.so.0").split()) == declared
    shutil.copy(ROOT / "docs/two_flocks.c", tmp_path / "empty")
    assert re.findall(
        "at time 5 it flies (....)", use(blocks("docs/c_api.md", "sh")[0] + "./two_flocks")
    ) == ["east", "west"]


def test_the_manual_works_on_a_wheel(checkout, environment, tmp_path):
    commands = environment / "bin"
    sh("pip wheel --quiet --no-deps --wheel-dir .. .", checkout, path=commands)
    shutil.rmtree(checkout)
    sh('pip install --quiet "$(ls nbsim-*.whl)[report]"', tmp_path, path=commands)
    assert "particles_000001.hdf" in sh(FIRST_RUN, tmp_path / "empty", path=commands)

    follow_the_tutorial(tmp_path / "tutorial", commands)
    follow("README.md", tmp_path / "readme", commands, skipped=1)
    follow("docs/pictures.md", tmp_path / "pictures", commands)
    follow("docs/python.md", tmp_path / "python", commands)
    follow("docs/terrain.md", tmp_path / "terrain", commands)


@pytest.mark.slow
def test_pip_installs_from_a_git_url(checkout, environment, tmp_path):
    sh(f"git init -q; git add -A; {IDENTITY} commit -qm all", checkout)
    url = f"git+file://localhost{checkout}"  # Older pips take no URL without a host.
    sh(f"pip install --quiet 'nbsim[report] @ {url}'", tmp_path, path=environment / "bin")
    shutil.rmtree(checkout)
    again = 'import nbsim; print(len(nbsim.run("flock.json", "again", settings={"time.steps": 3})))'
    script = f"{FIRST_RUN}; python -c '{again}'"
    assert sh(script, tmp_path / "empty", path=environment / "bin").endswith("summary.json\n2\n")
    follow_the_tutorial(tmp_path / "tutorial", environment / "bin")


@pytest.mark.slow
def test_an_editable_install_finds_its_library(checkout, environment, tmp_path):
    install = "pip install --quiet meson-python; pip install --quiet --no-build-isolation -e ."
    sh(install + " -Csetup-args=-Doptimization=0", checkout, path=environment / "bin")
    count = "python -c 'import nbsim; print(nbsim.neighbors([[0, 0], [0, 1]], 2))'"
    assert sh(count, tmp_path / "empty", path=environment / "bin") == "[1 1]\n"


@pytest.mark.slow
def test_the_source_archive_builds(checkout):
    sh(
        f"git init -q; git add -A; {IDENTITY} commit -qm all; meson setup build; meson dist -C build",
        checkout,
    )
    assert len(list(checkout.glob("build/meson-dist/nbsim-*.tar.xz"))) == 1


def test_what_the_manual_adds_works_in_a_build_without_mpi(checkout):
    for block in blocks("docs/architecture.md", "c"):
        path = block.split()[1]
        (checkout / path).write_text(block)
        top, folder, rest = path.split("/", 2)
        listing, name, start = (
            (f"src/{folder}", rest, "+= files(")
            if top == "src"
            else (top, f"{folder}/{rest}", "other_kernels = files(")
        )
        listing = checkout / listing / "meson.build"
        listing.write_text(listing.read_text().replace(start, f"{start}'{name}',"))
    (checkout / "two.json").write_text(
        """{"domain": {"min": [0, 0], "max": [9, 9]}, "model": {"type": "drift", "rate": 2},
        "particles": [{"positions": [[4, 4], [4, 4.5]], "velocities": [[1, 0], [0, 0]]}],
        "probes": [{"name": "middle", "type": "centroid", "from": [1, 2]}, {"name": "first", "type": "msd"}],
        "time": {"steps": 1, "dt": 0.1}}"""
    )
    halves = water([([0, 0], [0.1, 0.1]), ([0.1, 0], [0.2, 0.1])], [0.2, 0.2], end=0.02)
    halves["particles"][1]["density"] = 3000
    halves["probes"] = [{"name": "middle", "type": "centroid", "from": [0, 0]}]
    (checkout / "dyed.json").write_text(json.dumps(halves | {"output": {"fields": ["dye"]}}))
    script = """
        edits='s|X(custom)|& X(drift)|; s|X(msd)|& X(centroid)|; s|X(neighbors)|& X(dye)|'
        sed -i "$edits" src/models/registry.c
        meson setup build -Dtests=disabled -Dmpi=disabled -Doptimization=0; ninja -C build nbsim
        build/nbsim run dyed.json; build/nbsim run two.json; tail -n 1 out/two/probes.csv"""
    row = [float(cell) for cell in sh(script, checkout).split(",")[-3:]]
    assert row == pytest.approx([3.05, 2.25, (0.08**2 + 0.02**2) / 2], rel=1e-4)
    assert read_table(checkout / "out/dyed/probes.csv")["middle_x"][0] == pytest.approx(0.125, rel=1e-4)
    dye = read_snapshot(checkout / "out/dyed/particles_000001.hdf").dye
    assert dye.mean() == pytest.approx(0.5, abs=1e-5)
    assert 20 < ((dye > 0.1) & (dye < 0.9)).sum() < 150
    assert "libmpi" not in sh("ldd build/nbsim", checkout)
    launched = sh("build/nbsim run two.json 2>&1 || echo code $?", checkout, OMPI_COMM_WORLD_SIZE=2)
    assert re.search("built without MPI.*code 3", launched, re.DOTALL)
