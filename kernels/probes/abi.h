/* What the host and the kernels both know of the probes. */
#ifndef NB_PROBES_ABI_H
#define NB_PROBES_ABI_H

#include "engine/abi.h"

/* Probes add up 64-bit integers. A number of about 1 counts in these. */
#define NB_PROBE_UNIT 0x1p30f

/* A sample's sums: the particles, then six of integers, and then those that make up each sum of floats. */
enum { NB_SAMPLE_INTEGERS = 6, NB_SAMPLE_FLOATS = 4, NB_FIRST_FLOAT_BIN = 1 + NB_SAMPLE_INTEGERS };
enum { NB_MAX_PAIR_BINS = 256 };

/* The sums of a probe of clusters. */
enum { NB_CLUSTERED_PARTICLES, NB_CLUSTERS, NB_LARGEST_CLUSTER, NB_CLUSTER_SUMS };

/* Those of a velocity correlation: the particles and their squared fluctuations, and then the pairs and their
 * products for each bin. */
enum { NB_CORRELATED_PARTICLES, NB_OWN_PRODUCTS, NB_FIRST_CORRELATION_BIN };

/* Those of number fluctuations, for each size of box; and the places of its `integers`. Three are for each
 * axis. */
enum { NB_BOXED_PARTICLES, NB_SQUARED_COUNTS, NB_BOX_SUMS };
enum { NB_BOXES_PER_UNIT = 0, NB_BOXED_UNITS = 3, NB_FIRST_BOX = 6 };

/* What a displacement is measured from. */
enum { NB_SINCE_START, NB_SINCE_MARK, NB_SINCE_NOW };

/* A part of a cluster, and one on another rank that it touches; or NB_NO_ANSWER for none. */
typedef struct {
    NbU32 root, size, other_root;
} NbRootLink;

/* One probe of one run. */
typedef struct {
    NbDeviceSpace space;
    NbRange among;
    int species;             /* or -1 for all */
    float origin[3], radius; /* the domain's low corner, and the interaction radius */
    float masses[NB_MAX_MATERIALS];

    /* These are its kind's to set. */
    NbU32 integer;
    NbI64 center[3], integers[8];
    float numbers[8];
} NbDeviceProbe;

typedef struct {
    NbU32 share;                /* particles for each work-item */
    NbU32 member_stride;        /* in particles */
    NbU32 first_sum, sum_count; /* of the first member; the others' follow */
} NbProbeLaunch;

#endif
