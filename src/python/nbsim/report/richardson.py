"""The order of convergence and the remaining error, from results at several spacings.

Richardson's extrapolation and Roache's grid convergence index, with the order for unequal ratios as in Celik
et al. (2008). All sequences here start with the finest run."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from nbsim.report.charts import Values

FORMAL_ORDER = 2  # No part of the scheme converges faster.
LOWEST_ORDER, HIGHEST_ORDER = 0.5, 4
SAFETY, DOUBTFUL_SAFETY = 1.25, 3
ROUNDING = 1e-7  # Probes have eight digits.
LEAST_LIKENESS = 0.5


@dataclass
class Estimate:
    verdict: str
    order: float = math.nan
    limit: float = math.nan  # the value at a spacing of zero
    error: float = math.nan  # of the finest run, with the factor of safety
    is_doubtful: bool = False

    def doubt(self, why: str) -> None:
        if math.isfinite(self.error) and not self.is_doubtful:
            self.verdict, self.is_doubtful = f"In doubt: {why}", True
            self.error *= DOUBTFUL_SAFETY / SAFETY


def ratio_at(order: float, spacings: Sequence[float]) -> float:
    """Of the coarser pair's difference to the finer pair's, if the error goes as spacing ^ order."""
    fine, coarse = math.log(spacings[1] / spacings[0]), math.log(spacings[2] / spacings[1])
    return math.expm1(order * coarse) / -math.expm1(-order * fine)


def observed_order(ratio: float, spacings: Sequence[float]) -> float:
    """NaN if no positive order gives this ratio. With unequal steps, that bound is not a ratio of 1."""
    low, high = 1e-6, 32.0
    if ratio <= ratio_at(low, spacings):
        return math.nan
    for _ in range(60):
        middle = (low + high) / 2
        low, high = (middle, high) if ratio_at(middle, spacings) < ratio else (low, middle)
    return low


def from_differences(
    sizes: Sequence[float], likeness: Sequence[float], spacings: Sequence[float]
) -> Estimate:
    """`sizes` are of the differences between neighboring runs, and `likeness` is the cosine between each two
    of those. The limit is the distance from the finest result, away from the next."""
    if likeness[0] <= -LEAST_LIKENESS:
        return Estimate("Oscillates")
    if likeness[0] < LEAST_LIKENESS:
        return Estimate("No common trend")
    order = observed_order(sizes[1] / sizes[0], spacings)
    if math.isnan(order):
        return Estimate("Diverges")
    if order < LOWEST_ORDER:
        return Estimate("Too slow to extrapolate", order)
    if order > HIGHEST_ORDER:
        return Estimate("Too fast to be believed")
    step = spacings[1] / spacings[0]
    error = SAFETY * sizes[0] / (step ** min(order, FORMAL_ORDER) - 1)
    estimate = Estimate("Converges", order, sizes[0] / (step**order - 1), error)
    if order > FORMAL_ORDER + 0.1:
        estimate.doubt("faster than the scheme can converge")
    if len(sizes) > 2:
        before = observed_order(sizes[2] / sizes[1], spacings[1:])
        if likeness[1] < LEAST_LIKENESS or not abs(before - order) <= 0.5:
            estimate.doubt("the fourth run does not fit")
    return estimate


def of_curves(curves: Sequence[Values], weights: Values, spacings: Sequence[float]) -> Estimate:
    """By the root mean square of the differences. The weights sum to 1."""
    scaled = np.array(curves) * np.sqrt(weights)
    differences = np.diff(scaled, axis=0)
    sizes = np.linalg.norm(differences, axis=1)
    is_none = sizes <= ROUNDING * np.linalg.norm(scaled, axis=1).max()
    if is_none[0]:
        return Estimate("The same in all runs" if is_none.all() else "The same in the two finest runs")
    if len(curves) < 3:
        return Estimate("Too few runs")
    if is_none[1]:
        return Estimate("Diverges")
    products = (differences[1:] * differences[:-1]).sum(axis=1)
    likeness = products / np.maximum(sizes[1:] * sizes[:-1], np.finfo(float).tiny)
    return from_differences(sizes.tolist(), likeness.tolist(), spacings)


def of_values(values: Values, spacings: Sequence[float], datum: float) -> Estimate:
    estimate = of_curves(list(values[:, None] - datum), np.ones(1), spacings)
    estimate.limit = values[0] + math.copysign(estimate.limit, values[0] - values[1])
    return estimate
