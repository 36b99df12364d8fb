/* All particles on the device: the solid set, then the mobile one.
 *
 * Every pack has a back buffer, which a kernel writes while it reads the pack; then the two are swapped.
 * Solids take no part in most swaps, so their range is kept equal in both. */
#pragma once

#include "engine/device/gpu.h"
#include "engine/fields/frame.h"

typedef struct {
    NbRange set[NB_SET_COUNT];
    NbFieldSet fields;
    size_t capacity; /* of every per-particle buffer, padding included */
    NbBuffer *pack[NB_PACK_COUNT], *back[NB_PACK_COUNT];
    NbGpu *gpu;
} NbStore;

/* Indices must fit a signed 32-bit lane, with their padding. */
#define NB_MAX_PARTICLES 2e9

size_t nb_store_capacity(size_t solid_count, size_t mobile_count);
size_t nb_store_bytes(size_t capacity, NbFieldSet fields);

/* The buffers belong to the device, so there is nothing to destroy. */
NbStatus nb_store_create(NbStore *store, NbGpu *gpu, size_t solid_count, size_t mobile_count,
                         NbFieldSet fields, NbError *error);

/* Adds places at the end of a set. The capacity grows if it must, and for solids the mobile set moves up. */
NbStatus nb_store_extend(NbStore *store, NbGpu *gpu, int set, size_t count, NbError *error);

/* For this many more mobile particles, without growing. */
bool nb_store_has_room(const NbStore *store, size_t count);

/* Puts the frame's particles at the end of the mobile set. */
NbStatus nb_store_append(NbStore *store, NbGpu *gpu, const NbFrame *frame, NbError *error);

/* Gives an empty frame room in pinned memory, which is then freed in its place; or else gives NULL. */
NbPinned *nb_frame_pin(NbFrame *frame, NbGpu *gpu, size_t count);

/* A new store's first particles: those of `points` from `first` on. */
typedef struct {
    NbParticle (*particle_at)(const void *points, size_t index);
    const void *points;
    const float *state;  /* of each; if NULL, that of its species */
    const uint64_t *ids; /* of each; if NULL, its index */
    size_t first;
    const float *species_state; /* of each species; if NULL, zeros */
} NbPointSource;

NbStatus nb_store_fill(NbStore *store, int set, const NbSpace *space, const NbPointSource *source,
                       NbError *error);

/* Whether the run has any, though this rank may have none now. */
static inline bool nb_store_has_solids(const NbStore *store) {
    return store->set[NB_MOBILE].first > 0;
}

NbStatus nb_store_read(const NbStore *store, NbRange range, NbFrame *frame, NbError *error);

/* Those that the frame has, which must have room for them. */
NbStatus nb_store_read_packs(const NbStore *store, NbRange range, NbFrame *frame, NbError *error);

NbStatus nb_store_write(NbStore *store, size_t first, const NbFrame *frame, NbError *error);

/* Swaps some packs, as NB_PACK_BIT names them, with their back buffers. */
void nb_store_swap(NbStore *store, unsigned packs);

/* Copies a range of every back buffer over its pack. */
NbStatus nb_store_adopt_back(NbStore *store, NbRange range, NbError *error);

/* Offers each pack as NAME, and its back buffer as next_NAME. */
void nb_store_add_arguments(const NbStore *store, NbArguments *arguments);

/* Defines a macro that applies X(type, name) to each of some packs. */
void nb_define_packs(NbText *source, const char *macro, NbFieldSet fields, unsigned packs);

/* Starts a program: DIMENSIONS, PACKS(X) and the engine's basic files. */
void nb_store_begin_source(NbText *source, NbFieldSet fields, int dimensions);
