"""What a run's last checkpoint knows of how the run began."""

from dataclasses import dataclass
from pathlib import Path

import h5py

CHECKPOINT = "checkpoint.hdf"


@dataclass
class Record:
    """It is all that a killed run has of these."""

    version: str = ""
    device: str = ""
    inputs: list[tuple[int, int]] | None = None  # the size and CRC-32 of each file as the run began
    given: list[str] | None = None  # the keys that were given, of those that nbsim can derive


def read_record(path: Path) -> Record:
    with h5py.File(path) as file:

        def text(name: str) -> str:
            return bytes(file[name][:]).decode(errors="replace").strip("\0") if name in file else ""

        return Record(
            str(file.attrs["nbsim_version"]),
            text("run/device"),
            list(map(tuple, file["scenario/inputs"][:].tolist())) if "scenario/inputs" in file else None,
            text("scenario/given").split() if "scenario/given" in file else None,
        )
