/* Migrating particles between ranks: which go where, the records that are sent, and each rank's load. */

/* The next two run twice: to count for each rank, and with each cursor at its part of the list, to fill it.
 */
INLINE void enlist(global uint *cursor, uint fills, global uint *list, uint i) {
    uint place = atomic_inc(cursor);
    if (fills) list[place] = i;
}

/* Lists the particles that have left this rank's box. After the last rank come the places that are free: of
 * ghosts, and of removed particles. */
GROUP_KERNEL void find_leavers(NbRange range, BOX_ARGUMENTS, uint fills, const global int4 *restrict low,
                               global int4 *restrict high, global uint *restrict cursors,
                               global uint *restrict list) {
    FOR_MY_PARTICLES (i, range) {
        int4 words = high[i];
        long3 position = position_join(low[i], words);
        uint to = me;
        if (words.w & (NB_GHOST | NB_REMOVED)) {
            to = ranks;
        } else if (!box_holds(boxes[me], position)) {
            for (to = 0; to + 1 < ranks && !box_holds(boxes[to], position);) to++;
        }
        if (to != me) enlist(&cursors[to], fills, list, i);
        if (fills && words.w) high[i].w = to == ranks ? NB_REMOVED : words.w & ~NB_BORDER;
    }
}

/* Lists the particles that each other rank needs as ghosts. The core is out of their reach. */
GROUP_KERNEL void find_border(NbRange range, BOX_ARGUMENTS, float reach, NbRankBox core, uint any_wanted,
                              const global uint *restrict wanted, uint fills, const global int4 *restrict low,
                              global int4 *restrict high, global uint *restrict cursors,
                              global uint *restrict list) {
    FOR_MY_PARTICLES (i, range) {
        int4 words = high[i];
        long3 position = position_join(low[i], words);
        bool is_in_core = box_holds(core, position);
        if (words.w & NB_REMOVED || (is_in_core && !any_wanted)) continue;
        for (uint to = 0; to < ranks; to++) {
            bool is_wanted = any_wanted && wanted[WANTED_WORD(i, to, ranks)] & WANTED_BIT(to);
            if (!is_wanted &&
                (is_in_core || to == me || squared_gap(&space, &boxes[to], position) > reach * reach))
                continue;
            enlist(&cursors[to], fills, list, i);
            if (fills) high[i].w = words.w | NB_BORDER;
        }
    }
}

/* ---- Whole particles ---- */

#define RECORD_ARGUMENT(type, name) , global type *restrict name, global type *restrict next_##name
#define WORDS_OF(type) (sizeof(type) / sizeof(uint))
#define ADD_WORDS(type, name) +WORDS_OF(type)
#define PUT_WORDS(type, name)                                                                                \
    for (uint w = 0; w < WORDS_OF(type); w++) *record++ = ((const global uint *)&name[i])[w];
#define TAKE_WORDS(type, name)                                                                               \
    for (uint w = 0; w < WORDS_OF(type); w++) ((global uint *)&name[i])[w] = *record++;

GROUP_KERNEL void pack_particles(NbRange range, const global uint *restrict list, uint leave,
                                 global uint *restrict records PACKS(RECORD_ARGUMENT)) {
    FOR_MY_PARTICLES (k, range) {
        uint i = list[k];
        global uint *record = records + (size_t)k * (0 PACKS(ADD_WORDS));
        PACKS(PUT_WORDS)
        if (leave) high[i].w = NB_REMOVED;
    }
}

/* Arrivals take the listed free places, and then those from `end` on. A ghost's index is added to the halo's
 * list. */
GROUP_KERNEL void unpack_particles(NbRange range, const global uint *restrict vacancies, NbRange vacant,
                                   uint end, uint are_ghosts, global uint *restrict halo, uint first_ghost,
                                   const global uint *restrict records PACKS(RECORD_ARGUMENT)) {
    FOR_MY_PARTICLES (k, range) {
        uint i = k < vacant.count ? vacancies[vacant.first + k] : end + k - vacant.count;
        const global uint *record = records + (size_t)k * (0 PACKS(ADD_WORDS));
        PACKS(TAKE_WORDS)
        if (!are_ghosts) continue;
        high[i].w = NB_GHOST;
        halo[first_ghost + k] = i;
    }
}

/* A sort leaves each particle's new index in its old slot. */
GROUP_KERNEL void follow_sort(NbRange range, const global uint2 *restrict slots, global uint *restrict halo) {
    FOR_MY_PARTICLES (k, range) halo[k] = slots[halo[k]].y;
}

/* ---- What a pass wrote, and the next reads. It is in the back buffers. ---- */

