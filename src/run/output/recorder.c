#include "run/output/recorder.h"

#include "probes/marks.h"

enum { USUAL_DIGITS = 8 };

static NbStatus create_averages(NbRecorder *recorder, size_t members, NbError *error) {
    NbArena *arena = &recorder->prober.arena;
    size_t columns = recorder->scenarios[0]->columns.count;
    NB_TRY(nb_observables_find(&recorder->observables, recorder->scenarios[0], arena, error));
    recorder->moments = nb_arena_allocate(arena, members * columns, sizeof *recorder->moments);
    recorder->fluctuations =
        nb_arena_allocate(arena, members * recorder->observables.count, sizeof *recorder->fluctuations);
    if (recorder->moments && recorder->fluctuations)
        recorder->averages = nb_arena_allocate(arena, members * columns, sizeof *recorder->averages);
    return recorder->averages ? NB_OK : nb_fail_memory(error);
}

NbStatus nb_recorder_create(NbRecorder *recorder, const NbScenario *const *scenarios, NbStepper *stepper,
                            uint32_t member_stride, NbError *error) {
    const NbConfig *config = &scenarios[0]->config;
    if (config->probes.count == 0) return NB_OK;
    *recorder =
        (NbRecorder){scenarios, {config->output.probe_interval}, {stepper, .member_stride = member_stride}};
    NbArena *arena = &recorder->prober.arena;
    size_t members = stepper->member_count, columns = scenarios[0]->columns.count;
    NbProbedRun *runs = nb_arena_allocate(arena, members, sizeof *runs);
    recorder->values = nb_arena_allocate(arena, members, columns * sizeof *recorder->values);
    if (!runs || !recorder->values) return nb_fail_memory(error);
    if (member_stride || !isnan(config->output.average_from))
        NB_TRY(create_averages(recorder, members, error));
    for (size_t m = 0; m < members; m++) {
        const NbScene *scene = &scenarios[m]->scene;
        runs[m] = (NbProbedRun){scene,
                                scenarios[m]->config.probes,
                                {(uint32_t)m * member_stride, (uint32_t)scene->points[NB_MOBILE].count}};
    }
    recorder->prober.runs = runs;
    return nb_prober_create(&recorder->prober, error);
}

static void visit_rows(NbState *state, const char *name, size_t rows, size_t row_bytes, void *values) {
    if (rows > 0)
        nb_state_values(state, "probes", &(NbArray){name, NB_F64, rows, row_bytes / sizeof(double)}, values);
}

void nb_recorder_state(NbRecorder *recorder, NbState *state) {
    if (!recorder->scenarios) return;
    NbProber *prober = &recorder->prober;
    nb_sampler_state(&recorder->sampler, state);
    nb_prober_state(prober, state);
    if (!prober->member_stride) nb_rows_state(&recorder->file, state, "probes");
    if (!recorder->averages) return;
    size_t members = prober->stepper->member_count, columns = members * prober->column_count;
    visit_rows(state, "averages", columns, sizeof(NbAverage), recorder->averages);
    if (state->restoring && !nb_state_holds(state, "probes", "moments")) return;
    visit_rows(state, "moments", columns, sizeof(NbMoments), recorder->moments);
    visit_rows(state, "fluctuations", members * recorder->observables.count, sizeof(NbFluctuations),
               recorder->fluctuations);
}

void nb_recorder_close(NbRecorder *recorder) {
    nb_rows_close(&recorder->file);
    nb_prober_destroy(&recorder->prober);
}

static void add_to_averages(NbRecorder *recorder, double time) {
    const NbObservables *observables = &recorder->observables;
    size_t columns = recorder->prober.column_count;
    for (size_t m = 0; m < recorder->prober.stepper->member_count; m++) {
        if (time < recorder->scenarios[m]->config.output.average_from) continue;
        for (size_t k = m * columns; k < (m + 1) * columns; k++) {
            nb_average_add(&recorder->averages[k], recorder->values[k]);
            nb_moments_add(&recorder->moments[k], recorder->values[k]);
        }
        for (size_t k = 0; k < observables->count; k++) {
            /* An observable's first sum counts its particles. */
            int64_t particles = nb_prober_sums(&recorder->prober, observables->items[k].probe, m)[0];
            nb_fluctuations_add(&recorder->fluctuations[m * observables->count + k],
                                recorder->values[m * columns + observables->items[k].column],
                                (double)particles);
        }
    }
}

NbStatistics nb_recorder_statistics(const NbRecorder *recorder, size_t member, size_t column) {
    size_t k = member * recorder->prober.column_count + column,
           observable = recorder->observables.by_column[column];
    const NbFluctuations *own = recorder->fluctuations + member * recorder->observables.count;
    return nb_statistics_of(recorder->scenarios[member]->columns.names[column], &recorder->averages[k],
                            &recorder->moments[k], observable == SIZE_MAX ? NULL : &own[observable]);
}

static NbStatus write_row(NbRecorder *recorder, double time, NbError *error) {
    const NbProber *prober = &recorder->prober;
    NbText row = {0};
    nb_text_add(&row, "%s", nb_number(time).text);
    for (size_t k = 0, probe = 0; k < prober->column_count; k++) {
        if (probe + 1 < prober->runs[0].probes.count && k == prober->slots[probe + 1].first_column) probe++;
        int digits = prober->slots[probe].kind->digits;
        double value = recorder->values[k];
        nb_text_add(&row, ",%s",
                    isnan(value) ? "nan" : nb_rounded(value, digits ? digits : USUAL_DIGITS).text);
    }
    return nb_rows_add(&recorder->file, &row, error);
}

static NbComingStep coming_step(const NbRecorder *recorder, double time, double dt) {
    return (NbComingStep){time, dt, recorder->sampler.next_mark * recorder->sampler.interval};
}

bool nb_recorder_marks_are_due(const NbRecorder *recorder, double time, double dt) {
    return recorder->scenarios && nb_marks_are_due(&recorder->prober, coming_step(recorder, time, dt));
}

NbStatus nb_recorder_set_marks(NbRecorder *recorder, double time, double dt, NbError *error) {
    return recorder->scenarios ? nb_marks_set(&recorder->prober, coming_step(recorder, time, dt), error)
                               : NB_OK;
}

NbStatus nb_recorder_read(NbRecorder *recorder, double time, float dt, bool last, NbError *error) {
    if (!recorder->scenarios || !nb_sampler_take(&recorder->sampler, time, dt, last)) return NB_OK;
    NB_TRY(nb_prober_read(&recorder->prober, time, recorder->values, error));
    if (recorder->averages) add_to_averages(recorder, time);
    return recorder->file.open ? write_row(recorder, time, error) : NB_OK;
}
