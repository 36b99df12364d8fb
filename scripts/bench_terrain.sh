#!/bin/sh
# Times nbsim terrain against NumPy and SciPy. Give three numbers for another size than 400 375 100.
set -eu
cd "$(dirname "$0")/.."

scripts/setup.sh --tests
scripts/build.sh
exec .venv/bin/python scripts/bench_terrain.py "$@"
