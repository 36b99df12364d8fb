#include "run/sweep/batch.h"

#include "engine/stages/source.h"

#include <string.h>

/* Every pair is tested, so these many particles cost a work-group about what a whole step of a run of its own
 * costs, and a CPU has few work-groups at a time. */
enum { BREAK_EVEN = 600, MOST_ON_GPU = 4096, MOST_ON_CPU = 1024 };

static size_t particles_of(const NbScenario *scenario) {
    return scenario->scene.points[NB_MOBILE].count;
}

bool nb_batch_suits(const NbScenario *scenario, const NbGpu *gpu, size_t members) {
    const NbScene *scene = &scenario->scene;
    if (nb_scene_is_fluid(scene) || scene->facts.solids_move || scenario->config.output.members) return false;
    if (scenario->setup.passes[1].name) return false; /* a batch's kernel has one rule */
    size_t count = particles_of(scenario);
    return count <= (nb_gpu_info(gpu)->is_gpu ? MOST_ON_GPU : MOST_ON_CPU) &&
           count * count / BREAK_EVEN / BREAK_EVEN <= members;
}

static void add_source(NbText *source, const NbScenario *scenario, NbGpu *gpu) {
    NbStore store = {.fields = nb_scenario_fields(scenario)};
    const NbPass *passes[] = {scenario->setup.passes, NULL};
    nb_passes_source(
        source, &(NbPassSource){scenario->model, &scenario->setup, &scenario->scene, passes, .batched = true},
        &(NbGrid){gpu, &store, &scenario->scene.space});
}

void nb_batch_key(NbText *key, const NbScenario *scenario, NbGpu *gpu) {
    const NbConfig *config = &scenario->config;
    const NbScene *scene = &scenario->scene;
    nb_text_add(key, "%a %a %a %a %zu\n", (double)config->time.steps, config->time.end, config->time.dt,
                config->output.probe_interval, scenario->setup.table_count);
    for (size_t k = 0; k < config->probes.count; k++) {
        const NbVariant *item = (const NbVariant *)config->probes.items + k;
        nb_text_add(key, "%d %zu\n", item->kind, nb_probe_column_count(item, scene->space.dimensions));
    }
    /* All use the first one's solids, which are in the units of its space. */
    for (size_t k = 0; k < scene->solid_count; k++)
        nb_json_write(key, &nb_solid_table, scene->solids[k].keys, scene->space.dimensions);
    for (int axis = 0; axis < 3 && scene->solid_count > 0; axis++)
        nb_text_add(key, "%a %a %d %a\n", scene->space.box.min[axis], scene->space.box.max[axis],
                    scene->space.boundary[axis], scene->space.radius);
    add_source(key, scenario, gpu);
}

/* ---- Creating ---- */

/* Whether two particles can be so far apart that their low words are near. */
static bool is_coarse(const NbSpace *space) {
    bool coarse = false;
    for (int axis = 0; axis < space->dimensions; axis++) {
        int64_t most = nb_space_periodic(space, axis) ? (int64_t)1 << 32 : (int64_t)1 << 30;
        coarse |= space->boundary[axis] == NB_OPEN || space->size[axis] > most;
    }
    return coarse;
}

/* The gaps between members are never stepped, but they are sorted out of every observable by range. */
static NbStatus fill_store(NbBatch *batch, uint32_t stride, NbError *error) {
    NbFrame frame = {batch->store.fields};
    NbStatus status = nb_frame_resize(&frame, batch->count * stride, error);
    size_t extras = frame.fields.count[NB_FIELD_extra];
    for (size_t m = 0; m < batch->count && status == NB_OK; m++) {
        const NbScenario *scenario = batch->scenarios[m];
        const NbScene *scene = &scenario->scene;
        NbRange among = {(uint32_t)m * stride, (uint32_t)particles_of(scenario)};
        for (size_t k = 0; k < among.count; k++)
            nb_frame_set(&frame, &scene->space, among.first + k, &scene->points[NB_MOBILE].items[k], k);
        if (extras)
            memcpy(nb_frame_extra(&frame, among.first), scene->extra,
                   among.count * extras * sizeof *scene->extra);
        batch->members[m] = (NbMember){nb_space_for_device(&scene->space), scene->seed, among,
                                       is_coarse(&scene->space), .excess = scenario->setup.excess};
        memcpy(batch->members[m].report.peak, scenario->peak, sizeof scenario->peak);
        batch->observed[m] = (NbObservedRun){&scene->space, scenario->config.probes, among};
        batch->has_ramps |= scenario->ramps.count > 0;
    }
    if (status == NB_OK) status = nb_store_write(&batch->store, 0, &frame, error);
    nb_frame_free(&frame);
    return status;
}

