#!/bin/sh
# Installs what is missing and runs the default tier of tests; with --slow, the slow tier.
set -eu
cd "$(dirname "$0")/.."

scripts/setup.sh --tests "$@"
scripts/build.sh build -Dtests=enabled
if [ "${1:-}" = --slow ]; then
    exec .venv/bin/python -m pytest -n 2 -m slow
fi
meson test -C build --print-errorlogs
.venv/bin/python -m pytest -n 2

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
