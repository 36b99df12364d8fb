/* The particles that come and go by the inlets and outlets, and the gaugings that steer those. */
#pragma once

#include "models/sph/openings/radiation.h"

/* Saved as doubles. */
typedef struct {
    NbDischarge discharge;
    NbRadiation strips[NB_MOST_STRIPS];
} NbSteering;

typedef struct {
    const NbScene *scene;
    NbPopulation *population;
    NbBuffer *openings, *device_sums, *births;
    int64_t *sums;         /* of the last look, on all ranks */
    NbParticle *newborn;   /* the kind that each opening brings */
    NbBirth *seeds;        /* room for the first rows of all buffers */
    uint64_t (*passed)[2]; /* for each opening: the particles that have entered by it, and left */

    /* For each opening. */
    NbSteering *steering;
    NbDeviceOpening *devices;
    char *settings; /* room to save those */
    bool devices_are_sent;

    double pace;            /* the most that the speeds at the openings are of the top one */
    bool keeps_time;        /* some opening needs its gaugings even while the water rests */
    double gauged_at;       /* NaN before the first */
    int64_t waited, period; /* the steps since then, and the most */
    uint64_t escaped;       /* particles of another phase than their opening's */
} NbCrossings;

/* A module's functions, whose part is an NbCrossings. */
NbStatus nb_crossings_start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error);
void nb_crossings_state(void *part, NbState *state);
void nb_crossings_sum_up(const void *part, double time, NbWarnings *warnings);

NbStatus nb_crossings_stage(NbStepper *stepper, const NbStageTime *time, NbError *error);
