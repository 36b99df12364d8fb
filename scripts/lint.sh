#!/bin/sh
# Checks formatting and runs the linters; with --fix, formats instead.
set -eu
cd "$(dirname "$0")/.."

scripts/setup.sh --tests
code=$(find src kernels tests docs -name '*.[ch]' -o -name '*.cl')
if [ "${1:-}" = --fix ]; then
    clang-format -i $code
    exec .venv/bin/ruff format scripts src/python tests
fi
clang-format --dry-run --Werror $code
.venv/bin/ruff format --check scripts src/python tests
.venv/bin/ruff check scripts src/python tests
.venv/bin/mypy

scripts/build.sh build -Dtests=enabled
find src tests -name '*.c' | xargs -P "$(nproc)" -n 1 clang-tidy --quiet -p build
