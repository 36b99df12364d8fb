/* Lines into snapshots, and out of them again. */
#pragma once

#include "solids/lines/line.h"

/* Returns false if memory runs out. */
bool nb_lines_describe(const NbLines *lines, NbSnapshotLines *described, NbArena *arena);

/* Gives the line its nodes, if a snapshot that the scene starts from has one as long, between the same
 * points.
 */
NbStatus nb_line_carry_on(NbScene *scene, NbLine *line, NbLineKeys *keys, bool *is_carried, NbError *error);
