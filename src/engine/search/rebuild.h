/* Sorting the particles and building their lists again, when that is due. */
#pragma once

#include "engine/search/search.h"

/* Rebuilds if that is due, which reorders the store, drops removed particles from it, and migrates others
 * between ranks. `stride` is how far the fastest particle goes in a pass, in radii. */
NbStatus nb_search_update(NbSearch *search, double stride, bool starts_step, NbError *error);

/* Sorts the particles again without building lists, and makes the next update rebuild. */
NbStatus nb_search_sort_only(NbSearch *search, NbError *error);

/* What the next pass may do without bringing on a rebuild or a test, while there are lists. */
NbAllowance nb_search_allowance(const NbSearch *search);
