"""Refusing what NumPy or C would quietly take for a number, such as True, "1" or 1j."""

from numbers import Integral, Real
from typing import Any

import numpy as np
from numpy.typing import NDArray


def number(value: Any, name: str) -> float:
    array = numbers(value, name)
    if array.ndim != 0:
        raise TypeError(f"{name} is {value!r}; expected one number")
    return float(array)


def integer(value: Any, name: str) -> int:
    plain = value[()] if isinstance(value, np.ndarray) else value
    if isinstance(plain, bool) or not isinstance(plain, Integral):
        raise TypeError(f"{name} is {value!r}; expected an integer")
    return int(plain)


def integers(values: Any, name: str) -> NDArray[np.int64]:
    array = numbers(values, name)
    if array.size and np.asarray(values).dtype.kind not in "iu":
        raise TypeError(f"{name} takes integers, not {np.asarray(values).dtype}")
    return np.asarray(values, np.int64, order="C")


def kind_of(item: Any) -> type:
    return item.dtype.type if isinstance(item, np.ndarray) else type(item)


def numbers(values: Any, name: str, *, truths: bool = False) -> NDArray[np.float64]:
    """With `truths`, True and False stand for 1 and 0."""
    if np.ma.is_masked(values):
        raise TypeError(f"{name} has masked values; fill or drop them")
    # NumPy would make numbers of the truths in a list that has both.
    array = np.asarray(values, object if isinstance(values, list | tuple) else None)
    for kind in set(map(kind_of, array.flat)) if array.dtype == object else [array.dtype.type]:
        is_truth = issubclass(kind, bool | np.bool_)
        if not (truths if is_truth else not issubclass(kind, np.timedelta64) and issubclass(kind, Real)):
            raise TypeError(f"{name} takes real numbers, not {kind.__name__}")
    return np.asarray(array, float, order="C")
