/* The loops round one pair rule. The host repeats this text twice for each pass, once to read stored lists
 * and once to walk the grid, having defined:
 *
 *   RULE(part)     the name of one of the rule's types or functions
 *   PASS_KERNEL    the name of the kernel, and PASS_ADD that of its helper
 *   PASS_SUMS(X)   X applied to the name of each sum
 *   PASS_WITH      the sets whose particles are neighbors
 *   PASS_WRITES    one of NB_WRITES_*
 *   PASS_WALKS     1 to walk, 0 to read lists */

INLINE void PASS_ADD(const Context *context, NeighborArrays arrays, const Particle *self, RULE(sums) scale,
                     NeighborIndex j PASS_SUMS(SUM_PARTIAL_PARAMETER)) {
    Neighbor other = neighbor_load(context->space, arrays, self->low.xyz, j);
    lanes within = (other.distance_squared < 1.0f) & (j != self->index);
    RULE(terms) terms = RULE(pair)(context, self, other);
    PASS_SUMS(SUM_ADD_TERM)
}

#define ADD_NEIGHBOR(j) PASS_ADD(&context, arrays, &self, scale, j PASS_SUMS(SUM_PARTIAL_ARGUMENT))
#define ADD_BATCHES(batches, next_batch)                                                                     \
    for (uint done = 0; done < (batches);) {                                                                 \
        PASS_SUMS(SUM_DECLARE_PARTIAL)                                                                       \
        for (uint stop = min((batches), done + BATCHES_PER_PARTIAL); done < stop; done++) {                  \
            Batch batch = (next_batch);                                                                      \
            FOR_EACH_IN_BATCH(batch, ADD_NEIGHBOR);                                                          \
        }                                                                                                    \
        PASS_SUMS(SUM_ADD_PARTIAL)                                                                           \
    }

GROUP_KERNEL void PASS_KERNEL(PASS_ARGUMENTS) {
    const Context context = {params, step.dt, step.peak,
                             &step,  &space,  {barriers, nodes, corners, poses, step.barrier_count}};
    const NeighborArrays arrays = {low, velocity, search.first_mobile};
#if PASS_WRITES == NB_WRITES_MOTION
    local uint shared_peaks[NB_PEAK_COUNT], shared_sum;
    int scalar_sum = 0;
    if (SUMS_SCALAR && get_local_id(0) == 0) shared_sum = 0;
    maxima_clear(shared_peaks, NB_PEAK_COUNT);
    uint peaks[NB_PEAK_COUNT] = {0};
#endif

    FOR_MY_PARTICLES (i, range) {
        Particle self = particle_load(i, low[i], velocity[i]);
#if PASS_WRITES == NB_WRITES_SCALAR || PASS_WRITES == NB_WRITES_LOAD
        const global NbPose *pose = &poses[TAG_SPECIES(self.low.w)];
        float3 arm = arm_from(&space, LONG3(pose->center), position_join(self.low, high[i]));
        if (SOLIDS_MOVE) self.frame_acceleration = field_at(&pose->acceleration, arm);
#endif
        RULE(sums) scale = RULE(bounds)(&context, &self);
        PASS_SUMS(SUM_SCALE)
        PASS_SUMS(SUM_DECLARE_TOTAL)

        /* Solid neighbors always come first, so the first index tells whether there are any. */
#if PASS_WALKS
        SearchArrays searched = SEARCH_ARRAYS(low, high);
        Candidates candidates;
        candidates_begin(&candidates, &search, searched, position_join(self.low, high[i]), PASS_WITH);
        FoundStorage storage;
        for (bool more = true; more;) {
            Found found;
            more = found_collect(&found, storage, &candidates, &space, &search, searched, i, self.low.xyz);
            self.near_solid |= found.first_index < search.first_mobile;
            uint batches = (found.hits + BATCH_SIZE - 1) / BATCH_SIZE;
            ADD_BATCHES(batches, found_take(&found))
        }
#else
        uint2 head = heads[i];
        const global Batch *list = LIST_START(pool, head.x, i);
        self.near_solid = search.has_solids && head.y && first_of(*list) < search.first_mobile;
        ADD_BATCHES(head.y, list[done * BATCH_STRIDE])
#endif

        RULE(sums) sums;
        PASS_SUMS(SUM_FINISH)
        self.position = position_join(self.low, high[i]);
        RULE(update)(&context, &self, sums);

#if PASS_WRITES == NB_WRITES_MOTION
        next_low[i] = (int4)(position_low_words(self.position), self.low.w);
        next_high[i] = (int4)(position_high_words(self.position), self.removed);
        next_velocity[i] = (float4)(self.velocity, self.scalar);
        float displacement = displacement_of(&space, anchor_load(anchors, search.anchor_stride, i), &self);
        if (SUMS_SCALAR && self.fault == NO_FAULT && !self.removed)
            scalar_sum += convert_int_rte(self.scalar / NB_SCALAR_QUANTUM);
        note_particle(&self, displacement, peaks, &reports[step.report_slot]);
#elif PASS_WRITES == NB_WRITES_SCALAR
        /* In place, since the set is not its own neighbor; and in both copies, since they are not swapped. */
        if (SOLIDS_STICK || self.scalar != velocity[i].w)
            velocity[i] = next_velocity[i] = (float4)(self.velocity, self.scalar);
#elif PASS_WRITES == NB_WRITES_LOAD
        add_load(results, TAG_SPECIES(self.low.w), arm, self.load);
#else
        results[i] = (uint)self.scalar;
#endif
    }

#if PASS_WRITES == NB_WRITES_MOTION
    publish_peaks(peaks, shared_peaks, reports, step.report_slot);
    if (SUMS_SCALAR) publish_scalar_sum(scalar_sum, &shared_sum, &reports[step.report_slot]);
#endif
}

#undef ADD_NEIGHBOR
#undef ADD_BATCHES
#undef RULE
#undef PASS_KERNEL
#undef PASS_ADD
#undef PASS_SUMS
#undef PASS_WITH
#undef PASS_WRITES
#undef PASS_WALKS
