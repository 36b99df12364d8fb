#!/usr/bin/env python3
"""Remakes docs/gallery.md and its pictures. It needs nbsim on the PATH, with the extra `plot`.

Name examples to remake only their pictures. A run that is already in the folder of runs is used again."""

import argparse
import subprocess
import textwrap
from dataclasses import dataclass
from pathlib import Path

from PIL import Image

ROOT = Path(__file__).resolve().parent.parent
DOCS = ROOT / "docs"
WIDTH, FULL_WIDTH = 640, 900
LONG = ("moored_buoy", "wave_flume", "weir", "valley_flood", "catchment")  # too low for the smaller width

INTRODUCTION = """# Gallery

Most of these scenarios are built into nbsim. `nbsim example` lists them, and `nbsim example NAME` prints one,
which is the easiest way to start a scenario of your own. The others are in the folder `configs` of nbsim's
source, beside the files that they read.

Under each picture are the commands that make it. They stop the run at about the moment that is shown, so
leave out `time.end` or `time.steps` to see the rest, and leave out `--time` and `--output` to get a movie.
[Pictures](pictures.md) explains the options.

The script `scripts/gallery.py` writes this page and its pictures.
"""


@dataclass
class Example:
    name: str
    settings: str
    options: str
    text: str
    shared_as: str = ""  # the picture's name, if another page shows it too
    file: str = ""  # of one that is not built in

    @property
    def picture(self) -> Path:
        return Path("images", f"{self.shared_as or f'gallery/{self.name}'}.png")

    @property
    def set_words(self) -> list[str]:
        return [word for setting in self.settings.split() for word in ("--set", setting)]


