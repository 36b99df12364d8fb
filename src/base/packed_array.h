/* An array that is compressed once, as HDF5 would, to go into many files. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"

/* How every compressed array is stored: in chunks of so many rows at most, shuffled and then deflated. */
enum { NB_CHUNK_ROWS = 1 << 18, NB_DEFLATE_LEVEL = 1 };

static inline size_t nb_chunk_rows(size_t rows) {
    return rows < NB_CHUNK_ROWS ? rows : NB_CHUNK_ROWS;
}

typedef struct {
    const void *data;
    size_t bytes;
} NbChunk;

typedef struct {
    NbArray shape; /* without data */
    NbChunk *chunks;
    size_t chunk_count;
} NbPackedArray;

/* Gives so many of an array's rows, from `first` on. */
typedef void (*NbRowMaker)(void *rows, size_t first, size_t count);

/* For an array without layers, which is never whole in memory. The chunks are the arena's. */
NbStatus nb_pack_array(const NbArray *array, NbRowMaker make, NbArena *arena, NbPackedArray *packed,
                       NbError *error);
