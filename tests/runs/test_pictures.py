"""What nbsim plot shows and hides in 3D, agents' darts and trails, and the picture of nbsim check."""

import itertools
import os
import subprocess
import sys

import gallery
import nbsim as package
import numpy as np
import pytest
from harness import ROOT, box, drifters, example, water
from nbsim.plot import charts
from nbsim.plot.agents import Agents
from nbsim.plot.look import Look
from nbsim.plot.pictures import scene_of
from PIL import Image
from test_plot import is_solid, pixels, plot

PYTHON = {"PYTHONPATH": str(ROOT / "src/python")}
POOL = water([([0, 0, 0], [0.6, 0.4, 0.2])], [0.6, 0.4, 0.3], end=0, spacing=0.025)


class Picture:
    def __init__(self, folder, **look):
        self.run = package.open(folder)
        self.scene = scene_of(self.run, Look(**look))
        self.pixels = np.asarray(self.scene.image(self.run[-1])).astype(int)

    def at(self, *point):
        x, y = self.scene.camera.project(np.array(point, float)).astype(int)
        return self.pixels[-1 - y, x]


def is_blue(color):
    return color[..., 2] - color[..., 0] > 50


def with_solids(scenario, *solids):
    return scenario | {"solids": [*scenario["solids"], *solids]}


# ---- 3D ----


@pytest.mark.tools
def test_water_is_whole_and_is_hidden_by_a_post_but_not_by_its_tank(nbsim):
    folder = nbsim.run(with_solids(POOL, {"shape": box([0.25, 0.05, 0], [0.35, 0.1, 0.4])})).folder
    front = Picture(folder, view=(20, -90))
    assert all(is_blue(front.at(x, 0, 0.1)) for x in np.linspace(0.02, 0.58, 50))
    assert is_blue(front.at(0.1, 0.3, 0.2))
    assert not is_blue(front.at(0.3, 0.3, 0.2))
    assert is_blue(Picture(folder, view=(20, 90)).at(0.3, 0.3, 0.2))
    assert is_blue(Picture(folder, view=(20, -90), opacity=0).at(0.3, 0.3, 0.2))
    # The camera puts the water's level where VTK draws it, to a fifth of a spacing.
    level = Picture(folder, view=(0, -90))
    assert (is_blue(level.at(0.1, 0, 0.195)), is_blue(level.at(0.1, 0, 0.21))) == (True, False)
    balls = Picture(folder, view=(20, -90), particles=True)
    rows = [
        np.array([one.at(x, 0.0125, 0.1125) for x in np.linspace(0.02, 0.2, 99)]) for one in (balls, front)
    ]
    assert rows[0].std(axis=0).max() > 3 * rows[1].std(axis=0).max()


@pytest.mark.tools
def test_a_cut_midway_between_two_layers_has_no_holes(nbsim):
    folder = nbsim.run(POOL).folder
    for place in (0.075, 0.1, 0.175, 0.3):
        cut = Picture(folder, slice=f"y={place}")
        (left, low), (right, high) = cut.scene.project(np.array([[0.01, 0, 0.01], [0.59, 0, 0.19]])).astype(
            int
        )
        assert is_blue(cut.pixels[-high:-low, left:right]).mean() > 0.99


@pytest.mark.tools
def test_a_cut_outside_the_domain_is_refused(nbsim, capsys):
    plot(nbsim.run(POOL).folder, "--slice", "y=4", code=2)
    assert "from 0 to 0.4" in capsys.readouterr().err


@pytest.mark.tools
def test_a_cup_is_glass_and_a_sunken_body_shows(nbsim):
    cup = box([-0.1] * 3, [0.7, 0.5, 0.5], subtract=[box([0, 0, 0], [0.6, 0.4, 0.6])])
    stone = {"shape": box([0.25, 0.1, 0.05], [0.35, 0.2, 0.15]), "free": True, "density": 2000}
    domain = {"min": [-0.1] * 3, "max": [0.7, 0.5, 0.6]}
    folder = nbsim.run(POOL | {"domain": domain, "solids": [{"shape": cup}, stone]}).folder
    picture = Picture(folder, view=(5, -90))
    assert is_blue(picture.at(0.1, 0.1, 0.1))
    assert picture.at(0.1, 0.1, 0.1)[2] - picture.at(0.3, 0.1, 0.1)[2] > 25
    assert not is_blue(Picture(folder, view=(5, -90), opacity=1).at(0.1, 0.1, 0.1))


