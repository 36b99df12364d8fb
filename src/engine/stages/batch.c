#include "engine/stages/batch.h"

#include "engine/fields/saving.h"

#include <string.h>

bool nb_plan_can_batch(const NbPlan *plan) {
    return nb_plan_step_length(plan) == 1 && nb_stage_moves(plan->stages) && !plan->stages->every &&
           !plan->breeds;
}

/* Whether two particles can be so far apart that their low words are near. */
static bool is_coarse(const NbSpace *space) {
    bool coarse = false;
    for (int axis = 0; axis < space->dimensions; axis++) {
        int64_t most = nb_space_periodic(space, axis) ? (int64_t)1 << 32 : (int64_t)1 << 30;
        coarse |= space->boundary[axis] == NB_OPEN || space->size[axis] > most;
    }
    return coarse;
}

static size_t member_bytes(const NbBatch *batch) {
    return batch->stepper->member_count * sizeof *batch->members;
}

static NbStatus write_members(NbBatch *batch, NbError *error) {
    return nb_buffer_write(batch->device_members, 0, member_bytes(batch), batch->members, error);
}

NbStatus nb_batch_read(NbBatch *batch, NbError *error) {
    return nb_buffer_read(batch->device_members, 0, member_bytes(batch), batch->members, error);
}

NbStatus nb_batch_create(NbBatch *batch, NbStepper *stepper, const NbRange *ranges, NbError *error) {
    *batch = (NbBatch){stepper, nb_arena_allocate(&stepper->arena, stepper->member_count, sizeof(NbMember))};
    if (!batch->members) return nb_fail_memory(error);
    for (size_t m = 0; m < stepper->member_count; m++) {
        const NbPlan *plan = stepper->plans[m];
        batch->members[m] = (NbMember){nb_space_for_device(plan->space), plan->seed, ranges[m],
                                       is_coarse(plan->space), .excess = plan->excess};
        memcpy(batch->members[m].report.peak, plan->peak, sizeof plan->peak);
    }
    NB_TRY(nb_buffer_create(stepper->gpu, member_bytes(batch), &batch->device_members, error));
    NB_TRY(nb_buffer_create(stepper->gpu, 3 * stepper->store->capacity * sizeof(uint32_t), &batch->anchors,
                            error));
    return write_members(batch, error);
}

NbStatus nb_batch_step(NbBatch *batch, const NbDeviceTicks *ticks, double time, NbError *error) {
    NbStepper *stepper = batch->stepper;
    NB_TRY(nb_stepper_follow_tracks(stepper, time, error));
    uint32_t table_stride = (uint32_t)stepper->plan->table_count,
             anchor_stride = (uint32_t)stepper->store->capacity;
    NbArguments arguments = {{NB_VALUE(ticks, *ticks), NB_BUFFER(members, batch->device_members),
                              NB_BUFFER(all_params, stepper->device_params),
                              NB_BUFFER(tables, stepper->device_tables), NB_VALUE(table_stride, table_stride),
                              NB_BUFFER(anchors, batch->anchors), NB_VALUE(anchor_stride, anchor_stride)}};
    nb_stepper_offer(stepper, &arguments);
    NbRange items = {0, (uint32_t)stepper->member_count * nb_gpu_tuning(stepper->gpu)->group_size};
    NB_TRY(nb_launch_shares(stepper->program, stepper->kernel_names[0][0].text, items, 1, &arguments, error));
    if (ticks->count % 2) nb_store_swap(stepper->store, stepper->plan->stages->written);
    return NB_OK;
}

static void visit_members(NbBatch *batch, NbState *state) {
    enum { COLUMNS = 5 };
    size_t count = batch->stepper->member_count;
    NbArray shape = {"members", NB_I64, count, COLUMNS};
    int64_t *saved = nb_state_array(state, "batch", &shape);
    for (size_t m = 0; saved && m < count && m < shape.rows; m++) {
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
    NbStore *store = batch->stepper->store;
    NbError error;
    if (!state->restoring) nb_state_note(state, nb_batch_read(batch, &error), &error);
    visit_members(batch, state);
    if (!state->restoring) {
        nb_particles_save(store, state);
        return;
    }
    NbFrame frame = {store->fields};
    nb_particles_restore(&frame, state);
    if (frame.count != store->set[NB_MOBILE].count)
        nb_state_note(state, nb_fail(&error, NB_BAD_INPUT, "it has other particles than its members"),
                      &error);
    if (state->status == NB_OK) nb_state_note(state, nb_store_write(store, 0, &frame, &error), &error);
    if (state->status == NB_OK) nb_state_note(state, write_members(batch, &error), &error);
}
