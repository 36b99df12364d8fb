/* Particles on the host, in the user's coordinates, on their way to the device. */
#pragma once

#include "base/error.h"

typedef struct {
    double position[3];
    float velocity[3];
    float scalar;    /* the model's own value; NaN until it is known */
    float depth;     /* below the surface, by the weight of what lies above */
    float shortfall; /* the share of a whole particle's volume that it lacks */
    int16_t species;
    int16_t material; /* a row of its model's table */
    int16_t holder;   /* the number, from 1, under which a module holds it */
    bool is_thin_wall : 1, is_by_thin_wall : 1, is_edge : 1;
    unsigned short
        thin_bits : 12; /* as in its tag: the wall's thickness, or the way that leads away from it */
} NbPoint;

/* Starts as {0}. */
typedef struct {
    NbPoint *items;
    size_t count, capacity;
} NbPoints;

NbStatus nb_points_add(NbPoints *points, const double position[3], const double velocity[3], NbError *error);

/* Adds points that the caller must then set. */
NbStatus nb_points_extend(NbPoints *points, size_t count, NbError *error);
void nb_points_free(NbPoints *points);
