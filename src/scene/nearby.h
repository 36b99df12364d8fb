/* Copies of the points, of any rank, that are near those which this rank works on. */
#pragma once

#include "scene/scene.h"

enum { NB_OUTLINE_CELLS = 8 };

/* A few boxes that cover a part of space. */
typedef struct {
    NbBox boxes[NB_OUTLINE_CELLS * NB_OUTLINE_CELLS * NB_OUTLINE_CELLS];
    size_t count;
} NbOutline;

/* Round so many positions, which are `stride` bytes apart. A point begins with its own. */
void nb_outline_round(NbOutline *outline, const void *positions, size_t count, size_t stride);

/* Cuts the groups' bounds into a slab for each rank, with about as many points in each. */
NbStatus nb_outline_slab(NbOutline *outline, const NbScene *scene, NbError *error);

/* Whether a point is within reach of the boxes of a tree. */
bool nb_is_near_boxes(const NbBoxTree *tree, const double point[3], double reach);

/* Starts as {0}. */
typedef struct {
    NbPoints points; /* in the order of their ids; the caller may add more */
    NbRoutes routes;
    size_t *sent;   /* indices among the offered points, for each rank in turn */
    size_t *places; /* in `points`, of those that come from each rank in turn */
} NbNearby;

/* Of the points that all ranks offer, each in the order of its ids, takes at least those within reach of the
 * outline. */
NbStatus nb_nearby_create(NbNearby *nearby, const NbScene *scene, const NbPoints *offered,
                          const NbOutline *outline, double reach, NbError *error);

/* Copies the same points again. */
NbStatus nb_nearby_refresh(NbNearby *nearby, const NbScene *scene, const NbPoints *offered, NbError *error);

/* Where one of this rank's offered points is, which must be within reach. */
size_t nb_nearby_place_of(const NbNearby *nearby, const NbScene *scene, size_t offered);
void nb_nearby_free(NbNearby *nearby);
