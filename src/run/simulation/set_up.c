/* Making a run's parts, and readying its folder. */
#include "run/simulation/run.h"

#include "base/wall_clock.h"
#include "engine/search/self_check.h"
#include "run/output/captures.h"
#include "run/scenario/budget.h"
#include "solids/tags.h"

#include <stdlib.h>
#include <string.h>

static NbStatus fill_store(NbSimulation *run, NbRestart *restart, NbError *error) {
    const NbScene *scene = &run->scenario->scene;
    const NbPoints *points = scene->points;
    NbFrame saved = {nb_scenario_fields(run->scenario), points[NB_MOBILE].count};
    if (restart->state.restoring) NB_TRY(nb_restart_particles(restart, &saved, error));
    int64_t mobile = (int64_t)saved.count;
    NB_TRY(nb_ranks_sum(run->ranks, &mobile, 1, error));
    double counts[NB_SET_COUNT] = {(double)scene->wall_count, (double)mobile};
    NB_TRY(nb_budget_check(run->scenario, counts, nb_gpu_info(run->gpu), error));

    /* Any share will do, since the first rebuild distributes them. A rank that has no solids keeps room for
     * some.
     */
    NbStore *store = &run->store;
    size_t walls = points[NB_SOLID].count;
    NB_TRY(nb_store_create(store, run->gpu, walls ? walls : scene->wall_count > 0, saved.count,
                           nb_scenario_fields(run->scenario), error));
    store->set[NB_SOLID].count = (uint32_t)walls;
    NB_TRY(
        nb_store_fill(store, NB_SOLID, &scene->space,
                      &(NbPointSource){nb_points_particle_at, &points[NB_SOLID], .ids = scene->ids[NB_SOLID],
                                       .species_state = scene->species_state[NB_SOLID]},
                      error));
    if (restart->state.restoring) return nb_store_write(store, store->set[NB_MOBILE].first, &saved, error);
    return nb_store_fill(store, NB_MOBILE, &scene->space,
                         &(NbPointSource){nb_points_particle_at, &points[NB_MOBILE], scene->state,
                                          scene->ids[NB_MOBILE],
                                          .species_state = scene->species_state[NB_MOBILE]},
                         error);
}

/* Such probes need their rows to be taken even if none is written, since a program may ask for them. */
static bool probes_remember(const NbScenario *scenario) {
    for (size_t k = 0; k < scenario->config.probes.count; k++) {
        const NbProbe *probe = nb_probe_at(scenario->config.probes, k);
        const NbInstrument *instrument = probe->kind->instrument;
        if (instrument && instrument->remembers && instrument->remembers(probe)) return true;
    }
    return false;
}

static NbStatus fill_device(NbSimulation *run, const NbRunOptions *options, NbRestart *restart,
                            NbError *error) {
    const NbScenario *scenario = run->scenario;
    if (!run->gpu)
        NB_TRY(nb_gpu_open_in_turn(options, nbsim_ranks_info(run->ranks).rank_on_node, &run->gpu, error));
    const char *advice =
        options->device || run->is_member || nb_gpu_info(run->gpu)->is_gpu ? NULL : nbsim_driver_advice();
    if (advice) nb_warn(&run->warnings, "%s", advice);
    NB_TRY(fill_store(run, restart, error));
    NbSearchPlan search = nb_scenario_search_plan(scenario);
    NB_TRY(nb_self_check(run->gpu, error));
    NB_TRY(nb_search_create(&run->search, &search, run->gpu, &run->store, error));
    run->first_dt = nb_scenario_time_step(scenario, scenario->setup.plan.peak);
    run->stepper = (NbStepper){run->gpu,
                               &run->store,
                               .plan = &scenario->setup.plan,
                               .search = &run->search,
                               .ranks = run->ranks,
                               .verifies = options->verify};
    NB_TRY(nb_stepper_create(&run->stepper, run->first_dt, error));
    run->stepper.population.next_id = scenario->scene.mobile_count;
    NB_TRY(nb_modules_start(&scenario->scene, &run->stepper, error));
    NB_TRY(nb_stepper_build(&run->stepper, error));
    nb_warn_of_lines(&run->warnings, nb_program_warnings(run->stepper.program));
    if (run->folder.path || probes_remember(scenario))
        NB_TRY(nb_recorder_create(&run->recorder, &run->scenario, &run->stepper, 0, error));
    NB_TRY(nb_gpu_finish(run->gpu, error));
    nb_gpu_reset_timings(run->gpu);
    return NB_OK;
}

static NbStatus claim_folder(NbSimulation *run, const NbRunOptions *options, NbRestart *restart,
                             NbError *error) {
    const NbOutputOptions *output = &run->scenario->config.output;
    NB_TRY(nb_leads(run->ranks) ? nb_folder_open(&run->folder, run->scenario, options, error)
                                : nb_folder_name(&run->folder, options, error));
    if (options->resume && run->folder.holds_sweep)
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s' holds a sweep, and this is a single run; choose another folder with --output",
                       run->folder.path);
    if (run->folder.lock.unsupported)
        nb_warn(&run->warnings,
                "'%s' is on a file system without locks, so take care that no other run uses it",
                run->folder.path);
    NB_TRY(nb_identity_create(&run->identity, run->scenario, error));
    run->stats.is_kept = true;
    bool particles = output->snapshots || options->preview;
    run->writes_snapshots = particles || nb_output_has_grids(output);
    run->writes_checkpoints = output->checkpoints && !options->preview;
    /* This may replace the scenario. */
    if (options->resume) NB_TRY(nb_restart_find(run, restart, error));
    nb_writer_create(&run->writer, run->scenario, run->folder.path, particles);
    return NB_OK;
}

