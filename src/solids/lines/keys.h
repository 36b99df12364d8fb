/* The keys of lines, and the checks on where they are tied. */
#pragma once

#include "solids/lines/line.h"

/* How far a line may be stretched at the start, as a share of its length. */
#define NB_MOST_PRESTRETCH 0.05

extern const NbTable nb_line_table;

void nb_lines_plan(NbScene *scene, NbProblems *problems);

/* Finds where the ends start, once the solids are ready, and refuses a line that cannot join them. */
NbStatus nb_lines_tie(NbScene *scene, NbError *error);

/* Of a line that is tied. A message starts with the key at fault. */
NbStatus nb_line_check_reach(const NbLine *line, NbError *error);
