/* Watches how far the water's density strays, and warns if that is more than weak compressibility allows. */
#pragma once

#include "scene/module.h"

typedef struct {
    const NbScene *scene;
    const NbDeviceStep *step;
    double peak, peak_time; /* the density's largest departure from rest, as a share */
    double strained_for;
    uint64_t strained_steps;
} NbStrain;

/* A module's functions, whose part is an NbStrain. */
NbStatus nb_strain_start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error);
void nb_strain_state(void *part, NbState *state);
void nb_strain_watch(void *part, double time, NbWarnings *warnings);
void nb_strain_sum_up(const void *part, double time, NbWarnings *warnings);
