/* The number types that pair rules are written in, and how work-items share out the particles. */

#define INLINE static inline __attribute__((always_inline))
#define GROUP_KERNEL kernel __attribute__((reqd_work_group_size(GROUP_SIZE, 1, 1)))

/* A `real` holds one neighbor's value in scalar loops and eight neighbors' in vector loops. So choose with
 * `condition ? a : b`, never with `if`, and do not use a comparison as a number. */
#if VECTOR_LOOPS
typedef float8 real;
typedef int8 lanes;
#define to_real convert_float8
#define to_lanes convert_int8
#define fast_sqrt(x) sqrt(x)
#define fast_rsqrt(x) (1.0f / sqrt(x))
#define fast_divide(a, b) ((a) / (b))
#else
typedef float real;
typedef int lanes;
#define to_real convert_float
#define to_lanes convert_int
#define fast_sqrt(x) native_sqrt(x)
#define fast_rsqrt(x) native_rsqrt(x)
#define fast_divide(a, b) native_divide(a, b)
#endif

typedef struct {
    real x, y, z;
} real3;

#if DIMENSIONS == 3
#define DOT(a, b) ((a).x * (b).x + (a).y * (b).y + (a).z * (b).z)
#define IN_3D(value) (value)
#else
#define DOT(a, b) ((a).x * (b).x + (a).y * (b).y)
#define IN_3D(value) 0
#endif

#define FLOAT3(array) ((float3)((array)[0], (array)[1], (array)[2]))
#define LONG3(array) ((long3)((array)[0], (array)[1], (array)[2]))

/* One particle per work-item on a GPU; a block of them on a CPU, which spreads the cost of atomics. */
#define FOR_MY_PARTICLES(i, range)                                                                           \
    for (uint i = (range).first + (uint)get_global_id(0) * BLOCK_SIZE, left = BLOCK_SIZE;                    \
         left > 0 && i < (range).first + (range).count; i++, left--)
