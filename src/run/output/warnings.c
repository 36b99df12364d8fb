#include "run/output/warnings.h"

#include "engine/stages/batch.h"

#include <inttypes.h>
#include <stdio.h>

void nb_warnings_gather(NbWarnings *all, const NbScenario *scenario, const NbWarnings *own) {
    nb_warn_of_lines(all, nb_text_string(&scenario->scene.warnings));
    nb_warnings_add_all(all, own);
}

void nb_losses_state(NbLosses *losses, NbState *state) {
    static const NbStateField fields[] = {NB_SAVED("removed", NbLosses, removed),
                                          NB_SAVED("first_removal", NbLosses, first_removal),
                                          NB_SAVED("last_removal", NbLosses, last_removal),
                                          {0}};
    nb_state_fields(state, "warnings", fields, losses);
}

void nb_losses_watch(NbLosses *losses, const NbStepper *stepper, double time, NbWarnings *warnings) {
    const NbPopulation *population = &stepper->population;
    uint64_t removed = population->removed - population->captured;
    if (stepper->plan->removes && removed != losses->removed) {
        losses->removed = removed;
        const NbSearch *search = stepper->search;
        /* A member's warnings are the same alone as in a batch, which cannot tell the time. */
        if (search->counts[NB_MOBILE] == search->removed &&
            !(losses->only_sums_up && nb_plan_can_batch(stepper->plan)))
            nb_warn(warnings, "the population died out at time %.6g", time);
    }
    if (removed == losses->removed || losses->only_sums_up) return;
    if (losses->removed == 0) {
        losses->first_removal = time;
        nb_warn(
            warnings,
            "at time %.4g, %s left the domain and was removed. If that is not meant, enlarge the domain or "
            "raise the walls",
            time, population->first_removed.message);
    }
    losses->removed = removed;
    losses->last_removal = time;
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

void nb_warnings_sum_up(NbWarnings *warnings, const NbLosses *losses, const NbScenario *scenario,
                        const NbProgress *reached, const NbAverage *averages) {
    uint64_t lost =
        scenario->setup.plan.removes ? 0 : reached->removed - reached->captured - reached->withdrawn;
    NbShortText when = {""};
    if (losses->removed > 0)
        snprintf(when.text, sizeof when.text, ", from time %.4g to %.4g", losses->first_removal,
                 losses->last_removal);
    if (lost > 0)
        nb_warn(warnings, "%" PRIu64 " of %" PRIu64 " particles were removed%s", lost,
                reached->particles + reached->removed + reached->exited, when.text);
    if (averages) warn_of_drift(warnings, scenario, averages, reached->time);
}
