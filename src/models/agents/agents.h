/* What the models of agents share. */
#pragma once

#include "models/agents/species.h"
#include "models/ramps.h"

extern const NbFamily nb_agent_family;

/* Adds a model's rule: the stage that moves its agents, and its kernel file. Of the stage, only the name and
 * the sums need be given. */
void nb_add_agent_rule(NbPlan *plan, NbStage stage, const char *kernel_file);

#define NB_RADIUS_RANGE .min = 1e-9, .max = 1e9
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

/* For the rows that a model's table shares with that of its species, which has no defaults and may be
 * passive. */
#define NB_PRESET(of_model, text) .preset = (of_model) ? (text) : NULL
#define NB_SPEED_RANGE(of_model) .min = (of_model) ? 1e-9 : 0, .max = 1e9
#define NB_SPEED_HELP(of_model)                                                                              \
    ((of_model) ? "that of every group that has none of its own" : "in place of its group's and the model's")

/* A model whose agents keep one speed, which is the first of its traits, as it is of their constants. */
typedef struct {
    const char *const *constants; /* the names of the floats in a row */
    void (*put)(const void *traits, const NbScene *scene, void *row);
    double preset_speed; /* or NaN */
} NbSwimmers;

#define NB_CONSTANT_NAME(name) #name,

/* Adds the constants that the kernels read through OWN: params, or with the switch OWN_TRAITS a table with a
 * row for each group. The switch SPECIES says that more than the speeds may differ. */
NbStatus nb_declare_swimmers(const NbSwimmers *model, const void *keys, const NbScene *scene, NbSetup *setup,
                             NbError *error);

/* What an agent of one group sees of each group. For the present keys, take the scene of nb_scene_with_keys.
 */
void nb_agent_sights(const NbScene *scene, size_t who, NbSight *sights);

/* For the kernels' in_view. */
static inline double nb_view_cosine(double degrees) {
    return degrees >= 360 ? -1 : cos(degrees * M_PI / 360);
}
