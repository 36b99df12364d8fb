/* Looks at a sample of the particles: what the search finds for them, and what brute force does. */

INLINE uint sampled(NbSampling sampling, uint k) {
    return sampling.among.first + (sampling.offset + (ulong)k * sampling.stride) % sampling.among.count;
}

/* The compiler fuses nothing of its own accord, so that every kernel here rounds a distance alike. */
INLINE bool within_radius(const NbDeviceSpace *space, int4 a, int4 b) {
#pragma OPENCL FP_CONTRACT OFF
    float3 offset = offset_between(space, a.xyz, b.xyz);
    return DOT(offset, offset) < 1.0f;
}

#define SAMPLED_ARGUMENTS const global int4 *low, const global int4 *high, const global ulong *id

/* The lowest bit is the set. With a single rank the index is unique, and saves a load. */
#define KEY_OF(j, first_mobile) (2 * (HAS_GHOSTS ? id[j] : (ulong)(j)) + ((j) >= (first_mobile)))

INLINE NbFindings findings_at(int4 low, int4 high, ulong key) {
    long3 at = position_join(low, high);
    return (NbFindings){{at.x, at.y, at.z}, IS_GHOST(high.w) ? NB_NO_KEY : key};
}

INLINE void note_neighbor(NbFindings *findings, ulong key) {
    uint mixed = ((uint)key + 1) * 0x9e3779b9U;
    findings->neighbors++;
    findings->solid_neighbors += key % 2 == NB_SOLID;
    findings->checksum += (mixed ^ mixed >> 15) * 0x85ebca6bU;
}

GROUP_KERNEL void sample_lists(NbRange range, NbSampling sampling, NbRange part, NbDeviceSpace space,
                               SAMPLED_ARGUMENTS, uint first_mobile, LISTED_ARGUMENTS,
                               global NbFindings *results) {
    FOR_MY_PARTICLES (k, range) {
        uint i = sampled(sampling, k);
        if (i - part.first >= part.count) continue;
        NbFindings findings = findings_at(low[i], high[i], KEY_OF(i, first_mobile));
        for (uint set = first_mobile && i >= first_mobile ? NB_SOLID : NB_MOBILE; set < NB_SET_COUNT; set++) {
            uint2 head = HEAD_OF(set, i);
            const global Batch *list = pool + head.x;
            for (uint batch = 0; batch < BATCHES_OF(head.y); batch++) {
                const global uint *indices = (const global uint *)&list[batch * BATCH_STRIDE];
#pragma unroll
                for (int lane = 0; lane < BATCH_SIZE; lane++) {
                    uint j = indices[lane];
                    findings.candidates += j != i;
                    if (within_radius(&space, low[i], low[j]) & j != i)
                        note_neighbor(&findings, KEY_OF(j, first_mobile));
                }
            }
        }
        results[k] = findings;
    }
}

GROUP_KERNEL void sample_grid(NbRange range, NbSampling sampling, NbRange part, NbDeviceSpace space,
                              SAMPLED_ARGUMENTS, SEARCH_ARGUMENTS, global NbFindings *results) {
    const SearchArrays arrays = SEARCH_ARRAYS(low, high);
    Walk walk;
    FOR_MY_PARTICLES (k, range) {
        uint i = sampled(sampling, k), sets = sets_seen_by(&search, i);
        if (i - part.first >= part.count) continue;
        NbFindings findings = findings_at(low[i], high[i], KEY_OF(i, search.first_mobile));
        Scan scan = search_begin(&search, arrays, position_join(low[i], high[i]), sets);
        while (search_next_span(&scan, &search, arrays)) {
            findings.candidates += scan.end - scan.next - (scan.next <= i && i < scan.end);
        }
        FOR_EACH_FOUND (j, i, sets) {
            if (within_radius(&space, low[i], low[j]) & j != i)
                note_neighbor(&findings, KEY_OF(j, search.first_mobile));
        }
        results[k] = findings;
    }
}

/* Each item of the range tests one sample against one chunk of `others`. The samples may be any rank's, and
 * ghosts are left to their owners. */
GROUP_KERNEL void sample_brute(NbRange range, uint samples, NbRange others, uint chunk_size,
                               NbDeviceSpace space, SAMPLED_ARGUMENTS, uint first_mobile,
                               global NbFindings *results) {
    FOR_MY_PARTICLES (item, range) {
        uint k = item % samples, first = others.first + item / samples * chunk_size;
        long3 at = LONG3(results[k].at);
        int4 own = (int4)(position_low_words(at), 0);
        NbFindings findings = {0};
        for (uint j = first; j < min(first + chunk_size, others.first + others.count); j++) {
            if (within_radius(&space, own, low[j]) && !IS_GHOST(high[j].w) &&
                KEY_OF(j, first_mobile) != results[k].key &&
                low_words_suffice(&space, at, position_join(low[j], high[j]))) {
                note_neighbor(&findings, KEY_OF(j, first_mobile));
            }
        }
        if (findings.neighbors == 0) continue;
        atomic_add(&results[k].neighbors, findings.neighbors);
        atomic_add(&results[k].checksum, findings.checksum);
    }
}

/* Counts the samples that have left the cell they were sorted into. */
GROUP_KERNEL void sample_movers(NbRange range, NbSampling sampling, NbDeviceGrid grid, const global int4 *low,
                                const global int4 *high, const global uint *anchors, uint anchor_stride,
                                global uint *movers) {
    FOR_MY_PARTICLES (k, range) {
        uint i = sampled(sampling, k);
        Place now = particle_place(&grid, low[i], high[i]);
        Place then =
            grid_place(&grid, anchor_position(low[i], high[i], anchor_load(anchors, anchor_stride, i)));
        if (!now.inside || any(now.cell != then.cell)) atomic_inc(movers);
    }
}
