/* The loops in which a team of work-items adds up one particle's lists. */

GROUP_KERNEL void pack_scalars(NbRange range, const global float4 *restrict velocity,
                               global float *restrict scalars) {
    FOR_MY_PARTICLES (i, range) scalars[i] = velocity[i].w;
}

/* The batches that a team takes at once. Lists of solids are short. */
#define TEAM_UNROLL(set) ((set) == NB_SOLID ? 2 : 3)

/* In indices, from one of a member's entries to the next. */
#define ENTRY_STRIDE (BATCH_STRIDE * BATCH_SIZE)

/* Teams add their totals in local memory in two parts, since its atomics have 32 bits. A member's share of a
 * rough sum stays in its partial. */
#define SHORT_LIST 63 /* batches: the rough terms of two such lists fit in one part */
#define SUM_DECLARE_SHARED(name, unused, is_rough) local int shared_##name[2][PASS_SHARE];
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

#define UNROLLED(k, count) _Pragma("unroll") for (int k = 0; k < (count); k++)
#define ADD_ENTRY(set, j)                                                                                    \
    FUSED(add)(&context, &self, scale, set, false, LOAD_NEIGHBOR(j) PASS_SUMS(SUM_PARTIAL_ARGUMENT))
#define FETCH_LATER_ENTRIES(set)                                                                             \
    if (set == NB_MOBILE && !PASS_OVER_SOLIDS) fetch_early(list + (TEAM_UNROLL(set) + member) * ENTRY_STRIDE)

/* A member takes one entry of each batch, and never the padding. It loads indices ahead, of which some may be
 * past the end. */
#define ADD_SHARE_OF_LIST(set)                                                                               \
    {                                                                                                        \
        const uint2 head = HEAD_OF(set, i);                                                                  \
        const uint term_count = (head.y + NB_TEAM_SIZE - 1 - member) / NB_TEAM_SIZE;                         \
        if (term_count) {                                                                                    \
            const global uint *list = (const global uint *)(pool + head.x) + member;                         \
            uint left = term_count, next[TEAM_UNROLL(set)], now[TEAM_UNROLL(set)];                           \
            UNROLLED (k, TEAM_UNROLL(set)) next[k] = load_index(list + k * ENTRY_STRIDE);                    \
            FETCH_LATER_ENTRIES(set);                                                                        \
            PASS_SUMS(SUM_DECLARE_TOTAL)                                                                     \
            PASS_SUMS(SUM_DECLARE_PARTIAL)                                                                   \
            _Pragma("unroll 1") for (; left >= TEAM_UNROLL(set); left -= TEAM_UNROLL(set)) {                 \
                list += TEAM_UNROLL(set) * ENTRY_STRIDE;                                                     \
                UNROLLED (k, TEAM_UNROLL(set))                                                               \
                    now[k] = next[k], next[k] = load_index(list + k * ENTRY_STRIDE);                         \
                FETCH_LATER_ENTRIES(set);                                                                    \
                UNROLLED (k, TEAM_UNROLL(set)) ADD_ENTRY(set, now[k]);                                       \
                PASS_SUMS(SUM_EMPTY_PARTIAL)                                                                 \
            }                                                                                                \
            UNROLLED (k, TEAM_UNROLL(set) - 1) {                                                             \
                if (k < left) ADD_ENTRY(set, next[k]);                                                       \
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
