"""Sums over the particles of each snapshot: counts, masses and energies."""

from dataclasses import dataclass, field
from typing import Any

import h5py
import numpy as np

from nbsim import resolved
from nbsim.commands import with_progress
from nbsim.report.charts import Values
from nbsim.report.runs import Run
from nbsim.report.words import listed

MOST_SNAPSHOTS, FEWEST_SNAPSHOTS, MOST_BYTES = 400, 12, 8e9


@dataclass
class Total:
    """Of one snapshot. An agent counts as a unit of mass."""

    time: float
    step: int
    counts: Values  # of each species
    kinetic: float
    potential: float = 0
    compression: float = 0
    lost: float = 0  # the energy, when last seen, of all particles that are gone
    squeeze: float = 0  # the liquids' mean density over that at rest, less 1
    lowest: float = np.inf  # the least potential energy of a kilogram

    @property
    def energy(self) -> float:
        return self.kinetic + self.potential + self.compression


@dataclass
class History:
    totals: list[Total] = field(default_factory=list)
    snapshots: int = 0  # in the folder

    def of(self, name: str) -> Values:
        return np.array([getattr(total, name) for total in self.totals], float)


def periodic_axes(run: Run) -> Any:
    return np.broadcast_to(run.scenario["domain"].get("boundary", ""), run.dimensions) == "periodic"


def masses_of(run: Run) -> Values:
    """Of one particle of each group."""
    return resolved.densities(run.scenario) * float(run.model["spacing"] ** run.dimensions)


def gas_work(run: Run, pressure: Values, strain: Values) -> Values:
    """That done on a gas since the start, beyond the atmosphere's, for each unit of its volume then."""
    atmosphere, exponent = run.model["atmospheric_pressure"], run.model["adiabatic_index"] - 1
    logarithm = np.log1p(strain)
    swell = -np.expm1(-exponent * logarithm) / exponent if exponent else logarithm
    work: Values = ((atmosphere + pressure) * swell - atmosphere * strain) / (1 + strain)
    return work


def add_water(run: Run, file: Any, total: Total, species: Any, kinetic: Values) -> Values:
    """Fills in the energies as the energy probe defines them, and gives that of each particle."""
    arrays, model, densities = file["particles"], run.model, resolved.densities(run.scenario)
    volume, mass = model["spacing"] ** run.dimensions, masses_of(run)[species]
    # Along a periodic axis, gravity is a drive with no potential.
    gravity = np.where(periodic_axes(run), 0, model["gravity"])
    height = (run.scenario["domain"]["min"] - arrays["position"][:][:, : run.dimensions]) @ gravity
    pressure = arrays["pressure"][:].astype(float)
    stiffness = model["density"] * file.attrs.get("sound_speed", model["sound_speed"]) ** 2
    work, is_gas = pressure**2 / (2 * stiffness), np.zeros(len(species), bool)
    if "gas_strain" in arrays:
        is_gas = resolved.gases(run.scenario)[species]
        work[is_gas] = gas_work(run, pressure[is_gas], arrays["gas_strain"][:][is_gas].astype(float))
    total.kinetic, total.potential, total.compression = mass @ kinetic, mass @ height, volume * work.sum()
    total.lowest = height.min(initial=np.inf)
    if not is_gas.all():
        total.squeeze = np.mean((arrays["density"][:] / densities[species])[~is_gas]) - 1
    energies: Values = mass * (kinetic + height) + volume * work
    return energies


def read_total(run: Run, file: Any) -> tuple[Total, Values]:
    species = file["particles/species"][:]
    kinetic = (file["particles/velocity"][:].astype(float) ** 2).sum(axis=1) / 2
    counts = np.bincount(species, minlength=len(run.scenario["particles"]) or 1).astype(float)
    total = Total(float(file.attrs["time"]), int(file.attrs["step"]), counts, kinetic.sum())
    return total, add_water(run, file, total, species, kinetic) if run.is_water else kinetic


def history_of(run: Run) -> History:
    """Of all snapshots, or of some that are evenly spread if there are very many."""
    paths = [snapshot.path for snapshot in run.results]
    history, damaged = History(snapshots=len(paths)), []
    largest = max((path.stat().st_size for path in paths[:1] + paths[-1:]), default=0)
    count = min(len(paths), int(np.clip(MOST_BYTES / (largest + 1), FEWEST_SNAPSHOTS, MOST_SNAPSHOTS)))
    chosen = [paths[round(place)] for place in np.linspace(0, len(paths) - 1, count)]
    last_ids, last_energies, lost = np.empty(0, int), np.empty(0), 0.0
    for path in with_progress(chosen, "balances"):
        try:
            with h5py.File(path) as file:
                ids, (total, energies) = file["particles/id"][:], read_total(run, file)
        except (OSError, KeyError):
            damaged.append(path.name)
            continue
        if not np.array_equal(ids, last_ids):
            lost += last_energies[~np.isin(last_ids, ids, assume_unique=True)].sum()
        total.lost, last_ids, last_energies = lost, ids, energies
        history.totals.append(total)
    if damaged:
        run.troubles.append(f"The balances leave out {listed(damaged, 4)}, which cannot be read.")
    species = max((len(total.counts) for total in history.totals), default=0)
    for total in history.totals:  # A rule may give its agents a species that no group has.
        total.counts = np.pad(total.counts, (0, species - len(total.counts)))
    return history
