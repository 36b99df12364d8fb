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

/* False only if the condition fails for all the work-items that run in step with this one. */
INLINE bool holds_for_any(bool condition) {
    uint any;
    asm volatile("{.reg .pred p; .reg .b32 m; setp.ne.u32 p, %1, 0; activemask.b32 m;"
                 "vote.sync.any.pred p, p, m; selp.u32 %0, 1, 0, p;}"
                 : "=r"(any)
                 : "r"((uint)condition));
    return any;
}
#else
#define load_index(from) (*(from))
#define load_batch(from) (*(from))
#define holds_for_any(condition) true
#endif

/* The batches that a team takes at once. */
#define TEAM_UNROLL 4

/* A member's share of the next batches, of which `left` remain in particle i's list. */
INLINE void load_ahead(uint *indices, const global uint *list, int left, uint i) {
#pragma unroll
    for (int k = 0; k < TEAM_UNROLL; k++)
        indices[k] = k < left ? load_index(list + k * NB_LIST_TILE * NB_TEAM_SIZE) : i;
}

/* Teams add their totals in local memory in two parts, since its atomics have 32 bits. */
#define TEAM_PARTICLES (TEAM_ROUNDS * GROUP_SIZE / NB_TEAM_SIZE)
#define SUM_DECLARE_SHARED(name, unused) local int shared_##name[2][TEAM_PARTICLES];
#define SUM_CLEAR_SHARED(name, unused)                                                                       \
    shared_##name[0][get_local_id(0)] = shared_##name[1][get_local_id(0)] = 0;
#define SUM_ADD_TO_SHARED(name, unused)                                                                      \
    atomic_add(&shared_##name[0][place], (int)(total_##name & 0xffff));                                      \
    atomic_add(&shared_##name[1][place], (int)(total_##name >> 16));
#define SUM_TAKE_FROM_TEAM(name, unused)                                                                     \
    total_##name = shared_##name[0][get_local_id(0)] + shared_##name[1][get_local_id(0)] * 0x10000L;