@pytest.mark.tools
def test_map_coordinates_give_the_same_picture(nbsim):
    def picture(origin):
        def shifted(low, high):
            return box(np.add(low, origin), np.add(high, origin))

        corners = shifted([0, 0, -0.1], [0.6, 0.4, 0.4])
        scenario = POOL | {
            "domain": {key: corners[key] for key in ("min", "max")},
            "particles": [{"shape": shifted([0.1, 0.1, 0], [0.3, 0.3, 0.2])}],
            "solids": [{"shape": shifted([0, 0, -0.1], [0.6, 0.4, 0])}],
        }
        made = Picture(nbsim.run(scenario).folder)
        places = itertools.product(np.linspace(0.11, 0.59, 13), np.linspace(0.11, 0.39, 8))
        return np.array([made.at(*np.add([x, y, 0.001], origin)) for x, y in places])

    near, far = picture([0, 0, 0]), picture([512000, 5403000, 400])
    assert 10 < is_blue(near).sum() < 90
    assert np.percentile(abs(near - far), 90) < 6


@pytest.mark.tools
def test_an_agent_under_the_ground_shows_faintly(nbsim, tmp_path):
    (tmp_path / "hill.csv").write_text("0,0,0,0\n" * 2 + "9,9,9,9\n" + "0,0,0,0\n")
    scenario = drifters([[12, 35, 2], [28, 35, 19]], [0, 0, 0], [40, 40, 20], velocities=[[1, 0, 0]] * 2)
    hill = {"shape": {"type": "heightmap", "file": str(tmp_path / "hill.csv"), "cell": 10}}
    folder = nbsim.run(scenario | {"solids": [hill]}).folder
    usual, opaque = (Picture(folder, view=(5, -90), opacity=opacity) for opacity in (None, 1))
    ground, seen = opaque.at(12, 35, 2), usual.at(28, 35, 19)
    assert ground[1] > ground[0] > ground[2]
    assert seen[0] > seen[1] + 50
    assert usual.at(12, 35, 2) == pytest.approx((ground + seen) / 2, abs=20)


@pytest.mark.tools
def test_each_kind_of_file_is_written_quietly_and_a_missing_library_is_named(nbsim, tmp_path):
    flock = drifters([[1, 1, 1]], [0, 0, 0], [9, 9, 9], velocities=[[1, 1, 1]], steps=3)
    folder = nbsim.run(flock).folder
    for name, start in {"a.pdf": b"%PDF", "a.svg": b"<?xml", "a.jpg": b"\xff\xd8", "a.gif": b"GIF"}.items():
        plot(folder, "--output", folder / name, "--width", 300)
        assert (folder / name).read_bytes().startswith(start)
    assert Image.open(folder / "a.jpg").width == 300

    def without(*libraries):
        for name in libraries:  # the loader stops at a file that it cannot read
            (tmp_path / name).touch()
        words = [sys.executable, "-m", "nbsim.plot", folder, "--time", "0"]
        env = os.environ | PYTHON | {"LD_LIBRARY_PATH": str(tmp_path), "DISPLAY": ""}
        done = subprocess.run(words, env=env, capture_output=True, text=True, check=False)
        return done.returncode, done.stdout + done.stderr

    for libraries in (("libEGL.so.1", "libEGL.so"), ("libX11.so.6", "libX11.so")):
        assert without(*libraries) == (0, f"written to {folder / 'picture.png'}\n")
    code, message = without("libOSMesa.so.8", "libOSMesa.so.6", "libOSMesa.so")
    assert (code, "apt install libosmesa6" in message) == (3, True)


