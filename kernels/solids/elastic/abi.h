/* What the host and the kernels both know of the elastic solids. All of it is in one buffer, which starts
 * with an NbElasticHead.
 *
 * Lengths are in radii, times in seconds, and a mass is a density times a volume in radii. The vectors of a
 * node are along the axes of its solid's lattice. */
#ifndef NB_SOLIDS_ELASTIC_ABI_H
#define NB_SOLIDS_ELASTIC_ABI_H

#include "solids/abi.h"

enum {
    /* For each solid of the scene, and then one for the domain's faces. */
    NB_ELASTIC_SOLIDS,
    NB_ELASTIC_TALLIES,
    NB_ELASTIC_WRENCHES, /* NB_LOAD_SUMS each, of the contacts with a free solid */

    /* For each cell. Those with corners have all cells for one corner, and then the next corner. */
    NB_CELL_NODES,
    NB_CELL_SCALES,    /* 2 over each side, and the volume of its solid part */
    NB_CELL_OWNERS,    /* its solid, and its disc or NB_NO_DISC */
    NB_CELL_CENTROIDS, /* from -1 to 1 */
    NB_CELL_SPINS,     /* as the step starts */
    NB_CELL_LOADS,     /* three 64-bit sums of the impulses on it */
    NB_CELL_FORCES,    /* on its corners; and then a zero, for the cells that a node lacks */

    /* For each node. A residue is what its float has no digits for. */
    NB_NODE_FORCES, /* where those of the cells round it are */
    NB_NODE_SOLIDS,
    NB_NODE_RESTS,  /* from its solid's origin; and 1 over its mass, or 0 if it is held */
    NB_NODE_PULLS,  /* its acceleration by all that lasts a step; and how it gives way to the rest */
    NB_NODE_LEADS,  /* from its displacement to where the cells next see it */
    NB_NODE_STATES, /* NB_NODE_STATE_ROWS arrays */

    /* For each wall particle, and then for each disc. */
    NB_ELASTIC_POINTS,

    NB_ELASTIC_DISCS,
    NB_ELASTIC_CONTACTS,
    NB_ELASTIC_LINKS,
    NB_ELASTIC_BUCKETS, /* the first link of each, from 1 */
    NB_ELASTIC_PARTS
};

enum { NB_DISPLACEMENTS, NB_DISPLACEMENT_RESIDUES, NB_VELOCITIES, NB_VELOCITY_RESIDUES, NB_NODE_STATE_ROWS };

#define NB_NO_DISC 0xffffffffU

/* In spacings: a disc is listed in every bin that is this near to its center. */
#define NB_DISC_REACH 1.7f

typedef struct {
    NbU32 parts[NB_ELASTIC_PARTS]; /* where each starts, in 16 bytes */
    NbU32 solid_count, cell_count, node_count, wall_count, disc_count;
    NbU32 bucket_count; /* a power of two */
    NbU32 bins[3];      /* in the range of a position's low word */
    float spacing, margin;
} NbElasticHead;

typedef struct {
    NbI64 origin[3];
    float rotation[3][3];                /* from the lattice's axes to the domain's */
    NbRigidField velocity, acceleration; /* of its clamp as the step starts, by a node's place at rest */
    float density, shear, lame, plate, poisson; /* the plate modulus is E / (1 - poisson^2) */
    float friction;                             /* or NaN */
    float free_mass;                            /* of a free solid: the least that a contact meets; else 0 */
    float density_ratio;                        /* to the densest fluid */
    NbU32 is_elastic, is_gone;
    NbU32 point_offset; /* from a wall particle's id */
} NbElasticSolid;

/* The first four are maxima, as the bits of floats. */
typedef struct {
    NbU32 frequency_squared, move, speed;
    NbU32 crush;   /* the share of its volume that a cell has lost */
    NbU32 stays;   /* some of it is in the domain */
    NbU32 touches; /* of a free solid */
} NbElasticTally;

/* In a wrench, this stands for a velocity of the `free_mass` that covers a radius in `body_time`. */
#define NB_WRENCH_SCALE 1024.0f

/* A point of the material. */
typedef struct {
    NbI64 position[3]; /* as the step ends */
    float arm[3];      /* to there from its solid's origin, through any periodic face */
    float move[3], velocity[3];
    float rest[3], in_cell[3];
    NbU32 cell, solid, unused;
} NbElasticPoint;

/* A piece of the surface: all that is within `radius` of a disc that reaches `spread` from its point. */
typedef struct {
    float normal[3], rest_normal[3];
    float radius, spread;
    float contact_radius; /* or 0, if it meets no solids */
    float mass;           /* that its contacts may set ringing */
    NbU32 slides;         /* without friction */
} NbElasticDisc;

/* A disc has so many slots: one for a rigid solid along each axis, and the rest for other discs. */
#define NB_MOST_CONTACTS(dimensions) ((dimensions) == 3 ? 9 : 5)
#define NB_PARTNER_IS_DISC 0x80000000U

typedef struct {
    NbU32 partner; /* 0 ends the list; else a solid from 1, or a disc with NB_PARTNER_IS_DISC */
    float normal[3], gap;
    float velocity[3]; /* of a rigid partner */
    float stiffness, friction;
    float shear[3]; /* the force of friction, as of a spring that slips */
    float impulse[3];
} NbElasticContact;

typedef struct {
    float gravity[3];
    float dt, substep;
    float damping;                 /* the time of their viscosity */
    float contact_time, body_time; /* that contacts are tuned to, and those with free solids */
    float contact_reach;
    float load_unit; /* the force of a load of 1 */
    NbU32 substeps;
} NbElasticStep;

/* The passes of a step. Its substeps come after the first. */
enum { NB_PASS_BEGIN, NB_PASS_CLEAR, NB_PASS_FINISH };

/* Of the work-group that takes all the substeps of a small mesh. */
#define NB_ELASTIC_GROUP(group_size, recent_nvidia) ((recent_nvidia) ? 512 : (group_size))

#endif
