/* Questions about a point cloud. Its points are the mobile set, any queries are the solid set, and ids are
 * rows. */

#define CLOUD_ARGUMENTS                                                                                      \
    NbRange range, NbDeviceSpace space, const global int4 *restrict low, const global int4 *restrict high,   \
        const global ulong *restrict id, SEARCH_ARGUMENTS
#define POINTS NB_SET_BIT(NB_MOBILE)

/* The last stage of the sort. It moves only positions, and leaves each cell in the order of arrival. */
GROUP_KERNEL void reorder_cloud(NbRange range, const global uint *restrict arrivals,
                                global uint *restrict anchors, uint anchor_stride PACKS(SORT_ARGUMENT)) {
#if VECTOR_LOOPS
    FOR_MY_PARTICLES (to, range) {
        PREFETCH(&low[arrivals[to]]);
        PREFETCH(&high[arrivals[to]]);
    }
#endif
    FOR_MY_PARTICLES (to, range) {
        uint i = arrivals[to];
        next_low[to] = low[i];
        next_high[to] = high[i];
        next_id[to] = i - range.first;
        anchor_store(anchors, anchor_stride, to, low[i]);
    }
}

GROUP_KERNEL void count_neighbors(CLOUD_ARGUMENTS, global uint *restrict counts) {
    const SearchArrays arrays = SEARCH_ARRAYS(low, high);
    Walk walk;
    FOR_MY_PARTICLES (i, range) {
        uint count = 0;
#if VECTOR_LOOPS
        if (!search.grid.coarse) {
            candidates_begin(&walk.candidates, &search, arrays, position_join(low[i], high[i]), POINTS);
            counts[id[i]] = count_candidates(&walk.candidates, &space, &search, arrays, low[i].xyz) -
                            (i >= search.first_mobile);
            continue;
        }
#endif
        FOR_EACH_FILLING (i, POINTS) count += walk.found.hits;
        counts[id[i]] = count - (FINDS_ITSELF && i >= search.first_mobile);
    }
}

/* A point's partners are its neighbors in later rows; a query's are all its neighbors. Without `fills` this
 * counts them into `starts`, and with it lists them from there. */
GROUP_KERNEL void list_partners(CLOUD_ARGUMENTS, uint fills, global uint *restrict starts,
                                global uint *restrict partners) {
    const SearchArrays arrays = SEARCH_ARRAYS(low, high);
    Walk walk;
    FOR_MY_PARTICLES (i, range) {
        uint row = id[i], least = i < search.first_mobile ? 0 : row + 1, next = fills ? starts[row] : 0;
        FOR_EACH_FOUND (j, i, POINTS) {
            uint partner = id[j];
            if (fills && partner >= least) partners[next] = partner;
            next += partner >= least;
        }
        if (!fills) starts[row] = next;
    }
}

/* ---- Clusters ---- */

GROUP_KERNEL void start_clusters(NbRange range, global uint *parents, global uint *lowest_rows) {
    FOR_MY_PARTICLES (i, range) {
        parents[i] = i;
        lowest_rows[i] = UINT_MAX;
    }
}

GROUP_KERNEL void join_clusters(CLOUD_ARGUMENTS, volatile global uint *parents) {
    const SearchArrays arrays = SEARCH_ARRAYS(low, high);
    Walk walk;
    FOR_MY_PARTICLES (i, range) {
        uint mine = i;
        FOR_EACH_FOUND (j, i, POINTS) {
            if (j < i) mine = join_sets(parents, mine, j);
        }
    }
}

GROUP_KERNEL void name_clusters(NbRange range, const global ulong *id, volatile global uint *parents,
                                volatile global uint *lowest_rows) {
    FOR_MY_PARTICLES (i, range) {
        uint root = find_root(parents, i);
        if (id[i] < lowest_rows[root]) atomic_min(&lowest_rows[root], (uint)id[i]);
    }
}

GROUP_KERNEL void label_points(NbRange range, const global ulong *id, volatile global uint *parents,
                               const global uint *lowest_rows, global uint *labels) {
    FOR_MY_PARTICLES (i, range) labels[id[i]] = lowest_rows[find_root(parents, i)];
}
