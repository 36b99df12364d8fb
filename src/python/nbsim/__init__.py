"""nbsim from Python: read its output, run or step a scenario, and search point clouds. See docs/python.md."""

from nbsim.clouds import Finder, Nearest, Pairs, clusters, nearest, neighbors, pairs
from nbsim.library import BadInput, Error, NoResources, RunFailed, WriteFailed
from nbsim.results import Results, Series, Snapshot, open
from nbsim.simulation import Progress, Simulation, example, run

__all__ = [
    "BadInput",
    "Error",
    "Finder",
    "Nearest",
    "NoResources",
    "Pairs",
    "Progress",
    "Results",
    "RunFailed",
    "Series",
    "Simulation",
    "Snapshot",
    "WriteFailed",
    "clusters",
    "example",
    "nearest",
    "neighbors",
    "open",
    "pairs",
    "run",
]
