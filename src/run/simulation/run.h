/* A simulation's parts, for the files of this folder that work on all of them. */
#pragma once

#include "engine/stages/step.h"
#include "run/output/folder.h"
#include "run/output/recorder.h"
#include "run/output/stats.h"
#include "run/output/warnings.h"
#include "run/output/writer.h"
#include "run/scenario/clock.h"

/* What a run keeps for a program that reads and writes its particles between steps. */
typedef struct {
    NbFrame frame;
    NbSnapshotTable table; /* no arrays unless it is current */
    bool has_derived;      /* its fields that are on demand are current too */
    NbFinder *finder;
    NbRecorder recorder; /* takes no rows; it is made once the probes of a run that records none are read */
} NbLive;

/* The model's keys that a program has set, and the plan that follows from them. */
typedef struct NbParameters NbParameters;

struct NbSimulation {
    const NbScenario *scenario;
    NbRanks *ranks;
    NbFolder folder; /* without a path: write nothing. Only the first rank changes it */
    NbIdentity identity;
    bool writes_snapshots; /* of the particles, or only grids */
    bool writes_checkpoints;

    NbGpu *gpu;
    bool is_member; /* of a sweep, which lends it the device, and wants its averages */
    NbStore store;
    NbSearch search;
    NbStepper stepper;
    NbClock clock;
    NbWriter writer;
    NbStats stats;
    NbRecorder recorder;
    NbRowFile captures;
    NbWarnings warnings;
    NbLosses losses;
    NbLive live;
    NbParameters *parameters; /* NULL while the scenario's own hold */

    NbSent sent;         /* by this rank while stepping */
    NbReduction reduced; /* of all ranks, at the last stop */

    double first_dt, step_seconds;
    uint64_t first_particles, snapshots;
    uint64_t withdrawn; /* by a program. The engine does not count them, since they are no loss */
    int64_t last_snapshot_step, resumed_at_step;
    int64_t owes_snapshot;  /* 1 if the step in hand ends with one */
    double most_particles;  /* that births may bring it to; 0 until there are some */
    bool unsaved;           /* it has moved on since the last checkpoint */
    double last_checkpoint; /* in wall seconds */
    bool concluded;
    bool is_spent; /* its folder's run had finished with no checkpoint, so it has no state and writes nothing
                    */
    NbStatus failure; /* once set, the run cannot go on */
    NbError failure_message;
};

static inline NbStatus nb_require_alone(const NbSimulation *run, const char *what, NbError *error) {
    return run->ranks ? nb_fail(error, NB_BAD_INPUT, "%s needs a run on one rank", what) : NB_OK;
}

/* ---- restart.c ---- */

/* A checkpoint that a run is to go on from. Starts as {0}; free its state. */
typedef struct {
    NbState state; /* not restoring, if there was none */
    NbPath path;
    bool newest_is_damaged;
} NbRestart;

/* Takes the newest sound checkpoint in the run's folder, and refuses a scenario that is not the folder's. */
NbStatus nb_restart_find(NbSimulation *run, NbRestart *restart, NbError *error);

/* For a run whose parts all exist. The particles come first, and apart, since they size the rest. */
NbStatus nb_restart_particles(NbRestart *restart, NbFrame *frame, NbError *error);
NbStatus nb_restart_apply(NbSimulation *run, NbRestart *restart, NbError *error);

/* Hands a checkpoint to the writer, unless the last one is current. The run is not changed. */
NbStatus nb_restart_save(NbSimulation *run, NbError *error);

bool nb_checkpoint_due_by_step(const NbOutputOptions *output, int64_t step);

/* `last_checkpoint` is in wall seconds. */
bool nb_checkpoint_due_by_clock(const NbOutputOptions *output, double last_checkpoint);

/* ---- simulation.c ---- */

/* Computes the fields that are on demand, with the walls where they are now. */
NbStatus nb_run_derive(NbSimulation *run, NbError *error);

/* ---- births.c ---- */

/* Delivers any that are due. If they would not fit, it fails with a checkpoint in which they still are. */
NbStatus nb_run_deliver_births(NbSimulation *run, NbError *error);

/* ---- parameters.c ---- */

void nb_parameters_state(NbSimulation *run, NbState *state);
void nb_parameters_destroy(NbParameters *parameters);

/* The scene of a model of agents, with its keys as ramps and the program have them now. */
NbStatus nb_run_present_scene(const NbSimulation *run, NbArena *arena, NbScene *scene, NbError *error);

/* ---- set_up.c ---- */

/* As nbsim_create, but on a device that is already open, unless that is NULL. Its buffers go with the run. */
NbStatus nb_run_create(const NbScenario *scenario, const NbRunOptions *options, NbGpu *gpu,
                       NbSimulation **simulation, NbError *error);
