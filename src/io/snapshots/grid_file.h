/* A grid in a file that ParaView opens as an image. docs/output.md has the layout. */
#pragma once

#include "io/hdf5/h5.h"
#include "io/snapshots/grid_data.h"

NbStatus nb_grid_file_write(const char *path, const NbGridData *grid, NbError *error);
