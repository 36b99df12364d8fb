#include "run/output/statistics.h"

#include "models/agents/agents.h"
#include "probes/probe.h"

#include <string.h>

static const NbKey keys[] = {{NB_KEY(NbStatistics, name, TEXT)},
                             {NB_KEY(NbStatistics, mean, NUMBER)},
                             {NB_KEY(NbStatistics, error, NUMBER)},
                             {NB_KEY(NbStatistics, m2, NUMBER)},
                             {NB_KEY(NbStatistics, m4, NUMBER)},
                             {NB_KEY(NbStatistics, max, NUMBER)},
                             {NB_KEY(NbStatistics, last, NUMBER)},
                             {NB_KEY(NbStatistics, particles, NUMBER)},
                             {NB_KEY(NbStatistics, susceptibility, NUMBER)},
                             {NB_KEY(NbStatistics, susceptibility_error, NUMBER)},
                             {NB_KEY(NbStatistics, binder, NUMBER)},
                             {NB_KEY(NbStatistics, binder_error, NUMBER)},
                             {0}};
_Static_assert(NB_COUNT(keys) == NB_ALL_STATISTICS + 2, "a key for the name and each number, and the end");

const NbTable nb_statistics_table = {NULL, keys, sizeof(NbStatistics)};

const char *nb_statistic_name(size_t index) {
    return keys[1 + index].name;
}

double nb_statistic(const NbStatistics *statistics, size_t index) {
    return *(const double *)((const char *)statistics + keys[1 + index].offset);
}

/* A checkpoint may have had the mean without the moments. These then lack samples, and are not given. */
NbStatistics nb_statistics_of(const char *name, const NbAverage *average, const NbMoments *moments,
                              const NbFluctuations *fluctuations) {
    NbStatistics all = {
        name, nb_average_mean(average), nb_average_error(average), NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN,
        NAN};
    double samples = average->samples;
    if (moments->samples > 0) all.last = moments->last;
    if (samples == 0 || moments->samples != samples) return all;
    all.m2 = moments->squares / samples;
    all.m4 = moments->fourth_powers / samples;
    all.max = moments->max;
    if (!fluctuations || fluctuations->samples != samples) return all;
    NbEstimate susceptibility = nb_susceptibility(fluctuations), binder = nb_binder_cumulant(fluctuations);
    all.particles = fluctuations->particles / samples;
    all.susceptibility = susceptibility.value;
    all.susceptibility_error = susceptibility.error;
    all.binder = binder.value;
    all.binder_error = binder.error;
    return all;
}

/* ---- Observables ---- */

/* Those of water have a species too, but measure a place. A count is N itself, and no order parameter. */
static bool observes_a_group(const NbProbeKind *kind) {
    const NbKey *key = kind->table.keys;
    while (key->name && strcmp(key->name, "species") != 0) key++;
    return key->name && strcmp(kind->table.name, "count") != 0 &&
           (!kind->family || kind->family == &nb_agent_family);
}

/* A column that the user has called NAME_binder has the first claim to NAME_binder_error. */
static bool would_clash(const NbColumnNames *columns, const char *name) {
    size_t length = strlen(name);
    for (size_t k = 0; k < columns->count; k++) {
        const char *other = columns->names[k];
        if (strncmp(other, name, length) == 0 &&
            (strcmp(other + length, "_binder") == 0 || strcmp(other + length, "_susceptibility") == 0))
            return true;
    }
    return false;
}

NbStatus nb_observables_find(NbObservables *observables, const NbScenario *scenario, NbArena *arena,
                             NbError *error) {
    const NbColumnNames *columns = &scenario->columns;
    *observables = (NbObservables){0, nb_arena_allocate(arena, columns->count, sizeof *observables->items),
                                   nb_arena_allocate(arena, columns->count, sizeof(size_t))};
    if (!observables->items || !observables->by_column) return nb_fail_memory(error);
    for (size_t k = 0, column = 0; k < scenario->config.probes.count; k++) {
        const NbProbe *probe = nb_probe_at(scenario->config.probes, k);
        NbProbeColumns own = nb_probe_columns(probe, scenario->scene.space.dimensions);
        bool suits = !own.suffixes && !own.numbered && observes_a_group(probe->kind);
        for (size_t end = column + own.count; column < end; column++) {
            observables->by_column[column] = SIZE_MAX;
            if (!suits || would_clash(columns, columns->names[column])) continue;
            observables->by_column[column] = observables->count;
            observables->items[observables->count++] = (struct NbObservable){column, k};
        }
    }
    return NB_OK;
}
