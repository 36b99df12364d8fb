"""docs/terrain.md's generator in NumPy and SciPy, for the tests and the benchmark. It takes resolved keys."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

Ints = NDArray[Any]
ONE = 4096
SOIL, ENTRANCES, BENDS, SPECKS, HALLS, RELIEF = range(6)


def scramble(value: Any) -> Ints:
    x = np.atleast_1d(value).astype(np.uint32)
    x = (x ^ x >> 16) * np.uint32(0x7FEB352D)
    x = (x ^ x >> 15) * np.uint32(0x846CA68B)
    return np.asarray(x ^ x >> 16)


def stream_key(seed: int, stream: int) -> Ints:
    return scramble(scramble(seed) + np.uint32(stream))


def hashed(key: Ints, x: Ints, y: Ints, z: Ints) -> Ints:
    return scramble(scramble(scramble(key + z.astype(np.uint32)) + y.astype(np.uint32)) + x.astype(np.uint32))


def fixed(value: float) -> int:
    return round(value * ONE)


def frequency(scale: float) -> int:
    return round(2**24 / scale)


def share(value: Any, part: Any) -> Ints:
    return np.asarray(value * part >> 12)


def blend(low: Ints, high: Ints, t: Ints) -> Ints:
    return np.asarray(
        low + share(high - low, share(share(share(t, t), t), share(6 * t - 15 * ONE, t) + 10 * ONE))
    )


def noise(key: Ints, rate: int, *voxels: Any) -> Ints:
    """Over a grid, given its voxels along x, y and z. The result is (z, y, x)."""
    places = [
        (np.atleast_1d(v) * rate >> 12) + 4 * (int(key[0]) >> 10 * axis & 1023)
        for axis, v in enumerate(voxels)
    ]
    x, y, z = places[0], places[1][:, None], places[2][:, None, None]
    tx, ty, tz = ((place % ONE).astype(np.int32) for place in (x, y, z))
    planes = np.arange(x.max() // ONE + 2)

    def corner(over: int, up: int) -> Ints:
        bits = hashed(key, planes, y // ONE + over, z // ONE + up)
        gx, gy, gz = (((bits >> shift & 255).astype(np.int32) * 2 - 255) * 16 for shift in (0, 8, 16))
        return np.array([share(gy, ty - over * ONE) + share(gz, tz - up * ONE), gx])

    value, slope = blend(blend(corner(0, 0), corner(1, 0), ty), blend(corner(0, 1), corner(1, 1), ty), tz)
    behind, ahead = (value[..., x // ONE + k] + share(slope[..., x // ONE + k], tx - k * ONE) for k in (0, 1))
    return blend(behind, ahead, tx)


def whole(height: Any) -> Ints:
    return np.asarray(height + ONE // 2 >> 12)


def columns(keys: Any) -> tuple[Ints, Ints, Ints]:
    """Where the ground, the stone and the caves end."""
    (nx, ny, nz), relief, soil, caves = (keys[name] for name in ("size", "relief", "soil", "caves"))

    def flat(stream: int, rate: int, rows: int = ny) -> Ints:
        return np.asarray(
            noise(stream_key(keys["seed"], stream), rate, np.arange(nx), np.arange(rows), 0)[0], np.int64
        )

    along_x, along_y = ((2 * np.arange(n) + 1) * ONE // n - ONE for n in (nx, ny))
    rate, amplitude = frequency(relief["scale"]), relief["amplitude"]
    height = fixed(relief["height"]) - share(fixed(relief["fall"]), along_x >> 1)
    for k in range(min(relief["octaves"], int(relief["scale"]).bit_length())):
        height = height + share(fixed(amplitude), 2 * flat(RELIEF + k, rate << k))
        amplitude *= relief["roughness"]
    aside = np.minimum(abs(along_y[:, None] - flat(BENDS, rate, 1)), ONE)
    ground = np.clip(
        whole(height - share(fixed(relief["valley"]), share(ONE - aside, ONE - share(aside, aside)))), 1, nz
    )

    rate, off = frequency(1.5 * caves["scale"]), 0.5 - caves["entrances"]
    dirt = whole(fixed(soil["depth"]) + share(fixed(soil["variation"]), 2 * flat(SOIL, rate))).clip(0)
    threshold = fixed(8 * off if abs(off) == 0.5 else 0.2 * 2.3 * off / (1 - 2 * off * off))
    roof = whole(share(fixed(caves["roof"]), np.clip(8 * (threshold - flat(ENTRANCES, rate)), 0, ONE)))
    return ground, ground - 1 - dirt, ground - roof


def seed_caves(keys: Any) -> Ints:
    caves = keys["caves"]
    x, y, z = (np.arange(n) for n in keys["size"])
    sway = noise(stream_key(keys["seed"], HALLS), frequency(caves["scale"]), x, y, 2 * z)
    odds = fixed(caves["fill"]) + share(sway, fixed(caves["contrast"]) if caves["fill"] else 0)
    return np.asarray(hashed(stream_key(keys["seed"], SPECKS), x, y[:, None], z[:, None, None]) >> 20 < odds)


def automaton(hollow: Ints, birth: Any, survival: Any, rounds: int) -> Ints:
    counts = np.arange(27)
    born, stays = (
        np.isin(counts, rule) if isinstance(rule, list) else counts >= rule for rule in (birth, survival)
    )
    for _ in range(rounds):
        around = hollow.astype(np.uint8)
        for axis in range(3):
            around = ndimage.correlate1d(around, [1, 1, 1], axis, mode="constant")
        around -= hollow
        hollow = np.where(hollow, stays[around], born[around])
    return hollow


def generate(keys: Any) -> Ints:
    (nx, ny, nz), caves = keys["size"], keys["caves"]
    ground, stone, ceiling = columns(keys)
    z, wall = np.arange(nz)[:, None, None], caves["wall"]
    materials = (z < ground).astype(np.uint8) + (z < ground - 1) + (z < stone)
    hollow = automaton(seed_caves(keys), caves["birth"], caves["survival"], caves["rounds"]) & (z < ceiling)
    within = np.s_[wall:, wall : max(ny - wall, 0), wall : max(nx - wall, 0)]
    materials[within] *= ~hollow[within]
    return np.asarray(materials)
