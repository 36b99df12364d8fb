/* Loops whose turns do not depend on each other, shared among the host's cores. */
#pragma once

#include <stddef.h>

/* Does the turns from `first` up to `end`. Its result must not depend on where the loop is cut. */
typedef void (*NbLoopPart)(void *context, size_t first, size_t end);

/* Returns when all `count` turns are done. `least` turns are worth a thread of their own. */
void nb_parallel_for(size_t count, size_t least, NbLoopPart part, void *context);
