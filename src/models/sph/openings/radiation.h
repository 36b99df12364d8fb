/* Lets waves out through an opening that holds a level (Flather 1976). Its level rises by (q - q_ref) / c,
 * where q is the outflow for each meter of width, and c the speed of the waves. The reference q_ref is the
 * part of q that is no wave: the river's slow mean, and the flow that goes with the tide. It is fitted as the
 * run goes on, so that the level keeps to the one that is asked for. */
#pragma once

#include "models/sph/openings/discharge.h"

/* The reference is a weighted sum of 1, the level that is asked for, and the rate at which that rises. */
enum { NB_REFERENCE_TERMS = 3 };

/* Of one strip of the face. Saved as doubles. */
typedef struct {
    double weights[NB_REFERENCE_TERMS], covariance[NB_REFERENCE_TERMS][NB_REFERENCE_TERMS];
    double smooth[2];     /* q - q_ref, smoothed once and twice */
    double power, bustle; /* the mean squares of the latter, and of its rate of change */
    double one_sided;     /* for how many crossings it has kept its sign, with that sign */
    double urgency;       /* from 0 to 1 */
} NbRadiation;

/* There is one for each strip. Gives the longest time that the next gauging may wait. */
double nb_radiation_steer(NbRadiation *strips, const NbScene *scene, const NbOpening *opening,
                          const NbGauging *gauging, NbDeviceOpening *device);
