#!/bin/sh
# Installs what is missing, then nbsim into .venv, and makes a movie of a dam break.
set -eu
cd "$(dirname "$0")/.."

scripts/setup.sh
python3 -m venv .venv
echo "Building nbsim, and installing it into .venv"
.venv/bin/python -m pip install --quiet '.[report]'
.venv/bin/nbsim run configs/dam_break_3d.json --output out/quickstart --overwrite --set output.interval=0.025
.venv/bin/nbsim plot out/quickstart --view 26 -118 --fps 20
echo "To use nbsim in this shell: . .venv/bin/activate"
