/* What a rebuild adds when ranks share the run. All rebuild together, since each choice to do so rests on
 * numbers that they have agreed on. */
#pragma once

#include "engine/search/search.h"

/* Before the sort: agrees on the skin, and deals the particles. */
NbStatus nb_shared_trade(NbSearch *search, double stride, double *skin, NbError *error);

/* After the lists: agrees on whether there are any, and weighs the ranks now and then. */
NbStatus nb_shared_settle(NbSearch *search, bool starts_step, bool *listed, NbError *error);

/* Whether a walk could now miss a particle that is too far off to have a ghost. */
static inline bool nb_shared_outrun(const NbSearch *search) {
    return search->domain.ranks && search->schedule.skin == 0 &&
           1 + 2 * search->schedule.displacement > search->domain.halos[NB_MOBILE].reach;
}
