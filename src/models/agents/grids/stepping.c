/* A rule's grids during a run. One buffer has each grid's values, their back buffer, and any capacities. */
#include "models/agents/grids/grids.h"

#include "engine/fields/saving.h"
#include "models/agents/agents.h"
#include "models/agents/rules/rule.h"
#include "scene/grids.h"

/* Past this exponent, growth has reached its end. */
#define LONGEST_GROWTH 60

typedef struct {
    const NbGridKeys *keys;
    const NbSpace *space;
    NbGridCells lattice;
    uint32_t back[NB_MAX_GRIDS], capacities[NB_MAX_GRIDS];
    NbBuffer *values, *largest, *deposits, *requests;
    uint32_t pass; /* the next in the step */
    int64_t *sums; /* of one grid, for ranks */
} Grids;

extern const NbModule nb_grids_module;

static Grids *grids_of(const NbStepper *stepper) {
    return nb_stepper_part(stepper, &nb_grids_module);
}

static NbRange all_cells(const Grids *grids) {
    return (NbRange){0, grids->lattice.count};
}

/* ---- What the agents deposit and consume ---- */

/* Their bits order as integers do. */
static NbStatus share_largest(const NbStepper *stepper, const Grids *grids, uint32_t *largest,
                              NbError *error) {
    _Static_assert((int)NB_MAX_GRIDS <= (int)NB_REDUCTION_SIZE, "one reduction holds a value for each grid");
    size_t count = grids->keys->list.count, bytes = 2 * count * sizeof *largest;
    NB_TRY(nb_buffer_read(grids->largest, 0, bytes, largest, error));
    for (uint32_t *half = largest; half < largest + 2 * count; half += count) {
        NbReduction all = {0};
        for (size_t k = 0; k < count; k++) all.most[k] = half[k];
        NB_TRY(nb_ranks_reduce(stepper->ranks, &all, error));
        for (size_t k = 0; k < count; k++) half[k] = (uint32_t)all.most[k];
    }
    return nb_buffer_write(grids->largest, 0, bytes, largest, error);
}

static NbStatus share_sums(const NbStepper *stepper, const Grids *grids, const uint32_t *largest,
                           NbError *error) {
    size_t count = grids->keys->list.count, bytes = grids->lattice.count * sizeof *grids->sums;
    for (size_t k = 0; k < 2 * count; k++) {
        if (!largest[k]) continue;
        NbBuffer *buffer = k < count ? grids->deposits : grids->requests;
        size_t offset = (k < count ? k : k - count) * bytes;
        NB_TRY(nb_buffer_read(buffer, offset, bytes, grids->sums, error));
        NB_TRY(nb_ranks_sum(stepper->ranks, grids->sums, grids->lattice.count, error));
        NB_TRY(nb_buffer_write(buffer, offset, bytes, grids->sums, error));
    }
    return NB_OK;
}

static NbStatus exchange(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    (void)time;
    Grids *grids = grids_of(stepper);
    NbRange agents = stepper->store->set[NB_MOBILE];
    uint32_t largest[2 * NB_MAX_GRIDS] = {0}, grid = 0, pass = grids->pass;
    grids->pass = (uint32_t)((pass + 1) % grids->keys->use.passes);
    NbArguments arguments = {{NB_BUFFER(largest, grids->largest), NB_BUFFER(deposits, grids->deposits),
                              NB_BUFFER(requests, grids->requests), NB_VALUE(pass, pass),
                              NB_VALUE(grid, grid)}};
    nb_stepper_offer(stepper, &arguments);
    NB_TRY(nb_buffer_clear(grids->largest, sizeof largest, error));
    NB_TRY(nb_launch_stretches(stepper->program, "find_largest_amounts", agents, &arguments, error));
    if (stepper->ranks) NB_TRY(share_largest(stepper, grids, largest, error));
    NB_TRY(nb_launch(stepper->program, "spread_amounts", agents, &arguments, error));
    if (stepper->ranks) NB_TRY(share_sums(stepper, grids, largest, error));
    if (grids->keys->use.consumes)
        NB_TRY(nb_launch(stepper->program, "serve_requests", agents, &arguments, error));
    for (; grid < grids->keys->list.count; grid++)
        NB_TRY(nb_launch(stepper->program, "settle_grid", all_cells(grids), &arguments, error));
    return NB_OK;
}

