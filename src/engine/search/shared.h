/* What a rebuild adds when ranks share the run. All rebuild together, since they decide from values that are
 * reduced over all ranks. */
#pragma once

#include "engine/search/search.h"

/* Before the sort: distributes the particles. Devices of one kind choose the same skin, and others agree on
 * one here. */
NbStatus nb_shared_distribute(NbSearch *search, double stride, double *skin, NbError *error);

/* After the lists, in one reduction: agrees on whether there are any, and measures the load at intervals. */
NbStatus nb_shared_finish_rebuild(NbSearch *search, bool starts_step, bool *listed, NbError *error);

/* In radii: how far a mobile particle may be from its rank's box. */
double nb_shared_drift(const NbSearch *search);

/* Whether a pass could now miss a particle that has no ghost here. */
static inline bool nb_shared_exceeds_halo(const NbSearch *search) {
    const NbHalo *halo = &search->domain.halos[NB_MOBILE];
    return halo->is_spent || (search->domain.ranks && search->schedule.skin == 0 &&
                              1 + 2 * search->schedule.displacement > halo->reach);
}
