/* How a pass reads its lists, alone or in teams. */

#if RECENT_NVIDIA
/* A pass reads a list once, so it is kept out of the first cache, which the neighbors need. */
#define LOAD_ONCE "ld.global.nc.L1::no_allocate.L2::256B"

INLINE uint load_index(const global uint *from) {
    uint index;
    asm(LOAD_ONCE ".u32 %0, [%1];" : "=r"(index) : "l"(from));
    return index;
}

INLINE Batch load_batch(const global Batch *from) {
    uint x, y, z, w;
    asm(LOAD_ONCE ".v4.u32 {%0, %1, %2, %3}, [%4];" : "=r"(x), "=r"(y), "=r"(z), "=r"(w) : "l"(from));
    return (Batch)(x, y, z, w);
}

/* The compiler puts off a load until it is nearly needed, which is too late for main memory. */
#define fetch_early(from) asm volatile("prefetch.global.L2 [%0];" ::"l"(from))
#else
#define fetch_early(from)
#define load_index(from) (*(from))
#define load_batch(from) (*(from))
#endif

/* Gives the batch that was loaded ahead, and loads the next, which may be past the end of the list. */
INLINE Batch take_batch(Batch *ahead, const global Batch *next) {
    Batch batch = *ahead;
    *ahead = load_batch(next);
    return batch;
}

#if TEAM_ROUNDS > 1
GROUP_KERNEL void pack_scalars(NbRange range, const global float4 *restrict velocity,
                               global float *restrict scalars) {
    FOR_MY_PARTICLES (i, range) scalars[i] = velocity[i].w;
}
#endif

/* The batches that a team takes at once. Lists of solids are short. */
#define TEAM_UNROLL(set) ((set) == NB_SOLID ? 2 : NB_TEAM_SIZE)

/* A member's share of the next batches, of which some may be past the end of the list. */
INLINE void load_ahead(uint *indices, const global uint *list, const int count) {
#pragma unroll
    for (int k = 0; k < count; k++) indices[k] = load_index(list + k * BATCH_STRIDE * BATCH_SIZE);
}

/* Teams add their totals in local memory in two parts, since its atomics have 32 bits. A member's share of a
 * rough sum stays in its partial. */
#define TEAM_PARTICLES (TEAM_ROUNDS * GROUP_SIZE / NB_TEAM_SIZE)
#define SHORT_LIST 63 /* batches: the rough terms of two such lists fit in one part */
#define SUM_DECLARE_SHARED(name, unused, is_rough) local int shared_##name[2][TEAM_PARTICLES];
#define SUM_CLEAR_SHARED(name, unused, is_rough)                                                             \
    shared_##name[0][get_local_id(0)] = shared_##name[1][get_local_id(0)] = 0;
#define SUM_EMPTY_PARTIAL(name, unused, is_rough)                                                            \
    if (!is_rough) total_##name += partial_##name, partial_##name = 0;
#define SUM_ADD_TO_SHARED(name, field, is_rough)                                                             \
    if (scale.field != 0.0f) {                                                                               \
        total_##name += partial_##name;                                                                      \
        bool is_small = is_rough && term_count <= SHORT_LIST;                                                \
        atomic_add(&shared_##name[0][place], is_small ? partial_##name : (int)(total_##name & 0xffff));      \
        if (!is_small) atomic_add(&shared_##name[1][place], (int)(total_##name >> 16));                      \
    }
#define SUM_TAKE_FROM_TEAM(name, unused, is_rough)                                                           \
    total_##name = shared_##name[0][get_local_id(0)] + shared_##name[1][get_local_id(0)] * 0x10000L;

#define ADD_SHARE_OF_LIST(set)                                                                               \
    {                                                                                                        \
        uint2 head = HEAD_OF(set, i);                                                                        \
        if (head.y) {                                                                                        \
            const global uint *list = (const global uint *)LIST_START(pool, head.x, i) + member;             \
            uint next[TEAM_UNROLL(set)], indices[TEAM_UNROLL(set)];                                          \
            load_ahead(next, list, TEAM_UNROLL(set));                                                        \
            uint term_count = head.y;                                                                        \
            PASS_SUMS(SUM_DECLARE_TOTAL)                                                                     \
            PASS_SUMS(SUM_DECLARE_PARTIAL)                                                                   \
            _Pragma("unroll 1") for (; head.y >= TEAM_UNROLL(set); head.y -= TEAM_UNROLL(set)) {             \
                _Pragma("unroll") for (int k = 0; k < TEAM_UNROLL(set); k++) indices[k] = next[k];           \
                list += TEAM_UNROLL(set) * BATCH_STRIDE * BATCH_SIZE;                                        \
                load_ahead(next, list, TEAM_UNROLL(set));                                                    \
                if (set == NB_MOBILE)                                                                        \
                    fetch_early(list + (NB_TEAM_SIZE + member) * BATCH_STRIDE * BATCH_SIZE);                 \
                _Pragma("unroll") for (int k = 0; k < TEAM_UNROLL(set); k++) ADD_NEIGHBOR(set, indices[k]);  \
                PASS_SUMS(SUM_EMPTY_PARTIAL)                                                                 \
            }                                                                                                \
            _Pragma("unroll") for (int k = 0; k < TEAM_UNROLL(set) - 1; k++) {                               \
                if (k < head.y) ADD_NEIGHBOR(set, next[k]);                                                  \
            }                                                                                                \
            PASS_SUMS(SUM_ADD_TO_SHARED)                                                                     \
        }                                                                                                    \
    }

#define ADD_SHARES                                                                                           \
    {                                                                                                        \
        FUSED(sums) scale = FUSED(bounds)(&context, &self);                                                  \
        PASS_SUMS(SUM_SCALE)                                                                                 \
        if (PASS_WITH_SOLID) ADD_SHARE_OF_LIST(NB_SOLID)                                                     \
        if (PASS_WITH_MOBILE) ADD_SHARE_OF_LIST(NB_MOBILE)                                                   \
    }
