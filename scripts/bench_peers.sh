#!/bin/sh
# Times nbsim on the CPU against PySPH, SPlisHSPlasH and SciPy, which it installs into .venv. The first time,
# PySPH takes some minutes to compile.
set -eu
cd "$(dirname "$0")/.."

scripts/setup.sh --tests --peers
scripts/build.sh
.venv/bin/pip install --quiet pysph==1.0b2 pysplishsplash==2.19.0
PYTHONPATH=scripts/peers exec .venv/bin/python scripts/bench_peers.py
