#include "base/points.h"

#include <math.h>
#include <stdlib.h>

NbStatus nb_points_add(NbPoints *points, const double position[3], const double velocity[3], NbError *error) {
    if (points->count == points->capacity) {
        size_t capacity = points->capacity + points->capacity / 2 + 1024;
        NbPoint *grown = realloc(points->items, capacity * sizeof *grown);
        if (!grown) return nb_fail_memory(error);
        points->items = grown;
        points->capacity = capacity;
    }
    NbPoint *point = &points->items[points->count++];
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
