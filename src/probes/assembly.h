/* A copy of all ranks' particles on the first rank's device, for the probes that search at any distance. */
#pragma once

#include "engine/comm/ranks.h"
#include "engine/fields/store.h"
#include "engine/search/layout.h"

/* Starts as {0}. It has only the usual fields, and is empty on the other ranks. */
typedef struct {
    NbStore store;
    NbWindow window; /* round the particles */
} NbAssembly;

NbStatus nb_assembly_gather(NbAssembly *assembly, NbGpu *gpu, const NbStore *own, NbRanks *ranks,
                            NbError *error);