GROUPS = {
    "Dam breaks and floods": [
        Example(
            "dam_break_3d",
            "model.spacing=0.01 time.end=0.95",
            "--time 0.75 --view 26 -118",
            "A column of water collapses, splits round a pillar and climbs the far wall. This picture is "
            "at half the example's spacing, which takes about 16 times the work.",
            "dam_break",
        ),
        Example(
            "dam_break_2d",
            "time.end=0.4",
            "--time 0.4",
            "In the tank of Koshizuka and Oka's experiment, the water has crossed the floor and is "
            "running up the far wall.",
        ),
        Example(
            "valley_flood",
            "time.end=8",
            "--time 8",
            "A reservoir bursts down a [generated valley](terrain.md), and drains into the caves beneath it.",
        ),
        Example(
            "weir",
            "time.end=5",
            "--time 5",
            "A stream comes in by an [inlet](openings.md), runs over a weir and jumps on a rough bed.",
        ),
        Example(
            "flood_wave",
            "time.end=6",
            "--time 5.5",
            "A flood wave runs down a river and past a bridge pier. Its discharge is read from a table.",
            "flood_wave",
            "configs/flood_wave/flood_wave.json",
        ),
        Example(
            "catchment",
            "time.end=20",
            "--time 20",
            "A stream makes a lake overflow, on an [elevation map](terrain.md#elevation-maps) in map "
            "coordinates.",
            file="configs/catchment/catchment.json",
        ),
        Example(
            "chute",
            "",
            "--time 0.32",
            "A gate lifts, and water runs down a ramp against a pier. The ramp is an STL file, the pier is "
            "an OBJ file, and the gate's motion is a table.",
            file="configs/chute/chute.json",
        ),
    ],
    "Waves": [
        Example(
            "wave_flume",
            "time.end=7",
            "--time 7",
            "A piston makes regular [waves](waves.md), and a damping zone at the far end absorbs them.",
        ),
        Example(
            "overtopping",
            "time.end=14.4",
            "--time 14.4",
            "A random sea runs up a dike and over its crest. The piston absorbs the waves that come back.",
            "overtopping",
        ),
        Example(
            "sloshing",
            "time.end=3.5",
            "--time 3.5",
            "Water sloshes in a [rolling tank](solids.md), which has a pressure sensor on its wall.",
        ),
    ],
    "Floating and moored bodies": [
        Example(
            "floating_box",
            "time.end=0.4",
            "--time 0.25",
            "A crate, a log and a stone fall into a pool as [free bodies](bodies.md). The first two will "
            "float.",
        ),
        Example(
            "moored_buoy",
            "time.end=5",
            "--time 5",
            "A rope holds a light buoy down, while a flap makes an irregular sea.",
        ),
        Example(
            "moored_float",
            "time.end=7",
            "--time 7",
            "A float rides regular waves, on two [chains](mooring_lines.md) that hang to the bed.",
            "moored_float",
        ),
        Example(
            "wave_flap",
            "time.end=10.3",
            "--time 10.3",
            "Waves rock a buoyant flap on its [hinge](joints.md), where a damper takes their power.",
            "wave_flap",
        ),
    ],
    "Mud and elastic solids": [
        Example(
            "debris_flow",
            "time.end=1.5",
            "--time 1.1 --color shear_rate --range 0 20",
            "[Mud](mud.md) runs down a slope with a boulder on its back. It shears along the bed, and its "
            "top moves as a plug.",
            "debris_flow",
        ),
        Example(
            "flexible_barrier",
            "time.end=1.5",
            "--time 1.5",
            "Mud strikes a flexible barrier, which bends and holds most of it. The barrier is colored by "
            "its stress.",
            "flexible_barrier",
        ),
        Example(
            "elastic_gate",
            "time.end=0.12",
            "--time 0.12",
            "Water bends a [rubber gate](elastic.md) open and runs out under it, as in the experiment of "
            "Antoci et al.",
            "elastic_gate",
        ),
        Example(
            "jelly",
            "time.end=0.5",
            "--time 0.4 --color species",
            "Two elastic blobs fall on wedges. The tough one bounces off, and the brittle one tears.",
        ),
    ],
    "Two fluids, drops and heat": [
        Example(
            "oil_and_water",
            "time.end=1.5",
            "--time 1.5 --color species",
            "Oil and water start side by side. The water slides under the oil, and over a round hump.",
        ),
        Example(
            "trapped_air",
            "time.end=0.9",
            "--time 0.8",
            "A dam breaks in a box of [air](air.md), which is drawn as small dots. The wave that falls "
            "back traps a pocket of it.",
            "trapped_air",
        ),
        Example(
            "wetting",
            "",
            "--time 0.1 --color pressure",
            "Three drops land on glass, plastic and wax. [Surface tension](surface_tension.md) gives each "
            "the shape of its contact angle.",
            "wetting",
        ),
        Example(
            "heated_cavity",
            "time.end=15",
            "--time 15 --color temperature",
            "A square of fluid is [heated](heat.md) from the left and cooled from the right, so that it "
            "turns over.",
        ),
        Example(
            "lid_driven_cavity",
            "time.end=8",
            "--time 8",
            "A sliding lid stirs a square of viscous fluid, at a Reynolds number of 100.",
        ),
        Example(
            "still_tank",
            "time.end=2",
            "--time 2 --color pressure",
            "Water at rest stays at rest, with a pressure that grows evenly with depth. It is the first "
            "thing to ask of any SPH code.",
        ),
    ],
    "Flocks and active matter": [
        Example(
            "flock_2d",
            "time.steps=1500 output.every=25",
            "--time 30",
            "[Boids](agents.md) on a periodic plane gather into flocks. The color is the heading.",
        ),
        Example(
            "flock_3d", "time.steps=1500 output.every=25", "--time 30", "Boids do the same in a closed box."
        ),
        Example(
            "predator",
            "time.end=28 output.interval=0.5",
            "--time 28",
            "Four hawks raid ten thousand starlings, in a round arena with a tower in it.",
        ),
        Example(
            "cave_flock",
            "time.end=12",
            "--time 12",
            "Bats fly through the caves of a generated landscape. Those that the ground hides are drawn "
            "faintly.",
        ),
        Example(
            "couzin",
            "time.end=150 output.interval=0.3",
            "--time 150",
            "A school of fish that follow Couzin's three zones mills round an empty core.",
        ),
        Example(
            "vicsek",
            "output.every=4",
            "--time 2000",
            "Vicsek's agents order themselves as the noise is turned down.",
        ),
        Example(
            "vicsek_bands",
            "sweep=null",
            "--time 5000",
            "Near [their transition](sweeps.md#example-vicseks-bands), the ordered agents travel in bands.",
            "vicsek_bands",
            "configs/sweeps/vicsek_bands.json",
        ),
        Example(
            "active_brownian",
            "time.end=200",
            "--time 200",
            "Self-propelled discs jam into dense clusters, though nothing attracts them.",
        ),
    ],
    "Rules of your own": [
        Example(
            "ants",
            "time.end=260 output.interval=2",
            "--time 260 --grid to_food",
            "Ants lay trails of scent on a [grid](grids.md), from their nest to three piles of food.",
            "ants",
            "configs/rules/ants.json",
        ),
        Example(
            "chemotaxis",
            "",
            "--time 60",
            "Cells that follow their own attractant collapse into clumps.",
            file="configs/rules/chemotaxis.json",
        ),
        Example(
            "predator_prey",
            "",
            "--probes",
            "Sheep graze, wolves hunt, and both [breed and die](rules.md#births-and-deaths). Their numbers "
            "rise and fall in turn.",
            "predator_prey",
            "configs/rules/predator_prey.json",
        ),
        Example(
            "particle_life",
            "",
            "--time 40",
            "Four kinds of particle attract and repel each other unequally, and so form cells that give "
            "chase.",
            file="configs/rules/particle_life.json",
        ),
    ],
}
EXAMPLES = {example.name: example for group in GROUPS.values() for example in group}


