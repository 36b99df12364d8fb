/* Types that cross between host and device. Both compilers read this file, so the layouts cannot drift. */
#ifndef NB_ABI_H
#define NB_ABI_H

#ifdef __OPENCL_VERSION__
typedef uint NbU32;
typedef long NbI64;
typedef ulong NbU64;
#else
#include <stdint.h>
typedef uint32_t NbU32;
typedef int64_t NbI64;
typedef uint64_t NbU64;
#endif

enum { NB_PERIODIC, NB_REFLECT, NB_REMOVE, NB_OPEN };

/* In units, either way from the domain's low corner. Differences of positions then fit 63 bits. */
#define NB_FARTHEST ((NbI64)1 << 60)

/* Particles come in sets. Each is one index range, with a cell table of its own. */
enum { NB_SOLID, NB_MOBILE, NB_SET_COUNT };
#define NB_SET_BIT(set) (1U << (set))
#define NB_ALL_SETS (NB_SET_BIT(NB_SOLID) | NB_SET_BIT(NB_MOBILE))

typedef struct {
    NbU32 first, count;
} NbRange;

/* Positions are 64-bit counts of a small unit from the domain's low corner. */
typedef struct {
    NbI64 size[3];  /* a power of two on a periodic axis */
    NbI64 wrap[3];  /* size - 1 on a periodic axis, else all ones */
    NbI64 slack[3]; /* how far past a removing face a particle may be */
    float radii_per_unit[3];
    float units_per_radius[3];
    float radii_per_length;
    int boundary[3];
} NbDeviceSpace;

/* Cells over a window of space. docs/search.md describes the grids. */
typedef struct {
    NbI64 origin[3];
    NbU64 extent[3];
    NbU64 fold[3];           /* extent - 1 where the grid wraps, else all ones */
    NbU64 cells_per_unit[3]; /* times 2^64 */
    float cell_size[3];      /* in radii */
    float cells_per_radius[3];
    int cells[3];
    int wraps[3];
    NbU32 coarse; /* the low words of two candidates' positions can agree by chance */
    NbU32 hashed;
} NbDeviceGrid;

/* A hashed grid keeps only the segments of rows that hold particles, and numbers only their occupied cells.
 */
#define NB_SEGMENT_CELLS 32

typedef struct {
    NbU64 key;
    NbU32 occupied;   /* a bit for each cell; none in a free slot */
    NbU32 first_cell; /* the number of the first occupied one */
} NbSegment;

/* Where to look for neighbors, and how far. */
typedef struct {
    NbDeviceGrid grid;
    float reach;        /* in radii: cells this near are visited */
    float cutoff;       /* and particles this near are found */
    NbU32 first_mobile; /* lower indices are solid particles */
    NbU32 has_solids;
    NbU32 anchor_stride;
    NbU32 solid_slot_bits, mobile_slot_bits, zone_bits; /* the sizes of a hashed grid's tables */
    NbU32 active_since, active_stamp;                   /* see active.h */
} NbDeviceSearch;

/* Solid particles are active or idle in blocks of this many, which no work-group straddles. */
#define NB_ACTIVE_BLOCK 128

/* A particle's tag holds, from the low end: its species; its material; and the share of a whole volume that
 * it lacks. A fluid's material says which fluid it is, and a solid's how fluid moves along it. */
enum { NB_TAG_MATERIAL_SHIFT = 14, NB_TAG_SHORTFALL_SHIFT = 17, NB_TAG_WHOLE = 1 << 13 };

/* A thin wall's particles have the top bit, and in place of that share their area, in squares of a spacing,
 * and above it the wall's thickness, in radii. Fluid that is by one has the next bit, and there the way that
 * leads away from the wall, each component raised by its length. Either may be by the wall's edge. */
enum { NB_TAG_AREA_BITS = 7, NB_TAG_WHOLE_AREA = (1 << NB_TAG_AREA_BITS) - 1, NB_TAG_THICKNESSES = 32 };
enum { NB_TAG_BY_THIN_WALL = 1 << 30, NB_TAG_BY_EDGE = 1 << 29, NB_TAG_WAY_BITS = 4, NB_TAG_WAY_LENGTH = 7 };
#define NB_AHEAD_COSINE 0.8f /* to the way, of a second wall across a gap */
enum { NB_WALL_SLIPS, NB_WALL_STICKS, NB_WALL_FIRST_DRAG };
enum { NB_MAX_SPECIES = 1 << NB_TAG_MATERIAL_SHIFT, NB_MAX_MATERIALS = 8 };

/* A part of a solid, with the guard's margin: a tree of triangles if it has nodes; else a sphere if it has a
 * radius; else a box. */
typedef struct {
    NbI64 center[3];
    NbI64 half_size[3];
    float offset[3]; /* of the center from the solid's, in radii */
    float radius;    /* in radii */
    NbU32 solid;
    NbU32 first_node, end_node;
    NbU32 unused;
} NbCollider;

