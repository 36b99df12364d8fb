/* The nodes of lines, in a file that ParaView draws as lines. docs/output.md has the layout. */
#pragma once

#include "io/snapshots/checkpoint.h"
#include "io/snapshots/context.h"

NbStatus nb_lines_file_write(const char *path, NbMoment moment, const NbSnapshotLines *lines, NbError *error);
