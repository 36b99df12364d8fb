/* What the models of agents share. */
#pragma once

#include "models/ramps.h"
#include "scene/module.h"

extern const NbFamily nb_agent_family;

/* Adds a model's rule: the stage that moves its agents, and its kernel file. Of the stage, only the name and
 * the sums need be given. */
void nb_add_agent_rule(NbPlan *plan, NbStage stage, const char *kernel_file);

#define NB_RADIUS_RANGE .min = 1e-9, .max = 1e9
#define NB_SPEED_RANGE .min = 1e-9, .max = 1e9
#define NB_VIEW_RANGE .min = 0, .max = 360, .unit = "degrees"

#define NB_NEAREST_KEY(Struct)                                                                               \
    {                                                                                                        \
        NB_KEY(Struct, nearest, INTEGER),                                                                    \
            .min = 1, .max = 128,                                                                            \
            .help = "an agent's neighbors are this many of the nearest, at any distance"                     \
    }

static inline int nb_nearest(int64_t key) {
    return key == NB_UNSET ? 0 : (int)key;
}

/* For agents that keep one speed: the param `speed`, and if some group has another, the switch OWN_SPEEDS and
 * a table with each group's. `preset` is the key's default, or NaN. */
NbStatus nb_setup_speeds(NbSetup *setup, const NbScene *scene, double speed, double preset, NbError *error);

/* For the kernels' in_view. */
static inline double nb_view_cosine(double degrees) {
    return degrees >= 360 ? -1 : cos(degrees * M_PI / 360);
}
