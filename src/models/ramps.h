/* Keys of a model that change during a run. The model declares its constants again from a copy of its keys,
 * so they are exactly those of a run that began with these values. The scene is never changed once it is
 * loaded.
 */
#pragma once

#include "scene/module.h"

extern const NbTable nb_ramp_table;

/* In place of the model's `resolve`. With ramps, the scene gets a copy of the keys with their first values.
 * `search_radius` is the widest that any time needs. */
NbStatus nb_ramps_resolve(NbScene *scene, double *search_radius, NbError *error);

/* In place of nb_modules_declare. The plan follows the ramps, and has the largest excess of any time. */
NbStatus nb_ramps_declare(NbScene *scene, NbSetup *setup, NbError *error);

/* Whether a ramp has this key; and whether one has it or a part of it. */
bool nb_ramps_name(NbList items, const char *path);
bool nb_ramps_reach(NbList items, const char *path);

/* ---- Other values for the keys of a loaded scene ---- */

typedef struct {
    const char *path; /* such as "model.species.0.noise" */
    double value;
} NbKeyChange;

/* Makes `changed` the scene with its ramps at this time, and then with the list's NbKeyChange items. It fails
 * if a value is not allowed, or needs a wider search. The copy's own memory is in the arena; do not free it.
 */
NbStatus nb_scene_with_keys(const NbScene *scene, double time, NbList changes, NbArena *arena,
                            NbScene *changed, NbError *error);

/* What takes the place of the plan's own. Both arrays are as long as the plan's, and are in the arena. */
typedef struct {
    float *values, *table;
    NbStepExcess excess; /* for the plan's dt, and for these values alone */
} NbConstants;

/* For a scene as nb_scene_with_keys would make it. This fails too if the values need another program than the
 * plan's, or if a change is of a key that is ramped or would do nothing. */
NbStatus nb_constants_with_keys(const NbScene *scene, const NbPlan *plan, double time, NbList changes,
                                NbArena *arena, NbConstants *constants, NbError *error);
