#include "geometry/normals.h"

#include "base/vector.h"

static double distance_beside(NbDistanceField field, const double point[3], int axis, double step) {
    double beside[3] = {point[0], point[1], point[2]};
    beside[axis] += step;
    return field.distance(field.shape, beside);
}

void nb_central_normal(NbDistanceField field, double step, const double point[3], double normal[3]) {
    for (int axis = 0; axis < 3; axis++)
        normal[axis] = axis < field.dimensions ? distance_beside(field, point, axis, step) -
                                                     distance_beside(field, point, axis, -step)
                                               : 0;
    nb_normalize(normal);
}

void nb_forward_normal(NbDistanceField field, double step, const double point[3], double distance,
                       double normal[3]) {
    for (int axis = 0; axis < 3; axis++)
        normal[axis] = axis < field.dimensions ? distance_beside(field, point, axis, step) - distance : 0;
    nb_normalize(normal);
}
