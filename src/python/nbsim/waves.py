"""What a flume's probes say of its waves. docs/wave_analysis.md gives the methods."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas
from numpy.typing import NDArray

from nbsim.arguments import number
from nbsim.library import BadInput

try:
    from scipy import interpolate, optimize, signal
except ModuleNotFoundError as error:
    raise ModuleNotFoundError("nbsim.waves needs SciPy; run 'pip install scipy'", name="scipy") from error

FEWEST_ROWS = 16

# A segment is padded to this many times its length, so that a narrow peak is placed well.
PADDING = 8

# A segment holds this many waves by default, if the record does.
WAVES_IN_SEGMENT = 16

# In multiples of the peak's frequency. Beyond it lie harmonics that travel at the speed of their waves.
FREE_BAND = (0.5, 1.7)

# Of the deviation. Ripples that are smaller do not count as waves.
RIPPLE = 0.1

# Where the gauges tell the two directions apart by less than this share of their best, noise would take over.
LEAST_CONTRAST = 0.1
MOST_ENERGY_LOST = 0.1

Array = NDArray[np.float64]


def _positive(value: float, name: str) -> float:
    checked = number(value, name)
    if not 0 < checked < np.inf:
        raise BadInput(f"{name} is {value}; expected a number above 0")
    return checked


def _checked(record: "pandas.Series", fewest: int) -> tuple[Array, Array]:
    if not isinstance(record, pandas.Series):
        raise TypeError(f"expected a column such as run.probes['gauge'], not {type(record).__name__}")
    times, values = record.index.to_numpy(np.float64), record.to_numpy(np.float64)
    name = "the record" if record.name is None else f"'{record.name}'"
    if len(times) < fewest:
        raise BadInput(f"{name} has {len(times)} rows, and needs {fewest}; lower output.probe_interval")
    if not (np.diff(times) > 0).all():
        raise BadInput(f"the times of {name} must rise from row to row")
    if not np.isfinite(values).all():
        raise BadInput(
            f"{name} has no value at time {times[~np.isfinite(values)][0]:g}; "
            "choose a stretch without gaps, as with .loc[10:20]"
        )
    return times, values


def _even(*records: "pandas.Series") -> tuple[Array, Array]:
    """Even times, and a row of values about its mean for each record. Probes read at the ends of steps."""
    checked = [_checked(record, FEWEST_ROWS) for record in records]
    times = checked[0][0]
    if any(not np.array_equal(own, times) for own, _ in checked):
        raise BadInput("the records have different times; take them from the same rows of one run")
    even = np.linspace(times[0], times[-1], len(times))
    values = np.array([interpolate.CubicSpline(times, own)(even) for _, own in checked])
    return even, values - values.mean(axis=1, keepdims=True)


def _welch_options(times: Array, level: Array, segment: float | None) -> dict[str, Any]:
    step, duration = times[1] - times[0], times[-1] - times[0]
    waves = 1 + abs(np.fft.rfft(level)[1:]).argmax()
    usual = duration * float(np.clip(WAVES_IN_SEGMENT / waves, 0.25, 1))
    seconds = usual if segment is None else _positive(segment, "segment")
    rows = round(seconds / step)
    if not FEWEST_ROWS // 4 <= rows <= len(times):
        raise BadInput(f"segment is {seconds:g} s; expected {FEWEST_ROWS // 4 * step:g} to {duration:g} s")
    return {"fs": 1 / step, "nperseg": rows, "nfft": PADDING * rows}


def _require_waves(record: "pandas.Series") -> None:
    if record.min() == record.max():
        raise BadInput(f"'{record.name}' never changes, so it has no waves")


def spectrum(level: "pandas.Series", segment: float | None = None) -> "pandas.Series":
    """The variance for each hertz, by frequency."""
    times, (values,) = _even(level)
    frequencies, power = signal.welch(values, **_welch_options(times, values, segment))
    return pandas.Series(power, pandas.Index(frequencies, name="frequency"), name=level.name)


@dataclass(frozen=True)
class SeaState:
    hm0: float
    peak_period: float
    energy_period: float


def sea_state(level: "pandas.Series", segment: float | None = None) -> SeaState:
    found = spectrum(level, segment).iloc[1:]
    _require_waves(level)
    frequencies, power = found.index.to_numpy(), found.to_numpy()
    peak = frequencies[power.argmax()]
    band = frequencies >= peak / 3
    return SeaState(
        hm0=float(4 * np.sqrt(power.sum() * frequencies[0])),
        peak_period=float(1 / peak),
        energy_period=float(np.average(1 / frequencies[band], weights=power[band])),
    )


def zero_crossings(level: "pandas.Series") -> "pandas.DataFrame":
    """Each whole wave's height, crest and period, by the time of the down-crossing that starts it."""
    times, (values,) = _even(level)
    clear = np.flatnonzero(abs(values) > RIPPLE * values.std())
    troughs = clear[1:][(values[clear[:-1]] > 0) & (values[clear[1:]] < 0)]
    above = np.flatnonzero(values >= 0)
    rows = above[np.searchsorted(above, troughs) - 1]
    starts = times[rows] + (times[1] - times[0]) * values[rows] / (values[rows] - values[rows + 1])
    waves = np.split(values, rows + 1)[1:-1]
    return pandas.DataFrame(
        {
            "height": [np.ptp(wave) for wave in waves],
            "crest": [wave.max() for wave in waves],
            "period": np.diff(starts),
        },
        pandas.Index(starts[:-1], name="time"),
        dtype=float,
    )