def section_of(example: Example) -> str:
    name, scenario = example.name, example.file or f"{example.name}.json"
    commands = [] if example.file else [f"nbsim example {name} > {scenario}"]
    commands.append(" ".join(["nbsim run", scenario, *example.set_words]))
    commands.append(f"nbsim plot out/{name} {example.options} --output {name}.png")
    text = textwrap.fill(example.text, 120, break_on_hyphens=False)
    return "\n".join(
        [
            f"### {name}\n",
            f"![The example {name}]({example.picture})\n",
            f"{text}\n",
            "```sh",
            *commands,
            "```\n",
        ]
    )


def page() -> str:
    parts = [INTRODUCTION]
    for title, group in GROUPS.items():
        parts += [f"## {title}\n", *map(section_of, group)]
    return "\n".join(parts)


def draw(example: Example, runs: Path) -> None:
    folder, picture = runs / example.name, DOCS / example.picture
    if not (folder / "summary.json").exists():
        scenario = ROOT / (example.file or f"configs/{example.name}.json")
        subprocess.run(
            ["nbsim", "run", scenario, "--output", folder, "--resume", *example.set_words], check=True
        )
    width = FULL_WIDTH if example.shared_as or example.name in LONG else WIDTH
    subprocess.run(
        ["nbsim", "plot", folder, *example.options.split(), f"--width={width}", "--output", picture],
        check=True,
    )
    image = Image.open(picture).convert("RGB")
    # The README's picture keeps all its shades. With a palette, the rest take a third of the room.
    if example.name != "dam_break_3d":
        image = image.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=200)
    image.save(picture, optimize=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="by default all")
    parser.add_argument("--runs", type=Path, default=ROOT / "out/gallery", help="default: out/gallery")
    options = parser.parse_args()
    if unknown := set(options.names) - set(EXAMPLES):
        parser.error(f"the gallery has no {', '.join(sorted(unknown))}")
    for name in options.names or EXAMPLES:
        draw(EXAMPLES[name], options.runs)
    (DOCS / "gallery.md").write_text(page())


if __name__ == "__main__":
    main()
