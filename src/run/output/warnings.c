#include "run/output/warnings.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

/* Weakly compressible water is meant to stay within this share of its density. */
#define STRAIN_LIMIT 0.01

/* One impact may pass it for a moment, so the first warning waits for this many steps. */
enum { PATIENCE = 200 };

static void add(NbWarnings *warnings, const char *text, size_t length) {
    if (warnings->count == warnings->capacity) {
        const char **grown = nb_arena_allocate(&warnings->arena, 2 * warnings->count + 8, sizeof *grown);
        if (!grown) return;
        for (size_t k = 0; k < warnings->count; k++) grown[k] = warnings->messages[k];
        warnings->messages = grown;
        warnings->capacity = 2 * warnings->count + 8;
    }
    char *copy = nb_arena_allocate(&warnings->arena, length + 1, 1);
    if (copy) warnings->messages[warnings->count++] = memcpy(copy, text, length);
}

void nb_warn(NbWarnings *warnings, const char *format, ...) {
    NbError warning;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(warning.message, sizeof warning.message, format, arguments);
    va_end(arguments);
    for (size_t k = 0; k < warnings->count; k++) {
        if (strcmp(warnings->messages[k], warning.message) == 0) return;
    }
    add(warnings, warning.message, strlen(warning.message));
}

void nb_warn_of_lines(NbWarnings *warnings, const char *lines) {
    for (size_t length = 0; *lines; lines += length + (lines[length] != '\0')) {
        length = strcspn(lines, "\n");
        add(warnings, lines, length);
    }
}

void nb_warnings_gather(NbWarnings *all, const NbScenario *scenario, const NbWarnings *own) {
    nb_warn_of_lines(all, nb_text_string(&scenario->scene.warnings));
    for (size_t k = 0; k < own->count; k++) add(all, own->messages[k], strlen(own->messages[k]));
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
    if (state->restoring ? !nb_state_holds(state, "warnings", "messages") : warnings->count == 0) return;
    NbText text = {0};
    for (size_t k = 0; !state->restoring && k < warnings->count; k++)
        nb_text_add(&text, "%s\f", warnings->messages[k]);
    const char *saved = nb_state_text(state, "warnings", "messages", nb_text_string(&text));
    for (const char *end = NULL; state->restoring && (end = strchr(saved, '\f')); saved = end + 1)
        nb_warn(warnings, "%.*s", (int)(end - saved), saved);
    nb_text_free(&text);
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
    const NbBodies *bodies = &stepper->walls.bodies;
    for (size_t k = 0; k < bodies->leaver_count; k++) {
        size_t left = bodies->leavers[k];
        nb_warn(warnings,
                "at time %.4g, %s had left the domain, and is held where it was then. If that is not meant, "
                "enlarge the domain",
                time, nb_item_label("solids", left, scenario->scene.solids[left].keys->name).text);
    }
    uint64_t removed = stepper->removed - stepper->captured;
    if (removed == warnings->removed || scenario->setup.removes || warnings->only_sums_up) return;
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

static void warn_of_drift(NbWarnings *warnings, const NbScenario *scenario, const NbAverage *averages,
                          double time) {
    enum { MOST_NAMED = 3 };
    NbText names = {0};
    size_t drifting = 0;
    double from = scenario->config.output.average_from, share = 0;
    for (size_t k = 0; k < scenario->columns.count; k++) {
        NbDrift drift = nb_average_drift(&averages[k]);
        if (!drift.is_clear) continue;
        share = fmax(share, drift.share);
        if (drifting++ < MOST_NAMED)
            nb_text_add(&names, "%s%s (%.4g in all, and %.4g later on)", drifting > 1 ? ", " : "",
                        nb_excerpt(scenario->columns.names[k]).text, nb_average_mean(&averages[k]),
                        drift.later_mean);
    }
    if (drifting > MOST_NAMED) nb_text_add(&names, " and %zu more", drifting - MOST_NAMED);
    if (drifting > 0)
        nb_warn(warnings,
                "the average of %s drifts, so it is not that of a steady state. Raise output.average_from to "
                "%.3g "
                "or more, and run longer if it still drifts",
                nb_text_string(&names), from + share * (time - from));
    nb_text_free(&names);
}

void nb_warnings_sum_up(NbWarnings *warnings, const NbScenario *scenario, const NbProgress *reached,
                        const NbAverage *averages) {
    if (warnings->strained_steps > 0) {
        nb_warn(warnings,
                "some particle's density was over 1%% from its rest value for %.3g%% of the run, and "
                "%.2g%% at time %.4g. %s",
                100 * warnings->strained_for / reached->time, 100 * warnings->peak_strain,
                warnings->peak_time, advise_sound_speed(warnings, scenario).text);
    }
    uint64_t lost = scenario->setup.removes ? 0 : reached->removed - reached->captured;
    NbShortText when = {""};
    if (warnings->removed > 0)
        snprintf(when.text, sizeof when.text, ", from time %.4g to %.4g", warnings->first_removal,
                 warnings->last_removal);
    if (lost > 0)
        nb_warn(warnings, "%" PRIu64 " of %" PRIu64 " particles were removed%s", lost,
                reached->particles + reached->removed + reached->exited, when.text);
    if (averages) warn_of_drift(warnings, scenario, averages, reached->time);
}
