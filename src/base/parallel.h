/* Loops whose turns do not depend on each other, shared among the host's cores. */
#pragma once

#include "base/vector.h"

#include <stddef.h>
#include <stdint.h>

/* Does the turns from `first` up to `end`. Its result must not depend on where the loop is cut. */
typedef void (*NbLoopPart)(void *context, size_t first, size_t end);

/* Returns when all `count` turns are done. `least` turns are worth a thread of their own. */
void nb_parallel_for(size_t count, size_t least, NbLoopPart part, void *context);

/* The same on at most eight cores, for work that goes on while the run is stepping. */
void nb_parallel_in_background(size_t count, size_t least, NbLoopPart part, void *context);

/* The most threads that a loop gets. */
size_t nb_parallel_threads(void);

/* What a loop finds, in forms that do not depend on where it is cut. */
typedef struct {
    NbBox box;
    double most;
    int64_t sum;
} NbTotals;

#define NB_NO_TOTALS ((NbTotals){NB_EMPTY_BOX, -INFINITY, 0})

typedef NbTotals (*NbTotalsPart)(const void *context, size_t first, size_t end);
NbTotals nb_parallel_totals(size_t first, size_t end, size_t least, NbTotalsPart part, const void *context);
