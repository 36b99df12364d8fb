#include "base/points.h"

#include "base/reserve.h"

#include <math.h>
#include <stdlib.h>

NbStatus nb_points_extend(NbPoints *points, size_t count, NbError *error) {
    if (!NB_RESERVE(points->items, points->capacity, points->count + count)) return nb_fail_memory(error);
    points->count += count;
    return NB_OK;
}

NbStatus nb_points_add(NbPoints *points, const double position[3], const double velocity[3], NbError *error) {
    NB_TRY(nb_points_extend(points, 1, error));
    NbPoint *point = &points->items[points->count - 1];
    *point = (NbPoint){.scalar = NAN};
    for (int axis = 0; axis < 3; axis++) {
        point->position[axis] = position[axis];
        point->velocity[axis] = velocity ? (float)velocity[axis] : 0;
    }
    return NB_OK;
}

void nb_points_free(NbPoints *points) {
    free(points->items);
    *points = (NbPoints){0};
}
