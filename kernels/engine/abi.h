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

/* a * b + c, which a GPU rounds once; see common.cl. */
#define NB_MAD(a, b, c) ((a) * (b) + (c))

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

/* Cells over a window of space. docs/neighbor_search.md describes the grids. */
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

/* A particle's tag holds, from the low end: its species; its material, which is a row of its model's table;
 * and bits that are left to the modules, but for the top one. */
enum { NB_TAG_MATERIAL_SHIFT = 14, NB_TAG_FREE_SHIFT = 17 };
enum { NB_MAX_SPECIES = 1 << NB_TAG_MATERIAL_SHIFT, NB_MAX_MATERIALS = 8 };

/* The last word of a particle's position holds whether it has been removed, and above that its holder. A
 * module may hold a particle under a number from 1: it is then a neighbor, but is not shown or measured. The
 * top of the word tells of other ranks: one of them owns a ghost, and some have a ghost of a particle on the
 * border. */
enum { NB_REMOVED = 1, NB_HOLDER_SHIFT = 1, NB_BORDER = 1 << 29, NB_GHOST = 1 << 30 };

/* A particle that a kernel asks for. */
typedef struct {
    NbU64 parent;
    NbI64 position[3];
    float velocity[4]; /* and the scalar */
    NbU32 kind, unused;
} NbBirth;

/* A particle whose children are due. */
typedef struct {
    NbU64 order;
    NbU32 index, children;
    NbU32 next, unused; /* in its bucket, from 1 */
} NbParent;

/* Three counts come before the first parent of each bucket. */
enum { NB_LISTED_PARENTS, NB_NEEDED_PLACES, NB_FILLED_PLACES, NB_FIRST_BUCKET };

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

enum { NB_FAULT_VELOCITY, NB_FAULT_POSITION, NB_FIRST_MODEL_FAULT, NB_FAULT_COUNT = 96 };

/* All that the host reads after a pass that moves particles. */
typedef struct {
    NbU32 peak[NB_PEAK_COUNT];   /* the bits of a float that is not negative, which order as integers do */
    NbU32 fault[NB_FAULT_COUNT]; /* 0, or the complement of the lowest index that has this fault */
    NbU32 removed;
    NbU32 first_removed; /* the complement of the lowest index, of those that were not captured */
    NbU32 captured;
    NbU32 parents, dying_parents, children[2]; /* the last in two words */
    NbU32 needs_host; /* there is a fault, or a particle was removed or has children */
    NbU32 needs_tree; /* the grid did not give some particle its nearest */
} NbReport;

/* One is being read by the host, one written, and one cleared. */
#define NB_REPORT_SLOTS 3

/* Which of a rank's own particles a launch takes. */
enum { NB_PART_ALL, NB_PART_BORDER, NB_PART_INTERIOR };

/* What the search outlasts, in radii: a pass that stays within either of the first two, and within the last.
 */
typedef struct {
    float displacement, move, farthest, unused;
} NbAllowance;

static inline int nb_is_allowed(NbAllowance allowance, const float *peak) {
    return (peak[NB_PEAK_DISPLACEMENT] <= allowance.displacement || peak[NB_PEAK_MOVE] <= allowance.move) &&
           peak[NB_PEAK_DISPLACEMENT] <= allowance.farthest;
}

typedef struct {
    float dt;
    float peak[NB_PEAK_COUNT];
    NbU32 report_slot;
    NbU32 is_ahead;        /* see src/engine/stages/ahead.h */
    NbU32 part;            /* one of NB_PART_* */
    float time;            /* at its start */
    NbAllowance allowance; /* for the pass before one that is ahead */
    NbU64 number;          /* of steps before it */
    NbU64 seed;
} NbDeviceStep;

/* An exact sum of floats has a sum of integers for each range of exponents. */
enum { NB_FLOAT_BINS = 32, NB_FLOAT_BIN_EXPONENTS = 8, NB_FLOAT_BIN_BIAS = 127 + 23 };

/* How a pass finds a particle's neighbors. */
#define NB_FINDS_IN_LISTS 0
#define NB_FINDS_BY_WALKING 1
#define NB_FINDS_NEAREST 2

/* A particle that its chosen neighbor has removed. */
typedef struct {
    NbU64 id, captor;
    NbI64 position[3];
    NbU32 species, captor_species;
} NbCapture;

/* ---- The tree for searches at any distance ---- */

#define NB_FAR_LEAF 16

/* Up to this many particles, testing them all is faster. */
#define NB_FAR_FEW 256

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

/* A pass may load this many blocks past the end of a list. */
#define NB_LIST_LOOKAHEAD 8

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

/* A bit for each word of a particle's state. */
enum { NB_MAX_FIELD_WORDS = 128 };
typedef struct {
    NbU64 bits[NB_MAX_FIELD_WORDS / 64];
} NbWordSet;
#define NB_HAS_WORD(set, word) ((set).bits[(word) / 64] >> (word) % 64 & 1)

/* What a pass sends to the ghosts. */
typedef struct {
    NbWordSet state_words;
    NbU32 words;          /* in all */
    NbU32 velocity_words; /* the last so many */
    NbU32 position;
    NbU32 state;    /* its words that are not sent are copied to the back buffer */
    NbU32 in_place; /* what is sent goes to both buffers, as for solids */
    NbU32 unused;
} NbUpdateShape;

/* From a particle to another rank, about what lies near it there. */
typedef struct {
    NbI64 at[3];
    float bound;       /* a squared distance, in radii */
    NbU32 index, rank; /* of the particle */
    NbU32 answer;
} NbQuery;

/* One that wants no answer, which has the same size. */
typedef struct {
    NbI64 at[3];
    float bound, velocity[3];
} NbPairQuery;

#define NB_NO_ANSWER (~(NbU32)0)

/* What a particle adds to its rank's load. */
typedef struct {
    float each, if_listed, per_entry;
} NbLoadRates;

typedef struct {
    NbI64 at[3];
    float load, unused;
} NbLoadSample;

#endif
