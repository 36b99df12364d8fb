#!/bin/sh
# Fuzzes the readers with libFuzzer, under AddressSanitizer and UndefinedBehaviorSanitizer, from the files in
# configs/. With no arguments it makes a short pass with a fixed seed.
#
#   scripts/fuzz.sh [SECONDS [scenario] [csv] [mesh] [map]]
#
# An input that fails is left in build-fuzz/. Give it to build-fuzz/tests/fuzz_READER to repeat the failure.
set -eu
cd "$(dirname "$0")/.."

scripts/setup.sh --tests
CC=clang scripts/build.sh build-fuzz -Dfuzzers=true -Dtests=disabled -Dbuildtype=debug -Doptimization=1 \
    -Db_sanitize=address,undefined -Db_lundef=false >/dev/null
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1

seconds=${1:-}
[ $# = 0 ] || shift
for reader in ${*:-scenario csv mesh map}; do
    corpus=build-fuzz/corpus/$reader
    [ -n "$seconds" ] || rm -rf "$corpus"
    mkdir -p "$corpus"
    case $reader in
    scenario) # each also with a coarse spacing or a small flock, which gets as far as making particles
        for file in configs/*.json configs/*/*.json; do
            cp "$file" "$corpus"
            sed -E -e 's/("spacing": )[0-9.e-]+/\10.05/' -e 's/("count": )[0-9]+/\120/' \
                -e "s|(\"file\": \")|\1/proc/self/cwd/$(dirname "$file")/|" "$file" >"$corpus/small_${file##*/}"
        done
        runs=1500 ;;
    csv) cp configs/*/*.csv "$corpus" && runs=8000 ;;
    mesh) cp configs/*/*.stl configs/*/*.obj "$corpus" && runs=20000 ;;
    map) cp configs/*/*.csv configs/*/*.asc "$corpus" && runs=8000 ;;
    *) echo "There is no reader '$reader'; expected scenario, csv, mesh or map" >&2 && exit 2 ;;
    esac
    length=$([ -n "$seconds" ] && echo "-max_total_time=$seconds" || echo "-seed=1 -runs=$runs")
    log=build-fuzz/$reader.log
    "build-fuzz/tests/fuzz_$reader" "$corpus" $length -dict=tests/fuzz/words.dict -max_len=4096 -timeout=60 \
        -artifact_prefix=build-fuzz/ </dev/null >"$log" 2>&1 || { tail -n 60 "$log" && exit 1; }
    echo "$reader: $(grep '^Done' "$log")"
done
