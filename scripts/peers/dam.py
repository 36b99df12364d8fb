"""The dam break of `nbsim bench dam_break_80k`, as the other simulators need it. The last axis is up."""

import json
from dataclasses import asdict, dataclass

import numpy as np
from numpy.typing import NDArray

Points = NDArray[np.float64]

SPACING, SOUND_SPEED, DENSITY, GRAVITY, END = 0.01, 34.31, 1000.0, 9.81, 0.02
WATER, TANK = (0.4, 0.67, 0.3), (1.6, 0.67, 0.6)

# The front of a dam break is never faster than this (Ritter 1892).
TOP_SPEED = 2 * (GRAVITY * WATER[2]) ** 0.5


def lattice(low: tuple[float, ...], high: tuple[float, ...]) -> Points:
    axes = [np.arange(a + SPACING / 2, b, SPACING) for a, b in zip(low, high, strict=True)]
    return np.stack(np.meshgrid(*axes, indexing="ij"), axis=-1).reshape(-1, 3)


def water() -> Points:
    return lattice((0, 0, 0), WATER)


def walls(layers: int) -> Points:
    thickness = layers * SPACING
    points = lattice((-thickness,) * 3, (TANK[0] + thickness, TANK[1] + thickness, TANK[2]))
    outside: Points = points[((points < 0) | (points > TANK)).any(axis=1)]
    return outside


@dataclass
class Outcome:
    """Of the stepping loop alone."""

    seconds: float
    time: float
    steps: int
    particles: int
    top_speed: float

    def report(self) -> None:
        print("\nOUTCOME", json.dumps(asdict(self)), flush=True)
