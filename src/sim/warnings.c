#include "sim/warnings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

/* Weakly compressible water is meant to stay within this share of its density. */
#define STRAIN_LIMIT 0.01

/* One impact may pass it for a moment, so the first warning waits for this many steps. */
enum { PATIENCE = 200 };

void nb_warn(NbWarnings *warnings, const char *format, ...) {
    NbError warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    const char *copy =
        warnings->count < NB_MAX_WARNINGS ? nb_arena_copy(&warnings->arena, warning.message) : NULL;
    if (copy) warnings->messages[warnings->count++] = copy;
}

void nb_warnings_free(NbWarnings *warnings) {
    nb_arena_free(&warnings->arena);
}

void nb_warnings_state(NbWarnings *warnings, NbState *state) {
    static const NbStateField fields[] = {NB_SAVED("peak_strain", NbWarnings, peak_strain),
                                          NB_SAVED("peak_time", NbWarnings, peak_time),
                                          NB_SAVED("strained_for", NbWarnings, strained_for),
                                          NB_SAVED("strained_steps", NbWarnings, strained_steps),
                                          NB_SAVED("removed", NbWarnings, removed),
                                          NB_SAVED("first_removal", NbWarnings, first_removal),
                                          NB_SAVED("last_removal", NbWarnings, last_removal),
                                          {0}};
    nb_state_fields(state, "warnings", fields, warnings);
}

/* For a given pressure, the strain falls with the square of the sound speed. */
static NbShortText advise_sound_speed(const NbWarnings *warnings, const NbScenario *scenario) {
    double speed = scenario->setup.sound_speed;
    NbShortText advice;
    snprintf(advice.text, sizeof advice.text,
             "To hold it to 1%%, raise model.sound_speed from %.3g to about %.3g", speed,
             speed * sqrt(warnings->peak_strain / STRAIN_LIMIT));
    return advice;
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
    nb_warn(warnings, "by time %.4g the density has strayed up to %.2g%% from its rest value. %s", time,
            100 * warnings->peak_strain, advise_sound_speed(warnings, scenario).text);
}

void nb_warnings_note_step(NbWarnings *warnings, const NbScenario *scenario, const NbStepper *stepper,
                           double time) {
    if (scenario->setup.sound_speed > 0) note_strain(warnings, scenario, &stepper->step, time);
    size_t left = stepper->walls.bodies.just_left;
    if (left != NB_NO_SOLID)
        nb_warn(warnings,
                "at time %.4g, %s had left the domain, and is held where it was then. If that is not meant, "
                "enlarge the domain",
                time, nb_item_label("solids", left, scenario->scene.solids[left].keys->name).text);
    uint64_t removed = stepper->removed - stepper->captured;
    if (removed == warnings->removed || scenario->setup.removes) return;
    if (warnings->removed == 0) {
        warnings->first_removal = time;
        nb_warn(
            warnings,
            "at time %.4g, %s left the domain and was removed. If that is not meant, enlarge the domain or "
            "raise the walls",
            time, stepper->first_removed.message);
    }
    warnings->removed = removed;
    warnings->last_removal = time;
}

void nb_warnings_sum_up(NbWarnings *warnings, const NbScenario *scenario, uint64_t entered, double time) {
    if (warnings->strained_steps > 0) {
        nb_warn(warnings,
                "some particle's density was over 1%% from its rest value for %.3g%% of the run, and "
                "%.2g%% at time %.4g. %s",
                100 * warnings->strained_for / time, 100 * warnings->peak_strain, warnings->peak_time,
                advise_sound_speed(warnings, scenario).text);
    }
    if (warnings->removed == 0) return;
    nb_warn(warnings, "%" PRIu64 " of %" PRIu64 " particles were removed, from time %.4g to %.4g",
            warnings->removed, nb_scene_particles(&scenario->scene) + entered, warnings->first_removal,
            warnings->last_removal);
}
