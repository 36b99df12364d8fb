#include "engine/stages/stepper.h"

#include "engine/stages/diagnosis.h"

#include <stdlib.h>
#include <string.h>

/* ---- Creating ---- */

static NbPassKernels kernels_of(const NbStepper *stepper, const NbPass *pass) {
    return (NbPassKernels){pass,
                           nb_pass_kernel_name(pass, nb_pass_finds(pass, stepper->plan.scene, true), false),
                           nb_pass_kernel_name(pass, nb_pass_finds(pass, stepper->plan.scene, false), false)};
}

static NbStatus build_kernels(NbStepper *stepper, NbError *error) {
    const NbPass *passes[NB_MAX_PASSES + 3] = {0};
    for (size_t k = 0; k < stepper->pass_count; k++) passes[k] = stepper->passes[k].pass;
    passes[stepper->pass_count] = stepper->loads.pass;
    passes[stepper->pass_count + (stepper->loads.pass != NULL)] = stepper->census.pass;

    const NbGrid *grid = &stepper->search->grid;
    NbText source = {0};
    const NbStepperPlan *plan = &stepper->plan;
    nb_passes_source(&source, &(NbPassSource){plan->model, plan->setup, plan->scene, passes, stepper->teams},
                     grid);
    return nb_passes_build(&source, plan->setup, grid->gpu, &stepper->program, error);
}

/* How far the fastest particle goes in a pass, in radii. */
static double stride(const NbStepper *stepper) {
    double per_step =
        (double)stepper->step.peak[NB_PEAK_SPEED] * stepper->step.dt * stepper->space.radii_per_length;
    return per_step / stepper->search->schedule.work.moves_per_step;
}

static NbStatus make_room_for_captures(NbStepper *stepper, NbError *error) {
    size_t bytes = stepper->plan.setup->captures ? stepper->store->capacity * sizeof(NbCapture) : 0;
    return nb_buffer_reserve(stepper->search->grid.gpu, bytes, &stepper->results, error);
}

/* Ghosts may make the store grow. */
static NbStatus update_search(NbStepper *stepper, bool starts_step, NbError *error) {
    NB_TRY(nb_search_update(stepper->search, stride(stepper), starts_step, error));
    return make_room_for_captures(stepper, error);
}

/* On any rank. */
static bool has_any(const NbStepper *stepper, int set) {
    return stepper->search->counts[set] > 0;
}

static NbStatus create_buffers(NbStepper *stepper, NbError *error) {
    const NbGrid *grid = &stepper->search->grid;
    const NbModelSetup *setup = stepper->plan.setup;
    size_t table_bytes = setup->table_count * sizeof *setup->table;
    stepper->ramped_table = malloc(table_bytes + 1);
    if (!stepper->ramped_table) return nb_fail_memory(error);
    NB_TRY(nb_buffer_create(grid->gpu, table_bytes, &stepper->table, error));
    NB_TRY(nb_buffer_write(stepper->table, 0, table_bytes, setup->table, error));
    NB_TRY(nb_far_create(&stepper->far, grid->gpu, stepper->plan.scene->scale.nearest ? stepper->store : NULL,
                         grid->space->dimensions, error));
    NB_TRY(nb_buffer_create(grid->gpu, NB_REPORT_SLOTS * sizeof(NbReport), &stepper->reports, error));
    NB_TRY(make_room_for_captures(stepper, error));
    if (stepper->plan.scene->facts.has_forces)
        NB_TRY(nb_buffer_create(grid->gpu, sizeof stepper->zones, &stepper->device_zones, error));
    NB_TRY(nb_walls_create(&stepper->walls, stepper->plan.scene, grid->gpu, stepper->step.dt, error));
    stepper->step.collider_count = stepper->walls.collider_count;
    stepper->step.first_bonded = stepper->plan.scene->bonds.ids.first;
    stepper->step.bonded_count = stepper->plan.scene->bonds.ids.count;
    NB_TRY(nb_bonds_create(&stepper->bonds, stepper->plan.scene, grid->gpu, error));
    return nb_traffic_create(&stepper->traffic, stepper->plan.scene, grid->gpu, error);
}

