/* The shape in which a line hangs at rest. */
#pragma once

#include "solids/lines/solver.h"

/* What lines start in. */
typedef struct {
    double gravity[3]; /* with any uniform forces */

    /* Gives each node of a line its water. All ranks call it together. */
    NbStatus (*sample)(const void *water, NbLine *line, NbError *error);
    const void *water;
} NbSurroundings;

/* Makes the line's nodes, and fills in its `segments` if they were left out. The solver must have room for
 * any line. A message starts with the key at fault. */
NbStatus nb_line_hang(NbScene *scene, NbLine *line, NbLineKeys *keys, const NbSurroundings *around,
                      const NbLineSolver *solver, NbError *error);
