/* A box in which, or through which, particles are counted. */
#pragma once

#include "models/sph/counting/abi.h"
#include "solids/solid.h"

/* One that is a period long or more is cut to one period, and a flat one is a unit thick. A gas counts only
 * if it is asked for. */
static inline NbCountingBox nb_counting_box(const NbScene *scene, const NbBox *box, int species) {
    const NbSpace *space = &scene->space;
    NbCountingBox counting = {.size = {1, 1, 1},
                              .species = species,
                              .skipped = species < 0 ? nb_solids_of(scene)->gas_materials : 0};
    for (int axis = 0; axis < space->dimensions; axis++) {
        int64_t low = nb_space_units(space, axis, box->min[axis] - space->box.min[axis]),
                size = nb_space_units(space, axis, box->max[axis] - space->box.min[axis]) - low;
        counting.min[axis] = low;
        if (nb_space_periodic(space, axis) && size > space->size[axis]) size = space->size[axis];
        if (size > 1) counting.size[axis] = size;
    }
    return counting;
}
