/* Real time, for reports only: no choice may rest on it. */
#pragma once

#include <time.h>

static inline double nb_wall_seconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
