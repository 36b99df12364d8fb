"""nbsim neighbors and nbsim clusters, against SciPy and brute force."""

import numpy as np
import pytest
from harness import drifters, read_table
from reference import BAND, assert_counts, offsets, periodic_tree_counts, tree_of
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

SEARCHES = ["auto", "grid", "hash", "brute"]
CASES = [(2, None), (3, None), (2, [14, 2.5]), (3, [9, 0, 7.3])]


def save(nbsim, points, name="points.csv"):
    np.savetxt(
        nbsim.folder / name, points, delimiter=",", header="x,y,z"[: 2 * points.shape[1] - 1], comments=""
    )
    return name


def ask(nbsim, command, points, *options, radius=1, period=None, output="result.csv", loops=""):
    path = points if not isinstance(points, np.ndarray) else save(nbsim, points)
    periodic = ["--periodic", ",".join(map(str, period))] if period else []
    nbsim(
        command, path, "--radius", radius, "--output", output, *periodic, *options, env={"NBSIM_LOOPS": loops}
    )
    return read_table(nbsim.folder / output)


def clumps(dimensions, count, seed=1):
    random = np.random.default_rng(seed)
    return random.uniform(-9, 9, (12, dimensions))[random.integers(12, size=count)] + random.normal(
        size=(count, dimensions)
    )


def as_array(period, dimensions):
    return np.array(period or [0] * dimensions, float)


def assert_pairs(table, distances, allowed):
    i, j = table["i"].astype(int), table["j"].astype(int)
    assert (np.diff(i * distances.shape[1] + j) > 0).all()
    found = np.zeros(distances.shape, bool)
    found[i, j] = True
    assert (found == (distances < 1) & allowed)[abs(distances - 1) > BAND].all()
    assert table["distance"] == pytest.approx(distances[i, j], abs=1e-12)


@pytest.mark.quick_cases("vector-2-period2-grid", "vector-2-period2-hash", "vector-2-period2-brute")
@pytest.mark.parametrize("search", SEARCHES)
@pytest.mark.parametrize(("dimensions", "period"), CASES)
def test_counts(nbsim, loops, dimensions, period, search):
    points = clumps(dimensions, 3001)
    table = ask(nbsim, "neighbors", points, "--search", search, period=period, loops=loops)
    assert table["id"].tolist() == list(range(3001))
    assert_counts(table["neighbors"], periodic_tree_counts(points, 1, as_array(period, dimensions)))


@pytest.mark.quick_cases("vector-2-period2")
@pytest.mark.sanitized
@pytest.mark.parametrize(("dimensions", "period"), CASES)
def test_pairs(nbsim, loops, dimensions, period):
    points = clumps(dimensions, 900)
    output = "pairs.csv" if dimensions == 2 else "deeper/pairs.h5"
    table = ask(nbsim, "neighbours", points, "--pairs", period=period, output=output, loops=loops)
    distances = np.linalg.norm(offsets(points, points, as_array(period, dimensions)), axis=2)
    assert_pairs(table, distances, np.triu(np.ones_like(distances, bool), 1))


@pytest.mark.quick_cases("vector-2-period1-grid")
@pytest.mark.parametrize("search", ["grid", "hash"])
@pytest.mark.parametrize(("dimensions", "period"), CASES[1:3])
def test_one_set_against_another(nbsim, loops, dimensions, period, search):
    points = clumps(dimensions, 700)
    queries = np.vstack(
        [clumps(dimensions, 300, seed=2) * 1.3, points[:5], points[:5] + 256, points.max(axis=0) + 0.5]
    )
    options = ["--query", save(nbsim, queries, "queries.csv"), "--search", search]
    distances = np.linalg.norm(offsets(queries, points, as_array(period, dimensions)), axis=2)
    pairs = ask(nbsim, "neighbors", points, *options, "--pairs", period=period, loops=loops)
    assert_pairs(pairs, distances, True)
    counts = ask(nbsim, "neighbors", points, *options, period=period, loops=loops)["neighbors"]
    assert counts.tolist() == np.bincount(pairs["i"].astype(int), minlength=len(queries)).tolist()


@pytest.mark.quick_cases("vector-2-period2-grid")
@pytest.mark.parametrize("search", ["grid", "hash"])
@pytest.mark.parametrize(("dimensions", "period"), CASES)
def test_clusters(nbsim, loops, dimensions, period, search):
    """The radius is near that at which the points percolate, so clusters come in all sizes."""
    sides = [side or 10 for side in period or [10] * dimensions]
    points = np.random.default_rng(3).uniform(0, sides, (20_000, dimensions))
    radius = 1.1 * (np.prod(sides) / 20_000) ** (1 / dimensions) * (1 if dimensions == 2 else 0.8)
    labels = ask(nbsim, "clusters", points, "--search", search, radius=radius, period=period, loops=loops)[
        "cluster"
    ]

    def lowest_ids(scale):
        i, j = (
            tree_of(points, as_array(period, dimensions)).query_pairs(scale * radius, output_type="ndarray").T
        )
        component = connected_components(
            coo_matrix((np.ones(len(i)), (i, j)), (20_000, 20_000)), directed=False
        )[1]
        return np.unique(component, return_index=True)[1][component]

    assert ((lowest_ids(1 + BAND) <= labels) & (labels <= lowest_ids(1 - BAND))).all()
    assert 100 < len(set(labels)) < 10_000


