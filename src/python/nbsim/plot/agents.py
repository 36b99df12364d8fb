"""Agents as a picture shows them: darts that point where they head, with trails where they have been."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from nbsim import Results, Snapshot
from nbsim.plot.scenes import Array, Mask, sampled

# With more, darts would be too small to show a heading, and trails would hide each other.
MOST_DARTS, MOST_TRAILS = 30_000, 1500
MOST_STEPS = 30  # of a trail, each from one snapshot to another

# As shares of the scene's width: how long a trail is, and the longest step that still looks like a path.
USUAL_TRAIL, LONGEST_STEP = 0.08, 0.12

# A group is rare, and drawn larger, if another has this many times as many.
RARE = 30


@dataclass
class Trails:
    """Straight steps. The arrays have a row for each."""

    ends: Array  # (N, 2, dimensions), the newer first
    rows: Any  # of their agents in the snapshot
    strength: Array  # from 1 at the agent to 0 at the far end


def headings(velocities: Any) -> tuple[Array, Mask]:
    """Unit vectors, and which agents have one."""
    speeds = np.linalg.norm(velocities, axis=1, keepdims=True)
    return velocities / np.where(speeds > 0, speeds, 1), speeds[:, 0] > 0


class Agents:
    """`share` is that of the agents which the picture can show, as in a cut."""

    def __init__(
        self, run: Results, samples: list[Snapshot], width: float, trail: float | None, share: float = 1
    ) -> None:
        scenario = run.scenario
        domain, groups = scenario["domain"], len(scenario["particles"])
        sides = np.subtract(domain["max"], domain["min"])
        self.half_laps = np.where(np.array(domain["boundary"]) == "periodic", sides / 2, np.inf)
        counts = share * np.max([np.bincount(one.species, minlength=groups) for one in samples], axis=0)
        self.count = float(counts.sum())
        self.shares = MOST_TRAILS / groups / np.maximum(counts, 1e-9)
        self.scales = np.where((RARE * counts <= counts.max()) & (counts < 100), 3.0, 1.0)
        self.paths, self.times = [one.path for one in run], run.times
        self.duration = self.usual_duration(samples, width) if trail is None else trail
        self.followed_in = lru_cache(2 * MOST_STEPS)(self.read_followed)

    def usual_duration(self, samples: list[Snapshot], width: float) -> float:
        """0 where the snapshots are too far apart to tell the way between them."""
        speeds = np.concatenate([np.linalg.norm(one.velocity[self.followed(one)], axis=1) for one in samples])
        if len(self.times) < 2 or not speeds.any():
            return 0
        speed, interval = float(np.median(speeds[speeds > 0])), float(np.median(np.diff(self.times)))
        if speed * interval > LONGEST_STEP * width:
            return 0
        crowding = np.clip(300 / max(self.count, 1), 1, 3)  # a few agents have room for more
        return float(min(crowding * USUAL_TRAIL * width / speed, MOST_STEPS * interval))

    def followed(self, snapshot: Snapshot) -> Mask:
        """Those that have trails."""
        return sampled(snapshot.id, self.shares[snapshot.species])

    def darts(self, snapshot: Snapshot) -> Mask:
        """The rest are dots."""
        return np.ones(len(snapshot.id), bool) if self.count <= MOST_DARTS else self.followed(snapshot)

    def read_followed(self, path: Path) -> tuple[Any, Array, Any]:
        snapshot = Snapshot(path)
        kept = self.followed(snapshot)
        return snapshot.id[kept], snapshot.position[kept], snapshot.velocity[kept]

    def earlier(self, time: float) -> Any:
        """The snapshots that a trail passes through, newest first. The last may lie beyond its end."""
        last = int(np.searchsorted(self.times, time)) - 1
        first = max(int(np.searchsorted(self.times, time - self.duration, "right")) - 1, 0)
        count = min(last - first + 1, MOST_STEPS) if self.duration > 0 else 0
        return np.linspace(last, first, max(count, 0)).round().astype(int)

    def trails(self, snapshot: Snapshot) -> Trails:
        rows = np.flatnonzero(self.followed(snapshot))
        places, age = snapshot.position[rows], 0.0
        ends, owners, strengths = [np.empty((0, 2, snapshot.dimensions))], [rows[:0]], [np.empty(0)]
        for number in self.earlier(snapshot.time):
            ids, positions, velocities = self.followed_in(self.paths[number])
            _, alive, found = np.intersect1d(snapshot.id[rows], ids, assume_unique=True, return_indices=True)
            rows, newer, places = rows[alive], places[alive], positions[found]
            span = snapshot.time - self.times[number] - age
            # A step across a periodic face is left out, and so is one that is long enough to hide a lap.
            reach = np.maximum(abs(places - newer), span * abs(velocities[found]))
            kept = (reach < self.half_laps).all(axis=1)
            part = min((self.duration - age) / span, 1)
            ends.append(np.stack([newer, newer + part * (places - newer)], axis=1)[kept])
            owners.append(rows[kept])
            strengths.append(np.full(kept.sum(), 1 - (age + part * span / 2) / self.duration))
            age += span
        return Trails(np.concatenate(ends), np.concatenate(owners), np.concatenate(strengths))
