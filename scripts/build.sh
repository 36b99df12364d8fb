#!/bin/sh
# Builds in a folder (default: build). Further arguments are Meson options.
set -eu
cd "$(dirname "$0")/.."

folder=${1:-build}
[ $# = 0 ] || shift
if [ ! -f "$folder/build.ninja" ]; then
    meson setup "$folder" "$@"
elif [ $# != 0 ]; then
    meson configure "$folder" "$@"
fi
ninja -C "$folder"
