/* The way out of a shape that is known only by its signed distance. */
#pragma once

typedef struct {
    double (*distance)(const void *shape, const double point[3]);
    const void *shape;
    int dimensions;
} NbDistanceField;

/* By steps to both sides. It is zero where they cancel, as in the very middle of a plate. */
void nb_central_normal(NbDistanceField field, double step, const double point[3], double normal[3]);

/* By steps to one side of a point whose distance is known, which also give a normal in the middle of a plate.
 */
void nb_forward_normal(NbDistanceField field, double step, const double point[3], double distance,
                       double normal[3]);