@pytest.mark.tools
@pytest.mark.parametrize("name", ["water", "heat"])
def test_a_run_of_an_earlier_release_is_drawn(name, tmp_path):
    plot(ROOT / "tests/fixtures/format_1" / name, "--labels", "--output", tmp_path / "a.png")
    picture = pixels(tmp_path / "a.png")
    assert is_blue(picture[:, :700]).mean() > 0.02 < is_solid(picture).mean()


# ---- Agents ----


def test_a_trail_is_the_path_without_its_step_across_a_periodic_face(nbsim):
    starts, velocities = np.array([[7.5, 2], [1, 5]]), np.array([[0.6, 0], [0.3, 0.4]])
    scenario = drifters(starts, [0, 0], [10, 10], boundary="periodic", velocities=velocities, steps=8)
    run = package.open(nbsim.run(scenario).folder)
    trails = Agents(run, [run[0]], 10, trail=5.5).trails(run[-1])
    for row, times in ((0, [8, 7, 6, 4, 3]), (1, [8, 7, 6, 5, 4, 3])):
        pairs = np.array([[time, max(time - 1, 2.5)] for time in times])
        expected = (starts[row] + pairs[..., None] * velocities[row]) % 10
        assert trails.ends[trails.rows == row] == pytest.approx(expected, abs=1e-4)
    # With snapshots a third of the scene apart, the path between them is not known.
    assert len(Agents(run, [run[0]], 1.5, trail=None).trails(run[-1]).ends) == 0


def test_trails_follow_ids_through_births_and_deaths(nbsim):
    settings = [
        "time.end=0.5",
        "output.interval=0.05",
        "model.parameters.speed=1",
        "model.parameters.lambs=5",
    ]
    scenario = ROOT / "configs/rules/predator_prey.json"
    nbsim("run", scenario, "--output", "run", *(f"--set={each}" for each in settings))
    run = package.open(nbsim.folder / "run")
    snapshots, agents = list(run), Agents(run, [run[0]], 40, trail=0.5)
    last, trails = snapshots[-1], agents.trails(snapshots[-1])
    assert np.setdiff1d(last.id, snapshots[0].id).size > 100 < np.setdiff1d(snapshots[0].id, last.id).size
    lengths = set()
    for row in np.unique(trails.rows)[::5]:
        path = np.array(
            [one.position[one.id == last.id[row]][0] for one in snapshots if last.id[row] in one.id]
        )
        steps = np.stack([path[:0:-1], path[-2::-1]], axis=1)
        assert trails.ends[trails.rows == row] == pytest.approx(steps[np.ptp(steps, axis=1).max(axis=1) < 20])
        lengths.add(len(steps))
    assert len(lengths) > 3


@pytest.mark.tools
@pytest.mark.parametrize("more", [[], [5]], ids=["2D", "3D"])
def test_a_dart_points_ahead_and_its_trail_lies_behind(nbsim, more):
    velocities = [[0.5, *[0] * len(more), 0]]
    scenario = drifters(
        [[2, *more, 5]], [0] * (2 + len(more)), [10] * (2 + len(more)), velocities=velocities, steps=6
    )
    folder = nbsim.run(scenario).folder

    def widths(trail):
        """Of what is colored, column by column, left of the key."""
        plot(folder, "--time", 6, "--view", 0, -90, "--width", 1800, "--trail", trail)
        return (np.ptp(pixels(folder / "picture.png")[:, :1400], axis=2) > 25).sum(axis=0)

    dart, both = widths(0), widths(4)
    columns = np.flatnonzero(dart)
    assert dart[columns[-5:]].sum() < dart[columns[:10]].sum() / 3
    assert np.flatnonzero(both)[-1] == columns[-1]
    assert np.flatnonzero(both)[0] < columns[0] - 100


# ---- Labels ----


