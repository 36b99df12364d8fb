"""Neighbors and clusters of points in memory."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nbsim.arguments import integer, number, numbers
from nbsim.handles import Handle
from nbsim.library import BadInput, load
from nbsim.process import process

Periods = float | Sequence[float] | None


class Pairs(NamedTuple):
    """Rows of the points, sorted and with i < j; or i is a row of the queries."""

    i: NDArray[np.int64]
    j: NDArray[np.int64]
    distance: NDArray[np.float64]


class Nearest(NamedTuple):
    """Each has a row for each point or query, with the nearest first."""

    rows: NDArray[np.int64]
    distance: NDArray[np.float64]


def collect_nearest(k: int, seekers: int, others: int, find: Callable[[int, Any, Any], None]) -> Nearest:
    """`find` takes k and the two arrays. Columns that there are too few others for are left out."""
    library, k = load(), integer(k, "k")
    if not 1 <= k <= library.c.NB_MAX_NEAREST:
        raise BadInput(f"k is {k}; expected 1 to {library.c.NB_MAX_NEAREST}")
    rows, distance = np.empty((seekers, k), np.int64), np.empty((seekers, k))
    find(k, library.ffi.from_buffer("int64_t[]", rows), library.ffi.from_buffer("double[]", distance))
    return Nearest(rows[:, : max(others, 0)], distance[:, : max(others, 0)])


def collect_pairs(function: str, *arguments: Any) -> Pairs:
    library = load()
    found = library.ffi.new("NbPairs *")
    try:
        library.call(function, *arguments, found)
        i, j, distance = (
            library.ffi.buffer(column, 8 * found.count) for column in (found.i, found.j, found.distance)
        )
        return Pairs(
            np.frombuffer(i, np.int64).copy(),
            np.frombuffer(j, np.int64).copy(),
            np.frombuffer(distance).copy(),
        )
    finally:
        library.c.nbsim_pairs_free(found)


class Search:
    """Owns all that its C struct points to."""

    def __init__(self, points: ArrayLike, radius: float, periodic: Periods, query: ArrayLike | None) -> None:
        ffi = load().ffi
        self.arrays = [numbers(points, "points"), *([] if query is None else [numbers(query, "query")])]
        sides = numbers(0 if periodic is None else periodic, "periodic, which gives the box's sides,")
        if any(array.ndim != 2 or array.shape[1] not in (2, 3) for array in self.arrays):
            raise BadInput(f"the shapes are {[a.shape for a in self.arrays]}; expected (N, 2) or (N, 3)")
        dimensions = self.arrays[0].shape[1]
        if sides.shape not in ((), (dimensions,)):
            raise BadInput(f"periodic is {periodic}; expected one side, or {dimensions}")
        self.clouds = [
            ffi.new(
                "NbCloud *",
                {
                    "dimensions": a.shape[1],
                    "count": len(a),
                    "coordinates": ffi.cast("double *", a.ctypes.data),
                },
            )
            for a in self.arrays
        ]
        self.rows = len(self.arrays[-1])
        self.struct = ffi.new(
            "NbCloudSearch *", {"points": self.clouds[0], "radius": number(radius, "radius")}
        )
        self.struct.queries = ffi.NULL if query is None else self.clouds[1]
        self.struct.period = np.broadcast_to(sides, dimensions).tolist()


class Finder:
    """Keeps a device ready. A periodic box starts at 0, and a side of 0 leaves an axis open."""

    def __init__(self, device: str | None = None) -> None:
        self._library, self._device = load(), device
        with process.using_device():
            pointer = self._library.create("NbFinder", "nbsim_finder_create", self._library.string(device))
            self._handle = Handle("finder", pointer, self._library.c.nbsim_finder_destroy)

    def __reduce__(self) -> tuple[type["Finder"], tuple[str | None]]:
        """A copy opens the device anew."""
        return type(self), (self._device,)

    @property
    def peak_bytes(self) -> int:
        with self._handle.use() as finder:
            return int(self._library.c.nbsim_finder_peak_bytes(finder))

    def neighbors(
        self, points: ArrayLike, radius: float, *, periodic: Periods = None, query: ArrayLike | None = None
    ) -> NDArray[np.int32]:
        search, ffi = Search(points, radius, periodic, query), self._library.ffi
        counts = np.empty(search.rows, np.int32)
        with self._handle.use() as finder:
            self._library.call(
                "nbsim_count_neighbors",
                finder,
                search.struct,
                ffi.from_buffer("int32_t[]", counts),
                ffi.NULL,
            )
        return counts

    def pairs(
        self, points: ArrayLike, radius: float, *, periodic: Periods = None, query: ArrayLike | None = None
    ) -> Pairs:
        search = Search(points, radius, periodic, query)
        with self._handle.use() as finder:
            return collect_pairs("nbsim_find_pairs", finder, search.struct)

    def nearest(
        self, points: ArrayLike, k: int, *, periodic: Periods = None, query: ArrayLike | None = None
    ) -> Nearest:
        search = Search(points, 0, periodic, query)
        others = len(search.arrays[0]) - (query is None)
        with self._handle.use() as finder:
            find = functools.partial(self._library.call, "nbsim_find_nearest", finder, search.struct)
            return collect_nearest(k, search.rows, others, find)

    def clusters(self, points: ArrayLike, radius: float, *, periodic: Periods = None) -> NDArray[np.int64]:
        search = Search(points, radius, periodic, None)
        labels = np.empty(search.rows, np.int64)
        with self._handle.use() as finder:
            self._library.call(
                "nbsim_find_clusters",
                finder,
                search.struct,
                self._library.ffi.from_buffer("int64_t[]", labels),
            )
        return labels


@functools.cache
def finder_for(device: str | None) -> Finder:
    return Finder(device)


def neighbors(
    points: ArrayLike,
    radius: float,
    *,
    periodic: Periods = None,
    query: ArrayLike | None = None,
    device: str | None = None,
) -> NDArray[np.int32]:
    """How many other points are within the radius of each point; or how many points, of each query."""
    return finder_for(device).neighbors(points, radius, periodic=periodic, query=query)


def pairs(
    points: ArrayLike,
    radius: float,
    *,
    periodic: Periods = None,
    query: ArrayLike | None = None,
    device: str | None = None,
) -> Pairs:
    """All pairs that are closer than the radius."""
    return finder_for(device).pairs(points, radius, periodic=periodic, query=query)


def nearest(
    points: ArrayLike,
    k: int,
    *,
    periodic: Periods = None,
    query: ArrayLike | None = None,
    device: str | None = None,
) -> Nearest:
    """The k nearest other points of each point; or the k nearest points, of each query."""
    return finder_for(device).nearest(points, k, periodic=periodic, query=query)


def clusters(
    points: ArrayLike, radius: float, *, periodic: Periods = None, device: str | None = None
) -> NDArray[np.int64]:
    """Friends of friends: for each point, the lowest row of its cluster."""
    return finder_for(device).clusters(points, radius, periodic=periodic)
