"""What a user may choose about a picture."""

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Look:
    """Each is the option of that name. With None, the run decides."""

    width: int = 900
    color: str | None = None
    range: Sequence[float] | None = None
    view: Sequence[float] | None = None
    slice: str | None = None
    opacity: float | None = None
    grid: str | None = None
    trail: float | None = None
    heat_map: bool = False
    particles: bool = False
    labels: bool = False
