"""Times `nbsim terrain` against the NumPy and SciPy reference, and checks that both give the same voxels."""

import argparse
import json
import re
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import h5py
from terrain_reference import generate

ROOT = Path(__file__).resolve().parents[1]
REPEATS = 3

# The reference takes some 40 bytes for each voxel.
LARGEST_REFERENCE = 1e8


def generate_with_nbsim(size: list[int], folder: Path) -> float:
    (folder / "keys.json").write_text(json.dumps({"size": size, "meshes": []}))
    command = [ROOT / "build/nbsim", "terrain", folder / "keys.json", "--output", folder, "--overwrite"]
    said = subprocess.run(list(map(str, command)), capture_output=True, text=True, check=False).stderr
    found = re.search(r"generated +in (\S+) ms", said)
    return float(found[1]) / 1e3 if found else sys.exit(said)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", type=int, nargs="*", default=[400, 375, 100], help="voxels along x, y and z")
    size = parser.parse_args().size
    with tempfile.TemporaryDirectory() as folder:
        ours = statistics.median(generate_with_nbsim(size, Path(folder)) for _ in range(REPEATS))
        print(f"nbsim: {1e3 * ours:.1f} ms")
        with h5py.File(Path(folder) / "terrain.hdf") as file:
            if file["grid/material"].size > LARGEST_REFERENCE:
                return
            keys, voxels = json.loads(file.attrs["json"]), file["grid/material"][:]
    times = []
    for _ in range(REPEATS):
        start = time.perf_counter()
        expected = generate(keys)
        times.append(time.perf_counter() - start)
    theirs = statistics.median(times)
    print(f"NumPy and SciPy: {1e3 * theirs:.0f} ms; nbsim is {theirs / ours:.1f} times as fast")
    if (expected != voxels).any():
        sys.exit("the voxels differ")


if __name__ == "__main__":
    main()