/* As in src/geometry/tree.h, but in radii from the solid's center; and only a leaf has a count. */
typedef struct {
    float min[3], max[3];
    NbU32 first, count, after;
} NbColliderNode;

/* A velocity or an acceleration over a rigid body. The gradient is for each radius from its center. */
typedef struct {
    float at_center[3], gradient[3][3];
} NbRigidField;

typedef struct {
    NbI64 center[3];
    float rotation[3][3];
    NbRigidField velocity, acceleration;
    NbU32 displaces, is_free;
    NbU32 impulse_slot; /* if not 0, the guard adds its impulses on the solid to the loads of this index */
} NbPose;

/* An acceleration that fades to nothing at its radius, which is in radii. */
typedef struct {
    NbI64 center[3];
    float along[3], outward, radius;
    NbU32 unused;
} NbPush;

/* Its rate grows with the square of the way from its near edge, at -1/2, to its far one, at 1/2. */
typedef struct {
    NbI64 middle[3];
    float way_per_radius[3], rate, velocity[3];
    NbU32 unused;
} NbDamper;

enum { NB_MAX_PUSHES = 8, NB_MAX_DAMPERS = 4 };

/* Those that act in a step. They are too large for a kernel's arguments. */
typedef struct {
    NbPush pushes[NB_MAX_PUSHES];
    NbDamper dampers[NB_MAX_DAMPERS];
} NbForceZones;

/* The last word of a particle's position holds whether it has been removed, and above that the number, from
 * 1, of the opening whose buffer it is in. Its top tells of other ranks: one of them owns a ghost, and some
 * have a ghost of a particle on the border. */
enum { NB_REMOVED = 1, NB_OPENING_SHIFT = 1, NB_BORDER = 1 << 29, NB_GHOST = 1 << 30 };

/* What an opening prescribes: an inward velocity, an outward one, the pressure under a level, or none. */
enum { NB_OPENING_FEEDS, NB_OPENING_DRAWS, NB_OPENING_LEVEL, NB_OPENING_FREE };

/* Lengths are in radii, from the center of its face. Its speed falls with the square of the offset from
 * `peak`, times `taper`. */
typedef struct {
    NbI64 center[3];
    float inward[3], half_size[3], peak[3], taper[3];
    float speed, ramp, level;
    float spacing, depth; /* of its buffer */
    NbU32 kind, is_round;
    int material; /* of the fluid that it brings */
} NbDeviceOpening;

/* A particle that is owed at the back of a buffer, since its parent has left the front. */
typedef struct {
    NbU64 parent;
    NbI64 position[3];
    float velocity[4];
    NbU32 opening, unused;
} NbBirth;

/* The counts of one look at the openings. After them come the particles that entered and left by each. */
enum { NB_TALLY_BIRTHS, NB_TALLY_DROPPED, NB_TALLY_OPENINGS };

/* A point; or a gauge, which is a column of them upward from `at`, with two sums each: of fluid and of solid.
 */
typedef struct {
    NbI64 at[3];
    float acceleration[3];
    float bin_size; /* in radii */
    NbU32 is_point, bins, first_sum, first_viewpoint;
} NbDeviceProbe;

/* Where a probe's point or bin looks from, just clear of the solids, and how far the nearest is. In radii. */
typedef struct {
    float shift[3], clear;
    float away[3]; /* the unit normal of that solid, if it is within a radius */
} NbViewpoint;

/* Probes add up 64-bit integers: the totals, then a force, a torque and a heat flow for each solid, then each
 * probe's own.
 */
enum { NB_TOTAL_MASS, NB_TOTAL_KINETIC, NB_TOTAL_HEIGHT, NB_TOTAL_ELASTIC, NB_TOTAL_SUMS };
enum { NB_LOAD_HEAT = 6, NB_LOAD_SUMS };
enum {
    NB_POINT_FLUID,
    NB_POINT_PRESSURE,
    NB_POINT_WARM,
    NB_POINT_WARMTH,
    NB_POINT_MOVERS,
    NB_POINT_VELOCITY,
    NB_POINT_SUMS = NB_POINT_VELOCITY + 3
};
#define NB_PROBE_UNIT 0x1p30f
#define NB_PROBE_HEIGHT_UNIT 1024.0f /* radii */
#define NB_LOAD_UNIT 0x1p34f

/* Maxima over the mobile particles. Displacement is since the last rebuild, and a move is one pass's; both in
 * radii. */
enum {
    NB_PEAK_DISPLACEMENT,
    NB_PEAK_MOVE,
    NB_PEAK_SPEED,
    NB_PEAK_SCALAR,
    NB_PEAK_ACCELERATION,
    NB_PEAK_COUNT
};

