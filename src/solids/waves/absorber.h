/* Steers a paddle so that it absorbs what comes back to it. docs/waves.md has the method.
 *
 * A gauge weighs the water before the paddle. What the paddle's own motion does not explain of its reading is
 * twice the speed at which the paddle must give way. */
#pragma once

#include "solids/waves/stroke.h"

enum { NB_GAUGE_WEIGHTS = 256, NB_ABSORBER_MEMORY = 384 };

typedef struct {
    /* The gauge reads the integral of these weights, in 1/s, times the water's depth, over this distance. */
    double weights[NB_GAUGE_WEIGHTS], reach;
    double gain; /* its reading for each meter by which all the water rises */

    double interval;                     /* between readings */
    double response[NB_ABSORBER_MEMORY]; /* each reading after the paddle sets off at a unit of speed */
    double centering, forgetting, lag;   /* the first two are rates */
    double travel;                       /* beyond which the centering stiffens */
    double depth;
} NbAbsorber;

/* `length` is the most that the flume may have. */
void nb_absorber_design(NbAbsorber *absorber, const NbSea *sea, double spacing, double length);

/* What is added to the stroke: a parabola in time. */
typedef struct {
    double time, offset, speed, acceleration;
} NbCorrection;

static inline double nb_correction_at(const NbCorrection *correction, double time) {
    double since = time - correction->time;
    return correction->offset + since * (correction->speed + since * correction->acceleration / 2);
}

/* All doubles, so that it is saved as a row. */
typedef struct {
    double still; /* the reading of still water; NaN before the first */
    double times[NB_ABSORBER_MEMORY], places[NB_ABSORBER_MEMORY]; /* of the paddle, the latest first */
} NbAbsorberMemory;

/* Takes a reading, with the paddle's whole stroke at that time. */
void nb_absorber_steer(const NbAbsorber *absorber, NbAbsorberMemory *memory, double time, double place,
                       double reading, NbCorrection *correction);
