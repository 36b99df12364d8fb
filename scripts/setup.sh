#!/bin/sh
# Installs what is missing to build nbsim on Debian or Ubuntu; with --tests, also what its tests and
# linters need; and with --slow or --peers after that, what the slow tests or the other simulators do.
set -eu
cd "$(dirname "$0")/.."

packages="gcc libc6-dev meson ninja-build pkg-config python3 libcjson-dev libhdf5-dev libicu-dev libtiff-dev
          ocl-icd-opencl-dev pocl-opencl-icd zlib1g-dev python3-venv ca-certificates libosmesa6"
if [ "${1:-}" = --tests ]; then
    packages="$packages libcmocka-dev oclgrind clang libclang-rt-dev clang-format clang-tidy time locales git
              ffmpeg man-db libopenmpi-dev openmpi-bin"
fi
if [ "${2:-}" = --rest ]; then
    packages="$packages chromium chromium-driver"
elif [ "${2:-}" = --slow ]; then
    packages="$packages python3-paraview"
elif [ "${2:-}" = --peers ]; then
    packages="$packages g++ python3-dev libgl1 libx11-6 libxext6"
fi

if command -v dpkg-query >/dev/null; then
    missing=""
    for package in $packages; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' ||
            missing="$missing $package"
    done
    if [ -n "$missing" ]; then
        echo "Installing with apt:$missing"
        as_root=$([ "$(id -u)" = 0 ] || echo sudo)
        $as_root apt-get update -qq
        $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
    fi
else
    echo "This is not Debian or Ubuntu, so install the like of these yourself:" $packages
fi

if [ "${1:-}" = --tests ] && ! cmp -s tests/requirements.txt .venv/requirements.txt; then
    echo "Installing tests/requirements.txt into .venv"
    python3 -m venv .venv
    .venv/bin/python -m pip install --quiet --requirement tests/requirements.txt
    cp tests/requirements.txt .venv/requirements.txt
fi
