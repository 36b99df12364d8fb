#include "run/sweep/batch.h"

#include "scene/fields.h"
#include "solids/planning.h"
#include "solids/tags.h"

#include <string.h>

/* Every pair is tested, so these many particles cost a work-group about what a whole step of a run of its own
 * costs, and a CPU has few work-groups at a time. */
enum { BREAK_EVEN = 600, MOST_ON_GPU = 4096, MOST_ON_CPU = 1024 };

static size_t particles_of(const NbScenario *scenario) {
    return scenario->scene.points[NB_MOBILE].count;
}

bool nb_sweep_batch_suits(const NbScenario *scenario, const NbGpu *gpu, size_t members) {
    if (!nb_plan_can_batch(&scenario->setup.plan) || scenario->config.output.members) return false;
    size_t count = particles_of(scenario);
    return count <= (nb_gpu_info(gpu)->is_gpu ? MOST_ON_GPU : MOST_ON_CPU) &&
           count * count / BREAK_EVEN / BREAK_EVEN <= members;
}

void nb_sweep_batch_key(NbText *key, const NbScenario *scenario, NbGpu *gpu) {
    const NbConfig *config = &scenario->config;
    const NbScene *scene = &scenario->scene;
    nb_text_add(key, "%a %a %a %a %zu\n", (double)config->time.steps, config->time.end, config->time.dt,
                config->output.probe_interval, scenario->setup.plan.table_count);
    for (size_t k = 0; k < config->probes.count; k++) {
        const NbVariant *item = (const NbVariant *)config->probes.items + k;
        nb_text_add(key, "%d %zu\n", item->kind,
                    nb_probe_columns(item->values, scene->space.dimensions).count);
    }
    /* All use the first one's solids, which are in the units of its space. */
    for (size_t k = 0; k < scene->solid_count; k++)
        nb_json_write(key, &nb_solid_table, scene->solids[k].keys, scene->space.dimensions);
    for (int axis = 0; axis < 3 && scene->solid_count > 0; axis++)
        nb_text_add(key, "%a %a %d %a\n", scene->space.box.min[axis], scene->space.box.max[axis],
                    scene->space.boundary[axis], scene->space.radius);
    NbStore store = {.fields = nb_scenario_fields(scenario)};
    nb_plan_source(key, &scenario->setup.plan, &(NbGrid){gpu, &store, &scene->space}, (NbTeams){0}, true);
}

/* ---- Creating ---- */

/* The gaps between members are never stepped, and probes leave them out by range. */
static NbStatus fill_store(NbSweepBatch *batch, uint32_t stride, NbRange *ranges, NbError *error) {
    NB_TRY(nb_store_create(&batch->store, batch->gpu, 0, batch->count * stride,
                           nb_scenario_fields(batch->scenarios[0]), error));
    NbFrame frame = {batch->store.fields};
    NbStatus status = nb_frame_resize(&frame, batch->count * stride, error);
    for (size_t m = 0; m < batch->count && status == NB_OK; m++) {
        const NbScene *scene = &batch->scenarios[m]->scene;
        NbRange among = ranges[m] =
            (NbRange){(uint32_t)m * stride, (uint32_t)particles_of(batch->scenarios[m])};
        for (size_t k = 0; k < among.count; k++) {
            NbParticle particle = nb_points_particle_at(&scene->points[NB_MOBILE], k);
            nb_frame_set(&frame, &scene->space, among.first + k, &particle, k);
            if (scene->species_state[NB_MOBILE])
                memcpy(nb_frame_state(&frame, among.first + k), nb_scene_state(scene, k),
                       nb_pack_bytes(frame.fields, NB_PACK_state));
        }
    }
    if (status == NB_OK) status = nb_store_write(&batch->store, 0, &frame, error);
    nb_frame_free(&frame);
    return status;
}