/* How many times too long a step is: the largest of `fixed`, and of each peak times its factor. */
typedef struct {
    float fixed, per_peak[NB_PEAK_COUNT];
} NbStepExcess;

/* A substep's index goes above the step's number, so that it has random numbers of its own. */
enum { NB_MAX_SUBSTEPS = 1024, NB_SUBSTEP_SHIFT = 53 };

/* These use only arithmetic that every device rounds as the host does, so a batch splits a step as a run of
 * its own would. */
static inline float nb_step_excess(const NbStepExcess *excess, const float *peak) {
    float most = excess->fixed;
    for (int k = 0; k < NB_PEAK_COUNT; k++) {
        float own = excess->per_peak[k] * peak[k];
        most = own > most ? own : most;
    }
    return most;
}

/* Substeps are at most half the longest safe step, at which nothing overshoots. 0 if too many are needed. */
static inline NbU32 nb_substep_count(float excess) {
    if (excess <= 1.0F) return 1;
    if (2.0F * excess > (float)NB_MAX_SUBSTEPS) return 0;
    NbU32 count = (NbU32)(2.0F * excess);
    return count + ((float)count < 2.0F * excess);
}

static inline float nb_substep_length(float dt, NbU32 count) {
    NbU32 share = 0x80000000U / count;
    return dt * ((float)share * 0x1p-31F);
}

/* Lists are never kept beyond this displacement, in radii, so that low words can measure it. */
#define NB_LONGEST_DISPLACEMENT 16.0f

enum { NB_FAULT_VELOCITY, NB_FAULT_POSITION, NB_FIRST_MODEL_FAULT, NB_FAULT_COUNT = 19 };

#define NB_SCALAR_QUANTUM 0x1p-23f

/* All that the host reads after a pass that moves particles. */
typedef struct {
    NbU32 peak[NB_PEAK_COUNT];   /* the bits of a float that is not negative, which order as integers do */
    NbU32 fault[NB_FAULT_COUNT]; /* 0, or the complement of the lowest index that has this fault */
    NbU32 scalar_sum[2]; /* the low and high words, in units of NB_SCALAR_QUANTUM; only if the model asks */
    NbU32 removed;
    NbU32 first_removed; /* the complement of the lowest index, of those that were not captured */
    NbU32 captured;
    NbU32 needs_host; /* there is a fault, or a particle was removed */
} NbReport;

/* One is being read by the host, one written, and one cleared. */
#define NB_REPORT_SLOTS 3

/* Which of a rank's own particles a launch takes. */
enum { NB_PART_ALL, NB_PART_BORDER, NB_PART_INTERIOR };

typedef struct {
    float dt;
    float peak[NB_PEAK_COUNT];
    NbU32 collider_count;
    NbU32 report_slot;
    NbU32 is_ahead;         /* see src/engine/stages/ahead.h */
    NbU32 part;             /* one of NB_PART_* */
    float acceleration[3];  /* that forces add everywhere */
    float wall_speed;       /* the highest */
    float top_acceleration; /* of that and any wall, together */
    float scalar_drift; /* how far the scalar's mean has strayed from its first value, if the model asks */
    NbU32 push_count;
    float time;   /* at its start */
    NbU64 number; /* of steps before it */
    NbU64 seed;
    NbU32 loads_free_only; /* a pass of loads skips the other solids */
    NbU32 damper_count;
    NbU32 first_bonded, bonded_count; /* ids */
} NbDeviceStep;

/* What a pass leaves behind: new positions and velocities, the model's scalar, a count for output, or loads
 * on the solids. */
#define NB_WRITES_MOTION 0
#define NB_WRITES_SCALAR 1
#define NB_WRITES_COUNT 2
#define NB_WRITES_LOAD 3

/* How a pass finds a particle's neighbors. */
#define NB_FINDS_IN_LISTS 0
#define NB_FINDS_BY_WALKING 1
#define NB_FINDS_NEAREST 2

typedef struct {
    NbU64 prey, predator;
    NbI64 position[3];
    NbU32 prey_species, predator_species;
} NbCapture;

/* The boids' table: the traits of each species, and then each one's attitude to each. Lengths are in radii.
 */
typedef struct {
    float cohesion, alignment, separation, inverse_separation_radius, min_speed, max_speed, max_force,
        view_cosine;
    float avoidance; /* negative: by the boid's own speed */
    float avoidance_radius, goal_weight, goal_is_point, goal[3], radius;
    float most_flight, unused[3];
} NbBoidTraits;

typedef struct {
    float flock_range; /* negative: any of the nearest */
    float drive;       /* toward the other, or if negative away from it */
    float range, captured_within;
} NbBoidAttitude;

/* ---- The tree for searches at any distance ---- */

#define NB_FAR_LEAF 16

typedef struct {
    NbI64 center[3], half_size[3]; /* the first is negative if the box is empty */
} NbFarNode;