@dataclass(frozen=True)
class Separation:
    incident: "pandas.Series"
    reflected: "pandas.Series"
    reflection: float


def _wavenumbers(frequencies: Array, depth: float, gravity: float) -> Array:
    deep = (2 * np.pi * frequencies) ** 2 * depth / gravity
    roots = optimize.newton(
        lambda x: x * np.tanh(x) - deep,
        deep / np.sqrt(np.tanh(deep)),
        lambda x: np.tanh(x) + x * (1 - np.tanh(x) ** 2),
    )
    return np.asarray(roots / depth, np.float64)


def _split(transforms: Any, places: Array, wavenumbers: Array) -> tuple[Any, Any]:
    """By least squares for each frequency (Mansard and Funke 1980). Also gives which ones it leaves out."""
    onward = np.exp(-1j * np.outer(places - places[0], wavenumbers))
    overlap = (onward**2).mean(axis=0)
    contrast = 1 - abs(overlap) ** 2
    gain = np.divide(1, contrast, out=np.zeros_like(contrast), where=contrast >= LEAST_CONTRAST)
    along, against = ((transforms * way).mean(axis=0) for way in (onward.conj(), onward))
    return gain * np.array([along - overlap.conj() * against, against - overlap * along]), gain == 0


def _tapered(values: Array, frequencies: Array) -> tuple[Any, Array]:
    """Transforms under a Hann window, and the frequency that each bin really holds (Auger and Flandrin 1995).

    The window spreads a wave over several bins, and with their own wavenumbers some would seem to come back.
    """
    turn = 2 * np.pi * np.arange(values.shape[1]) / values.shape[1]
    plain, sloped = (np.fft.rfft(values * window)[:, 1:] for window in (1 - np.cos(turn), np.sin(turn)))
    bins = (sloped * plain.conj()).imag.sum(axis=0) / ((abs(plain) ** 2).sum(axis=0) + np.finfo(float).tiny)
    return plain, np.maximum(frequencies - frequencies[0] * np.clip(bins, -2, 2), frequencies[0])


def separate(
    levels: "pandas.DataFrame", positions: Sequence[float], depth: float, gravity: float = 9.81
) -> Separation:
    """The waves that run toward higher positions and those that come back, at the first gauge."""
    if not isinstance(levels, pandas.DataFrame):
        raise TypeError("expected the gauges' columns, such as run.probes[['a', 'b', 'c']]")
    places = np.array([number(position, "a position") for position in positions])
    if not 2 <= len(places) == levels.shape[1] or not np.isfinite(places).all():
        raise BadInput(
            f"there are {levels.shape[1]} gauges and the positions {list(positions)}; "
            "expected a number for each of two gauges or more"
        )
    times, values = _even(*(column for _, column in levels.items()))
    _require_waves(levels.iloc[:, 0])
    frequencies = np.fft.rfftfreq(len(times), times[1] - times[0])[1:]
    depth, gravity = _positive(depth, "depth"), _positive(gravity, "gravity")

    tapered, held = _tapered(values, frequencies)
    wavenumbers = _wavenumbers(held, depth, gravity)
    both, is_lost = _split(tapered, places, wavenumbers)
    energy = (abs(tapered) ** 2).sum(axis=0)
    peak = held[energy.argmax()]
    is_free = (held > FREE_BAND[0] * peak) & (held < FREE_BAND[1] * peak)
    energy *= is_free
    if energy[is_lost].sum() > MOST_ENERGY_LOST * energy.sum():
        length = 2 * np.pi / wavenumbers[(energy * is_lost).argmax()]
        raise BadInput(
            f"the gauges cannot tell which way waves run that are {length:.3g} m long; "
            f"put two of them {length / 10:.3g} m and {length / 4:.3g} m from the first"
        )
    sizes = np.linalg.norm(both[:, is_free], axis=1)

    # Padded, or the record's end would wrap round to its start.
    rows = 2 * len(times)
    wavenumbers = _wavenumbers(np.fft.rfftfreq(rows, times[1] - times[0])[1:], depth, gravity)
    whole, _ = _split(np.fft.rfft(values, rows)[:, 1:], places, wavenumbers)
    parts = np.fft.irfft(np.pad(whole, ((0, 0), (1, 0))), rows)[:, : len(times)]
    index = pandas.Index(times, name="time")
    return Separation(
        pandas.Series(parts[0], index, name="incident"),
        pandas.Series(parts[1], index, name="reflected"),
        float(sizes[1] / sizes[0]),
    )


def response(
    motion: "pandas.Series", level: "pandas.Series", segment: float | None = None
) -> "pandas.DataFrame":
    """A motion's amplitude for each unit of the waves', and its lag in degrees, where there are waves."""
    times, (moves, waves) = _even(motion, level)
    _require_waves(level)
    options = _welch_options(times, waves, segment)
    frequencies, power = signal.welch(waves, **options)
    ratio = signal.csd(waves, moves, **options)[1]
    has_waves = (power > 0.01 * power.max()) & (frequencies > 0)
    ratio = ratio[has_waves] / power[has_waves]
    return pandas.DataFrame(
        {"amplitude": abs(ratio), "lag": -np.angle(ratio, deg=True)},
        pandas.Index(frequencies[has_waves], name="frequency"),
    )


def mean_discharge(volume: "pandas.Series", width: float = 1) -> float:
    """From a volume that has gathered so far, over the width that it has crossed."""
    times, values = _checked(volume, 2)
    return float((values[-1] - values[0]) / (times[-1] - times[0]) / _positive(width, "width"))
