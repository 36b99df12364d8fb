#!/bin/sh
# Installs what is missing, and runs the validation cases. See --help, and docs/validation.md.
set -eu
root=$(cd "$(dirname "$0")/.." && pwd)

"$root/scripts/setup.sh" --tests
"$root/.venv/bin/python" -m pip install --quiet moordyn==2.7.2 mujoco==4.2.0 >&2
"$root/scripts/build.sh" >&2
PYTHONPATH="$root/scripts:$root/src/python" exec "$root/.venv/bin/python" -m validation --nbsim "$root/build/nbsim" "$@"