static NbStatus write_constants(NbBatch *batch, NbError *error) {
    const NbModelSetup *first = &batch->scenarios[0]->setup;
    for (size_t m = 0; m < batch->count; m++) {
        const NbScenario *scenario = batch->scenarios[m];
        float *params = batch->params + m * first->param_count,
              *table = batch->tables + m * first->table_count;
        memcpy(params, scenario->setup.params, first->param_count * sizeof *params);
        if (first->table_count) memcpy(table, scenario->setup.table, first->table_count * sizeof *table);
        if (scenario->ramps.count) nb_ramps_apply(&scenario->ramps, batch->clock.now, params, table);
    }
    NB_TRY(nb_buffer_write(batch->device_params, 0, batch->count * first->param_count * sizeof(float),
                           batch->params, error));
    return nb_buffer_write(batch->device_tables, 0, batch->count * first->table_count * sizeof(float),
                           batch->tables, error);
}

static bool allocate(NbBatch *batch) {
    const NbScenario *first = batch->scenarios[0];
    NbArena *arena = &batch->arena;
    size_t count = batch->count;
    batch->members = nb_arena_allocate(arena, count, sizeof *batch->members);
    batch->observed = nb_arena_allocate(arena, count, sizeof *batch->observed);
    batch->params = nb_arena_allocate(arena, count, first->setup.param_count * sizeof(float));
    batch->tables = nb_arena_allocate(arena, count, first->setup.table_count * sizeof(float));
    batch->values = nb_arena_allocate(arena, count, first->columns.count * sizeof *batch->values);
    batch->averages = nb_arena_allocate(arena, count, first->columns.count * sizeof *batch->averages);
    return batch->members && batch->observed && batch->params && batch->tables && batch->values &&
           batch->averages;
}

static NbStatus write_members(NbBatch *batch, NbError *error) {
    return nb_buffer_write(batch->device_members, 0, batch->count * sizeof *batch->members, batch->members,
                           error);
}

static NbStatus read_members(NbBatch *batch, NbError *error) {
    return nb_buffer_read(batch->device_members, 0, batch->count * sizeof *batch->members, batch->members,
                          error);
}

NbStatus nb_batch_create(NbBatch *batch, NbError *error) {
    const NbScenario *first = batch->scenarios[0];
    NbGpu *gpu = batch->gpu;
    size_t count = batch->count, most = 1;
    for (size_t m = 0; m < count; m++)
        most = particles_of(batch->scenarios[m]) > most ? particles_of(batch->scenarios[m]) : most;
    uint32_t stride = (uint32_t)(most + NB_OBSERVER_SHARE - 1) / NB_OBSERVER_SHARE * NB_OBSERVER_SHARE;
    if (!allocate(batch)) return nb_fail_memory(error);
    batch->clock = nb_clock_start(&first->config.time, &first->config.output);
    batch->sampler = (NbSampler){first->config.output.probe_interval};
    batch->last_dt = (float)first->config.time.dt;

    NB_TRY(nb_store_create(&batch->store, gpu, 0, count * stride, nb_scenario_fields(first), error));
    NB_TRY(fill_store(batch, stride, error));
    NB_TRY(nb_buffer_create(gpu, count * sizeof *batch->members, &batch->device_members, error));
    NB_TRY(nb_buffer_create(gpu, count * first->setup.param_count * sizeof(float), &batch->device_params,
                            error));
    NB_TRY(nb_buffer_create(gpu, count * first->setup.table_count * sizeof(float), &batch->device_tables,
                            error));
    NB_TRY(nb_buffer_create(gpu, 3 * batch->store.capacity * sizeof(uint32_t), &batch->anchors, error));
    NB_TRY(write_members(batch, error));
    NB_TRY(write_constants(batch, error));
    NB_TRY(nb_walls_create(&batch->walls, &first->scene, gpu, first->config.time.dt, error));
    batch->observer = (NbObserver){gpu, &batch->store, batch->observed, count, stride};
    NB_TRY(nb_observer_create(&batch->observer, error));
    NbText source = {0};
    add_source(&source, first, gpu);
    return nb_passes_build(&source, &first->setup, gpu, &batch->program, error);
}

void nb_batch_destroy(NbBatch *batch) {
    nb_observer_destroy(&batch->observer);
    nb_walls_destroy(&batch->walls);
    nb_gpu_release_buffers(batch->gpu);
    nb_arena_free(&batch->arena);
}

/* ---- Stepping ---- */

static NbStatus sample(NbBatch *batch, bool last, NbError *error) {
    const NbScenario *first = batch->scenarios[0];
    size_t columns = first->columns.count;
    if (columns == 0 || !nb_sampler_take(&batch->sampler, batch->clock.now, batch->last_dt, last))
        return NB_OK;
    for (size_t k = 0, column = 0; k < first->config.probes.count; k++) {
        NB_TRY(nb_observer_read(&batch->observer, k, NULL, batch->values + column, columns, error));
        column += nb_probe_column_count((const NbVariant *)first->config.probes.items + k,
                                        first->scene.space.dimensions);
    }
    for (size_t m = 0; m < batch->count; m++)
        nb_averages_add(batch->averages + m * columns, batch->scenarios[m], batch->clock.now,
                        batch->values + m * columns);
    return NB_OK;
}

