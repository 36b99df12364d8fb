"""Where a scenario's probes and openings are at the start."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from nbsim import Results
from nbsim.input_files import InputFiles
from nbsim.plot.camera import corners_of
from nbsim.plot.scenes import Array
from nbsim.surface.shapes import Shape
from nbsim.surface.space import Space


@dataclass
class Mark:
    """A point, or a path through several."""

    name: str
    points: Array
    is_opening: bool = False
    is_face: bool = False
    is_gauge: bool = False  # an upright line, up to the top of the domain

    @property
    def anchor(self) -> Array:
        """The middle of its top, to which its name is tied."""
        heights = self.points[:, -1]
        return np.asarray(np.unique(self.points[heights == heights.max()], axis=0).mean(axis=0))

    def within(self, low: Array, high: Array) -> "Mark":
        return replace(self, points=self.points.clip(low, high))


def outline(low: Array, high: Array, is_round: bool = False) -> Array:
    """A path along every edge of a box, which may be flat; or round the ellipse inside one that is."""
    spans = np.diag(high - low)[high > low]
    if len(spans) == 2 and is_round:
        turns = np.linspace(0, 2 * np.pi, 49)
        return np.asarray((low + high + np.column_stack([np.cos(turns), np.sin(turns)]) @ spans) / 2)
    order = [[0], [0, 1], [0, 1, 3, 2, 0], [0, 1, 3, 2, 0, 4, 5, 1, 5, 7, 3, 7, 6, 2, 6, 4]][len(spans)]
    return np.asarray(low + corners_of(np.zeros(len(spans)), np.ones(len(spans)))[order] @ spans)


def face_of(item: Any, is_opening: bool = False) -> Mark:
    points = outline(np.array(item["min"], float), np.array(item["max"], float), item.get("round", False))
    return Mark(item["name"], points, is_opening, is_face=True)


class Marker:
    def __init__(self, run: Results) -> None:
        self.run, self.scenario, self.files = run, run.scenario, InputFiles(run.folder)
        self.low, self.high = (np.array(self.scenario["domain"][end], float) for end in ("min", "max"))

    def find(self, kind: str, name: str) -> tuple[int, Any]:
        return next((k, item) for k, item in enumerate(self.scenario[kind]) if item.get("name") == name)

    def on_solid(self, name: str) -> Array:
        """The point of it that is nearest to its middle, which in a tank is a point of the wall."""
        walls = self.run.solids[0] if self.run.solids else None
        points = walls.position[walls.species == self.find("solids", name)[0]] if walls else np.empty(0)
        if len(points) == 0:
            return np.empty((0, len(self.low)))
        return np.asarray(points[[np.linalg.norm(points - points.mean(axis=0), axis=1).argmin()]])

    def tied_at(self, item: Any, key: str = "at") -> Array:
        return np.array([item[key]], float) if key in item else self.on_solid(item["solid"])

    def mark_of(self, probe: Any) -> Mark | None:
        """None for one that has no place, or whose opening is marked."""
        name, kind = probe["name"], probe["type"]
        if kind == "level":
            ends = [np.append(probe["at"], end) for end in (self.bed_under(probe["at"]), self.high[-1])]
            return Mark(name, np.array(ends), is_gauge=True)
        if kind == "runup":
            return Mark(name, np.array([probe["from"]], float))
        if kind == "flow":
            return face_of(probe).within(self.low, self.high)
        if kind == "volume":
            return Mark(name, outline(*self.bounds_of(probe["shape"]))).within(self.low, self.high)
        for key in {"joint", "line", "spring"} & set(probe):
            return Mark(name, self.tied_at(self.find(f"{key}s", probe[key])[1]))
        if {"at", "solid"} & set(probe):
            return Mark(name, self.tied_at(probe, "about" if kind == "torque" else "at"))
        return None

    def bounds_of(self, shape: Any) -> tuple[Array, Array]:
        loaded = Shape(self.files.as_read(shape), Space(self.scenario))
        return loaded.low, loaded.high

    def bed_under(self, place: Array) -> float:
        """The height of the lowest water there; or, if it is dry, the top of the lowest wall."""
        spacing = self.scenario["model"]["spacing"]
        water, walls = (
            np.sort(points[(abs(points[:, :-1] - place) <= spacing).all(axis=1), -1])
            for points in (self.run[0].position, (self.run.solids or self.run)[0].position)
        )
        tops = walls[np.diff(walls, append=np.inf) > 2 * spacing]
        return float([*water[:1], *tops[:1], self.low[-1]][0])

    def mark_of_opening(self, number: int, opening: Any) -> Mark:
        """Its name is followed by those of its probes."""
        name = f"{opening['type']} {opening.get('name', number)}"
        probes = self.scenario.get("probes", [])
        own = [probe["name"] for probe in probes if probe.get("opening", 0) == opening.get("name")]
        return face_of(opening | {"name": f"{name}: {', '.join(own)}" if own else name}, is_opening=True)


def marks_of(run: Results) -> list[Mark]:
    marker = Marker(run)
    openings = [marker.mark_of_opening(*pair) for pair in enumerate(marker.scenario.get("openings", []))]
    probes = map(marker.mark_of, marker.scenario.get("probes", []))
    return openings + [mark for mark in probes if mark and len(mark.points)]
