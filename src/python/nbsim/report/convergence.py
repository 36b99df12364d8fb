"""What several runs say of the error that the spacing leaves, and when they say nothing."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

import numpy as np

from nbsim.report import richardson
from nbsim.report.channels import Channel
from nbsim.report.charts import Values
from nbsim.report.differences import Difference
from nbsim.report.richardson import Estimate
from nbsim.report.runs import Run
from nbsim.report.totals import History, masses_of
from nbsim.report.words import DASH, TABLE_DIGITS, Table, digits_for, figure, listed, percent, with_unit

LEAST_STEP, GOOD_STEP = 1.1, 1.3
FEWEST_TIMES = 3
NOTABLE_MASS = 0.005
NEGLIGIBLE = 0.001


@dataclass
class Study:
    runs: list[Run]  # one for each spacing, with the finest first
    refusal: str = ""  # why there is no estimate at all
    notes: list[str] = field(default_factory=list)
    verdicts: list[list[str]] = field(default_factory=list)  # a row for each column that was judged

    @property
    def overview(self) -> Table:
        return Table(["Error of the finest run", "Peak", "Mean", "Last", "Curve"], self.verdicts)

    @property
    def spacings(self) -> list[float]:
        return [run.model["spacing"] for run in self.runs]

    @property
    def least_step(self) -> float:
        """The least ratio of two spacings that give the order."""
        return min(coarse / fine for fine, coarse in pairwise(self.spacings[:3]))


def refusal_of(study: Study, runs: Sequence[Run], differences: Sequence[Difference]) -> str:
    overlaid = "so they are overlaid, with no estimate of the order or the error."
    if not all(run.is_water for run in runs):
        return f"Only runs of water have a spacing, {overlaid}"
    if len(study.runs) == 1:
        return f"The runs have equal spacings, {overlaid}"
    if causes := [difference.path for difference in differences if difference.matters]:
        return f"The runs differ in more than the spacing, namely in {listed(causes)}, {overlaid}"
    if study.least_step < LEAST_STEP:
        return (
            f"Two spacings are within {LEAST_STEP - 1:.0%} of each other, which is too close to tell their "
            f"effect from noise. Make each at least {GOOD_STEP} times the next."
        )
    return ""


def cautions(
    study: Study, runs: Sequence[Run], differences: Sequence[Difference], masses: Sequence[float]
) -> Iterator[str]:
    if left_out := [run.label for run in runs if run not in study.runs]:
        yield f"Some runs have equal spacings, so the estimates leave out {listed(left_out)}."
    if len(study.runs) < 3:
        yield (
            "Two spacings are too few for an order of convergence, so only the change between them is given. "
            "Add a run at a third."
        )
    elif study.least_step < GOOD_STEP:
        yield f"Two spacings differ by a factor under {GOOD_STEP}, so noise may sway the estimates."
    if masses and np.ptp(masses) > NOTABLE_MASS * max(masses):
        yield (
            f"The runs start with masses that differ by up to {percent(np.ptp(masses), max(masses), 2)}, "
            "since water fills a shape with whole rows. That is part of the change. Choose spacings that "
            "divide the water's sizes."
        )
    if derived := [difference.path for difference in differences if difference.is_large_and_derived]:
        yield (
            f"nbsim chose other values of {listed(derived)} for each spacing, which is part of the change. "
            "To see the effect of the spacing alone, give these in the scenario."
        )
    ends = [run.reached for run in study.runs]
    if min(ends) < 0.999 * max(ends):
        yield f"The runs end at different times, so they are compared only up to {figure(min(ends), 's')}."
    if len({run.summary.get("nbsim_version") for run in study.runs} - {None}) > 1:
        yield "The runs are from different versions of nbsim, which may be part of the change."


def plan_study(histories: dict[Run, History], differences: Sequence[Difference]) -> Study:
    runs = list(histories)
    study = Study([run for k, run in enumerate(runs) if k == 0 or run.spacing != runs[k - 1].spacing])
    study.refusal = refusal_of(study, runs, differences)
    if not study.refusal:
        firsts = [
            (run, total) for run in study.runs for total in histories[run].totals[:1] if total.step == 0
        ]
        masses = [float(total.counts @ masses_of(run)) for run, total in firsts]
        study.notes = list(cautions(study, runs, differences, masses))
    return study


def weights_of(times: Values, known: np.ndarray) -> Values:
    """The trapezoid rule's, over the intervals that are known at both ends. They sum to that time."""
    halves = np.diff(times) * (known[1:] & known[:-1]) / 2
    weights: Values = np.pad(halves, (0, 1)) + np.pad(halves, (1, 0))
    return weights


def resampled(channels: Sequence[Channel], times: Values) -> tuple[Values, Values]:
    """The curves where all of them have a value, and the time that each such point stands for."""
    curves = np.array([np.interp(times, channel.times, channel.values) for channel in channels])
    weights = weights_of(times, np.isfinite(curves).all(axis=0))
    return curves[:, weights > 0], weights[weights > 0]


def is_within_scatter(study: Study, name: str) -> bool:
    """Whether the two finest means differ by less than their own errors allow."""
    averages = [run.averages.get(name, {}) for run in study.runs[:2]]
    if not all("mean" in it and "error" in it for it in averages):
        return False
    return bool(abs(averages[0]["mean"] - averages[1]["mean"]) < np.hypot(*(it["error"] for it in averages)))


