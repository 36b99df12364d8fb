/* The ghosts that a rank needs if the neighbors are the nearest few, at any distance.
 *
 * A particle's nearest are among the nearest that each rank has to it, and are no farther than the last of
 * those on its own. If that ball reaches past the usual ghosts, it asks the ranks that the ball touches, and
 * their nearest within it become ghosts too. So a stray costs a few ghosts, and a pass needs no second try.
 */
#pragma once

#include "engine/partition/queries.h"
#include "engine/search/far.h"
#include "engine/search/grid.h"

/* Starts with only `count` set. */
typedef struct {
    int count; /* of the nearest */
    NbProgram *program;
    NbFar far; /* over this rank's own particles */
    NbQueries queries;
    NbWanted wanted;
} NbNearestGhosts;

/* Between the two halves of distributing the mobile set. It sets `wanted`, for the second. */
NbStatus nb_nearest_ghosts_find(NbNearestGhosts *ghosts, NbSubdomain *domain, NbGrid *grid, double reach,
                                NbError *error);
void nb_nearest_ghosts_destroy(NbNearestGhosts *ghosts);