@pytest.mark.tools
@pytest.mark.parametrize("more", [[], [0.2]], ids=["2D", "3D"])
def test_names_stay_text_and_do_not_overlap(nbsim, more):
    names = [f"$\\frac{{{k}$ <b>" for k in range(10)]
    probes = [
        {"name": name, "type": "pressure", "at": [0.6, *more, 0.01 * k]} for k, name in enumerate(names)
    ]
    scenario = water([([0, *[0] * len(more), 0], [0.6, *more, 0.2])], [0.6, *more, 0.3], end=0, spacing=0.025)
    face = {"min": [0, *[0] * len(more), 0], "max": [0, *more, 0.2]}
    inlet = {"name": "feed", "type": "inlet", "velocity": [0.1, *[0] * len(more), 0]} | face
    probes += [{"name": "in", "type": "volume_in", "opening": "feed"}, {"name": "all", "type": "mass"}]
    folder = nbsim.run(scenario | {"probes": probes, "openings": [inlet]}).folder
    figure = Picture(folder, labels=True).scene.figure
    labels = [text for axes in figure.axes for text in axes.texts if text.get_bbox_patch()]
    assert [label.get_text() for label in labels] == ["inlet feed: in", *names]
    boxes = [label.get_bbox_patch().get_window_extent() for label in labels]
    assert not any(a.overlaps(b) for a, b in itertools.combinations(boxes, 2))
    keys = [axes.get_tightbbox() for axes in figure.axes if axes.get_ylabel() == "speed, m/s"]
    assert not any(each.overlaps(keys[0]) for each in boxes)
    assert all(figure.bbox.contains(*corner) for each in boxes for corner in each.corners())


@pytest.mark.tools
def test_check_draws_the_probe_where_it_is_and_leaves_nothing_behind(nbsim, tmp_path_factory):
    programs, scratch = tmp_path_factory.mktemp("bin"), tmp_path_factory.mktemp("scratch")
    (programs / "nbsim-plot").write_text(f'#!/bin/sh\nexec "{sys.executable}" -m nbsim.plot "$@"\n')
    (programs / "nbsim-plot").chmod(0o755)
    env = PYTHON | {"PATH": f"{programs}:{os.environ['PATH']}", "TMPDIR": str(scratch)}
    scenario = water([([0, 0], [0.6, 0.2])], [0.6, 0.3], end=1, spacing=0.025)
    scenario |= {"probes": [{"name": "a", "type": "level", "at": [0.15]}], "sweep": {"seed": [1, 2]}}
    path = nbsim.write(scenario)
    nbsim("check", path, "--picture=-a scene.png", env=env)
    picture = pixels(nbsim.folder / "-a scene.png")
    wet = np.flatnonzero(is_blue(picture).sum(axis=0) > 100)
    wet = wet[: np.argmax(np.diff(wet, append=9999) > 20) + 1]  # without the key
    gauge = (picture[..., 0] - picture[..., 2] > 60).sum(axis=0).argmax()
    assert (gauge - wet[0]) / np.ptp(wet) == pytest.approx(0.25, abs=0.01)
    assert "must end in .png" in nbsim("check", path, "--picture", "a.gif", code=2).err
    nbsim("check", path, "--picture", path / "a.png", env=env, code=4)
    assert not list(scratch.iterdir())
    assert {each.name for each in nbsim.folder.iterdir()} == {path.name, "-a scene.png"}


# ---- Units and the gallery ----


@pytest.mark.quick
def test_a_column_has_its_own_unit():
    scenario = example("wave_flap")
    units = [charts.unit_of(probe, probe["name"], scenario) for probe in scenario["probes"]]
    assert units == ["degrees", "W/m", "J/m", "N/m"]
    pose = {"name": "a", "type": "pose"}
    assert [charts.unit_of(pose, column, scenario) for column in ("a_x", "a_angle")] == ["m", "degrees"]
    assert charts.unit_of({"name": "a", "type": "mean_speed"}, "a", example("flock_2d")) == ""


@pytest.mark.quick
def test_the_gallery_has_every_example(nbsim):
    built_in = {line.split()[0] for line in nbsim("example").out.splitlines()}
    assert {name for name, each in gallery.EXAMPLES.items() if not each.file} == built_in
    assert (gallery.DOCS / "gallery.md").read_text() == gallery.page()
    paths = [gallery.DOCS / each.picture for each in gallery.EXAMPLES.values()]
    assert all(Image.open(path).width >= gallery.WIDTH for path in paths)
    assert sum(path.stat().st_size for path in paths) < 3e6
