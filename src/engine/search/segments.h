/* The table of a hashed grid: which cells hold particles of one set, and their numbers. */
#pragma once

#include "engine/fields/store.h"
#include "engine/search/radix.h"

typedef struct {
    NbBuffer *table;
    uint32_t slot_bits;
    uint32_t cells; /* at least as many as are occupied */
    NbRadixSort sort;
    NbBuffer *sizes;
} NbSegments;

size_t nb_segments_bytes(size_t particles);

/* The table starts with room for this many closely packed particles, and grows when that is too little. */
NbStatus nb_segments_create(NbSegments *segments, NbGpu *gpu, size_t particles, NbError *error);

/* `scratch` needs eight bytes for each particle of the set. */
NbStatus nb_segments_build(NbSegments *segments, NbScan *scan, const NbDeviceGrid *layout,
                           const NbStore *store, int set, NbBuffer *scratch, NbError *error);
