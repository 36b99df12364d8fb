/* Which blocks of solid particles are active, which means near a mobile particle. The others are idle.
 *
 * Each build of the lists stamps the blocks that the mobile particles' lists name. Kernels skip a block whose
 * stamp is older than the lists of the last pass over the solids. That pass left it with empty lists and the
 * values of an idle solid, so the result is bit for bit the same. */
#pragma once

#include "engine/device/gpu.h"

/* Starts as {0}, and then skips nothing. */
typedef struct {
    NbBuffer *stamps; /* NULL unless skipping pays */
    uint32_t stamp;   /* of the last build */
    uint32_t settled; /* that of the lists which the solids' last pass read; 0 if their order or lists were
                         lost since */
    uint32_t since;   /* blocks with a lower stamp are skipped; 0 without lists */
} NbActiveBlocks;

static inline bool nb_skipping_pays(double solids, double mobile) {
    return solids > mobile / 4 + 4096;
}

static inline bool nb_mostly_idle(double solids, double mobile) {
    return solids > 2 * mobile + 4096;
}

static inline void nb_active_forget(NbActiveBlocks *active) {
    active->settled = active->since = 0;
}

static inline NbStatus nb_active_fit(NbActiveBlocks *active, NbGpu *gpu, size_t solids, NbError *error) {
    nb_active_forget(active);
    return nb_buffer_reserve(gpu, (solids / NB_ACTIVE_BLOCK + 1) * sizeof(uint32_t), &active->stamps, error);
}
