/* Values on a regular grid, in a file that ParaView opens as an image. docs/output.md has the layout. */
#pragma once

#include "io/hdf5/h5.h"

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

NbStatus nb_grid_file_write(const char *path, const NbGridData *grid, NbError *error);