NbStatus nb_stepper_create(NbStepper *stepper, const NbStepperPlan *plan, NbSearch *search, double dt,
                           NbError *error) {
    *stepper = (NbStepper){.plan = *plan,
                           .search = search,
                           .store = search->grid.store,
                           .space = nb_space_for_device(search->grid.space),
                           .step = {.dt = (float)dt, .seed = plan->scene->seed}};
    memcpy(stepper->params, plan->setup->params, sizeof stepper->params);
    memcpy(stepper->step.peak, plan->peak, sizeof plan->peak);
    for (const NbPass *pass = plan->setup->passes; pass->name; pass++) {
        if (pass->over == NB_SOLID && !has_any(stepper, NB_SOLID)) continue;
        stepper->passes[stepper->pass_count] = kernels_of(stepper, pass);
        stepper->passes[stepper->pass_count++].advance = plan->setup->advance[pass - plan->setup->passes];
    }
    if (plan->counts_neighbors) stepper->census = kernels_of(stepper, &nb_census_pass);
    if (plan->finds_loads) stepper->loads = kernels_of(stepper, plan->model->load_pass);
    NB_TRY(create_buffers(stepper, error));
    NB_TRY(update_search(stepper, true, error));
    stepper->teams = nb_teams_for(&search->schedule.work);
    return build_kernels(stepper, error);
}

void nb_stepper_destroy(NbStepper *stepper) {
    nb_walls_destroy(&stepper->walls);
    nb_traffic_destroy(&stepper->traffic);
    free(stepper->ramped_table);
    free(stepper->captures);
}

void nb_stepper_state(NbStepper *stepper, NbState *state) {
    static const NbStateField fields[] = {
        NB_SAVED("dt", NbStepper, step.dt),
        NB_SAVED("peak_speed", NbStepper, step.peak[NB_PEAK_SPEED]),
        NB_SAVED("peak_scalar", NbStepper, step.peak[NB_PEAK_SCALAR]),
        NB_SAVED("peak_acceleration", NbStepper, step.peak[NB_PEAK_ACCELERATION]),
        NB_SAVED_ARRAY("outside_acceleration", NbStepper, step.acceleration),
        NB_SAVED("scalar_drift", NbStepper, step.scalar_drift),
        NB_SAVED("mean_scalar", NbStepper, plan.mean_scalar),
        NB_SAVED("wall_window", NbStepper, walls.window),
        NB_SAVED("removed", NbStepper, removed),
        {0}};
    nb_state_fields(state, "stepper", fields, stepper);
    nb_bodies_state(&stepper->walls.bodies, state);
    nb_traffic_state(&stepper->traffic, state);
    nb_bonds_state(&stepper->bonds, state);
    if (stepper->plan.setup->captures)
        nb_state_values(state, "stepper", &(NbArray){"captured", NB_U64, 1}, &stepper->captured);
}

/* ---- Stepping ---- */

static NbStatus launch_pass(NbStepper *stepper, const NbPassKernels *kernels, const NbDeviceStep *step,
                            NbBuffer *results, NbError *error) {
    NbCandidateSource source = nb_search_source(stepper->search);
    NbArguments arguments = {{NB_VALUE(space, stepper->space), NB_VALUE(step, *step), NB_PARAMS(stepper)}};
    nb_walls_add_arguments(&stepper->walls, &arguments);
    nb_arguments_add(&arguments, NB_BUFFER(reports, stepper->reports));
    nb_arguments_add(&arguments, NB_BUFFER(results, results));
    nb_search_add_arguments(stepper->search, &source, &arguments);
    nb_far_add_arguments(&stepper->far, &arguments);
    nb_arguments_add(&arguments, NB_BUFFER(table, stepper->table));
    nb_store_add_arguments(stepper->store, &arguments);
    nb_arguments_add(&arguments, NB_BUFFER(openings, stepper->traffic.openings));
    nb_arguments_add(&arguments, NB_BUFFER(bond_pulls, stepper->bonds.pulls));
    nb_arguments_add(&arguments, NB_BUFFER(force_zones, stepper->device_zones));

    const NbPass *pass = kernels->pass;
    const NbTuning *tuning = nb_gpu_tuning(stepper->search->grid.gpu);
    NbTeams teams = stepper->teams;
    size_t share = nb_pass_in_teams(pass, nb_pass_finds(pass, stepper->plan.scene, source.lists), teams)
                       ? teams.rounds * tuning->group_size / NB_TEAM_SIZE
                       : tuning->block_size * tuning->group_size;
    return nb_launch_group_shares(stepper->program,
                                  source.lists ? kernels->listed.text : kernels->walking.text,
                                  stepper->store->set[pass->over], share, &arguments, error);
}

