#include "sim/warnings.h"

#include <inttypes.h>

/* Weakly compressible water is meant to stay within this share of its density. */
#define STRAIN_LIMIT 0.01

/* One impact may pass it for a moment, so the first warning waits for this many steps. */
enum { PATIENCE = 200 };

static NbError *next_message(NbWarnings *warnings) {
    return &warnings->messages[warnings->count++];
}

/* For a given pressure, the strain falls with the square of the sound speed. */
static void advise_sound_speed(NbError *message, const NbWarnings *warnings, const NbScenario *scenario) {
    double speed = scenario->setup.sound_speed;
    nb_error_append(message, ". To hold it to 1%%, raise model.sound_speed from %.3g to about %.3g", speed,
                    speed * sqrt(warnings->peak_strain / STRAIN_LIMIT));
}

static void note_strain(NbWarnings *warnings, const NbScenario *scenario, const NbDeviceStep *step,
                        double time) {
    double strain = step->peak[NB_PEAK_SCALAR];
    if (strain > warnings->peak_strain) {
        warnings->peak_strain = strain;
        warnings->peak_time = time;
    }
    if (strain <= STRAIN_LIMIT) return;
    warnings->strained_for += step->dt;
    if (++warnings->strained_steps != PATIENCE) return;
    NbError *message = next_message(warnings);
    nb_error_set(message, "by time %.4g the density has strayed up to %.2g%% from its rest value", time,
                 100 * warnings->peak_strain);
    advise_sound_speed(message, warnings, scenario);
}

void nb_warnings_note_step(NbWarnings *warnings, const NbScenario *scenario, const NbStepper *stepper,
                           double time) {
    if (scenario->setup.sound_speed > 0) note_strain(warnings, scenario, &stepper->step, time);
    if (stepper->removed == warnings->removed) return;
    if (warnings->removed == 0) {
        warnings->first_removal = time;
        nb_error_set(
            next_message(warnings),
            "at time %.4g, %s left the domain and was removed. If that is not meant, enlarge the domain or "
            "raise the walls",
            time, stepper->first_removed.message);
    }
    warnings->removed = stepper->removed;
    warnings->last_removal = time;
}

void nb_warnings_sum_up(NbWarnings *warnings, const NbScenario *scenario, double time) {
    if (warnings->strained_steps > 0) {
        NbError *message = next_message(warnings);
        nb_error_set(message,
                     "some particle's density was over 1%% from its rest value for %.2g%% of the run, and "
                     "%.2g%% at time %.4g",
                     100 * warnings->strained_for / time, 100 * warnings->peak_strain, warnings->peak_time);
        advise_sound_speed(message, warnings, scenario);
    }
    if (warnings->removed == 0) return;
    nb_error_set(next_message(warnings), "%" PRIu64 " of %zu particles were removed, from time %.4g to %.4g",
                 warnings->removed, scenario->scene.points[NB_MOBILE].count, warnings->first_removal,
                 warnings->last_removal);
}
