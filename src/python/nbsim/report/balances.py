"""The balances of mass and energy, and of a population of agents."""

from dataclasses import dataclass, field

import numpy as np

from nbsim.report.channels import unit_of_kind
from nbsim.report.charts import Chart, Curve
from nbsim.report.runs import Run
from nbsim.report.totals import History, masses_of, periodic_axes
from nbsim.report.words import DASH, Table, counted, figure, listed, percent, with_unit

MOST_GROUPS = 12
NOTABLE_GAIN = 0.01


@dataclass
class Balance:
    title: str
    finding: str = ""  # in one sentence
    is_alarming: bool = False
    tables: list[Table] = field(default_factory=list)
    charts: list[Chart] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def group_names(run: Run, count: int) -> list[str]:
    names = [group.get("name") for group in run.scenario["particles"]] + [None] * count
    return [names[k] or f"group {k}" for k in range(count)]


def chart_of(run: Run, history: History, title: str, curves: dict[str, np.ndarray]) -> list[Chart]:
    lines = [Curve(name, history.of("time"), values) for name, values in curves.items()]
    return [Chart(with_unit("time", run.time_unit), title, lines)] if len(history.totals) > 1 else []


def at(run: Run, time: float) -> str:
    return f"At time {figure(time, run.time_unit)}"


# ---- Particles ----


def flows_of(run: Run) -> dict[str, int]:
    """What the run counted, as changes of the number of particles."""
    summary = run.summary
    removed = summary["removed"] - summary.get("captured", 0)
    dies = run.model["type"] == "custom" or "born" in summary
    flows = {
        "Entered by openings": summary.get("entered"),
        "Born or added": summary.get("born"),
        "Left by openings": -summary["exited"] if "exited" in summary else None,
        "Captured": -summary["captured"] if "captured" in summary else None,
        "Died, or were removed" if dies else "Removed at the domain's faces": -removed,
    }
    return {name: count for name, count in flows.items() if count is not None}


def ledger(run: Run, history: History, balance: Balance) -> list[tuple[str, int]]:
    """From the first snapshot and the summary. Either may be missing."""
    totals = history.totals
    if "removed" not in run.summary:
        balance.notes.append(
            "With no summary, it is not known how many particles came and went, but only the net change "
            "between the snapshots."
        )
        if not totals:
            return []
        first, last = (int(total.counts.sum()) for total in (totals[0], totals[-1]))
        ends = [at(run, total.time) for total in (totals[0], totals[-1])]
        return [(ends[0], first), ("Net change", last - first), (ends[1], last)]
    flows, end = flows_of(run), run.summary["particles"]
    start = end - sum(flows.values())
    if not totals or totals[0].step > 0:
        balance.notes.append("There is no snapshot of the start, so that line is worked out from the others.")
    elif missing := start - int(totals[0].counts.sum()):
        start -= missing
        flows["Not accounted for"] = missing
    return [("At the start", start), *flows.items(), (at(run, run.reached), end)]


def group_table(run: Run, history: History, amounts: np.ndarray, unit: str) -> Table:
    ends = [at(run, total.time) for total in (history.totals[0], history.totals[-1])]
    groups = [
        *zip(group_names(run, amounts.shape[1]), amounts.T, strict=True),
        ("In all", amounts.sum(axis=1)),
    ]
    rows = [
        [name, *(figure(value, digits=6) for value in (it[0], it[-1], it[-1] - it[0]))] for name, it in groups
    ]
    return Table(["Group", *(with_unit(head, unit) for head in (*ends, "Change"))], rows, range(1, 4))


def add_groups(run: Run, history: History, balance: Balance, title: str, unit: str) -> None:
    if not history.totals:
        return
    amounts = history.of("counts") * (masses_of(run) if run.is_water else 1)
    curves = {"all": amounts.sum(axis=1)}
    if amounts.shape[1] > 1:
        balance.tables.append(group_table(run, history, amounts, unit))
        names = [f"{name} " for name in group_names(run, amounts.shape[1])]  # One may be called "all".
        curves |= dict(zip(names, amounts.T, strict=True)) if len(names) <= MOST_GROUPS else {}
    if np.ptp(amounts, axis=0).any():
        balance.charts += chart_of(run, history, with_unit(title, unit), curves)


