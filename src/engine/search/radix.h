/* A radix sort of 64-bit keys on the device, by engine/radix_sort.cl. */
#pragma once

#include "engine/search/scan.h"

/* Starts as {0}, and grows as needed. */
typedef struct {
    NbBuffer *spare, *counts;
} NbRadixSort;

/* Sorts by the low `bits`. `*keys` is left pointing at the buffer that has the result: the same one, or the
 * spare. */
NbStatus nb_radix_sort(NbRadixSort *sort, NbScan *scan, NbBuffer **keys, uint32_t count, uint32_t bits,
                       NbError *error);
