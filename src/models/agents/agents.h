/* What the models of agents share. */
#pragma once

#include "models/ramps.h"

#define NB_AGENT_PASS .over = NB_MOBILE, .with = NB_SET_BIT(NB_MOBILE), .writes = NB_WRITES_MOTION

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
NbStatus nb_setup_speeds(NbModelSetup *setup, const NbSceneFacts *facts, double speed, double preset,
                         NbError *error);

/* For the kernels' in_view. */
static inline double nb_view_cosine(double degrees) {
    return degrees >= 360 ? -1 : cos(degrees * M_PI / 360);
}
