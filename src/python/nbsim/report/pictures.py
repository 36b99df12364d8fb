"""Pictures of a run. They are drawn by a process of their own, since a graphics driver may crash."""

import base64
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import nbsim

WIDTH = 1000


@dataclass
class Picture:
    caption: str
    png: bytes

    @property
    def address(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.png).decode()}"


def choose_times(times: np.ndarray, count: int, end: float) -> list[float]:
    """Those of the snapshots that are nearest to even steps up to the end."""
    wanted = np.linspace(end, times[0], count)
    return sorted({float(times[np.abs(times - time).argmin()]) for time in wanted})


def draw_apart(folder: Path, times: list[float]) -> tuple[list[bytes], str]:
    """PNG files; or none, and why."""
    with tempfile.TemporaryDirectory() as scratch:
        done = subprocess.run(
            [sys.executable, "-m", __name__, folder, scratch, *map(repr, times)],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            capture_output=True,
            check=False,
        )
        if done.returncode == 0:
            return [Path(scratch, f"{k}.png").read_bytes() for k in range(len(times))], ""
    if done.returncode < 0:
        return [], f"the program that draws them was ended by signal {-done.returncode}"
    return [], done.stderr.decode(errors="replace").strip().rpartition("\n")[2]


def save_stills(folder: str, scratch: str, *times: str) -> None:
    from nbsim.plot.pictures import stills

    for k, image in enumerate(stills(nbsim.open(folder), [float(time) for time in times], WIDTH)):
        image.save(Path(scratch, f"{k}.png"))


if __name__ == "__main__":
    try:
        save_stills(*sys.argv[1:])
    except nbsim.Error as error:
        sys.exit(str(error).replace("\n", " "))
