/* Reading the probes between steps. */
#include "run/simulation/live.h"

const char *nbsim_probe_name(const NbSimulation *simulation, size_t index) {
    const NbColumnNames *columns = &simulation->scenario->columns;
    return index < columns->count ? columns->names[index] : NULL;
}

static NbStatus create_recorder(NbSimulation *run, NbRecorder *recorder, NbError *error) {
    NbStatus status = nb_recorder_create(recorder, &run->scenario, &run->stepper, 0, error);
    if (status == NB_OK) return NB_OK;
    nb_recorder_close(recorder);
    *recorder = (NbRecorder){0};
    return status;
}

NbStatus nbsim_read_probes(NbSimulation *simulation, double *values, size_t count, NbError *error) {
    size_t columns = simulation->scenario->columns.count;
    NB_TRY(nb_live_require(simulation, "reading the probes between steps", error));
    if (count != columns)
        return nb_fail(error, NB_BAD_INPUT, "the probes have %zu columns, not %zu", columns, count);
    if (count == 0) return NB_OK;
    NbRecorder *recorder =
        simulation->recorder.scenarios ? &simulation->recorder : &simulation->live.recorder;
    if (!recorder->scenarios) NB_TRY(create_recorder(simulation, recorder, error));
    recorder->prober.peeks = true;
    NbStatus status = nb_prober_read(&recorder->prober, simulation->clock.now, values, error);
    recorder->prober.peeks = false;
    return status;
}
