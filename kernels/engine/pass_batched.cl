/* Many small runs, a work-group each, for many steps in one launch. A member has so few particles that
 * testing every pair beats keeping a grid. Nothing is `restrict`, since the fields and their back buffers
 * trade places. */

GROUP_KERNEL void PASS_KERNEL(NbRange range, NbDeviceTicks ticks, global NbMember *members,
                              const global Params *all_params, const global float *tables, uint table_stride,
                              global uint *anchors,
                              uint anchor_stride PACKS(BATCH_PACK_ARGUMENT) BINDINGS(BINDING_ARGUMENT)) {
    local uint shared[NB_PEAK_COUNT + 1]; /* and whether any particle has a fault */
    global NbMember *member = &members[get_group_id(0)];
    const NbDeviceSpace space = member->space;
    const NbRange among = member->among;
    const Params params = all_params[get_group_id(0)];
    const global float *table = tables + get_group_id(0) * table_stride;
    const NbDeviceSearch search = {
        .grid.coarse = member->coarse, .cutoff = 1.0001f, .anchor_stride = anchor_stride};
    NbDeviceStep step = {.seed = member->seed};
    uint me = get_local_id(0);
    for (uint k = me; k <= NB_PEAK_COUNT; k += GROUP_SIZE)
        shared[k] = k < NB_PEAK_COUNT ? member->report.peak[k] : member->failed;
    barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);

    uint substep = 0, substeps = 1;
    for (uint tick = 0; tick < (range.count ? ticks.count : 0); tick += substep == 0) {
        step.number = ticks.first_number + tick;
        step.dt = ticks.dt[tick];
        step.time = ticks.time[tick];
#pragma unroll
        for (int k = 0; k < NB_PEAK_COUNT; k++) step.peak[k] = as_float(shared[k]);
#if SPLITS_STEPS
        const NbStepExcess excess = member->excess;
        if (substep == 0) substeps = nb_substep_count(nb_step_excess(&excess, step.peak));
        step.number |= (ulong)substep << NB_SUBSTEP_SHIFT;
        step.dt = nb_substep_length(step.dt, max(substeps, 1U));
        substep = substep + 1 < substeps ? substep + 1 : 0;
#endif
        uint end = among.first + (shared[NB_PEAK_COUNT] ? 0 : among.count), peaks[NB_PEAK_COUNT] = {0};
        for (uint i = among.first + me; VECTOR_LOOPS && i < end; i += GROUP_SIZE)
            anchor_store(anchors, anchor_stride, i, low[i]);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (uint k = me; k < NB_PEAK_COUNT; k += GROUP_SIZE) shared[k] = 0;
        if (substeps == 0 && me == 0) shared[NB_PEAK_COUNT] = 1;
        barrier(CLK_LOCAL_MEM_FENCE);

        const Context context = CONTEXT(step.peak, 0);
#if PASS_FINDS == NB_FINDS_NEAREST
        const Far far = {{among, .species = -1}, .low = low, .high = high};
#endif
        for (uint i = among.first + me; i < end; i += GROUP_SIZE) {
            if (MAY_REMOVE && high[i].w) {
                next_high[i] = high[i];
                continue;
            }
#include "engine/pass_particle.cl"
            note_particle(&self, 0.0f, peaks, &member->report);
            if (self.captured) atomic_inc(&member->report.captured);
            if (self.fault != NO_FAULT) atomic_or(&shared[NB_PEAK_COUNT], 1);
        }
        atomic_max(&shared[NB_PEAK_SPEED], peaks[NB_PEAK_SPEED]);
        atomic_max(&shared[NB_PEAK_SCALAR], peaks[NB_PEAK_SCALAR]);
        barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);
        PASS_PACKS(SWAP_BUFFERS)
    }
    /* The host does not know how often this member's fields have traded places, so both get the last state.
     */
    for (uint i = among.first + me; SPLITS_STEPS && i < among.first + among.count && range.count;
         i += GROUP_SIZE) {
        PASS_PACKS(COPY_TO_NEXT)
    }
    for (uint k = me; k < NB_PEAK_COUNT; k += GROUP_SIZE) member->report.peak[k] = shared[k];
    if (me == 0) member->failed = shared[NB_PEAK_COUNT];
}
