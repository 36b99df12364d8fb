/* An elastic solid as a scene has it. docs/elastic.md describes the method. */
#pragma once

#include "solids/elastic/surface.h"

typedef struct {
    NbMaterial material;
    NbCellMesh mesh;
    NbDiscs discs;
    bool is_clamped;
    double thickness; /* as of NbBulk */
    double substep;   /* the longest, while it is not strained */

    uint32_t *lined; /* the cell of each wall particle, on all ranks */
    size_t lined_count;

    NbNodeState *start;
    const NbSurface *carried; /* if it goes on from a snapshot */
} NbElastic;

/* A substep lasts for so many radians of the quickest mode. 2 is the limit; the rest is room for the damping,
 * for contacts, and for what a step adds to the strain. */
#define NB_SUBSTEP_RADIANS 1.4

/* In a step. */
enum { NB_MAX_ELASTIC_SUBSTEPS = 100000 };