@dataclass
class Finding:
    """Of one figure, such as a probe's peak."""

    name: str
    results: Values  # for each run
    scale: float  # that errors are a share of
    estimate: Estimate

    @property
    def error(self) -> str:
        error = self.estimate.error
        share = f" ({percent(error, self.scale, 2)})" if self.scale else ""
        return f"± {figure(error, digits=2)}{share}" if np.isfinite(error) else DASH

    @property
    def row(self) -> list[str]:
        estimate = self.estimate
        order = DASH if np.isnan(estimate.order) else f"{estimate.order:.2f}"
        change = abs(self.results[0] - self.results[1])
        # Enough digits for the change to show.
        digits = max(digits_for(self.results[:2], 3, TABLE_DIGITS), 4)
        *results, limit = (figure(result, digits=digits) for result in (*self.results, estimate.limit))
        return [self.name, *results, figure(change, digits=2), order, limit, self.error, estimate.verdict]

    @property
    def brief(self) -> str:
        """Without an estimate, the spread still tells whether it matters."""
        if np.isfinite(self.estimate.error):
            return f"{self.error}\norder {self.estimate.order:.2f}{', in doubt' * self.estimate.is_doubtful}"
        spread = np.ptp(self.results)
        size = percent(spread, self.scale, 2) if self.scale else figure(spread, digits=2)
        return f"{self.estimate.verdict}\nthe runs span {size}"


def peaks_of(channels: Sequence[Channel], times: Values, datum: float) -> Values:
    """Each run's own counts, even if another is still dry then. All are on the side of the finest's."""
    curves = np.array([np.interp(times, channel.times, channel.values) for channel in channels])
    lowest, highest = np.nanmin(curves, axis=1), np.nanmax(curves, axis=1)
    peaks: Values = (
        lowest if datum - lowest[0] > highest[0] - datum and not channels[0].is_height else highest
    )
    return peaks


def judge(study: Study, channels: Sequence[Channel], start: float, end: float) -> list[Finding]:
    within = [it.times[(it.times >= start) & (it.times <= end)] for it in channels]
    # A curve is compared where the sparsest has rows, since a line between those would add an error.
    sparse, shares = resampled(channels, min(within, key=len))
    # Every run's own times are among these, so no peak is cut, and the means are exact.
    times = np.unique(np.concatenate([[start, end], *within]))
    curves, weights = resampled(channels, times)
    if min(len(shares), len(weights)) < FEWEST_TIMES:
        return []
    shares /= shares.sum()
    # Measured from its first reading, a place on a map keeps the digits that tell the runs apart.
    has_datum = channels[0].has_datum
    datum = float(curves[0, 0]) if has_datum else 0
    whole = replace(richardson.of_curves(list(sparse - datum), shares, study.spacings), limit=np.nan)
    values = {
        "Peak": peaks_of(channels, times, datum),
        "Mean": curves @ weights / weights.sum(),
        "Last": curves[:, -1],
    }
    peak, mean, last = (
        Finding(
            name,
            results,
            0 if has_datum else results[0],
            richardson.of_values(results, study.spacings, datum),
        )
        for name, results in values.items()
    )
    if np.isfinite(mean.estimate.order) and is_within_scatter(study, channels[0].name):
        mean.estimate = Estimate("Within the scatter of the means")
    # Three samples of noise often fall in line.
    for finding in (peak, mean, last) if np.isnan(whole.error) else ():
        finding.estimate.doubt("the curves do not converge")
    apart = np.sqrt((sparse - sparse[0]) ** 2 @ shares)
    findings = [peak, mean, last, Finding("Curve (RMS)", apart, np.ptp(sparse[0]), whole)]
    for finding in findings if len(channels) > 2 else ():
        is_slight = 0 < np.ptp(finding.results) <= NEGLIGIBLE * abs(curves[0] - datum).max()
        if is_slight and np.isnan(finding.estimate.error):
            finding.estimate = Estimate("Negligible change")
    return findings


def convergence_of(study: Study, channels: Sequence[Channel | None]) -> tuple[Table | None, list[str]]:
    """Of one column, which is given for each of the study's runs; and what a reader should know of it."""
    known = [channel for channel in channels if channel and len(channel.times)]
    if len(known) < len(channels):
        return None, ["Not every run has readings of this probe, so there is no estimate."]
    if any(channel.probe != known[0].probe for channel in known):
        return None, ["This probe is not the same in all runs, so there is no estimate."]
    settled = max(run.scenario.get("output", {}).get("average_from", 0) for run in study.runs)
    start, end = max(it.times[0] for it in known), min(it.times[-1] for it in known)
    start = max(start, settled) if settled < end else start
    findings = judge(study, known, start, end) if start < end else []
    if not findings:
        return None, ["The runs have too few readings in common for an estimate."]
    study.verdicts.append([with_unit(known[0].name, known[0].unit), *(it.brief for it in findings)])
    notes = [f"Compared from {figure(start)} to {figure(end, 's')}."]
    if not all(np.isfinite(it.values[(it.times >= start) & (it.times <= end)]).all() for it in known):
        notes.append(
            "Except for the peak, times at which any run has no reading, as when it is dry, are left out."
        )
    if known[0].probe["type"] == "pressure":
        notes.append("The peak of an impact's pressure does not converge as a rule, so trust the mean first.")
    heads = [with_unit(known[0].name, known[0].unit), *(f"{spacing:g} m" for spacing in study.spacings)]
    heads += ["Last change", "Order", "Extrapolated", "Error of the finest", "Verdict"]
    return Table(heads, [it.row for it in findings], range(1, len(heads) - 1)), notes
