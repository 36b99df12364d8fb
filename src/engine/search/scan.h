/* Exclusive prefix sums of 32-bit counts on the device, by engine/prefix_sum.cl. */
#pragma once

#include "engine/device/gpu.h"

/* Starts with its first two members set. */
typedef struct {
    NbGpu *gpu;
    NbProgram *program;
    NbBuffer *totals[2]; /* of the tiles, and of the tiles of those */
} NbScan;

/* The size that a buffer of this many entries needs. What its padding holds does not matter. */
size_t nb_scan_bytes(const NbScan *scan, size_t entries);

/* In place. The sums start from `base`. */
NbStatus nb_scan(NbScan *scan, NbBuffer *values, size_t entries, uint32_t base, NbError *error);
