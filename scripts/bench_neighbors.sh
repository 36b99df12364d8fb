#!/bin/sh
# Times counting neighbors on the CPU against SciPy, freud and vesin, which it installs into .venv.
set -eu
cd "$(dirname "$0")/.."

scripts/setup.sh --tests
scripts/build.sh
.venv/bin/pip install --quiet freud-analysis vesin
PYTHONPATH=src/python exec .venv/bin/python scripts/bench_neighbors.py
