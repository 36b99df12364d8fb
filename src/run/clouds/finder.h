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

/* All but the coordinates. */
NbStatus nb_cloud_check(const NbCloudSearch *search, NbError *error);

/* Gives the bounds of a cloud that is not empty, and refuses a coordinate that is not finite. */
NbStatus nb_cloud_measure(const NbCloud *cloud, const char *what, NbBox *box, NbError *error);

/* To the nearest image, in a space whose periodic axes start at 0. */
static inline double nb_cloud_distance(const NbSpace *space, const double *a, const double *b) {
    double squared = 0;
    for (int axis = 0; axis < space->dimensions; axis++) {
        double offset = b[axis] - a[axis];
        if (nb_space_periodic(space, axis) && 2 * fabs(offset) > space->box.max[axis]) {
            offset = remainder(offset, space->box.max[axis]);
        }
        squared += offset * offset;
    }
    return sqrt(squared);
}

/* Puts the queries and the points in the store, in the finder's space, if they fit beside `search_bytes`. */
NbStatus nb_finder_fill(NbFinder *finder, const NbCloudSearch *search, size_t search_bytes, NbError *error);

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
