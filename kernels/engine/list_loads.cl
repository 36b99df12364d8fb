/* How a pass reads its lists. */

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