def test_a_long_shuffled_chain_is_one_cluster(nbsim, loops):
    points = np.random.default_rng(1).permutation(np.arange(50_000))[:, None] * [0.6, 0.6]
    assert not ask(nbsim, "clusters", points, loops=loops)["cluster"].any()


@pytest.mark.sanitized
def test_a_snapshot_keeps_its_ids(nbsim):
    points, velocities = [[7.9, 1], [1, 1], [5, 5], [1.5, 1]], [[1, 0]] + [[0, 0]] * 3
    run = nbsim.run(drifters(points, [0, 0], [8, 8], velocities=velocities, boundary="remove", steps=1))

    def columns(*arguments):
        return {
            name: column.tolist()
            for name, column in ask(nbsim, arguments[0], run.files[-1], *arguments[1:]).items()
        }

    assert columns("neighbors") == {"id": [1, 2, 3], "neighbors": [1, 0, 1]}
    assert columns("neighbors", "--pairs") == {"i": [1], "j": [3], "distance": [0.5]}
    assert columns("clusters") == {"id": [1, 2, 3], "cluster": [1, 2, 1]}


@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("x,y\n", []),
        ("1,2,3\n", [0]),
        ("0,0,0\n0.5,0,0\n1e5,1e5,1e5\n", [1, 1, 0]),
        ("0,0,0,9,9,9\n0.5,0,0,-9,0,0\n", [1, 1]),
        ('\ufeff"Name";"Y";"X"\r\na;0,5;4000000,1\r\nb;0,5;4000000,9\r\n\r\n', [1, 1]),
    ],
)
def test_small_files(nbsim, text, counts):
    (nbsim.folder / "small.csv").write_text(text)
    assert ask(nbsim, "neighbors", "small.csv")["neighbors"].tolist() == counts
    assert len(ask(nbsim, "neighbors", "small.csv", "--pairs", output="pairs.hdf")["i"]) == sum(counts) / 2
    assert len(ask(nbsim, "clusters", "small.csv")["cluster"]) == len(counts)


@pytest.mark.quick
@pytest.mark.sanitized
@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ("flat.csv --output r.csv", "--radius R is missing"),
        ("flat.csv --radius 1", "--output FILE is missing"),
        ("flat.csv --radius 0,5 --output r.csv", "--radius is '0,5'"),
        ("flat.csv --radius inf --output r.csv", "the radius is inf"),
        ("flat.csv --radius 1 --output r.txt", "must end in .csv"),
        ("flat.csv --radius 1 --output ./flat.csv", "is an input"),
        ("flat.csv --radius 1 --output r.csv --periodic 5", "two or three sides"),
        ("flat.csv --radius 1 --output r.csv --periodic 5,5,5", "'flat.csv' is 2D"),
        ("flat.csv --radius 1 --output r.csv --periodic 5,1.5", "along y"),
        ("flat.csv --radius 1 --output r.csv --search tree", "auto, grid, hash or brute"),
        ("flat.csv --radius 1 --output r.csv --query solid.csv", "queries are 3D"),
        ("broken.csv --radius 1 --output r.csv", "'broken.csv', line 3: y is \"nan\""),
        ("unnamed.csv --radius 1 --output r.csv", "no column named x"),
    ],
)
def test_bad_input(nbsim, arguments, expected):
    files = {"flat": "0,0\n", "solid": "0,0,0\n", "broken": "x,y\n0,0\n1,nan\n", "unnamed": "a,b\n0,0\n"}
    for name, text in files.items():
        (nbsim.folder / f"{name}.csv").write_text(text)
    assert expected in nbsim("neighbors", *arguments.split(), code=2).err
    assert {path.stem: path.read_text() for path in nbsim.folder.iterdir()} == files


@pytest.mark.parametrize("name", ["result.csv", "result.hdf"])
def test_only_an_earlier_search_is_replaced_unasked(nbsim, name):
    (nbsim.folder / "small.csv").write_text("x,y\n0,0\n0,0.5\n")
    (nbsim.folder / name).write_text("id,measured\n")
    search = ["small.csv", "--radius", "1", "--output", name]
    assert "add --overwrite" in nbsim("neighbors", *search, code=2).err
    assert (nbsim.folder / name).read_text() == "id,measured\n"
    nbsim("neighbors", *search, "--overwrite")
    nbsim("clusters", *search)
    nbsim("neighbors", *search, "--pairs")
    nbsim("neighbors", *search)


@pytest.mark.slow
def test_more_pairs_than_32_bits_hold(nbsim):
    points = np.random.default_rng(1).normal(size=(93_000, 3))
    points *= (
        0.45 * np.random.default_rng(2).uniform(size=(93_000, 1)) / np.linalg.norm(points, axis=1)[:, None]
    )
    arguments = ["neighbors", save(nbsim, points), "--radius", 1, "--output"]
    assert "4,324,453,500 pairs" in nbsim(*arguments, "counts.csv").err
    assert f"{24 * 4_324_453_500} bytes" in nbsim(*arguments, "pairs.csv", "--pairs", code=3).err
    assert not (nbsim.folder / "pairs.csv").exists()
