/* Makes the particles that cross an opening add up to the flow that it is given. */
#pragma once

#include "models/sph/openings/openings.h"

/* What a look found at one opening, on all ranks. */
typedef struct {
    double time;
    double past, ahead;   /* the times since the last gauging, which is 0 at the first, and to the next */
    double entered;       /* the net volume so far */
    double stage;         /* the mean head of the water just before it; NaN if there is none */
    const int64_t *lines; /* NB_LINE_SUMS for each */
} NbGauging;

/* Saved as doubles. Volumes are inward. */
typedef struct {
    double stage;             /* smoothed */
    double entered;           /* at the last gauging */
    double owed, smooth_owed; /* what should have entered, less what has */
    double trim;              /* the share by which a flow that is drawn has been found to need more speed */
    double asked, missed;     /* in either direction: the whole so far, and the part that was given up */
} NbDischarge;

/* The level that the flow goes through the face up to; NaN if it takes the whole. */
double nb_discharge_level(const NbScene *scene, const NbOpening *opening, double time, double stage);

/* Inward and without the ramp, through the face up to a level. */
double nb_discharge_at(const NbOpening *opening, double time, double level);

/* Sets the device's kind, level and profile, and gives that level. */
double nb_discharge_aim(const NbScene *scene, const NbOpening *opening, double time, double stage,
                        NbDeviceOpening *device);

void nb_discharge_steer(NbDischarge *discharge, const NbScene *scene, const NbOpening *opening,
                        const NbGauging *gauging, NbDeviceOpening *device);