static NbStatus launch(NbBatch *batch, const NbDeviceTicks *ticks, NbError *error) {
    const NbModelSetup *setup = &batch->scenarios[0]->setup;
    uint32_t table_stride = (uint32_t)setup->table_count, anchor_stride = (uint32_t)batch->store.capacity;
    NbArguments arguments = {{NB_VALUE(ticks, *ticks), NB_BUFFER(members, batch->device_members),
                              NB_BUFFER(all_params, batch->device_params),
                              NB_BUFFER(tables, batch->device_tables), NB_VALUE(table_stride, table_stride)}};
    nb_walls_add_arguments(&batch->walls, &arguments);
    nb_arguments_add(&arguments, NB_VALUE(collider_count, batch->walls.collider_count));
    nb_arguments_add(&arguments, NB_BUFFER(anchors, batch->anchors));
    nb_arguments_add(&arguments, NB_VALUE(anchor_stride, anchor_stride));
    nb_store_add_arguments(&batch->store, &arguments);
    NbRange items = {0, (uint32_t)batch->count * nb_gpu_tuning(batch->gpu)->group_size};
    NB_TRY(nb_launch_shares(batch->program, nb_pass_kernel_name(setup->passes, 0, true).text, items, 1,
                            &arguments, error));
    if (ticks->count % 2) nb_store_take_moves(&batch->store);
    return NB_OK;
}

/* A launch goes up to the next sample. */
static NbDeviceTicks plan_ticks(NbBatch *batch, int64_t most_steps) {
    NbClock *clock = &batch->clock;
    NbDeviceTicks ticks = {(uint64_t)clock->step};
    NbSampler sampler = batch->sampler;
    uint32_t substeps = nb_substep_count(batch->members[0].excess.fixed);
    for (bool due = false; !due && ticks.count * substeps < NB_MAX_TICKS && ticks.count < most_steps &&
                           !nb_clock_finished(clock);) {
        NbTick tick = nb_clock_plan(clock, clock->time.dt);
        ticks.time[ticks.count] = (float)clock->now;
        ticks.dt[ticks.count++] = batch->last_dt = (float)tick.dt;
        nb_clock_advance(clock, tick);
        due = batch->has_ramps ||
              (sampler.interval > 0 && nb_sampler_take(&sampler, clock->now, batch->last_dt, false));
    }
    return ticks;
}

NbStatus nb_batch_advance(NbBatch *batch, int64_t most_steps, NbError *error) {
    if (batch->clock.step == 0) NB_TRY(sample(batch, false, error));
    if (batch->has_ramps) NB_TRY(write_constants(batch, error));
    NbDeviceTicks ticks = plan_ticks(batch, most_steps);
    NB_TRY(launch(batch, &ticks, error));
    bool finished = nb_clock_finished(&batch->clock);
    NB_TRY(sample(batch, finished, error));
    /* Waiting keeps the host's clock, by which a run is stopped, from getting ahead. */
    return finished ? read_members(batch, error) : nb_gpu_finish(batch->gpu, error);
}

/* ---- Checkpoints ---- */

static void visit_members(NbBatch *batch, NbState *state) {
    enum { COLUMNS = 5 };
    NbArray shape = {"members", NB_I64, batch->count, COLUMNS};
    int64_t *saved = nb_state_array(state, "batch", &shape);
    for (size_t m = 0; saved && m < batch->count && m < shape.rows; m++) {
        NbReport *report = &batch->members[m].report;
        NbU32 *values[COLUMNS] = {&batch->members[m].failed, &report->removed, &report->captured,
                                  &report->peak[NB_PEAK_SPEED], &report->peak[NB_PEAK_SCALAR]};
        for (size_t k = 0; k < COLUMNS; k++, saved++) {
            if (state->restoring) *values[k] = (NbU32)*saved;
            *saved = *values[k];
        }
    }
}

void nb_batch_state(NbBatch *batch, NbState *state) {
    NbError error;
    if (!state->restoring) nb_state_note(state, read_members(batch, &error), &error);
    visit_members(batch, state);
    nb_clock_state(&batch->clock, state);
    nb_sampler_state(&batch->sampler, state);
    nb_averages_state(batch->averages, batch->count * batch->scenarios[0]->columns.count, state);
    if (!state->restoring) {
        nb_store_save(&batch->store, state);
        return;
    }
    NbFrame frame = {batch->store.fields};
    nb_frame_state(&frame, state);
    if (frame.count != batch->store.set[NB_MOBILE].count)
        nb_state_note(state, nb_fail(&error, NB_BAD_INPUT, "it has other particles than its members"),
                      &error);
    if (state->status == NB_OK)
        nb_state_note(state, nb_store_write(&batch->store, 0, &frame, &error), &error);
    if (state->status == NB_OK) nb_state_note(state, write_members(batch, &error), &error);
}
