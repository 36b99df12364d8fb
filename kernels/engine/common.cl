/* The number types that pair rules are written in, and how work-items share out the particles. */

#define INLINE static inline __attribute__((always_inline))
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))

#if defined(__NV_CL_C_VERSION) && !VECTOR_LOOPS
#define NVIDIA 1
#else
#define NVIDIA 0
#endif

/* Keeps a variable out of the registers. The hungriest path of a kernel, however seldom it is taken, sets how
 * many threads a GPU runs at once. */
#if NVIDIA
#define SPILLED volatile
#else
#define SPILLED
#endif

/* A GPU's compiler may fuse a product with a sum in one copy of a rule and not in another, and then lists and
 * walks give different bits. So it fuses only what is written with NB_MAD or fma. */
#if !VECTOR_LOOPS
#pragma OPENCL FP_CONTRACT OFF
#undef NB_MAD
#define NB_MAD(a, b, c) fma((float)(a), (float)(b), (float)(c))
#endif

/* A `real` holds one neighbor's value in scalar loops and LANES neighbors' in vector loops. So choose with
 * `condition ? a : b`, never with `if`, and do not use a comparison as a number. */
#if VECTOR_LOOPS
#if LANES == 16
#define WIDE(name) name##16
#else
#define WIDE(name) name##8
#endif
typedef WIDE(float) real;
typedef WIDE(int) lanes;
typedef WIDE(uint) unsigned_lanes;
#define to_real WIDE(convert_float)
#define to_lanes WIDE(convert_int)
#define as_real WIDE(as_float)
#define as_lanes WIDE(as_int)
#define as_unsigned_lanes WIDE(as_uint)
#define load_lanes(array) WIDE(vload)(0, array)
#define store_lanes(values, array) WIDE(vstore)(values, 0, array)
#define TRUE_LANE (-1)
#define fast_scalar_sqrt(x) sqrt(x)
#define fast_sqrt(x) sqrt(x)
#define fast_rsqrt(x) (1.0f / sqrt(x))
#define fast_divide(a, b) ((a) / (b))
#define at_most_one(x) ((x) < 1.0f ? (x) : (real)1.0f)
#else
typedef float real;
typedef int lanes;
#define to_real convert_float
#define to_lanes convert_int
#define as_lanes as_int
#define as_unsigned_lanes as_uint
#define TRUE_LANE 1
#define fast_scalar_sqrt(x) fast_sqrt(x)
#if NVIDIA
/* Its native_ functions spend three more instructions each on subnormal numbers. */
#define APPROXIMATE(name, instruction)                                                                       \
    INLINE float name(float x) {                                                                             \
        float result;                                                                                        \
        asm(instruction ".approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));                                  \
        return result;                                                                                       \
    }
APPROXIMATE(fast_sqrt, "sqrt")
APPROXIMATE(fast_rsqrt, "rsqrt")
APPROXIMATE(fast_reciprocal, "rcp")
#define fast_divide(a, b) ((a)*fast_reciprocal(b))

/* For values that are not negative. It becomes part of the instruction that gives the value. */
INLINE float at_most_one(float x) {
    float result;
    asm("cvt.sat.f32.f32 %0, %1;" : "=f"(result) : "f"(x));
    return result;
}
#else
#define fast_sqrt(x) native_sqrt(x)
#define fast_rsqrt(x) native_rsqrt(x)
#define fast_divide(a, b) native_divide(a, b)
#define at_most_one(x) fmin(x, 1.0f)
#endif
#endif

typedef struct {
    real x, y, z;
} real3;

typedef struct {
    real x, y, z, w;
} real4;

INLINE float first_lane(real values) {
    return *(const float *)&values;
}

#if DIMENSIONS == 3
#define DOT(a, b) NB_MAD((a).z, (b).z, NB_MAD((a).x, (b).x, (a).y *(b).y))
#define IN_3D(value) (value)
#else
#define DOT(a, b) NB_MAD((a).x, (b).x, (a).y *(b).y)
#define IN_3D(value) 0
#endif

INLINE real3 plus_scaled(real3 sum, real factor, real3 v) {
    return (real3){NB_MAD(factor, v.x, sum.x), NB_MAD(factor, v.y, sum.y), IN_3D(NB_MAD(factor, v.z, sum.z))};
}

/* A driver is free to ignore prefetch(). */
#if defined(__clang__) && (defined(__x86_64__) || defined(__aarch64__))
#define PREFETCH(pointer) __builtin_prefetch((const void *)(size_t)(pointer))
#else
#define PREFETCH(pointer) prefetch(pointer, 1)
#endif

#define FLOAT3(array) ((float3)((array)[0], (array)[1], (array)[2]))
#define VECTOR(p, name) ((float3)((p).name##_x, (p).name##_y, (p).name##_z))
#define LONG3(array) ((long3)((array)[0], (array)[1], (array)[2]))
#define ULONG3(array) ((ulong3)((array)[0], (array)[1], (array)[2]))

#define FOR_MY_SHARE(i, range, share)                                                                        \
    for (uint i = (range).first + (uint)get_global_id(0) * (share), left = (share);                          \
         left > 0 && i < (range).first + (range).count; i++, left--)

/* One particle per work-item on a GPU; a block of them on a CPU, which spreads the cost of atomics. */
#define FOR_MY_PARTICLES(i, range) FOR_MY_SHARE (i, range, BLOCK_SIZE)

/* Several on any device, so that the results of particles in a row can be merged before an atomic. */
#define FOR_MY_STRETCH(i, range) FOR_MY_SHARE (i, range, STRETCH_SIZE)

/* Maxima over all work-items go through local memory, which the whole group must clear first. */
INLINE void maxima_clear(local uint *shared, uint count) {
#if GROUP_SIZE > 1
    if (get_local_id(0) < count) shared[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
#endif
}

INLINE void maxima_publish(const uint *mine, local uint *shared, global uint *overall, uint count) {
#if GROUP_SIZE > 1
#pragma unroll
    for (uint k = 0; k < count; k++) atomic_max(&shared[k], mine[k]);
    barrier(CLK_LOCAL_MEM_FENCE);
    uint me = get_local_id(0);
    if (me < count && shared[me]) atomic_max(&overall[me], shared[me]);
#else
    for (uint k = 0; k < count; k++) atomic_max(&overall[k], mine[k]);
#endif
}

/* For values that are not negative, whose bits order as integers do. */
INLINE void raise_to(uint *maximum, float value) {
    *maximum = max(*maximum, as_uint(value));
}

#if NVIDIA && RECENT_NVIDIA
/* Atomics on one word take turns. So of the work-items that are in step and add to one sum, the first gets
 * all their terms, and the others 0. */
INLINE long pool_terms(const global uint *sum, long term) {
    uint peers, before, parts[3];
    asm volatile("{.reg .b32 m; activemask.b32 m; match.any.sync.b64 %0, %2, m; mov.u32 %1, %%lanemask_lt;}"
                 : "=r"(peers), "=r"(before)
                 : "l"(sum));
#pragma unroll
    for (int k = 0; k < 3; k++)
        asm volatile("redux.sync.add.u32 %0, %1, %2;"
                     : "=r"(parts[k])
                     : "r"((uint)((ulong)term >> 24 * k) & 0xffffff), "r"(peers));
    return peers & before ? 0 : as_long(parts[0] + ((ulong)parts[1] << 24) + ((ulong)parts[2] << 48));
}
#else
#define pool_terms(sum, term) (term)
#endif

/* Sums of 64 bits, from atomics of 32. Their order does not matter. */
INLINE void add_to_sum(global uint *sums, uint index, long term) {
    if (term != 0) term = pool_terms(sums + 2 * index, term);
    if (term == 0) return;
    ulong low = (ulong)atomic_add(&sums[2 * index], (uint)term) + (uint)term;
    uint high = (uint)(term >> 32) + (uint)(low >> 32);
    if (high) atomic_add(&sums[2 * index + 1], high);
}

#if NVIDIA && RECENT_NVIDIA
/* The same, where work-items seldom share a sum. Pooling takes a turn for each sum, so it is kept for when
 * many share the last one's. Nothing waits for the atomic's result. The sums must be aligned as longs. */
INLINE void add_to_scattered_sum(global uint *sums, uint index, long term) {
    uint crowd;
    asm volatile("{.reg .b32 m, i; .reg .pred p; activemask.b32 m; bfind.u32 i, m;"
                 "shfl.sync.idx.b32 i, %1, i, 31, m; setp.eq.u32 p, i, %1; vote.sync.ballot.b32 %0, p, m;}"
                 : "=r"(crowd)
                 : "r"(index));
    if (popcount(crowd) >= 8) term = pool_terms(sums + 2 * index, term);
    if (term != 0) asm volatile("red.global.add.u64 [%0], %1;" ::"l"(sums + 2 * index), "l"(term));
}
#else
#define add_to_scattered_sum add_to_sum
#endif
