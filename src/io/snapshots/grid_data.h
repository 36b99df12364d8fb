/* Values on a regular grid. */
#pragma once

#include "base/array.h"

typedef struct {
    double time;
    int64_t step;
    int dimensions;
    size_t cells[3];              /* one along z in 2D */
    double corner[3], spacing[3]; /* the low corner of the first cell */
    NbArray arrays[8];            /* x fastest; their shapes are filled in for them */
    size_t array_count;
    const char *made_from; /* JSON, or NULL */
} NbGridData;
