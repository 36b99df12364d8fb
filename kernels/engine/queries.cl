/* The queries of src/engine/partition/queries.h. */

/* It runs twice: to count for each rank, and with each cursor at its part of the records, to fill them. */
GROUP_KERNEL void list_queries(NbRange range, BOX_ARGUMENTS, NbRange asked, float drift, uint fills,
                               uint for_pairs, const global float *restrict bounds,
                               const global int4 *restrict low, const global int4 *restrict high,
                               const global float4 *restrict velocity, global uint *restrict cursors,
                               global NbQuery *restrict queries) {
    FOR_MY_PARTICLES (i, range) {
        if (bounds[i] < 0.0f) continue;
        long3 position = position_join(low[i], high[i]);
        float reach = 1.001f * (sqrt(bounds[i]) + drift) + 1e-3f; /* with room for rounding */
        if (reach < depth_in(&space, &boxes[me], position)) continue;
        for (uint to = asked.first; to < asked.first + asked.count; to++) {
            if (to == me || squared_gap(&space, &boxes[to], position) > reach * reach) continue;
            uint place = atomic_inc(&cursors[to]);
            if (fills && for_pairs)
                ((global NbPairQuery *)queries)[place] =
                    (NbPairQuery){{position.x, position.y, position.z},
                                  bounds[i],
                                  {velocity[i].x, velocity[i].y, velocity[i].z}};
            else if (fills)
                queries[place] =
                    (NbQuery){{position.x, position.y, position.z}, bounds[i], i, me, NB_NO_ANSWER};
        }
    }
}
