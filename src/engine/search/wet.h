/* Which blocks of solid particles are near the water, in a scene with many walls.
 *
 * Each build of the lists stamps the blocks that the water's lists name. Kernels skip a block whose stamp is
 * older than the lists of the last pass over the solids. That pass left it with empty lists and the values of
 * a dry wall, so skipping changes no bit. */
#pragma once

#include "engine/device/gpu.h"

/* Starts as {0}, and then skips nothing. */
typedef struct {
    NbBuffer *stamps; /* NULL unless skipping pays */
    uint32_t stamp;   /* of the last build */
    uint32_t settled; /* that of the lists which the solids' last pass read; 0 if their order or lists were
                         lost since */
    uint32_t since;   /* blocks with a lower stamp are skipped; 0 without lists */
} NbWetBlocks;

static inline bool nb_skipping_pays(double solids, double mobile) {
    return solids > mobile / 4 + 4096;
}

static inline bool nb_mostly_dry(double solids, double mobile) {
    return solids > 2 * mobile + 4096;
}

static inline void nb_wet_forget(NbWetBlocks *wet) {
    wet->settled = wet->since = 0;
}

static inline NbStatus nb_wet_fit(NbWetBlocks *wet, NbGpu *gpu, size_t solids, NbError *error) {
    nb_wet_forget(wet);
    return nb_buffer_reserve(gpu, (solids / NB_WET_BLOCK + 1) * sizeof(uint32_t), &wet->stamps, error);
}

static inline void nb_wet_add_argument(const NbWetBlocks *wet, NbArguments *arguments) {
    if (wet->stamps) nb_arguments_add(arguments, NB_BUFFER(wet->stamps));
}
