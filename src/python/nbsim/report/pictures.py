"""Pictures of a run. They are drawn by a process of their own, since a graphics driver may crash."""

import base64
import io
import os
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

import nbsim
from nbsim.commands import plain_warnings, with_progress

WIDTH = 1000


@dataclass
class Picture:
    caption: str
    png: bytes

    @property
    def is_wide(self) -> bool:
        width, height = Image.open(io.BytesIO(self.png)).size
        return width > 2.4 * height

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
            env=os.environ | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path))},
            cwd=scratch,  # With -m, Python would import from the user's folder first.
            stdout=subprocess.PIPE,
            check=False,
        )
        if done.returncode == 0:
            return [Path(scratch, f"{k}.png").read_bytes() for k in range(len(times))], ""
    if done.returncode < 0:
        return [], f"the program that draws them was ended by signal {-done.returncode}"
    return [], " ".join(done.stdout.decode(errors="replace").split()) or "the program that draws them failed"


def save_stills(folder: str, scratch: str, *times: str) -> None:
    from nbsim.plot.look import Look
    from nbsim.plot.pictures import scene_of

    run = nbsim.open(folder)
    scene = scene_of(run, Look(WIDTH))
    for k, time in enumerate(with_progress(times, "pictures")):
        scene.image(run.at(float(time))).save(Path(scratch, f"{k}.png"))


if __name__ == "__main__":
    try:
        with plain_warnings():
            save_stills(*sys.argv[1:])
    except Exception as error:  # Whatever it is, the report tells of it and goes on.
        print(error)
        sys.exit(1)