/* The border goes first, so that its ghosts are updated while the device works on the interior. */
static NbStatus launch_in_parts(NbStepper *stepper, const NbPassKernels *kernels, NbError *error) {
    NbDeviceStep step = stepper->step;
    bool overlaps = nb_domain_overlap_pays(&stepper->search->domain);
    step.part = overlaps ? NB_PART_BORDER : NB_PART_ALL;
    NB_TRY(launch_pass(stepper, kernels, &step, stepper->results, error));
    NB_TRY(nb_domain_start_update(&stepper->search->domain, kernels->pass->over, error));
    step.part = NB_PART_INTERIOR;
    if (overlaps) NB_TRY(launch_pass(stepper, kernels, &step, stepper->results, error));
    return nb_domain_finish_update(&stepper->search->domain, kernels->pass->over, error);
}

/* A pass of loads adds to `sums`; for any other that is NULL. */
static NbStatus run_pass(NbStepper *stepper, const NbPassKernels *kernels, bool starts_step, NbBuffer *sums,
                         NbError *error) {
    NB_TRY(update_search(stepper, starts_step, error));
    if (stepper->plan.verifies) NB_TRY(nb_check_neighbors(stepper, kernels->pass->over, error));
    if (nb_pass_finds(kernels->pass, stepper->plan.scene, false) == NB_FINDS_NEAREST)
        NB_TRY(nb_far_build(&stepper->far, stepper->store, &stepper->plan.scene->space,
                            &stepper->search->coverage.window, -1, error));
    if (nb_ahead_claim(&stepper->ahead, kernels, &stepper->step, stepper->search->grid.gpu)) return NB_OK;
    int writes = kernels->pass->writes;
    if (writes == NB_WRITES_SCALAR) nb_search_note_solid_pass(stepper->search);
    if (stepper->plan.scene->ranks && (writes == NB_WRITES_MOTION || writes == NB_WRITES_SCALAR))
        return launch_in_parts(stepper, kernels, error);
    return launch_pass(stepper, kernels, &stepper->step, sums ? sums : stepper->results, error);
}

/* Whether the host has no part between two passes that move particles, but to read the report. */
static bool can_run_ahead(const NbStepperPlan *plan) {
    const NbSceneFacts *facts = &plan->scene->facts;
    return !(facts->solids_move || facts->solids_are_free || facts->solids_stick || facts->has_forces ||
             facts->has_openings || facts->shear_speed > 0 || plan->scene->scale.nearest ||
             plan->ramps->count > 0 || plan->setup->sums_scalar || plan->setup->captures || plan->verifies ||
             plan->scene->ranks);
}

/* Launches the pass after pass k, if it looks set to follow with the same lists. */
static NbStatus run_ahead(NbStepper *stepper, size_t k, double next_time, NbError *error) {
    bool ends_step = k + 1 == stepper->pass_count;
    const NbPassKernels *next = &stepper->passes[ends_step ? 0 : k + 1];
    if (next->pass->writes != NB_WRITES_MOTION || (ends_step && isnan(next_time)) ||
        !can_run_ahead(&stepper->plan) || !nb_schedule_will_last(&stepper->search->schedule, stride(stepper)))
        return NB_OK;
    NbDeviceStep step = stepper->step;
    step.is_ahead = true;
    step.report_slot = nb_next_report_slot(&step);
    step.number += ends_step;
    if (ends_step) step.time = (float)next_time;
    nb_store_take_moves(stepper->store);
    NbStatus status = launch_pass(stepper, next, &step, stepper->results, error);
    nb_store_take_moves(stepper->store);
    stepper->ahead = nb_ahead_note(next, &step, stepper->search->grid.gpu);
    return status;
}

