/* What the host and the kernels both know of the inlets and outlets. */
#ifndef NB_MODELS_SPH_OPENINGS_ABI_H
#define NB_MODELS_SPH_OPENINGS_ABI_H

#include "engine/abi.h"

/* What an opening prescribes for now: an inward flow, an outward one, the pressure under a level, or none. */
enum { NB_OPENING_FEEDS, NB_OPENING_DRAWS, NB_OPENING_LEVEL, NB_OPENING_FREE };

/* A wide face is cut into upright strips, each of which lets out the waves that come to it. */
enum { NB_MOST_STRIPS = 16 };

/* What the free bits of a tag hold in a casing, and in no other water. */
enum { NB_CASING_MARK = 1 };

/* In spacings: a row of a buffer is made once it is this far under the level. */
#define NB_FLOODS_AT 0.15f

/* Where a flow is prescribed, each row crosses at a place of its own, within a spacing from this far before
 * the face. Else whole layers would cross at once, and the volume would change in steps. */
#define NB_CROSSES_FROM 0.15f

/* Lengths are in radii, from the center of its face, and speeds are inward. */
typedef struct {
    NbI64 center[3];
    float inward[3], half_size[3];
    float across[3];                  /* the lines that each radius holds */
    float spacing, depth, row_height; /* of its buffer; the last is 0 unless the face is upright */
    float ramp;
    NbU32 is_round, lines, first_line, strips;
    int material; /* of the fluid that it brings */

    /* The host sets the rest at each gauging. */
    NbU32 kind;
    float since;               /* its time */
    float speed, acceleration; /* at `peak`. It falls with the square of the offset from there, */
    float peak[3], taper[3];   /* times `taper` */
    float levels[NB_MOST_STRIPS], rise;
    float slowest[NB_MOST_STRIPS], fastest[NB_MOST_STRIPS];
    float resistance; /* the head that each unit of speed beyond those meets */
} NbDeviceOpening;

/* The 64-bit sums of one look: these, then those of each opening, and at a gauging those of each line. */
enum {
    NB_CROSSING_BIRTHS,
    NB_CROSSING_DROPPED,
    NB_CROSSING_ESCAPED, /* of the other phase, which no buffer has held */
    NB_CROSSING_FAST,
    NB_CROSSING_BRISK,
    NB_CROSSING_OPENINGS
};

/* A particle at an opening counts as fast, or else as brisk, over these shares of the top speed. */
#define NB_FAST_SHARE 0.7f
#define NB_BRISK_SHARE 0.5f

/* The particles that entered and left by it. At a gauging, also those just before it, and their heads. */
enum { NB_OPENING_ENTERED, NB_OPENING_LEFT, NB_OPENING_NEAR, NB_OPENING_HEADS, NB_OPENING_SUMS };

/* The buffer's particles; and their shares of a prescribed speed, or else their speeds over that of sound. */
enum { NB_LINE_HELD, NB_LINE_SPEEDS, NB_LINE_SUMS };

/* What 1 is in a sum of heads or speeds. */
#define NB_GAUGING_UNIT 0x1p24f

#endif
