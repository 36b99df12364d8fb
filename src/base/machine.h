/* The host. */
#pragma once

#include <math.h>
#include <unistd.h>

/* In bytes: all of it, not what is free, so that a refusal repeats. Infinite if it is not known. */
static inline double nb_machine_memory(void) {
    double bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    return bytes > 0 ? bytes : INFINITY;
}
