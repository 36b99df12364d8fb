/* The elastic solids of a run. They move on the device, alike on every rank. In a step they go all the way to
 * its end at once, under the loads of its start; their wall particles then follow. */
#pragma once

#include "base/warnings.h"
#include "engine/stages/stepper.h"
#include "solids/bodies/kinematics.h"
#include "solids/elastic/storage.h"

typedef struct {
    const NbScene *scene;
    NbStepper *stepper;
    NbElasticStorage storage;
    NbElasticTally *tallies; /* and after them the wrenches, as the device last gave them */
    int64_t *loads;          /* room for the cells' */

    double end, dt;  /* of the last step */
    float lag;       /* the share of it that the particles have yet to take */
    float wall_lag;  /* and the wall particles */
    double top_move; /* of any point in it, in radii */
    double top_speed, substep;
    bool is_stale; /* the points and the tallies have yet to follow from the nodes */

    int64_t
        *news; /* for each solid: the NB_HAS_* that the user has been told of, and above them those to come */

    NbNodeState *nodes; /* on the host; see nb_elastics_fetch */
    bool has_nodes;
    NbArena arena, surface_arena;
} NbElastics;

/* Before the helpers of the other solids. */
void nb_elastics_declare(NbPlan *plan);

/* Destroy them whether or not this succeeds. */
NbStatus nb_elastics_create(NbElastics *all, const NbBodies *bodies, NbStepper *stepper, NbError *error);
void nb_elastics_destroy(NbElastics *all);

/* What acts on them in a step. */
typedef struct {
    NbBodies *bodies;    /* they push the free ones */
    double gravity[3];   /* with any acceleration that forces add */
    double impulse_unit; /* of the sums in their cells */
    double rigid_speed;  /* of the fastest rigid surface */
    double usual_step;
} NbElasticSurroundings;

NbStatus nb_elastics_step(NbElastics *all, const NbElasticSurroundings *round, const NbStageTime *time,
                          NbError *error);

/* Before the wall particles are placed at this time. Gives the most that one will move, in radii. */
NbStatus nb_elastics_aim(NbElastics *all, double time, double *moved, NbError *error);

/* Makes the points and the tallies follow from the nodes, and clears the loads. */
NbStatus nb_elastics_refresh(NbElastics *all, NbError *error);

/* Brings the nodes to the host, for nb_elastics_deformed. */
NbStatus nb_elastics_fetch(NbElastics *all, NbError *error);

static inline NbDeformed nb_elastics_deformed(const NbElastics *all, size_t solid) {
    return (NbDeformed){&all->scene->solids[solid].elastic->mesh,
                        all->nodes + all->storage.first_nodes[solid]};
}

/* One for each solid of the scene, as they are now. They last until the next call. */
NbStatus nb_elastics_find_surfaces(NbElastics *all, NbSurface **surfaces, NbError *error);

enum { NB_HAS_LEFT = 1, NB_WAS_CRUSHED = 2, NB_NEWS_SHIFT = 2 };

void nb_elastics_watch(NbElastics *all, double time, NbWarnings *warnings);