GROUP_KERNEL void pack_updates(NbRange range, const global uint *restrict halo, NbUpdateShape shape,
                               global int *restrict records PACKS(RECORD_ARGUMENT)) {
    FOR_MY_PARTICLES (k, range) {
        uint i = halo[k];
        global int *record = records + (size_t)k * shape.words;
        if (shape.velocity_words == 4) vstore4(as_int4(next_velocity[i]), 0, record);
        if (shape.velocity_words == 1) *record = as_int(next_velocity[i].w);
        record += shape.velocity_words;
#if STATE_WORDS
        for (int w = 0; shape.state && w < STATE_WORDS; w++) {
            if (NB_HAS_WORD(shape.state_words, w)) *record++ = ((const global int *)&next_state[i])[w];
        }
#endif
        /* The tag's top bit is free to carry the removed flag. */
        int tag = next_low[i].w | (next_high[i].w & NB_REMOVED ? INT_MIN : 0);
        if (shape.position) vstore4((int4)(next_low[i].xyz, tag), 0, record);
    }
}

/* The high words follow from the low ones, since a move that is too long for that ends the lists. */
GROUP_KERNEL void unpack_updates(NbRange range, const global uint *restrict halo, NbUpdateShape shape,
                                 const global int *restrict records,
                                 NbDeviceSpace space PACKS(RECORD_ARGUMENT)) {
    FOR_MY_PARTICLES (k, range) {
        uint i = halo[k];
        const global int *record = records + (size_t)(k - range.first) * shape.words;
        if (shape.velocity_words == 4) next_velocity[i] = as_float4(vload4(0, record));
        if (shape.velocity_words == 1) next_velocity[i] = (float4)(velocity[i].xyz, as_float(*record));
        if (shape.velocity_words && shape.in_place) velocity[i] = next_velocity[i];
        record += shape.velocity_words;
#if STATE_WORDS
        if (shape.state) next_state[i] = state[i];
        for (int w = 0; shape.state && w < STATE_WORDS; w++) {
            if (NB_HAS_WORD(shape.state_words, w)) ((global int *)&next_state[i])[w] = *record++;
        }
        if (shape.state && shape.in_place) state[i] = next_state[i];
#endif
        if (!shape.position) continue;
        int4 words = vload4(0, record);
        long3 position = anchor_position(low[i], high[i], words.xyz) & LONG3(space.wrap);
        next_low[i] = (int4)(words.xyz, words.w & INT_MAX);
        next_high[i] = (int4)(position_high_words(position), NB_GHOST | (words.w < 0 ? NB_REMOVED : 0));
    }
}

/* In place of an update, for ghosts that the next rebuild will drop: it must still know them. */
GROUP_KERNEL void keep_ghosts(NbRange range, const global uint *restrict halo PACKS(RECORD_ARGUMENT)) {
    FOR_MY_PARTICLES (k, range) {
        next_low[halo[k]] = low[halo[k]];
        next_high[halo[k]] = high[halo[k]];
    }
}

/* ---- Load ---- */

INLINE float load_of(NbLoadRates rates, const global int4 *high, const global uint2 *solid_heads,
                     const global uint2 *mobile_heads, uint i) {
    if (high[i].w & (NB_GHOST | NB_REMOVED)) return 0.0f;
    uint entries = rates.per_entry > 0.0f ? mobile_heads[i].y + (solid_heads ? solid_heads[i].y : 0) : 0;
    return rates.each + (entries ? rates.if_listed + rates.per_entry * entries : 0.0f);
}

/* Each sample has the load of a stretch of particles, and the position of one of them, chosen at random in
 * proportion to its load. */
GROUP_KERNEL void sample_loads(NbRange range, NbRange among, uint stretch, NbLoadRates rates,
                               const global int4 *restrict low, const global int4 *restrict high,
                               const global uint2 *solid_heads, const global uint2 *mobile_heads,
                               global NbLoadSample *restrict samples) {
    /* Only mobile particles come after others, and only they list solids. */
    if (among.first == 0) solid_heads = 0;
    FOR_MY_SHARE (k, range, 1) {
        uint first = among.first + (k - range.first) * stretch;
        uint end = min(first + stretch, among.first + among.count), i = first;
        float load = 0.0f;
        for (uint j = first; j < end; j++) load += load_of(rates, high, solid_heads, mobile_heads, j);
        float left = load * ((float)(k * 0x9e3779b9U >> 8) * 0x1p-24f);
        while (i + 1 < end && (left -= load_of(rates, high, solid_heads, mobile_heads, i)) >= 0.0f) i++;
        long3 position = position_join(low[i], high[i]);
        samples[k] = (NbLoadSample){{position.x, position.y, position.z}, load};
    }
}
