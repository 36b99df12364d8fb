"""Times counting neighbors against other libraries. All get the same array and every core of the CPU."""

import os
import time
from collections.abc import Callable
from typing import Any

import freud
import numpy as np
import vesin
from nbsim import Finder
from numpy.typing import NDArray
from scipy.spatial import cKDTree

Points = NDArray[np.float64]
Counts = NDArray[Any]
Method = Callable[[Points, float], Counts]

POINTS, NEIGHBORS, ROUNDS = 1_000_000, 30, 3
THREADS = len(os.sched_getaffinity(0))


def counter(finder: Finder) -> Method:
    return lambda points, side: finder.neighbors(points, 1, periodic=side)


def tally(count: int, i: Counts, j: Counts) -> Counts:
    return np.bincount(i, minlength=count) + np.bincount(j, minlength=count)


def scipy_counts(points: Points, side: float) -> Counts:
    """Asking in the tree's own order is much faster than in the array's."""
    tree = cKDTree(points, boxsize=side, balanced_tree=False)
    counts = np.empty(len(points), int)
    counts[tree.indices] = tree.query_ball_point(points[tree.indices], 1, return_length=True, workers=THREADS)
    return counts - 1


def scipy_pairs(points: Points, side: float) -> Counts:
    pairs = cKDTree(points, boxsize=side, balanced_tree=False).query_pairs(1, output_type="ndarray")
    return tally(len(points), pairs[:, 0], pairs[:, 1])


def freud_counts(points: Points, side: float) -> Counts:
    """Its local density counts without storing the pairs."""
    freud.parallel.set_num_threads(THREADS)
    density = freud.density.LocalDensity(1, 0).compute((freud.box.Box.cube(side), points - side / 2))
    return np.asarray(density.num_neighbors)


def vesin_pairs(points: Points, side: float) -> Counts:
    finder = vesin.NeighborList(cutoff=1, full_list=False, n_threads=THREADS)
    i, j = finder.compute(points, side * np.eye(3), periodic=True, quantities="ij", copy=False)
    return tally(len(points), i.view(np.int64), j.view(np.int64))


def uniform_points(count: int) -> tuple[Points, float]:
    """In a periodic cube, for a radius of 1."""
    side = (count * 4 / 3 * np.pi / NEIGHBORS) ** (1 / 3)
    return np.random.default_rng(1).uniform(0, side, (count, 3)), side


def main() -> None:
    print(f"{POINTS:,} points with {NEIGHBORS} neighbors each, {THREADS} threads, the best of {2 * ROUNDS}")
    cloud, nbsim, tenfold = uniform_points(POINTS), Finder("cpu"), Finder("cpu")
    peers = (scipy_counts, scipy_pairs, freud_counts, vesin_pairs)
    entries: dict[str, tuple[Method, tuple[Points, float]]] = {"nbsim": (counter(nbsim), cloud)}
    entries |= {peer.__name__: (peer, cloud) for peer in peers}
    entries["tenfold"] = (counter(tenfold), uniform_points(10 * POINTS))

    # In turns, so that a change in the machine's load falls on all alike; and twice running, because a
    # virtual machine is slow to hand out memory that has lain idle.
    seconds, counts = dict.fromkeys(entries, np.inf), {}
    for _ in range(ROUNDS):
        for name, (method, arguments) in (entry for entry in entries.items() for _ in range(2)):
            start = time.perf_counter()
            counts[name] = method(*arguments)
            seconds[name] = min(seconds[name], time.perf_counter() - start)

    for name in list(entries)[:-1]:
        ratio, differing = seconds[name] / seconds["nbsim"], np.count_nonzero(counts[name] != counts["nbsim"])
        print(f"{name:14}{seconds[name]:7.3f} s, {ratio:4.1f} times nbsim's; {differing} counts differ")
    slower, larger = seconds["tenfold"] / seconds["nbsim"], tenfold.peak_bytes / nbsim.peak_bytes
    print(f"Ten times the points take {slower:.1f} times the time and {larger:.1f} times the memory")


if __name__ == "__main__":
    main()
