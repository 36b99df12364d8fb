"""From scenes to files, each of which appears whole or not at all."""

import argparse
import shutil
from pathlib import Path
from subprocess import CalledProcessError

import numpy as np
from matplotlib.animation import FFMpegWriter
from matplotlib.figure import Figure
from PIL import Image
from PIL.PngImagePlugin import PngInfo

from nbsim import BadInput, NoResources, Snapshot, WriteFailed
from nbsim.commands import remove_earlier, snapshot_at, whole, with_progress
from nbsim.plot.scenes import Scene

PICTURES = (".png", ".pdf", ".svg", ".jpg")
MARK = "nbsim plot"

# How many frames a GIF's palette is made from.
PALETTE_FRAMES = 4


def save_picture(figure: Figure, path: Path) -> Path:
    if path.suffix.lower() not in PICTURES:
        raise BadInput(f"--output is '{path}'; a picture's name must end in {', '.join(PICTURES)}")
    with whole(path) as partial:
        figure.savefig(partial)
    return path


def palette_of(images: list[Image.Image]) -> Image.Image:
    """Of 255 colors, which leaves one for the pixels that a frame of a GIF keeps from the last."""
    pixels = np.concatenate([np.asarray(image).reshape(-1, 3) for image in images])
    colors, counts = np.unique(np.pad(pixels, ((0, 0), (0, 1))).view(np.uint32), return_counts=True)
    # Counted in full, the page and the walls would take the colors that the water needs.
    weighted = np.repeat(colors, (counts**0.7).astype(int)).view(np.uint8).reshape(1, -1, 4)[..., :3]
    reduced = Image.fromarray(weighted).quantize(254, Image.Quantize.MAXCOVERAGE, kmeans=200)
    found = np.reshape(reduced.getpalette() or [], (-1, 3))
    palette = Image.new("P", (1, 1))
    # Pillow matches colors coarsely, and would take one that is nearly white for the page.
    palette.putpalette([255, 255, 255, *found[found.min(axis=1) < 248].ravel().tolist()])
    return palette


def save_gif(scene: Scene, snapshots: list[Snapshot], path: Path, fps: float) -> None:
    """One palette serves all frames, without dithering, so that what stands still does not flicker."""
    numbers = np.linspace(0, len(snapshots) - 1, PALETTE_FRAMES).round().astype(int)
    drawn = {number: scene.image(snapshots[number]) for number in set(numbers)}
    palette = palette_of(list(drawn.values()))
    first, *rest = (
        (drawn.get(number) or scene.image(snapshot)).quantize(palette=palette, dither=Image.Dither.NONE)
        for number, snapshot in enumerate(with_progress(snapshots, "frames"))
    )
    with whole(path) as partial:
        first.save(partial, save_all=True, append_images=rest, duration=10 * round(100 / fps), loop=0)


def save_mp4(scene: Scene, snapshots: list[Snapshot], path: Path, fps: float) -> None:
    if not shutil.which("ffmpeg"):
        raise NoResources("an MP4 needs ffmpeg; install it with: sudo apt install ffmpeg. A .gif does not")
    writer = FFMpegWriter(fps, "h264", extra_args=["-crf", "18", "-movflags", "+faststart"])  # type: ignore[arg-type]
    try:
        with whole(path) as partial, writer.saving(scene.figure, partial, scene.figure.dpi):
            for snapshot in with_progress(snapshots, "frames"):
                scene.show(Snapshot(snapshot.path))
                writer.grab_frame()
    except CalledProcessError as error:
        raise WriteFailed(f"ffmpeg could not write '{path}': {error.stderr}") from error


def save_frames(scene: Scene, snapshots: list[Snapshot], folder: Path) -> None:
    paths, info = [folder / f"frame_{number:06d}.png" for number in range(len(snapshots))], PngInfo()
    info.add_text("Software", MARK)
    for path, snapshot in zip(paths, with_progress(snapshots, "frames"), strict=True):
        with whole(path) as partial:
            scene.image(snapshot).save(partial, pnginfo=info)
    remove_earlier(folder, r"frame_\d{6,}\.png", MARK, set(paths))


def save(scene: Scene, path: Path, options: argparse.Namespace) -> Path:
    ending, snapshots = path.suffix.lower(), scene.series[:: options.every]
    if ending in PICTURES or options.time is not None:
        scene.show(scene.series[-1] if options.time is None else snapshot_at(scene.series, options.time))
        save_picture(scene.figure, path)
    elif ending in (".gif", ".mp4"):
        (save_gif if ending == ".gif" else save_mp4)(scene, snapshots, path, options.fps)
    elif not ending or path.is_dir():
        save_frames(scene, snapshots, path)
    else:
        raise BadInput(
            f"--output is '{path}'; expected a .gif, an .mp4, a {', '.join(PICTURES)}, or a folder"
        )
    return path
