#include "models/sph/strain.h"

#include "models/sph/water.h"

#include <stdio.h>

/* Weakly compressible water is meant to stay within this share of its density. */
#define STRAIN_LIMIT 0.01

/* One impact may pass it for a moment, so the first warning waits for this many steps. */
enum { PATIENCE = 200 };

NbStatus nb_strain_start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    (void)error;
    *(NbStrain *)part = (NbStrain){scene, &stepper->step};
    return NB_OK;
}

void nb_strain_state(void *part, NbState *state) {
    static const NbStateField fields[] = {NB_SAVED("peak_strain", NbStrain, peak),
                                          NB_SAVED("peak_time", NbStrain, peak_time),
                                          NB_SAVED("strained_for", NbStrain, strained_for),
                                          NB_SAVED("strained_steps", NbStrain, strained_steps),
                                          {0}};
    nb_state_fields(state, "warnings", fields, part);
}

/* For a given pressure, the strain falls with the square of the sound speed. */
static NbShortText advise_sound_speed(const NbStrain *strain) {
    double speed = nb_water_of(strain->scene)->sound_speed;
    NbShortText advice;
    snprintf(advice.text, sizeof advice.text,
             "To hold it to 1%%, raise model.sound_speed from %.3g to about %.3g", speed,
             speed * sqrt(strain->peak / STRAIN_LIMIT));
    return advice;
}

void nb_strain_watch(void *part, double time, NbWarnings *warnings) {
    NbStrain *strain = part;
    double now = strain->step->peak[NB_PEAK_SCALAR];
    if (now > strain->peak) {
        strain->peak = now;
        strain->peak_time = time;
    }
    if (now <= STRAIN_LIMIT) return;
    strain->strained_for += strain->step->dt;
    if (++strain->strained_steps != PATIENCE) return;
    nb_warn(warnings, "by time %.4g the density has strayed up to %.2g%% from its rest value. %s", time,
            100 * strain->peak, advise_sound_speed(strain).text);
}

void nb_strain_sum_up(const void *part, double time, NbWarnings *warnings) {
    const NbStrain *strain = part;
    if (strain->strained_steps == 0) return;
    nb_warn(warnings,
            "some particle's density was over 1%% from its rest value for %.3g%% of the run, and "
            "%.2g%% at time %.4g. %s",
            100 * strain->strained_for / time, 100 * strain->peak, strain->peak_time,
            advise_sound_speed(strain).text);
}
