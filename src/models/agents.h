/* What the models of agents share. */
#pragma once

#include "models/model.h"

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

/* For the kernels' in_view. */
static inline double nb_view_cosine(double degrees) {
    return degrees >= 360 ? -1 : cos(degrees * M_PI / 360);
}
