/* The solids on the device: the colliders that particles are kept out of, and where each solid is now. */
#pragma once

#include "engine/stages/step.h"
#include "solids/bodies/bodies.h"
#include "solids/colliders.h"
#include "solids/elastic/stepping.h"

typedef struct {
    const NbScene *scene;
    NbStepper *stepper;
    NbBodies bodies;
    NbElastics *elastics; /* NULL if there are none */
    NbColliders colliders;
    NbBuffer *poses;
    NbBuffer *arms;  /* a wall table: the offset from a moving solid's center, as drawn */
    NbBuffer *loads; /* NB_LOAD_SUMS for each solid, of the loads on free ones; and as many, of collisions
                        with thin ones */
    NbDeviceSolids device;

    NbPose *host_poses;
    NbTransform *placed, *aimed; /* where the wall particles were last put, and the colliders */
    int64_t *host_loads;
    uint64_t *taken_loads;              /* the device's sums as they were last read */
    NbPinned *pinned_loads;             /* may be NULL */
    double window;                      /* over which accelerations are averaged */
    double top_speed, top_acceleration; /* of any surface, as last aimed */
    double placed_acceleration;         /* and as last placed */
    double outside[3];                  /* the acceleration that forces add everywhere */
    NbArena arena;
} NbWalls;

static inline NbWalls *nb_walls_of(const NbStepper *stepper) {
    return nb_stepper_part(stepper, &nb_solids_module);
}

/* Whether wall particles must be placed again before each move. Those that stick are, for their velocities.
 */
static inline bool nb_walls_change(const NbScene *scene) {
    return nb_solids_of(scene)->move || nb_solids_of(scene)->stick;
}

void nb_walls_declare(NbPlan *plan, const NbSolids *solids);

/* Destroy them whether or not this succeeds. */
NbStatus nb_walls_create(NbWalls *walls, const NbScene *scene, NbStepper *stepper, NbError *error);
void nb_walls_destroy(NbWalls *walls);

void nb_walls_accelerate(NbWalls *walls, const float acceleration[3]);

/* Put the wall particles where they are now, with their own velocities: as a stage, and between steps. */
NbStatus nb_walls_place_stage(NbStepper *stepper, const NbStageTime *time, NbError *error);
NbStatus nb_walls_place(NbWalls *walls, double time, NbError *error);

/* Places them, and then gives them the values that fit the mobile particles as they are now. */
NbStatus nb_walls_refresh(NbWalls *walls, double time, NbError *error);

/* Moves only the colliders, after the free solids have been kicked. */
NbStatus nb_walls_aim(NbWalls *walls, double time, double ahead, NbError *error);

/* Starts to read `loads`. */
NbStatus nb_walls_request_loads(NbWalls *walls, NbError *error);

/* Then this pushes the free solids by what those have gained. `unit` is the impulse of a sum of 1. A
 * collision takes a solid to be too heavy to give way, so of its impulses a light one gets only a share. */
NbStatus nb_walls_take_loads(NbWalls *walls, double unit, bool from_collisions, NbError *error);

/* From now on the impulses of collisions with the solid are summed, as velocities times masses. */
NbStatus nb_walls_count_impulses(NbWalls *walls, size_t solid, NbError *error);

/* Gives NB_LOAD_SUMS for each solid, over all ranks. They are never cleared, and may wrap round. */
NbStatus nb_walls_read_impulses(const NbWalls *walls, int64_t *sums, NbError *error);

/* Before the next two, between steps. */
NbStatus nb_walls_fetch(NbWalls *walls, NbError *error);

/* Of any solid. That of an elastic one is its mean, about its center of mass. */
NbTransform nb_walls_pose(const NbWalls *walls, size_t solid, double time);

/* Of a point that rides on a solid and was drawn at `point`. */
void nb_walls_follow(const NbWalls *walls, size_t solid, double time, const double point[3],
                     double position[3], double acceleration[3]);