def mass_finding(run: Run, rows: list[tuple[str, int]]) -> tuple[str, bool]:
    has_openings = bool(run.scenario.get("openings"))
    if "removed" not in run.summary and (has_openings or not rows):
        return "The run left too little to tell whether any fluid was lost.", False
    lost = run.summary.get("removed", rows[0][1] - rows[-1][1])
    if not lost:
        return "No fluid left the domain" + (", other than by the openings." if has_openings else "."), False
    share = percent(lost, rows[0][1] + run.summary.get("entered", 0))
    return f"The run lost {counted(lost, 'particle')}, or {share} of all, over the domain's faces.", True


def mass_balance(run: Run, history: History) -> Balance:
    balance, unit, masses = Balance("Mass"), unit_of_kind(run, "mass"), set(masses_of(run))
    rows = ledger(run, history, balance)
    balance.finding, balance.is_alarming = mass_finding(run, rows)
    table = Table(["", "Particles"], [[name, f"{count:,}"] for name, count in rows], range(1, 3))
    if len(masses) == 1:
        table.heads.append(with_unit("Mass", unit))
        for row, (_, count) in zip(table.rows, rows, strict=True):
            row.append(figure(count * max(masses), digits=6))
    else:
        balance.notes.append(
            "The run counts the particles of all fluids together, so the mass of each fluid is known only "
            "at the snapshots."
        )
    balance.tables += [table] if rows else []
    add_groups(run, history, balance, "mass", unit)
    balance.notes.append(
        "A particle's mass never changes, so these lines add up by construction. They show where the fluid "
        "went, and are no test of accuracy."
    )
    if history.totals:
        squeeze = np.abs(history.of("squeeze")).max()
        balance.notes.append(
            "The liquid is slightly compressible. In the snapshots, its mean density stayed within "
            f"{figure(100 * squeeze, digits=2)}% of that at rest."
        )
    return balance


def population_balance(run: Run, history: History) -> Balance:
    balance = Balance("Population")
    rows = ledger(run, history, balance)
    if rows:
        balance.finding = f"The run began with {counted(rows[0][1], 'agent')}, and came to {rows[-1][1]:,}."
        balance.tables.append(Table(["", "Agents"], [[name, f"{n:,}"] for name, n in rows], range(1, 2)))
    add_groups(run, history, balance, "agents", "")
    balance.notes.append(
        "Agents have no mass, so they are counted instead. The lines add up by construction, and are no "
        "test of accuracy."
    )
    return balance


# ---- Energy ----


def unmeasured(run: Run) -> list[str]:
    """What may give energy to the fluid or take it, besides its own friction."""
    scenario, model = run.scenario, run.model
    solids, groups = scenario.get("solids", []), scenario["particles"]
    forces = {force["type"] for force in scenario.get("forces", [])}
    tensions = [model.get("interfaces"), *(it.get("surface_tension") for it in (model, *groups))]
    found = {
        "the work of paddles or other driven solids": any("motion" in solid for solid in solids),
        "the energy of free bodies": any(solid.get("free") for solid in solids),
        "the energy of elastic solids": any("elastic" in solid for solid in solids),
        "the energy of springs": scenario.get("springs"),
        "the energy of mooring lines": scenario.get("lines"),
        "the energy that flows through the openings": scenario.get("openings"),
        "the work of the added forces": forces - {"damping"},
        "what the damping zones absorb": "damping" in forces,
        "the work of gravity along a periodic axis": np.any(periodic_axes(run) * model["gravity"]),
        "the energy of surface tension": any(tensions),
        "the work of thermal buoyancy": model.get("expansion"),
        "the elastic energy of bonds": any("shear_modulus" in group for group in groups),
        "the elastic energy of mud": any("rheology" in group for group in groups),
    }
    return [name for name, is_there in found.items() if is_there]


