/* The volume of a body, and how it is spread. */
#pragma once

#include "base/matrix.h"
#include "geometry/shape.h"

typedef struct {
    double volume, centroid[3];
    NbMatrix inertia; /* about the centroid, at a density of 1 */
    double thickness; /* of the largest ball inside, or at least NB_AMPLE_THICKNESS spacings */
} NbBulk;

#define NB_AMPLE_THICKNESS 4

NbBulk nb_body_bulk(const NbBody *body);
