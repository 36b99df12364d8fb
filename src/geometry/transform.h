/* Rigid transforms. Angles are in degrees; in 2D only the one about z is used. */
#pragma once

#include "base/vector.h"

/* x becomes rotation * (x - from) + to. */
typedef struct {
    double rotation[3][3];
    double from[3], to[3];
} NbTransform;

/* Turns about x, then y, then z, through the center; then shifts. */
NbTransform nb_transform_by_angles(const double center[3], const double angles[3], const double shift[3]);

/* Turns about the vector, by its length. */
NbTransform nb_transform_by_turn(const double center[3], const double turn[3], const double shift[3]);

/* Quaternions are w, x, y, z. The one given has no negative w. */
NbTransform nb_transform_by_quaternion(const double from[3], const double quaternion[4], const double to[3]);
void nb_transform_quaternion(const NbTransform *transform, double quaternion[4]);

/* The result may be the point itself. */
void nb_transform_apply(const NbTransform *transform, const double point[3], double result[3]);
void nb_transform_undo(const NbTransform *transform, const double point[3], double result[3]);

/* A box that holds the moved one. */
NbBox nb_transform_box(const NbTransform *transform, const NbBox *box);