typedef struct {
    NbRange among;
    int species; /* or -1 for all */
    NbU32 has_tree, first_leaf;
} NbDeviceFar;

typedef struct {
    NbI64 origin[3];
    float shares_per_unit[3], unused;
} NbFarWindow;

/* ---- Observables. Their sums are a count, two vectors, and then any bins. ---- */

enum {
    NB_OBSERVE_HEADING,
    NB_OBSERVE_PHASE,
    NB_OBSERVE_OFFSET,
    NB_OBSERVE_SPIN,
    NB_OBSERVE_SPEED,
    NB_OBSERVE_TRAVEL,
    NB_OBSERVE_FIELD
};
enum { NB_OBSERVED_VALUES = 7, NB_FLOAT_BINS = 32, NB_FLOAT_BIN_EXPONENTS = 8, NB_MAX_PAIR_BINS = 256 };

typedef struct {
    NbDeviceSpace space;
    NbI64 center[3];
    NbRange among;
    float range; /* in radii */
    int species;
    NbU32 bins, field;
} NbObserved;

/* ---- Terrain ---- */

enum { NB_AIR, NB_GRASS, NB_DIRT, NB_STONE };

/* Noise and shares count in this unit, and heights in its share of a voxel. A frequency is in 2^-24 lattice
 * cells for each voxel. */
enum { NB_NOISE_BITS = 12, NB_NOISE_ONE = 1 << NB_NOISE_BITS, NB_FREQUENCY_BITS = 24, NB_MAX_OCTAVES = 12 };

typedef struct {
    NbU32 size[3], seed;
    NbU32 octaves, relief_frequency, soil_frequency, cave_frequency;
    int height, amplitudes[NB_MAX_OCTAVES], valley, fall;
    int soil_depth, soil_variation;
    int cave_fill, cave_contrast, roof, entrance_from;
    NbU32 wall, birth, survival; /* the last two have a bit for each count of neighbors */
} NbDeviceTerrain;

/* In voxels from the floor: where the air starts, where the stone ends, and where the caves must. */
typedef struct {
    int ground, stone, ceiling, unused;
} NbTerrainColumn;

/* ---- Batches of small runs ---- */

typedef struct {
    NbDeviceSpace space;
    NbU64 seed;
    NbRange among;
    NbU32 coarse; /* as for a grid */
    NbU32 failed;
    NbStepExcess excess;
    NbReport report; /* its peaks are those of the last step; its counts are of the whole run */
} NbMember;

enum { NB_MAX_TICKS = 64 };

/* The steps of one launch. */
typedef struct {
    NbU64 first_number;
    NbU32 count, unused;
    float dt[NB_MAX_TICKS], time[NB_MAX_TICKS];
} NbDeviceTicks;

/* Lists are cut from one pool, in blocks. */
#define NB_LIST_TILE 32

/* A team of work-items has a member for each place in a batch of the scalar loops. */
#define NB_TEAM_SIZE 4

typedef struct {
    NbU32 blocks;     /* asked for, whether or not they fit */
    NbU32 overflowed; /* the pool was too small */
    NbU32 crowded;    /* a particle has too many neighbors to list */
} NbListUsage;

/* How far the mobile particles lie above and below one of them, in units, as the bits of floats. */
typedef struct {
    NbI64 reference[3];
    NbU32 beyond[6];
} NbBounds;

/* Maxima of displacements in radii: along each axis, against each axis, and in size. Each is raised by the
 * bias, to make it positive, and held as the bits of a float. Zero means that there is none. */
enum { NB_SPREAD_ALONG = 0, NB_SPREAD_AGAINST = 3, NB_SPREAD_SIZE = 6, NB_SPREAD_COUNT };
#define NB_SPREAD_BIAS (2 * NB_LONGEST_DISPLACEMENT)

typedef struct {
    NbU32 most[NB_SPREAD_COUNT + 1];
} NbSpread;

/* Sample k is of particle first + (offset + k * stride) % count. */
typedef struct {
    NbRange among;
    NbU32 offset, stride;
} NbSampling;

/* What was found round one sampled particle. A key tells a particle from all others, on any rank. */
typedef struct {
    NbI64 at[3];
    NbU64 key; /* NB_NO_KEY for a ghost */
    NbU32 candidates, neighbors, solid_neighbors;
    NbU32 checksum; /* of the neighbors' keys */
} NbFindings;

#define NB_NO_KEY (~(NbU64)0)

/* ---- Ranks ---- */

typedef struct {
    NbI64 min[3], end[3];
} NbRankBox;

/* What a particle adds to its rank's load. */
typedef struct {
    float each, if_listed, per_batch;
} NbLoadRates;

typedef struct {
    NbI64 at[3];
    float load, unused;
} NbLoadSample;

#endif
