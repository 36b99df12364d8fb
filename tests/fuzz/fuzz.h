/* What libFuzzer's targets share. scripts/fuzz.sh builds and runs them. */
#pragma once

#include "api/nbsim.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

#define require(condition) ((condition) ? (void)0 : (fputs("not so: " #condition "\n", stderr), abort()))

/* The readers take paths. This one is good until the next call. */
static inline const char *as_file(const uint8_t *data, size_t size) {
    static FILE *file;
    static char path[32];
    if (!file) file = tmpfile();
    require(file && ftruncate(fileno(file), 0) == 0 && pwrite(fileno(file), data, size, 0) == (ssize_t)size);
    snprintf(path, sizeof path, "/dev/fd/%d", fileno(file));
    return path;
}

/* Input is either taken, or refused as the user's fault with something to say. */
static inline bool was_taken(NbStatus status, const NbError *error) {
    require(status == NB_OK || ((status == NB_BAD_INPUT || status == NB_NO_RESOURCES) && error->message[0]));
    return status == NB_OK;
}
