/* The first values of the state fields. */
#pragma once

#include "scene/scene.h"

/* From a snapshot that has them, or else each field's own. Those of solids start as zero. */
NbStatus nb_state_fields_fill(NbScene *scene, NbError *error);

/* For the held points, which were added since. */
NbStatus nb_state_fields_extend(NbScene *scene, NbError *error);

/* For those that start at random, once the points have their ids. */
NbStatus nb_state_fields_draw(NbScene *scene, NbError *error);

/* Adds hidden fields, which start as zero, once the others have their values. */
NbStatus nb_state_fields_append(NbScene *scene, const NbField *fields, size_t count, NbError *error);

static inline float *nb_species_state(const NbScene *scene, int set, size_t species) {
    return scene->species_state[set] + species * scene->fields.words[NB_STATE];
}

/* Of a mobile point. It may be shared with others. */
static inline const float *nb_scene_state(const NbScene *scene, size_t point) {
    return scene->state
               ? scene->state + point * scene->fields.words[NB_STATE]
               : nb_species_state(scene, NB_MOBILE, (size_t)scene->points[NB_MOBILE].items[point].species);
}
