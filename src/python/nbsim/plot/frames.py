"""From figures to files, each of which appears whole or not at all."""

import argparse
import shutil
from pathlib import Path
from subprocess import CalledProcessError

from matplotlib.animation import FFMpegWriter, PillowWriter
from matplotlib.figure import Figure

from nbsim import BadInput, NoResources, WriteFailed
from nbsim.commands import whole
from nbsim.plot.scenes import Scene

PICTURES = (".png", ".pdf", ".svg", ".jpg")


def save_picture(figure: Figure, path: Path) -> Path:
    if path.suffix.lower() not in PICTURES:
        raise BadInput(f"--output is '{path}'; a picture's name must end in {', '.join(PICTURES)}")
    with whole(path) as partial:
        figure.savefig(partial)
    return path


def save_movie(scene: Scene, path: Path, options: argparse.Namespace) -> None:
    is_gif = path.suffix.lower() == ".gif"
    if not is_gif and not shutil.which("ffmpeg"):
        raise NoResources("an MP4 needs ffmpeg; install it with: sudo apt install ffmpeg. A .gif does not")
    writer = PillowWriter(options.fps) if is_gif else FFMpegWriter(options.fps, "h264")
    try:
        with whole(path) as partial, writer.saving(scene.figure, partial, scene.figure.dpi):
            for snapshot in scene.series[:: options.every]:
                scene.show(snapshot)
                writer.grab_frame()
    except CalledProcessError as error:
        raise WriteFailed(f"ffmpeg could not write '{path}': {error.stderr}") from error


def save(scene: Scene, path: Path, options: argparse.Namespace) -> Path:
    ending = path.suffix.lower()
    if ending in PICTURES or options.time is not None:
        scene.show(scene.series[-1] if options.time is None else scene.series.at(options.time))
        return save_picture(scene.figure, path)
    if ending in (".gif", ".mp4"):
        save_movie(scene, path, options)
        return path
    if ending and not path.is_dir():
        raise BadInput(
            f"--output is '{path}'; expected a .gif, an .mp4, a {', '.join(PICTURES)}, or a folder"
        )
    for number, snapshot in enumerate(scene.series[:: options.every]):
        scene.show(snapshot)
        save_picture(scene.figure, path / f"frame_{number:06d}.png")
    return path
