/* The first values of the state fields. */
#pragma once

#include "scene/scene.h"

/* From a snapshot that has them, or else each field's own. Those of solids start as zero. */
NbStatus nb_state_fields_fill(NbScene *scene, NbError *error);

/* For the held points, which were added since. */
NbStatus nb_state_fields_extend(NbScene *scene, NbError *error);

static inline float *nb_scene_state(const NbScene *scene, int set, size_t point) {
    return scene->state[set] + point * scene->fields.words[NB_STATE];
}
