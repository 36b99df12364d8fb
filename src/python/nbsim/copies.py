"""A simulation's arrays. They are read-only, since a write to an item would be lost with the copy."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def in_place(operator: Any) -> Any:
    """Python stores the result of `simulation["velocity"] *= 2` in the simulation, so that may write."""

    def operate(array: "Copy", other: Any) -> Any:
        if array.flags.writeable or not array.flags.owndata:
            return operator(array, other)
        array.flags.writeable = True
        try:
            return operator(array, other)
        finally:
            array.flags.writeable = False

    return operate


class Copy(np.ndarray[Any, np.dtype[Any]]):
    __iadd__ = in_place(np.ndarray.__iadd__)
    __isub__ = in_place(np.ndarray.__isub__)
    __imul__ = in_place(np.ndarray.__imul__)
    __itruediv__ = in_place(np.ndarray.__itruediv__)
    __ifloordiv__ = in_place(np.ndarray.__ifloordiv__)
    __imod__ = in_place(np.ndarray.__imod__)
    __ipow__ = in_place(np.ndarray.__ipow__)
    __imatmul__ = in_place(np.ndarray.__imatmul__)

    def __setitem__(self, index: Any, value: Any) -> None:
        if not self.flags.writeable:
            raise ValueError(
                "a simulation's array is a read-only copy. To change the run: "
                "values = simulation[name].copy(); values[...] = ...; simulation[name] = values"
            )
        super().__setitem__(index, value)

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        """What is computed from it is a plain array, or a number."""
        return array[()] if array.ndim == 0 else array

    def __repr__(self) -> str:
        return repr(np.asarray(self))


def read_only(values: NDArray[Any]) -> NDArray[Any]:
    copy = values.view(Copy).copy()
    copy.flags.writeable = False
    return copy
