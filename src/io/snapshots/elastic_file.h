/* The cells of elastic solids, in a file that ParaView draws as a mesh. docs/output.md has the layout. */
#pragma once

#include "io/snapshots/checkpoint.h"
#include "io/snapshots/context.h"

NbStatus nb_shown_mesh_write(const char *path, NbMoment moment, const NbShownMesh *mesh, NbError *error);
