#!/bin/sh
# Installs what is missing, and runs one tier of tests.
#
#   scripts/test.sh          the unit tests, and quick runs of every feature
#   scripts/test.sh --rest   the other runs, the installs, the sanitizers and the fuzzers
#   scripts/test.sh --slow   long physics runs, more kinds of install, and ParaView
set -eu
cd "$(dirname "$0")/.."

tier=${1:-}
case $tier in
"" | --rest | --slow) ;;
*) echo "There is no tier '$tier'; expected --rest, --slow or nothing" >&2 && exit 2 ;;
esac

scripts/setup.sh --tests "$@"
scripts/build.sh build -Dtests=enabled
if [ -z "$tier" ]; then
    meson test -C build --print-errorlogs
    exec .venv/bin/python -m pytest -n 2 --dist worksteal -m quick
elif [ "$tier" = --slow ]; then
    exec .venv/bin/python -m pytest -n 2 -m slow
fi

.venv/bin/python -m pytest -n 2 -m "not quick and not slow"

echo "Again under AddressSanitizer and UndefinedBehaviorSanitizer"
scripts/build.sh build-sanitized -Dtests=enabled -Dbuildtype=debug -Db_sanitize=address,undefined
export NBSIM_DEVICE=cpu # GPU drivers do not run under AddressSanitizer
# The sanitizer guesses the extent of a loaded library's thread-local storage from its address. When PoCL's
# happens to lie 16 bytes into a page it guesses wrong, and the leak check crashes.
export ASAN_OPTIONS=exitcode=99:intercept_tls_get_addr=0
export LSAN_OPTIONS="suppressions=$PWD/tests/leaks.supp:print_suppressions=0"
export UBSAN_OPTIONS=halt_on_error=1:print_stacktrace=1:exitcode=99
meson test -C build-sanitized --print-errorlogs
NBSIM=build-sanitized/nbsim .venv/bin/python -m pytest -n 2 -m "sanitized and not tools"

echo "A short pass of the fuzzers"
scripts/fuzz.sh
