#!/bin/sh
# Builds nbsim and runs soak.py, which takes the arguments.
set -eu
root=$(dirname "$0")/..

"$root/scripts/setup.sh" --tests
"$root/scripts/build.sh" >/dev/null
exec "$root/.venv/bin/python" "$root/scripts/soak.py" "$@"
