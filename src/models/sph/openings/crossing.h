/* The particles that come and go by the inlets and outlets. */
#pragma once

#include "models/sph/openings/openings.h"

typedef struct {
    const NbScene *scene;
    NbPopulation *population;
    NbBuffer *openings, *counts, *births;
    uint32_t *own_counts;
    int64_t *all_counts;   /* of all ranks */
    NbParticle *newborn;   /* the kind that each opening brings */
    uint64_t (*passed)[2]; /* for each opening: the particles that have entered by it, and left */
} NbCrossings;

/* A module's functions, whose part is an NbCrossings. */
NbStatus nb_crossings_start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error);
void nb_crossings_state(void *part, NbState *state);

NbStatus nb_crossings_stage(NbStepper *stepper, const NbStageTime *time, NbError *error);
