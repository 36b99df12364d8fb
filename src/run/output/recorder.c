#include "run/output/recorder.h"

#include "probes/probes.h"

#include <string.h>

/* A pose is exact, may be on a map, and gets differentiated. */
enum { DIGITS = 8, POSE_DIGITS = 15 };

NbStatus nb_recorder_create(NbRecorder *recorder, const NbScenario *scenario, NbStepper *stepper,
                            NbError *error) {
    const NbConfig *config = &scenario->config;
    if (config->probes.count == 0) return NB_OK;
    *recorder = (NbRecorder){scenario,
                             {config->output.probe_interval},
                             .observed = {&scenario->scene.space, config->probes},
                             .observer = {stepper->search->grid.gpu, stepper->store, &recorder->observed, 1,
                                          .ranks = scenario->scene.ranks}};
    size_t columns = scenario->columns.count;
    bool averages = !isnan(config->output.average_from);
    recorder->values = nb_arena_allocate(&recorder->arena, columns, sizeof *recorder->values);
    if (averages)
        recorder->averages = nb_arena_allocate(&recorder->arena, columns, sizeof *recorder->averages);
    recorder->digits = nb_arena_allocate(&recorder->arena, columns, sizeof *recorder->digits);
    if (!recorder->values || !recorder->digits || (averages && !recorder->averages))
        return nb_fail_memory(error);
    for (size_t k = 0, column = 0; k < config->probes.count; k++) {
        const NbVariant *item = (const NbVariant *)config->probes.items + k;
        for (size_t left = nb_probe_column_count(item, scenario->scene.space.dimensions); left > 0; left--)
            recorder->digits[column++] = item->kind == NB_PROBE_POSE ? POSE_DIGITS : DIGITS;
    }
    NB_TRY(nb_gauges_create(&recorder->gauges, scenario, stepper, error));
    return nb_observer_create(&recorder->observer, error);
}

void nb_averages_state(NbAverage *averages, size_t count, NbState *state) {
    nb_state_values(state, "probes", &(NbArray){"averages", NB_F64, count, sizeof *averages / sizeof(double)},
                    averages);
}

void nb_recorder_state(NbRecorder *recorder, NbState *state) {
    if (!recorder->scenario) return;
    nb_sampler_state(&recorder->sampler, state);
    nb_impulses_state(&recorder->gauges.impulses, state);
    nb_rows_state(&recorder->file, state, "probes");
    if (recorder->averages) nb_averages_state(recorder->averages, recorder->scenario->columns.count, state);
}

void nb_recorder_close(NbRecorder *recorder) {
    nb_rows_close(&recorder->file);
    nb_gauges_destroy(&recorder->gauges);
    nb_observer_destroy(&recorder->observer);
    nb_assembly_destroy(&recorder->assembly);
    nb_arena_free(&recorder->arena);
}

void nb_averages_add(NbAverage *averages, const NbScenario *scenario, double time, const double *values) {
    if (!averages || time < scenario->config.output.average_from) return;
    for (size_t k = 0; k < scenario->columns.count; k++) nb_average_add(&averages[k], values[k]);
}

static NbStatus measure(NbRecorder *recorder, NbStepper *stepper, double time, NbError *error) {
    const NbScenario *scenario = recorder->scenario;
    NB_TRY(nb_gauges_measure(&recorder->gauges, stepper, time, error));
    recorder->observed.among = stepper->store->set[NB_MOBILE];
    double *values = recorder->values;
    bool assembled = false;
    for (size_t k = 0; k < scenario->config.probes.count; k++) {
        const NbVariant *item = (const NbVariant *)scenario->config.probes.items + k;
        size_t columns = nb_probe_column_count(item, scenario->scene.space.dimensions);
        if (scenario->scene.ranks && nb_probe_searches(item)) {
            if (!assembled) NB_TRY(nb_assembly_call(&recorder->assembly, &recorder->observer, error));
            assembled = true;
            NB_TRY(nb_assembly_read(&recorder->assembly, k, values, error));
        } else if (nb_probe_is_observable(item)) {
            NB_TRY(nb_observer_read(&recorder->observer, k, &stepper->search->coverage.window, values, 0,
                                    error));
        } else {
            double read[NB_MAX_GAUGE_COLUMNS] = {0};
            nb_gauges_values(&recorder->gauges, stepper, k, time, read);
            memcpy(values, read, columns * sizeof *values);
        }
        values += columns;
    }
    return NB_OK;
}

NbStatus nb_recorder_read(NbRecorder *recorder, NbStepper *stepper, double time, bool last, NbError *error) {
    if (!recorder->scenario || !nb_sampler_take(&recorder->sampler, time, stepper->step.dt, last))
        return NB_OK;
    NB_TRY(measure(recorder, stepper, time, error));
    nb_averages_add(recorder->averages, recorder->scenario, time, recorder->values);
    if (!recorder->file.open) return NB_OK;
    NbText row = {0};
    nb_text_add(&row, "%s", nb_number(time).text);
    for (size_t k = 0; k < recorder->scenario->columns.count; k++)
        nb_text_add(&row, ",%s",
                    isnan(recorder->values[k]) ? "nan"
                                               : nb_rounded(recorder->values[k], recorder->digits[k]).text);
    return nb_rows_add(&recorder->file, &row, error);
}