static NbStatus look_at_search(NbStepper *stepper, NbSearchSight *sight, NbError *error) {
    NbSearch *search = stepper->search;
    search->hidden = 0;
    NB_TRY(update_search(stepper, true, error));
    *sight = (NbSearchSight){search->counts[NB_MOBILE], search->grid.layout, search->schedule.skin};
    NbCandidateSource source = nb_search_source(search);
    return nb_search_statistics(&search->sampler, &source, &sight->statistics, error);
}

static NbStatus read_report(NbStepper *stepper, size_t k, double next_time, NbReport *report,
                            NbError *error) {
    NbDeviceStep *step = &stepper->step;
    *report = (NbReport){0};
    if (stepper->store->set[NB_MOBILE].count == 0) return NB_OK; /* an empty rank has launched nothing */
    NB_TRY(nb_mailbox_request(stepper->reports, step->report_slot * sizeof *report, sizeof *report, error));
    NB_TRY(run_ahead(stepper, k, next_time, error));
    NB_TRY(nb_mailbox_collect(stepper->search->grid.gpu, sizeof *report, report, error));
    step->report_slot = nb_next_report_slot(step);
    return nb_check_faults(stepper, report, error);
}

static NbStatus collect_captures(NbStepper *stepper, uint32_t count, NbError *error) {
    if (count == 0) return NB_OK;
    size_t before = stepper->own_captures;
    NbCapture *captures = realloc(stepper->captures, (before + count) * sizeof *captures);
    if (!captures) return nb_fail_memory(error);
    stepper->captures = captures;
    stepper->own_captures += count;
    return nb_buffer_read(stepper->results, 0, count * sizeof *captures, captures + before, error);
}

static NbStatus take_motion(NbStepper *stepper, size_t k, double next_time, NbError *error) {
    enum { SCALAR, REMOVED, CAPTURED };
    NbDeviceStep *step = &stepper->step;
    NbReport report;
    NB_TRY(read_report(stepper, k, next_time, &report, error));
    nb_store_take_moves(stepper->store);

    /* Maxima and sums of integers, so that the number of ranks changes no bit. */
    NbReduction all = {.sum = {(int64_t)((uint64_t)report.scalar_sum[1] << 32 | report.scalar_sum[0]),
                               report.removed, report.captured}};
    for (int peak = 0; peak < NB_PEAK_COUNT; peak++) all.most[peak] = report.peak[peak];
    NB_TRY(nb_ranks_reduce(stepper->plan.scene->ranks, &all, error));
    float acceleration = step->peak[NB_PEAK_ACCELERATION];
    for (int peak = 0; peak < NB_PEAK_COUNT; peak++)
        memcpy(&step->peak[peak], &(uint32_t){(uint32_t)all.most[peak]}, sizeof(float));
    step->peak[NB_PEAK_ACCELERATION] = fmaxf(step->peak[NB_PEAK_ACCELERATION], acceleration);

    uint32_t removed = (uint32_t)all.sum[REMOVED];
    uint64_t present = stepper->search->counts[NB_MOBILE] - stepper->search->removed - removed;
    step->scalar_drift = (float)((double)all.sum[SCALAR] * NB_SCALAR_QUANTUM / fmax((double)present, 1) -
                                 stepper->plan.mean_scalar);
    if (removed > all.sum[CAPTURED] && stepper->removed == stepper->captured) {
        NB_TRY(nb_name_fastest(stepper, (NbRange){~report.first_removed, report.first_removed != 0}, error));
        stepper->first_removed = *error;
    }
    stepper->traffic.odometer += step->peak[NB_PEAK_MOVE];
    stepper->removed += removed;
    NB_TRY(collect_captures(stepper, report.captured, error));
    stepper->fresh_captures += (uint32_t)all.sum[CAPTURED];
    stepper->captured += (uint32_t)all.sum[CAPTURED];
    nb_search_note_pass(stepper->search, step->peak, removed);
    bool may_hide = !stepper->plan.verifies && !stepper->plan.scene->facts.has_openings;
    return may_hide ? nb_search_hide_removed(stepper->search, error) : NB_OK;
}

