#!/bin/sh
# Installs what is missing, builds nbsim and runs a dam break.
set -eu
cd "$(dirname "$0")/.."

scripts/setup.sh
scripts/build.sh
build/nbsim run configs/dam_break_2d.json --output out/quickstart --overwrite
