"""A simulation's parameters and grids, which are read and assigned by name."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from nbsim.arguments import numbers
from nbsim.copies import read_only
from nbsim.handles import Handle
from nbsim.library import BadInput, load


def list_names(function: str, simulation: Any) -> list[str]:
    library = load()
    names: list[str] = []
    while name := getattr(library.c, function)(simulation, len(names)):
        names.append(library.text(name))
    return names


def spread(values: NDArray[np.float64], shape: tuple[int, ...], name: str) -> NDArray[np.float64]:
    try:
        return np.ascontiguousarray(np.broadcast_to(values, shape))
    except ValueError:
        raise BadInput(f"{name} has the shape {values.shape}; expected {shape}, or one for all") from None


def read_parameter(simulation: Any, path: str, depth: int = 2) -> Any:
    """The library knows only numbers, so a list is read item by item until one is missing."""
    library = load()
    value = library.ffi.new("double *")
    try:
        library.call("nbsim_get_parameter", simulation, library.string(path), value)
    except BadInput:
        items: list[Any] = []
        try:
            while depth:
                items.append(read_parameter(simulation, f"{path}.{len(items)}", depth - 1))
        except BadInput:
            pass
        if not items:
            raise
        return items
    return None if math.isnan(value[0]) else value[0]


class Parameters:
    """The numbers of a model of agents, by paths such as "model.noise". One with no value reads as None."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    __iter__ = None  # Or else Python would try the paths 0, 1, 2 and so on.

    def __contains__(self, path: str) -> bool:
        with self._handle.use() as simulation:
            try:
                read_parameter(simulation, path)
            except BadInput:
                return False
        return True

    def __getitem__(self, path: str) -> Any:
        with self._handle.use() as simulation:
            return read_parameter(simulation, path)

    def __setitem__(self, path: str, value: ArrayLike) -> None:
        self.update({path: value})

    def update(self, values: Mapping[str, ArrayLike]) -> None:
        """Sets several together, or none of them."""
        library, kept = load(), []
        with self._handle.use() as simulation:
            for path, value in values.items():
                given, shape = numbers(value, path), np.shape(read_parameter(simulation, path))
                if given.shape != shape:
                    wanted = f"the shape {shape}" if shape else "one number"
                    raise BadInput(f"{path} is given {value!r}; expected {wanted}")
                for index in np.ndindex(shape):
                    kept.append((library.string(".".join([path, *map(str, index)])), given[index]))
            library.call(
                "nbsim_set_parameters", simulation, library.ffi.new("NbParameter[]", kept), len(kept)
            )


class Grids(Mapping[str, NDArray[np.float64]]):
    """A rule's grids. Each is a read-only copy, indexed [y, x] or [z, y, x]; assign to change the run."""

    def __init__(self, handle: Handle) -> None:
        self._handle = handle

    def _names(self) -> list[str]:
        with self._handle.use() as simulation:
            return list_names("nbsim_grid_name", simulation)

    def __iter__(self) -> Iterator[str]:
        return iter(self._names())

    def __len__(self) -> int:
        return len(self._names())

    def __contains__(self, name: object) -> bool:
        return name in self._names()

    @property
    def axes(self) -> list[NDArray[np.float64]]:
        """The cells' centers along x, y and z."""
        with self._handle.use() as simulation:
            shape = load().c.nbsim_grid_shape(simulation)
        return [
            shape.first_center[axis] + shape.spacing[axis] * np.arange(shape.cells[axis])
            for axis in range(shape.dimensions)
        ]

    def _shape(self, name: str) -> tuple[int, ...]:
        if name not in self:
            raise KeyError(f"there is no grid {name!r}; model.grids has {', '.join(self) or 'none'}")
        return tuple(len(axis) for axis in reversed(self.axes))

    def _move(self, function: str, name: str, values: NDArray[np.float64]) -> None:
        library = load()
        with self._handle.use() as simulation:
            buffer = library.ffi.from_buffer("double[]", values)
            library.call(function, simulation, library.string(name), buffer, values.size)

    def __getitem__(self, name: str) -> NDArray[np.float64]:
        values = np.empty(self._shape(name))
        self._move("nbsim_read_grid", name, values)
        return read_only(values)

    def __setitem__(self, name: str, values: ArrayLike) -> None:
        self._move(
            "nbsim_write_grid", name, spread(numbers(values, name, truths=True), self._shape(name), name)
        )