static NbStatus open_table(NbSimulation *run, NbRowFile *file, const char *name, const char *header,
                           NbError *error) {
    NbError trouble = {""};
    NB_TRY(nb_rows_open(file, run->folder.path, name, header, &trouble, error));
    if (*trouble.message) nb_warn(&run->warnings, "%s", trouble.message);
    return NB_OK;
}

static NbStatus open_probes(NbSimulation *run, NbError *error) {
    NbText header = {0};
    nb_row_add_text(&header, "time", "");
    for (size_t k = 0; k < run->scenario->columns.count; k++)
        nb_row_add_text(&header, run->scenario->columns.names[k], "");
    NbStatus status = header.failed
                          ? nb_fail_memory(error)
                          : open_table(run, &run->recorder.file, NB_PROBES_FILE, header.data, error);
    nb_text_free(&header);
    return status;
}

static void warn_of_full_disk(NbSimulation *run) {
    double needed = nb_budget_output_bytes(run->scenario, 1 - nb_clock_fraction(&run->clock));
    double room = nb_folder_free_bytes(&run->folder);
    if (needed <= room) return;
    nb_warn(
        &run->warnings,
        "the snapshots will not fit: with the checkpoints they need about %.3g GiB, and the disk of '%s' has "
        "%.3g GiB free. Make room, or write fewer",
        needed / 0x1p30, run->folder.path, room / 0x1p30);
}

/* stats.csv comes first, since it marks the folder as a run's; and the scenario vouches for probes.csv. */
static NbStatus start_folder(NbSimulation *run, const NbRestart *restart, NbError *error) {
    NB_TRY(nb_folder_clear(&run->folder, restart->state.restoring, error));
    /* Or else it would become the previous one, in place of one that is sound. */
    if (restart->newest_is_damaged) NB_TRY(nb_remove_file(run->folder.path, NB_CHECKPOINT_FILE, error));
    NB_TRY(open_table(run, &run->stats.file, NB_STATS_FILE, NB_STATS_HEADER, error));
    NB_TRY(nb_writer_open(&run->writer, error));
    NB_TRY(nb_folder_write_scenario(&run->folder, &run->identity.resolved, error));
    if (run->scenario->config.probes.count > 0) NB_TRY(open_probes(run, error));
    if (run->scenario->setup.plan.captures)
        NB_TRY(open_table(run, &run->captures, NB_CAPTURES_FILE,
                          nb_captures_header(run->scenario->scene.space.dimensions), error));
    return NB_OK;
}

/* The folder is checked first, so that a refusal is quick, and changed last, so that an earlier run is not
 * lost to one that cannot start. */
static NbStatus set_up(NbSimulation *run, const NbRunOptions *options, NbRestart *restart, NbError *error) {
    if (options->output_directory) NB_TRY(claim_folder(run, options, restart, error));
    NB_TRY(fill_device(run, options, restart, error));
    if (restart->state.restoring) NB_TRY(nb_restart_apply(run, restart, error));
    if (!run->folder.path || run->is_spent) return NB_OK;
    NB_TRY(nb_ranks_reduce(run->ranks, &(NbReduction){0}, error)); /* every rank is ready */
    if (!nb_leads(run->ranks)) return nb_writer_open(&run->writer, error);
    NB_TRY(start_folder(run, restart, error));
    if (!options->preview) warn_of_full_disk(run);
    return NB_OK;
}

NbStatus nb_run_create(const NbScenario *scenario, const NbRunOptions *options, NbGpu *gpu,
                       NbSimulation **simulation, NbError *error) {
    NbSimulation *run = calloc(1, sizeof *run);
    if (!run) return nb_ranks_agree(scenario->scene.ranks, nb_fail_memory(error), error);
    run->scenario = scenario;
    run->ranks = scenario->scene.ranks;
    run->gpu = gpu;
    run->is_member = gpu != NULL;
    run->losses.only_sums_up = run->is_member && nb_plan_moves_per_step(&scenario->setup.plan) == 1;
    run->clock = nb_clock_start(&scenario->config.time, &scenario->config.output);
    run->last_snapshot_step = run->resumed_at_step = -1;
    run->first_particles = nb_scene_particles(&scenario->scene);
    run->unsaved = true;
    NbRestart restart = {0};
    NbStatus status = nb_ranks_agree(run->ranks, set_up(run, options, &restart, error), error);
    nb_state_free(&restart.state);
    run->last_checkpoint = nb_wall_seconds();
    if (status == NB_OK) {
        *simulation = run;
    } else {
        nbsim_destroy(run);
    }
    return status;
}

NbStatus nbsim_create(const NbScenario *scenario, const NbRunOptions *options, NbSimulation **simulation,
                      NbError *error) {
    return nb_run_create(scenario, options ? options : &(NbRunOptions){0}, NULL, simulation, error);
}
