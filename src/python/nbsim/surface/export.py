"""Writing the meshes of some snapshots."""

import argparse
import sys
import warnings
from pathlib import Path
from typing import Any

import numpy as np

import nbsim
from nbsim.commands import snapshot_at, with_progress
from nbsim.library import BadInput
from nbsim.results import Results, Snapshot
from nbsim.surface import files, water
from nbsim.surface.lines import line_meshes
from nbsim.surface.mesh import Array, Mesh, in_3d
from nbsim.surface.solids import Solids
from nbsim.surface.space import Space, scenario_of

# In spacings: the steps between float32 numbers at which coordinates are shifted, and which are too coarse.
COARSE, TOO_COARSE = 0.02, 0.1

MOST_VOLUME_ERROR = 0.03
MANY_PARTICLES = 500_000


def step_of_float32(coordinates: Any) -> Any:
    return np.spacing(np.abs(coordinates).astype(np.float32))


def nearby_origin(space: Space) -> Array:
    """Zero, but along an axis on which float32 would lose the detail: there a round number in the domain."""
    middle, sides = (space.low + space.high) / 2, space.high - space.low
    unit = 10 ** np.floor(np.log10(sides))
    is_far = (step_of_float32(abs(middle) + sides / 2) > COARSE * space.spacing) & (abs(middle) > sides)
    return in_3d(np.where(is_far, np.round(middle / unit) * unit, 0))


def choose_snapshots(run: Results, time: float | None, every: int) -> list[Snapshot]:
    """A time of None stands for all."""
    if not run:
        raise BadInput(f"'{run.folder}' has no snapshots; run it with output.snapshots true")
    return run[::every] if time is None else [snapshot_at(run, time)]


class Export:
    def __init__(self, options: argparse.Namespace) -> None:
        self.options, self.run = options, nbsim.open(options.folder)
        self.scenario = (scenario_of if options.only == "solids" else water.water_scenario)(self.run)
        self.space, self.solids = Space(self.scenario), Solids(self.run)
        self.layout = files.Layout(options.output, options.time is None)
        self.waters = [] if options.only == "solids" else [self.layout.water]
        self.others = [] if options.only == "water" else self.layout.solids(self.scenario)
        if not self.waters + self.others:
            raise BadInput(f"the scenario of '{options.folder}' has no solids or lines to write")
        self.is_single_precision = self.layout.suffix.lower() != ".vtp"
        default = nearby_origin(self.space) if self.is_single_precision else np.zeros(3)
        self.origin = default if options.origin is None else np.array(options.origin)
        self.volumes: list[tuple[float, float, float]] = []  # the time, the surface's and the particles'

    def write(self) -> Path:
        """Gives the file or folder to open."""
        parts, layout = self.waters + self.others, self.layout
        snapshots = choose_snapshots(self.run, self.options.time, self.options.every)
        indexes = layout.indexes(parts, snapshots)
        paths = dict.fromkeys(layout.path(part, snapshot) for snapshot in snapshots for part in parts)
        files.check_free([*paths, *indexes], self.run, self.options.overwrite)
        for snapshot in with_progress(snapshots, "surfaces") if len(snapshots) > 1 else snapshots:
            self._write_time(snapshot, snapshot is snapshots[0])
        for path, contents in indexes.items():
            files.write(path, contents)
        if layout.is_series:
            layout.remove_earlier(paths, bool(self.waters), self.options.only != "water")
        self._report()
        return next(iter(indexes or paths)) if self.waters or layout.is_collection else layout.folder

    def _write_time(self, snapshot: Snapshot, is_first: bool) -> None:
        if self.waters:
            self._write_mesh(self._water(snapshot), self.layout.water, snapshot)
        if any(part.changes or is_first for part in self.others):
            meshes = self.solids.at(snapshot) + line_meshes(self.run, snapshot)
            for mesh, part in zip(meshes, self.others, strict=True):
                if part.changes or is_first:
                    self._write_mesh(mesh, part, snapshot)

    def _water(self, snapshot: Snapshot) -> Mesh:
        names = [] if self.layout.suffix.lower() == ".stl" else self.options.values
        groups = self.options.group
        count = water.chosen_particles(self.scenario, snapshot, groups).sum()
        if count > MANY_PARTICLES and not self.layout.is_series:
            print(f"finding the surface of {count:,} particles", file=sys.stderr)
        mesh = water.water_surface(self.run, snapshot, water.named_values(snapshot, names), groups=groups)
        self.volumes.append((snapshot.time, mesh.volume, count * self.space.spacing**3))
        return mesh

    def _write_mesh(self, mesh: Mesh, part: files.Part, snapshot: Snapshot) -> None:
        step = step_of_float32(abs(mesh.points - self.origin).max(initial=0))
        if self.is_single_precision and part is self.layout.water and step > TOO_COARSE * self.space.spacing:
            warnings.warn(
                f"some water is so far from the origin that this format rounds it to {step:.2g} m; "
                "write a .vtp file, which is exact, or give a nearer --origin",
                stacklevel=2,
            )
        files.write(self.layout.path(part, snapshot), self.layout.encode(mesh, self.origin))

    def _report(self) -> None:
        if self.origin.any():
            point = ", ".join(f"{value:.12g}" for value in self.origin)
            reason = "" if self.options.origin else "; this format has too few digits for the domain's own"
            print(f"the coordinates are measured from ({point}){reason}", file=sys.stderr)
        if self.volumes:
            report_volumes(self.volumes)
        if self.waters and self.others:
            print(f"the solids are in {self.layout.folder}", file=sys.stderr)


def report_volumes(volumes: list[tuple[float, float, float]]) -> None:
    times = f"{len(volumes)} times" if len(volumes) > 1 else f"time {volumes[0][0]:g} s"
    errors = [(found / wanted - 1, time, found) for time, found, wanted in volumes if wanted > 0]
    if not errors:
        warnings.warn(f"there is no water at {times}, so its surface has no triangles", stacklevel=2)
        return
    error, time, found = max(errors, key=lambda row: abs(row[0]))
    volume = "the volume is at worst" if len(volumes) > 1 else f"the surface holds {found:.4g} m^3,"
    print(
        f"{times}: {volume} {abs(error):.1%} {'over' if error > 0 else 'under'} the particles'",
        file=sys.stderr,
    )
    if abs(error) > MOST_VOLUME_ERROR:
        warnings.warn(
            f"at time {time:g} s the particles are far from a spacing apart, or lie in solids or in gaps "
            "under a spacing wide, so that no surface round them has their volume",
            stacklevel=2,
        )
