"""Numbers and lists as a reader wants them, and the plain table that most sections are made of."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

DASH = "\N{EN DASH}"
TABLE_DIGITS = 11  # They give a northing to a tenth of a millimeter.


@dataclass
class Table:
    heads: list[str]
    rows: list[list[str]]
    numbers: range = field(default=range(0))  # the columns that are set to the right


def figure(value: float, unit: str = "", digits: int = 4) -> str:
    if not math.isfinite(value):
        return DASH
    text = f"{value:,.0f}" if 10**digits - 0.5 <= abs(value) < 1e9 else f"{value + 0.0:.{digits}g}"
    return f"{text} {unit}".strip()


def digits_for(values: ArrayLike, of_range: int, most: int) -> int:
    """Values far from zero, such as map coordinates, need more digits to show as many of their range."""
    known = np.asarray(values, float)
    known = known[np.isfinite(known)]
    if not known.size or not np.ptp(known):
        return most
    return min(of_range + max(int(np.log10(abs(known).max() / np.ptp(known))), 0), most)


def percent(part: float, whole: float, digits: int = 3) -> str:
    return (
        f"{figure(100 * part / abs(whole), digits=digits)}%"
        if whole and math.isfinite(part / whole)
        else DASH
    )


def counted(count: int, thing: str) -> str:
    return f"{count:,} {thing}{'' if count == 1 else 's'}"


def listed(items: Iterable[str], most: int = 8) -> str:
    """As in "a, b and c"."""
    names = list(items)
    if len(names) > most:
        names[most - 1 :] = [f"{len(names) - most + 1:,} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def with_unit(name: str, unit: str) -> str:
    return f"{name} [{unit}]" if unit else name


def duration(seconds: float) -> str:
    size, unit = (3600, "h") if seconds >= 7200 else (60, "min") if seconds >= 120 else (1, "s")
    return figure(seconds / size, unit, 3)