void nb_grids_follow_pass(const NbGridKeys *grids, NbPlan *plan) {
    if (nb_grids_written_field(grids))
        nb_plan_stage(plan, (NbStage){"exchange with grids", NB_PHASE_MOVE, .run = exchange});
}

/* ---- Diffusion, decay and regrowth ---- */

static NbGridStep plan_substep(const Grids *grids, size_t grid, NbGridRates rates, double dt) {
    bool is_logistic = nb_grid_keys_at(grids->keys, grid)->regrowth_type == NB_REGROWS_LOGISTICALLY;
    double rate = (is_logistic ? rates.regrowth : -rates.regrowth) - (double)rates.decay;
    NbGridStep change = {.capacities = rates.capacity < 0 ? grids->capacities[grid] : 0,
                         .is_logistic = is_logistic,
                         .decay = rates.decay,
                         .regrowth = rates.regrowth,
                         .capacity = rates.capacity,
                         .span = (float)(rate == 0 ? dt : expm1(fmin(rate * dt, LONGEST_GROWTH)) / rate)};
    for (int axis = 0; axis < 3; axis++)
        change.spread[axis] = (float)(rates.diffusion * dt * pow(grids->lattice.cells_per_length[axis], 2));
    return change;
}

static NbStatus advance_one(const NbStepper *stepper, Grids *grids, size_t grid, double dt, NbError *error) {
    NbGridRates rates = ((const NbGridRates *)nb_stepper_table(stepper))[grid];
    if (rates.diffusion == 0 && rates.decay == 0 && rates.regrowth == 0) return NB_OK;
    uint32_t substeps = 0;
    NB_TRY(nb_grid_count_substeps(&grids->lattice, grid, rates.diffusion, dt, &substeps, error));
    NbGridStep change = plan_substep(grids, grid, rates, dt / substeps);
    NbArguments arguments = {
        {NB_VALUE(change, change), NB_VALUE(lattice, grids->lattice), NB_BUFFER(grid_values, grids->values)}};
    for (uint32_t k = 0; k < substeps; k++) {
        change.from = grids->lattice.first[grid];
        change.to = grids->lattice.first[grid] = grids->back[grid];
        grids->back[grid] = change.from;
        NB_TRY(nb_launch(stepper->program, "advance_grid", all_cells(grids), &arguments, error));
    }
    return NB_OK;
}

static NbStatus advance(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    Grids *grids = grids_of(stepper);
    for (size_t k = 0; k < grids->keys->list.count; k++)
        NB_TRY(advance_one(stepper, grids, k, time->dt, error));
    return NB_OK;
}

const NbStage nb_advance_grids_stage = {"advance grids", NB_PHASE_FINISH, .run = advance};

NbStatus nb_grids_add_up(const NbStepper *stepper, size_t grid, NbBuffer *sums, uint32_t first_sum,
                         NbError *error) {
    const Grids *grids = grids_of(stepper);
    NbArguments arguments = {
        {NB_BUFFER(grid_values, grids->values), NB_BUFFER(all_sums, sums), NB_VALUE(first_sum, first_sum)}};
    NbRange values = {grids->lattice.first[grid], grids->lattice.count};
    return nb_launch_stretches(stepper->program, "add_up_grid", values, &arguments, error);
}

NbStatus nb_grids_read(const NbStepper *stepper, size_t grid, float *values, NbError *error) {
    const Grids *grids = grids_of(stepper);
    return nb_buffer_read(grids->values, grids->lattice.first[grid] * sizeof *values,
                          grids->lattice.count * sizeof *values, values, error);
}

NbStatus nb_grids_write(const NbStepper *stepper, size_t grid, const float *values, NbError *error) {
    const Grids *grids = grids_of(stepper);
    return nb_buffer_write(grids->values, grids->lattice.first[grid] * sizeof *values,
                           grids->lattice.count * sizeof *values, values, error);
}

/* ---- The module ---- */

static bool is_used(const NbScene *scene) {
    return nb_rule_of(scene) && nb_rule_of(scene)->grids.list.count > 0;
}

