"""Drives a line's fairlead in MoorDyn. It is a program of its own, since MoorDyn prints as it goes.

Its arguments are a JSON file with the case, and the CSV file to write."""

import json
import sys
from pathlib import Path

import moordyn
import numpy as np

SEGMENTS = 82

INPUT = """--------------------- MoorDyn Input File ---------------------
One line, from an anchor on the bed
----------------------- LINE TYPES -----------------------
TypeName Diam Mass/m EA BA/-zeta EI Cd Ca CdAx CaAx
(name) (m) (kg/m) (N) (N-s/-) (N-m^2) (-) (-) (-) (-)
line {diameter} {mass_per_length} {axial_stiffness} -1 0 1.2 1 0.02 0
---------------------- POINT PROPERTIES ----------------------
ID Type X Y Z Mass Volume CdA Ca
(#) (-) (m) (m) (m) (kg) (m^3) (m^2) (-)
1 Fixed 0 0 {bed} 0 0 0 0
2 Coupled {span} 0 0 0 0 0 0
---------------------- LINES ----------------------
ID LineType AttachA AttachB UnstrLen NumSegs LineOutputs
(#) (name) (#) (#) (m) (-) (-)
1 line 1 2 {length} {segments} -
---------------------- OPTIONS ----------------------
0 writeLog
{dt} dtM
9.81 g
{density} WtrDnsty
{depth} WtrDpth
------------------------- need this line -------------------------
"""


def main() -> None:
    path = Path(sys.argv[1])
    case = json.loads(path.read_text())
    span, depth = case["at"]
    crossing = case["length"] / SEGMENTS * np.sqrt(case["mass_per_length"] / case["axial_stiffness"])
    text = INPUT.format(**case, span=span, depth=depth, bed=-depth, segments=SEGMENTS, dt=0.3 * crossing)
    path.with_suffix(".txt").write_text(text)

    times = np.linspace(0, case["end"], round(2000 * case["end"] / case["period"]) + 1)
    sway = 1 - np.cos(2 * np.pi * times / case["period"])
    places = np.outer(sway, [case["amplitude"][0], 0, case["amplitude"][1]]) + np.array([span, 0, 0])
    system = moordyn.Create(str(path.with_suffix(".txt")))
    moordyn.Init(system, places[0], [0, 0, 0])
    dt = times[1]
    forces = [
        moordyn.Step(system, places[k], (places[k + 1] - places[k]) / dt, times[k], dt)
        for k in range(len(times) - 1)
    ]
    moordyn.Close(system)
    np.savetxt(sys.argv[2], np.column_stack([times[1:], np.linalg.norm(forces, axis=1)]), delimiter=",")


if __name__ == "__main__":
    main()
