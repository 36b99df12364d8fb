/* Accelerations that a scenario adds to the model's own. */
#pragma once

#include "base/keys.h"
#include "base/problems.h"
#include "base/space.h"
#include "io/tables/record.h"
#include "models/sph/forces/abi.h"

/* The variants of an item of "forces". */
extern const NbTable *const nb_force_tables[];

typedef struct {
    NbList items;      /* of NbVariant */
    NbRecord *records; /* one for each item */
    bool has_dampers;
    double top_speed; /* an estimate of what the pushes can give */
} NbForces;

void nb_forces_create(NbForces *forces, NbList items, const NbSpace *space, NbArena *arena,
                      NbProblems *problems);

/* How far into a damping zone a point is: 0 at `from` and 1 at `to`. NaN for any other force. */
double nb_damper_way(const NbVariant *item, const double point[3]);

/* Gives the damping zones their default strengths, to stop waves of this speed. */
void nb_forces_settle(NbForces *forces, double wave_speed);

/* Gives the acceleration, the pushes and the dampers of this time. */
void nb_forces_apply(const NbForces *forces, const NbSpace *space, double time, NbDeviceForces *device,
                     NbForceZones *zones);
