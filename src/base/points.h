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
NbStatus nb_points_append(NbPoints *points, const NbPoint *more, size_t count, NbError *error);

/* Adds points that the caller must then set. */
NbStatus nb_points_extend(NbPoints *points, size_t count, NbError *error);
void nb_points_free(NbPoints *points);

/* For a loop that does little with each. */
enum { NB_POINTS_WORTH_A_THREAD = 1 << 15 };

/* Where a species ends, among points that are in the order of their species. */
size_t nb_species_end(const NbPoints *points, size_t species);

/* Adds one job's points, and reads none of those that are there. */
typedef NbStatus (*NbPointJob)(const void *context, size_t job, NbPoints *points, NbError *error);

/* A job of about this many points stays in a core's cache. */
enum { NB_POINTS_IN_A_JOB = 1 << 14 };

static inline size_t nb_point_jobs(size_t points) {
    return (points + NB_POINTS_IN_A_JOB - 1) / NB_POINTS_IN_A_JOB;
}

static inline size_t nb_point_job_end(size_t job, size_t points) {
    return job + 1 < nb_point_jobs(points) ? (job + 1) * NB_POINTS_IN_A_JOB : points;
}

/* Does the jobs on all cores, with the same points, order and failure as if they took turns. */
NbStatus nb_points_make(NbPoints *points, size_t jobs, NbPointJob make, const void *context, NbError *error);
