/* What can be told from how the solids and the fluid lie together. */
#pragma once

#include "models/sph/water.h"

/* An open sheet with water on one side only is a vessel's face, and gets a full wall behind it. Gives whether
 * any does. */
NbStatus nb_choose_sheet_sides(NbScene *scene, bool *any, NbError *error);
NbStatus nb_note_narrow_gaps(NbScene *scene, NbError *error);
NbStatus nb_find_free_surface(NbScene *scene, NbError *error);
