/* All particles on the device: the solid set, then the mobile one.
 *
 * Every field has a twin, which a kernel writes while it reads the field; then the two are swapped. Solids
 * take no part in most swaps, so their range is kept equal in both. */
#pragma once

#include "gpu/gpu.h"
#include "particles/frame.h"

typedef struct {
    NbRange set[NB_SET_COUNT];
    NbFieldSet fields;
    size_t capacity; /* of every per-particle buffer, padding included */
    NbBuffer *field[NB_FIELD_COUNT], *twin[NB_FIELD_COUNT];
} NbStore;

/* Indices must fit a signed 32-bit lane, with their padding. */
#define NB_MAX_PARTICLES 2e9

size_t nb_store_capacity(size_t solid_count, size_t mobile_count);
size_t nb_store_bytes(size_t capacity, NbFieldSet fields);

/* The buffers belong to the device, so there is nothing to destroy. */
NbStatus nb_store_create(NbStore *store, NbGpu *gpu, size_t solid_count, size_t mobile_count,
                         NbFieldSet fields, NbError *error);

/* Puts the frame's particles at the end of the mobile set. The capacity grows if it must. */
NbStatus nb_store_append(NbStore *store, NbGpu *gpu, const NbFrame *frame, NbError *error);

/* Gives a set its particles. Ids are their indices. `extra` has the values of each, if the store has any. */
typedef NbPoint (*NbPointSource)(const void *points, size_t index);
NbStatus nb_store_fill(NbStore *store, int set, const NbSpace *space, NbPointSource source,
                       const void *points, const float *extra, NbError *error);

NbStatus nb_store_read(const NbStore *store, NbRange range, NbFrame *frame, NbError *error);
NbStatus nb_store_write(NbStore *store, size_t first, const NbFrame *frame, NbError *error);

/* Adds every field of the mobile set, with any particles that are marked as removed. */
void nb_store_save(const NbStore *store, NbState *state);

void nb_store_swap(NbStore *store, int field);

/* Swaps the fields that a pass writes when it moves particles, which are the kernels' MOVING_FIELDS(X). */
void nb_store_take_moves(NbStore *store);

/* Copies a range of every twin over its field. */
NbStatus nb_store_adopt_twins(NbStore *store, NbRange range, NbError *error);

/* Adds each field and its twin, in the order of the kernels' FIELDS(X). */
void nb_store_add_arguments(const NbStore *store, NbArguments *arguments);

/* The two arguments `low` and `high`. */
#define NB_POSITIONS(store) NB_BUFFER((store)->field[NB_FIELD_low]), NB_BUFFER((store)->field[NB_FIELD_high])

/* Starts a program: DIMENSIONS, FIELDS(X) and the engine's basic files. */
void nb_store_begin_source(NbText *source, NbFieldSet fields, int dimensions);
