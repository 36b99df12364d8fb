/* A tree for searches at any distance, which the grid cannot serve: the nearest few, and wide observables. */
#pragma once

#include "engine/fields/store.h"
#include "engine/search/layout.h"
#include "engine/search/radix.h"

/* Its buffers and kernels belong to the device. */
typedef struct {
    NbScan scan;
    NbRadixSort sort;
    NbBuffer *keys, *order, *places, *nodes;
    NbDeviceFar shape;
    bool is_fine; /* a second sort orders clumps that are under a thousandth of the window; set it after
                     creating */
} NbFar;

NbStatus nb_far_create(NbFar *far, NbGpu *gpu, const NbStore *store, int dimensions, NbError *error);
double nb_far_bytes(double particles);

/* Over the mobile particles of one species, or with -1 of all. They should lie within the window. It holds
 * until they move or are sorted. */
NbStatus nb_far_build(NbFar *far, const NbStore *store, const NbSpace *space, const NbWindow *window,
                      int species, NbError *error);

/* After a build with the same window: lets the solid set's particles look for their nearest too. */
NbStatus nb_far_place_solids(const NbFar *far, const NbStore *store, const NbSpace *space,
                             const NbWindow *window, NbError *error);

/* Adds the kernels' FAR_ARGUMENTS. */
void nb_far_add_arguments(const NbFar *far, NbArguments *arguments);

/* In place of a build: kernels are told that there is no tree. */
void nb_far_skip(NbFar *far, const NbStore *store);