static NbStatus place_solids(NbStepper *stepper, double time, double ahead, NbError *error) {
    const NbSceneFacts *facts = &stepper->plan.scene->facts;
    NbDeviceStep *step = &stepper->step;
    if (facts->solids_move || facts->solids_stick) {
        double moved = 0;
        NB_TRY(nb_walls_place(&stepper->walls, stepper->program, &stepper->search->grid, time, ahead, &moved,
                              error));
        if (moved > 0 && has_any(stepper, NB_SOLID))
            nb_schedule_note_solid_move(&stepper->search->schedule, moved);
    }
    step->wall_speed = (float)stepper->walls.top_speed;
    step->top_acceleration =
        (float)(stepper->walls.top_acceleration +
                nb_length((double[]){step->acceleration[0], step->acceleration[1], step->acceleration[2]}));
    return NB_OK;
}

NbStatus nb_stepper_place_solids(NbStepper *stepper, double time, NbError *error) {
    return place_solids(stepper, time, stepper->step.dt / 2, error);
}

/* How long the next pass that moves particles takes them, from pass k on; or half a step if none does. */
static double next_advance(const NbStepper *stepper, size_t k, double dt) {
    while (k < stepper->pass_count && stepper->passes[k].advance == 0) k++;
    return dt * (k < stepper->pass_count ? stepper->passes[k].advance : 0.5);
}

static NbStatus follow_ramps(NbStepper *stepper, double time, NbError *error) {
    const NbRamps *ramps = stepper->plan.ramps;
    if (ramps->count == 0) return NB_OK;
    nb_ramps_apply(ramps, time, stepper->params, stepper->ramped_table);
    return nb_buffer_write(stepper->table, 0, ramps->table_count * sizeof(float), stepper->ramped_table,
                           error);
}

/* The zones change only when a force starts or stops, so few steps write them. */
static NbStatus follow_forces(NbStepper *stepper, double time, NbError *error) {
    NbForceZones zones = stepper->zones;
    nb_forces_apply(stepper->plan.forces, &stepper->plan.scene->space, time, &stepper->step, &zones);
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): the bytes are what the device gets
    if (memcmp(&zones, &stepper->zones, sizeof zones) == 0) return NB_OK;
    stepper->zones = zones;
    return nb_buffer_write(stepper->device_zones, 0, sizeof zones, &zones, error);
}

/* The free solids feel the same pressures as the fluid is about to, so that momentum is kept. */
static NbStatus kick_bodies(NbStepper *stepper, double time, double dt, double ahead, NbError *error) {
    const NbModelSetup *setup = stepper->plan.setup;
    if (has_any(stepper, NB_MOBILE)) {
        stepper->step.loads_free_only = true;
        NB_TRY(run_pass(stepper, &stepper->loads, false, stepper->walls.loads, error));
        stepper->step.loads_free_only = false;
        NB_TRY(nb_walls_take_loads(
            &stepper->walls, dt * setup->pressure_unit * setup->volume / stepper->plan.scene->space.radius,
            false, error));
    }
    const float *outside = stepper->step.acceleration;
    NB_TRY(nb_bodies_kick(&stepper->walls.bodies, (double[]){outside[0], outside[1], outside[2]}, dt, error));
    return nb_walls_aim(&stepper->walls, time, ahead, error);
}

static NbStatus drift_bodies(NbStepper *stepper, double time, double dt, NbError *error) {
    const NbScene *scene = stepper->plan.scene;
    nb_bodies_drift(&stepper->walls.bodies, time, dt);
    if (!has_any(stepper, NB_MOBILE)) return NB_OK;
    double mass = scene->scale.fluid.density * stepper->plan.setup->volume;
    return nb_walls_take_loads(&stepper->walls, mass * scene->space.radius / dt, true, error);
}

