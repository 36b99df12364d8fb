/* What the searches of a point cloud share. */
#pragma once

#include "engine/search/grid.h"

/* All but the device is made anew for each call. */
struct NbFinder {
    NbGpu *gpu;
    NbSpace space;
    NbStore store;
    NbGrid grid;
};

/* Those whose neighbors are wanted: the queries, or else the points. */
static inline const NbCloud *nb_cloud_seekers(const NbCloudSearch *search) {
    return search->queries ? search->queries : search->points;
}

typedef NbStatus (*NbFinderTask)(NbFinder *finder, const NbCloudSearch *search, void *result, NbError *error);

/* Checks the search, sorts its points into a grid, does the task, and frees the device's memory. */
NbStatus nb_finder_perform(NbFinder *finder, const NbCloudSearch *search, NbFinderTask task, void *result,
                           NbError *error);

/* Launches a kernel of cloud.cl over the seekers. It adds CLOUD_ARGUMENTS to `arguments`, which serve one
 * launch. */
NbStatus nb_finder_launch(NbFinder *finder, const NbCloudSearch *search, const char *kernel,
                          NbArguments *arguments, NbError *error);

/* Within a task. */
NbStatus nb_finder_count(NbFinder *finder, const NbCloudSearch *search, int32_t *counts, uint64_t *pairs,
                         NbError *error);