static NbStatus close_solid_cells(NbScene *scene, NbError *error) {
    return is_used(scene) ? nb_grids_close_solid_cells(&((NbRule *)scene->model_keys)->grids, scene, error)
                          : NB_OK;
}

static NbStatus write_first_values(const Grids *grids, size_t grid, NbError *error) {
    const NbGridItem *item = nb_grid_keys_at(grids->keys, grid);
    size_t first = grids->lattice.first[grid], count = grids->lattice.count, bytes = count * sizeof(float);
    float start = isnan(item->start) ? 0 : (float)item->start;
    if (item->capacities)
        NB_TRY(nb_buffer_write(grids->values, grids->capacities[grid] * sizeof(float), bytes,
                               item->capacities, error));
    if (!item->first_values)
        return nb_buffer_repeat(grids->values, first, count, &start, sizeof start, error);
    return nb_buffer_write(grids->values, first * sizeof(float), bytes, item->first_values, error);
}

static NbStatus start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    Grids *grids = part;
    const NbGridKeys *keys = &nb_rule_of(scene)->grids;
    *grids = (Grids){keys, &scene->space, keys->lattice};
    uint32_t cells = keys->lattice.count, end = 0;
    for (size_t k = 0; k < keys->list.count; k++) {
        grids->lattice.first[k] = end;
        grids->back[k] = end += cells;
        if (nb_grid_keys_at(keys, k)->capacities) grids->capacities[k] = end += cells;
        end += cells;
    }
    size_t sum_bytes = keys->list.count * cells * sizeof(int64_t);
    NB_TRY(nb_buffer_create(stepper->gpu, end * sizeof(float), &grids->values, error));
    NB_TRY(nb_buffer_create(stepper->gpu, sizeof(uint32_t[2 * NB_MAX_GRIDS]), &grids->largest, error));
    NB_TRY(nb_buffer_create(stepper->gpu, keys->use.deposits ? sum_bytes : 0, &grids->deposits, error));
    NB_TRY(nb_buffer_create(stepper->gpu, keys->use.consumes ? sum_bytes : 0, &grids->requests, error));
    grids->sums = nb_arena_allocate(&stepper->arena, stepper->ranks ? cells : 0, sizeof *grids->sums);
    if (!grids->sums) return nb_fail_memory(error);
    for (size_t k = 0; k < keys->list.count; k++) NB_TRY(write_first_values(grids, k, error));
    nb_stepper_bind(stepper, NB_VALUE(lattice, grids->lattice));
    nb_stepper_bind(stepper, NB_BUFFER(grid_values, grids->values));
    return NB_OK;
}

static void visit_state(void *part, NbState *state) {
    const Grids *grids = part;
    for (size_t k = 0; k < grids->keys->list.count; k++)
        nb_buffer_state(grids->values, grids->lattice.first[k] * sizeof(float), state, "grids",
                        (NbArray){nb_grid_keys_at(grids->keys, k)->name, NB_F32, grids->lattice.count});
}

static NbStatus describe(const void *part, double time, NbSnapshotContext *context, NbArena *arena,
                         NbError *error) {
    (void)time;
    const Grids *grids = part;
    NbGridData *shown = &context->grids;
    _Static_assert(NB_COUNT(shown->arrays) >= NB_MAX_GRIDS, "one file holds them all");
    shown->dimensions = grids->space->dimensions;
    nb_grid_set_cells(shown, &grids->space->box, grids->lattice.cells);
    for (size_t k = 0; k < grids->keys->list.count; k++) {
        float *values = nb_arena_allocate(arena, grids->lattice.count, sizeof *values);
        if (!values) return nb_fail_memory(error);
        NB_TRY(nb_buffer_read(grids->values, grids->lattice.first[k] * sizeof *values,
                              grids->lattice.count * sizeof *values, values, error));
        shown->arrays[shown->array_count++] =
            (NbArray){nb_grid_keys_at(grids->keys, k)->name, NB_F32, .data = values};
    }
    return NB_OK;
}

const NbModule nb_grids_module = {&nb_agent_family,    .fill = {[NB_FILL_SETTLE] = close_solid_cells},
                                  .is_used = is_used,  .run_size = sizeof(Grids),
                                  .start = start,      .state = visit_state,
                                  .describe = describe};