static NbStatus run_passes(NbStepper *stepper, const NbStepOrder *order, NbError *error) {
    double time = order->time, dt = order->dt;
    bool must_kick = stepper->plan.scene->facts.solids_are_free;
    for (size_t k = 0; k < stepper->pass_count; k++) {
        const NbPassKernels *kernels = &stepper->passes[k];
        bool moves = kernels->pass->writes == NB_WRITES_MOTION;
        if (moves && must_kick) NB_TRY(kick_bodies(stepper, time, dt, next_advance(stepper, k, dt), error));
        must_kick &= !moves;
        if (!has_any(stepper, NB_MOBILE)) continue;
        NB_TRY(run_pass(stepper, kernels, k == 0, NULL, error));
        bool moved = moves && has_any(stepper, NB_MOBILE);
        if (moved) NB_TRY(take_motion(stepper, k, order->next_time, error));
        time += kernels->advance * dt;
        if (moved && k + 1 < stepper->pass_count)
            NB_TRY(place_solids(stepper, time, next_advance(stepper, k + 1, dt), error));
    }
    return NB_OK;
}

static NbStatus take_substep(NbStepper *stepper, const NbStepOrder *order, NbSearchSight *sight,
                             NbError *error) {
    double time = order->time, dt = order->dt;
    stepper->step.number = (uint64_t)order->number;
    stepper->step.time = (float)time;
    stepper->step.dt = (float)dt;
    stepper->step.peak[NB_PEAK_ACCELERATION] = 0;
    NB_TRY(follow_forces(stepper, time + dt / 2, error));
    NB_TRY(place_solids(stepper, time, next_advance(stepper, 0, dt), error));
    NB_TRY(nb_traffic_cross(&stepper->traffic, stepper->program, stepper->search, error));
    if (sight) NB_TRY(look_at_search(stepper, sight, error));
    NB_TRY(nb_bonds_pull(&stepper->bonds, stepper->program, stepper->store, error));
    NB_TRY(run_passes(stepper, order, error));
    return stepper->plan.scene->facts.solids_are_free ? drift_bodies(stepper, time, dt, error) : NB_OK;
}

NbStatus nb_stepper_step(NbStepper *stepper, const NbStepOrder *order, NbSearchSight *sight, NbError *error) {
    NB_TRY(follow_ramps(stepper, order->time, error));
    stepper->fresh_captures = stepper->own_captures = 0;
    uint32_t count = 0;
    if (nb_setup_count_substeps(stepper->plan.setup, stepper->step.peak, &count, error) != NB_OK)
        return NB_RUN_FAILED;
    if (count == 1) return take_substep(stepper, order, sight, error);
    double dt = nb_substep_length((float)order->dt, count);
    for (int64_t k = 0; k < count; k++) {
        NbStepOrder part = {order->number | k << NB_SUBSTEP_SHIFT, order->time + (double)k * dt, dt, NAN};
        NB_TRY(take_substep(stepper, &part, k == 0 ? sight : NULL, error));
    }
    stepper->step.dt = (float)order->dt;
    return NB_OK;
}

NbStatus nb_stepper_refresh_solids(NbStepper *stepper, double time, NbError *error) {
    NB_TRY(nb_stepper_place_solids(stepper, time, error));
    for (size_t k = 0; k < stepper->pass_count; k++) {
        if (stepper->passes[k].pass->over == NB_SOLID)
            NB_TRY(run_pass(stepper, &stepper->passes[k], true, NULL, error));
    }
    return NB_OK;
}

NbStatus nb_stepper_add_loads(NbStepper *stepper, NbBuffer *sums, NbError *error) {
    return run_pass(stepper, &stepper->loads, true, sums, error);
}

NbStatus nb_stepper_count_neighbors(NbStepper *stepper, int32_t **counts, NbError *error) {
    NB_TRY(update_search(stepper, true, error)); /* first, since the store may grow */
    size_t size = sizeof **counts;
    NB_TRY(nb_buffer_reserve(stepper->search->grid.gpu, stepper->store->capacity * size, &stepper->results,
                             error));
    NB_TRY(run_pass(stepper, &stepper->census, true, NULL, error));
    NbRange range = stepper->store->set[NB_MOBILE];
    *counts = calloc(range.count + 1, size);
    if (!*counts) return nb_fail_memory(error);
    return nb_buffer_read(stepper->results, range.first * size, range.count * size, *counts, error);
}
