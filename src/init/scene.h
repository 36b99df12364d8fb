/* From groups and solids, as the user describes them, to the first particles. */
#pragma once

#include "base/arena.h"
#include "geometry/shape.h"
#include "models/model.h"

typedef struct {
    const char *name;
    NbVariant shape;
    int64_t count;
    NbList positions, velocities;
    const char *file;
    int64_t species;
    NbVector velocity;
    double speed;
} NbGroup;

typedef struct {
    const char *name;
    NbVariant shape;
    int slip;
} NbSolid;

extern const NbTable nb_group_table, nb_solid_table;

typedef struct {
    /* Given. */
    NbSpace space;
    NbModelScale scale;
    NbList groups, solids;
    uint64_t seed;

    /* Made. */
    NbPoints points[NB_SET_COUNT];
    NbPieces pieces; /* of all solids, in their order */
    size_t *piece_solid;
    NbPoints cuts; /* lattice points left out next to a solid or an earlier group */
    NbSceneFacts facts;
    double crowding; /* an estimate of the neighbors that a particle has */
    NbText notes;    /* for the user, a line each */
    NbArena arena;
} NbScene;

/* Checks what the key tables cannot, and counts from above the particles of each set, without making any. */
NbStatus nb_scene_plan(NbScene *scene, double counts[NB_SET_COUNT], NbError *error);

NbStatus nb_scene_fill(NbScene *scene, NbError *error);
void nb_scene_free(NbScene *scene);

static inline bool nb_scene_is_fluid(const NbScene *scene) {
    return scene->scale.spacing > 0;
}

/* How near the guard lets a particle come to a solid. */
static inline double nb_scene_guard_margin(const NbScene *scene) {
    return 0.1 * scene->scale.spacing;
}