NbStatus nb_sweep_batch_create(NbSweepBatch *batch, NbError *error) {
    const NbScenario *first = batch->scenarios[0];
    const NbPlan **plans = nb_arena_allocate(&batch->arena, batch->count, sizeof(const NbPlan *));
    NbRange *ranges = nb_arena_allocate(&batch->arena, batch->count, sizeof *ranges);
    if (!plans || !ranges) return nb_fail_memory(error);
    size_t most = 1;
    for (size_t m = 0; m < batch->count; m++) {
        plans[m] = &batch->scenarios[m]->setup.plan;
        if (particles_of(batch->scenarios[m]) > most) most = particles_of(batch->scenarios[m]);
    }
    uint32_t stride = (uint32_t)(most + NB_PROBE_SHARE - 1) / NB_PROBE_SHARE * NB_PROBE_SHARE;
    batch->clock = nb_clock_start(&first->config.time, &first->config.output);
    batch->last_dt = (float)first->config.time.dt;
    batch->stepper = (NbStepper){batch->gpu, &batch->store, plans, batch->count};
    NB_TRY(fill_store(batch, stride, ranges, error));
    NB_TRY(nb_stepper_create(&batch->stepper, first->config.time.dt, error));
    NB_TRY(nb_modules_start(&first->scene, &batch->stepper, error));
    NB_TRY(nb_stepper_build(&batch->stepper, error));
    NB_TRY(nb_batch_create(&batch->runs, &batch->stepper, ranges, error));
    return nb_recorder_create(&batch->recorder, batch->scenarios, &batch->stepper, stride, error);
}

void nb_sweep_batch_destroy(NbSweepBatch *batch) {
    nb_recorder_close(&batch->recorder);
    nb_modules_stop(&batch->scenarios[0]->scene, &batch->stepper);
    nb_stepper_destroy(&batch->stepper);
    nb_gpu_release_buffers(batch->gpu);
    nb_arena_free(&batch->arena);
}

/* ---- Stepping ---- */

/* A launch goes up to the next sample, or the next step before which the probes set a mark. */
static NbDeviceTicks plan_ticks(NbSweepBatch *batch, int64_t most_steps) {
    NbClock *clock = &batch->clock;
    NbDeviceTicks ticks = {(uint64_t)clock->step};
    NbSampler sampler = batch->recorder.sampler;
    uint32_t substeps = nb_substep_count(batch->runs.members[0].excess.fixed);
    for (bool due = false; !due && ticks.count * substeps < NB_MAX_TICKS && ticks.count < most_steps &&
                           !nb_clock_finished(clock);) {
        NbTick tick = nb_clock_plan(clock, clock->time.dt);
        if (ticks.count > 0 && nb_recorder_marks_are_due(&batch->recorder, clock->now, tick.dt)) break;
        ticks.time[ticks.count] = (float)clock->now;
        ticks.dt[ticks.count++] = batch->last_dt = (float)tick.dt;
        nb_clock_advance(clock, tick);
        due = batch->stepper.constants_change ||
              (sampler.interval > 0 && nb_sampler_take(&sampler, clock->now, batch->last_dt, false));
    }
    return ticks;
}

NbStatus nb_sweep_batch_advance(NbSweepBatch *batch, int64_t most_steps, NbError *error) {
    double start = batch->clock.now;
    if (batch->clock.step == 0)
        NB_TRY(nb_recorder_read(&batch->recorder, start, batch->last_dt, false, error));
    double dt = nb_clock_plan(&batch->clock, batch->clock.time.dt).dt;
    NB_TRY(nb_recorder_set_marks(&batch->recorder, start, dt, error));
    NbDeviceTicks ticks = plan_ticks(batch, most_steps);
    NB_TRY(nb_batch_step(&batch->runs, &ticks, start, error));
    bool finished = nb_clock_finished(&batch->clock);
    NB_TRY(nb_recorder_read(&batch->recorder, batch->clock.now, batch->last_dt, finished, error));
    /* Waiting keeps the host's clock, by which a run is stopped, from getting ahead. */
    return finished ? nb_batch_read(&batch->runs, error) : nb_gpu_finish(batch->gpu, error);
}

void nb_sweep_batch_state(NbSweepBatch *batch, NbState *state) {
    nb_clock_state(&batch->clock, state);
    nb_recorder_state(&batch->recorder, state);
    nb_batch_state(&batch->runs, state);
}