def judge_gain(run: Run, history: History, balance: Balance) -> None:
    """The one test that needs no further measurement: with nothing to drive it, energy cannot rise."""
    energy = history.of("energy") + history.of("lost")
    first, unit = history.totals[0], unit_of_kind(run, "energy")
    # Measured from the lowest water, so that a roomy domain does not hide a gain.
    mass = first.counts @ masses_of(run)
    scale = first.energy - mass * history.of("lowest").min() if mass else 0
    gains = energy - np.minimum.accumulate(energy)
    if gains.max() <= 0:
        balance.finding = (
            "Nothing drives this flow, so its energy must never rise. It rose between no two snapshots."
        )
        return
    balance.is_alarming = bool(gains.max() > NOTABLE_GAIN * scale)
    share = f", or {percent(gains.max(), scale)} of the energy at the start" if scale > 0 else ""
    balance.finding = (
        f"Nothing drives this flow, so any rise of its energy is numerical error. The largest was "
        f"{figure(gains.max(), unit, 3)}{share}."
    )
    balance.notes.append("That share counts potential energy from the lowest point that the fluid reached.")


def energy_table(run: Run, history: History, rest: str) -> Table:
    first, last, unit = history.totals[0], history.totals[-1], unit_of_kind(run, "energy")
    parts = {"Kinetic": "kinetic", "Potential": "potential", "Compression": "compression", "Total": "energy"}
    ends = {name: (getattr(first, part), getattr(last, part)) for name, part in parts.items()}
    rows = [[name, *(figure(it, digits=5) for it in (a, b, b - a))] for name, (a, b) in ends.items()]
    if not run.scenario.get("openings"):
        if last.lost:
            rows.append(["Carried off by removed particles", DASH, DASH, figure(-last.lost, digits=5)])
        rows.append([rest, DASH, DASH, figure(last.energy + last.lost - first.energy, digits=5)])
    heads = [at(run, first.time), at(run, last.time), "Change"]
    return Table(["", *(with_unit(head, unit) for head in heads)], rows, range(1, 4))


def energy_balance(run: Run, history: History) -> Balance:
    balance, missing = Balance("Energy"), unmeasured(run)
    if len(history.totals) < 2:
        balance.finding = "A balance of energy needs two snapshots, and the run has fewer."
        return balance
    rest = "All that is left out, less dissipation" if missing else "Dissipation"
    balance.tables.append(energy_table(run, history, f"{rest}, by difference"))
    curves = {"total": history.of("energy")} | {
        it: history.of(it) for it in ("kinetic", "potential", "compression")
    }
    balance.charts += chart_of(run, history, with_unit("energy", unit_of_kind(run, "energy")), curves)
    if missing:
        balance.finding = f"The balance cannot be closed, since it leaves out {listed(missing, 12)}."
    else:
        judge_gain(run, history, balance)
    balance.notes.append(
        "These are the fluid's own energies, with the potential measured from the domain's low corner. "
        "Dissipation, by viscosity, friction and the scheme, is not measured, so there is no residual to "
        "check."
    )
    if history.totals[-1].lost and not run.scenario.get("openings"):
        balance.notes.append("A removed particle counts with the energy that it had when it was last seen.")
    return balance


def agents_energy(run: Run, history: History) -> Balance:
    balance = Balance("Energy", "Agents are driven by their rules, so there is no balance of energy.")
    if len(history.totals) > 1:
        counts = history.of("counts").sum(axis=1)
        mean = history.of("kinetic") / np.where(counts, counts, np.nan)
        balance.charts += chart_of(run, history, "mean of speed² / 2", {"kinetic": mean})
    return balance


def balances_of(run: Run, history: History) -> list[Balance]:
    kinds = (mass_balance, energy_balance) if run.is_water else (population_balance, agents_energy)
    balances = [kind(run, history) for kind in kinds]
    if len(history.totals) < history.snapshots:
        balances[-1].notes.append(
            f"The balances use {len(history.totals)} of {history.snapshots:,} snapshots."
        )
    return balances
