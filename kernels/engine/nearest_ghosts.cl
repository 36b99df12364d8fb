/* Which ghosts a rank needs for its particles' NEAREST nearest. See src/engine/search/nearest_ghosts.h. */

/* So many others are within this squared distance, unless it is infinite. It is quick, and seldom far off. */
INLINE float rough_bound(const Far *far, const NbDeviceSpace *space, long3 position, uint i) {
    if (!far->shape.has_tree) return INFINITY;
    uint first = far->places[i] - min(far->places[i], (uint)NEAREST / 2);
    if (first + NEAREST >= far->shape.among.count) return INFINITY;
    float bound = 0.0f;
    for (uint place = first; place <= first + NEAREST; place++)
        bound = fmax(bound, far_distance_squared(far, space, position, far_particle(far, place)));
    return bound;
}

/* No nearest neighbor is farther than the last of those on the particle's own rank. Others within `reach`
 * radii are ghosts anyway. */
GROUP_KERNEL void ask_for_nearest(NbRange range, BOX_ARGUMENTS, float reach, const global int4 *low,
                                  const global int4 *high, const global ulong *id, FAR_ARGUMENTS,
                                  global float *restrict bounds) {
    const Far far = FAR_OF(low, high);
    FOR_MY_PARTICLES (i, range) {
        bounds[i] = -1.0f;
        if (high[i].w & NB_REMOVED) continue;
        long3 position = position_join(low[i], high[i]);
        /* A ball that sticks out of the box by less than the reach holds nothing but ghosts. */
        float covered = 0.999f * fmax(depth_in(&space, &boxes[me], position), 0.0f) + reach;
        if (rough_bound(&far, &space, position, i) < covered * covered) continue;
        uint indices[NEAREST + 1];
        float distances_squared[NEAREST + 1];
        Nearest nearest = {indices, distances_squared, .wanted = NEAREST};
        uint2 seen = nearest_begin(&nearest, &far, &space, id, position, i);
        if (nearest.bound < covered * covered) continue;
        nearest_finish(&nearest, &far, &space, id, position, i, seen);
        float bound = nearest.count == NEAREST ? nearest.bound : INFINITY;
        if (bound >= covered * covered) bounds[i] = bound;
    }
}

/* Marks this rank's nearest within each query's bound as wanted by the rank that asks. */
GROUP_KERNEL void mark_nearest(NbRange range, NbDeviceSpace space, uint ranks, const global int4 *low,
                               const global int4 *high, const global ulong *id, FAR_ARGUMENTS,
                               const global NbQuery *restrict queries, global uint *restrict wanted) {
    const Far far = FAR_OF(low, high);
    FOR_MY_SHARE (k, range, 1) {
        long3 position = LONG3(queries[k].at);
        uint indices[NEAREST + 1], rank = queries[k].rank;
        float distances_squared[NEAREST + 1];
        Nearest nearest = {indices, distances_squared, .wanted = NEAREST, .bound = queries[k].bound};
        FOR_EACH_FAR_PLACE (place, &far, &space, position, nearest.bound) {
            uint j = far_particle(&far, place);
            nearest_offer(&nearest, id, j, far_distance_squared(&far, &space, position, j));
        }
        for (uint n = 0; n < nearest.count; n++)
            atomic_or(&wanted[WANTED_WORD(indices[n], rank, ranks)], WANTED_BIT(rank));
    }
}
