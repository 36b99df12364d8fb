/* Which of a mesh's closed parts are cavities. */
#pragma once

#include "base/arena.h"
#include "geometry/parts.h"

/* Inner parts that cross, and whose faces do not say which of them is a cavity. */
typedef struct {
    size_t count;
    double at[3]; /* of the first */
} NbCavityGuesses;

/* A cavity is wholly inside the solid of larger parts. Of two such that overlap, one may instead be a solid
 * in the other. The parts' holders go in the arena. */
NbStatus nb_parts_find_cavities(NbParts *parts, NbCavityGuesses *guesses, NbArena *arena, NbError *error);
