/* Assembles the program that wraps a model's rules in the engine's loops. */
#pragma once

#include "models/model.h"
#include "neighbors/grid.h"

/* The pass that counts neighbors for output. */
extern const NbPass nb_census_pass;

/* The name of one of a pass's two kernels. */
NbShortText nb_pass_kernel_name(const NbPass *pass, bool walks);

/* `passes` ends with NULL. Only names from the model's tables reach the source, never the user's text. */
void nb_passes_source(NbText *source, const NbModel *model, const NbModelSetup *setup,
                      const NbSceneFacts *facts, const NbPass *const *passes, const NbGrid *grid);
