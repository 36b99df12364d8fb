"""The scene that suits a run."""

from typing import Any

from nbsim import Results
from nbsim.plot.heat_maps import HeatMaps
from nbsim.plot.look import Look
from nbsim.plot.scenes import Scene
from nbsim.surface import require_packages


class FirstMember(Results):
    """Of a sweep, whose first state nbsim check has written."""

    @property
    def scenario(self) -> Any:
        return {key: value for key, value in super().scenario.items() if key != "sweep"}


def scene_of(run: Results, look: Look) -> Scene:
    if "sweep" in run.scenario:
        run = FirstMember(run.folder)
    if look.heat_map:
        return HeatMaps(run, look)
    require_packages()
    if look.slice or len(run.scenario["domain"]["min"]) == 2:
        from nbsim.plot.flat import Flat

        return Flat(run, look)
    from nbsim.plot.shaded import Shaded

    return Shaded(run, look)
