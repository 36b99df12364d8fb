/* What the particles of other ranks add to the probes of structure.cl. See src/probes/borders.c. */

#define QUERY_ARGUMENTS SEARCHING_ARGUMENTS, global NbQuery *queries

/* ---- The nearest neighbor. A particle's bound ends as the squared distance to it. ---- */

GROUP_KERNEL void ask_within_nearest(SEARCHING_ARGUMENTS, global float *bounds) {
    TAKE_MEMBER
    const Far far = far_for(probe, FAR_OF(low, high));
    FOR_MY_SHARE (i, range, launch.share)
        bounds[i] = far_holds(probe->species, low[i], high[i]) ? nearest_squared(&far, &space, id, i) : -1.0f;
}

GROUP_KERNEL void answer_nearest(QUERY_ARGUMENTS) {
    TAKE_MEMBER
    const Far far = far_for(probe, FAR_OF(low, high));
    FOR_MY_SHARE (k, range, launch.share) {
        global NbQuery *query = &queries[k];
        long3 position = LONG3(query->at);
        float least = query->bound;
        FOR_EACH_FAR_PLACE (place, &far, &space, position, least)
            least = fmin(least, far_distance_squared(&far, &space, position, far_particle(&far, place)));
        query->answer = as_uint(least);
    }
}

/* The bits of floats that are not negative order as integers do. */
GROUP_KERNEL void take_nearest(QUERY_ARGUMENTS, global uint *bounds) {
    FOR_MY_SHARE (k, range, launch.share) atomic_min(&bounds[queries[k].index], queries[k].answer);
}

GROUP_KERNEL void sum_nearest(PROBE_ARGUMENTS, const global float *bounds) {
    TAKE_MEMBER
    NearestSum sum = {0};
    FOR_MY_PROBED(i) nearest_sum_add(&sum, sums, bounds[i]);
    nearest_sum_publish(&sum, sums);
}

/* ---- Pairs ---- */

GROUP_KERNEL void answer_pairs(SEARCHING_ARGUMENTS, const global NbPairQuery *queries) {
    TAKE_MEMBER
    const Far far = far_for(probe, FAR_OF(low, high));
    uint pairs[NB_MAX_PAIR_BINS];
    for (uint bin = 0; bin < probe->integer; bin++) pairs[bin] = 0;
    FOR_MY_SHARE (k, range, launch.share)
        count_pairs(probe, &far, &space, LONG3(queries[k].at), UINT_MAX, pairs);
    for (uint bin = 0; bin < probe->integer; bin++) add_to_sum(sums, NB_FIRST_FLOAT_BIN + bin, pairs[bin]);
}

/* ---- Clusters ---- */

/* Joins all that are in range of the one who asks, and answers with their root. That is final once no query
 * joins any more. */
GROUP_KERNEL void answer_clusters(QUERY_ARGUMENTS, volatile global uint *parents) {
    TAKE_MEMBER
    const Far far = far_for(probe, FAR_OF(low, high));
    FOR_MY_SHARE (k, range, launch.share) {
        global NbQuery *query = &queries[k];
        long3 position = LONG3(query->at);
        uint member = NB_NO_ANSWER;
        FOR_EACH_FAR_PLACE (place, &far, &space, position, query->bound) {
            uint j = far_particle(&far, place);
            if (far_distance_squared(&far, &space, position, j) < query->bound)
                member = member == NB_NO_ANSWER ? j : join_sets(parents, member, j);
        }
        if (member != NB_NO_ANSWER) query->answer = find_root(parents, member);
    }
}

GROUP_KERNEL void list_links(QUERY_ARGUMENTS, volatile global uint *parents, const global uint *sizes,
                             global NbRootLink *links) {
    FOR_MY_SHARE (k, range, launch.share) {
        uint root = find_root(parents, queries[k].index);
        links[k] = (NbRootLink){root, sizes[root], queries[k].answer};
    }
}
