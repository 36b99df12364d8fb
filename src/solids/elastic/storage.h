/* The elastic solids' buffer on the device, in the layout of kernels/solids/elastic/abi.h. */
#pragma once

#include "engine/device/gpu.h"
#include "solids/elastic/abi.h"
#include "solids/solid.h"

typedef struct {
    const NbScene *scene;
    NbElasticHead head;
    NbElasticSolid *solids; /* as the device has them */
    size_t *first_nodes;    /* of each solid */
    NbBuffer *buffer;
} NbElasticStorage;

/* `starts` has the first states of all solids' nodes. */
NbStatus nb_elastic_storage_create(NbElasticStorage *storage, const NbScene *scene, const NbNodeState *starts,
                                   NbGpu *gpu, NbArena *arena, NbError *error);

/* That such a buffer would take. */
size_t nb_elastic_device_bytes(const NbScene *scene);

static inline size_t nb_elastic_offset(const NbElasticStorage *storage, int part) {
    return (size_t)storage->head.parts[part] * 16;
}

/* Without any padding. */
size_t nb_elastic_bytes(const NbElasticStorage *storage, int part);

/* These move a whole part. */
NbStatus nb_elastic_read(const NbElasticStorage *storage, int part, void *data, NbError *error);
NbStatus nb_elastic_write(const NbElasticStorage *storage, int part, const void *data, NbError *error);

/* Gives the states of all solids' nodes. */
NbStatus nb_elastic_read_nodes(const NbElasticStorage *storage, NbNodeState *nodes, NbError *error);
