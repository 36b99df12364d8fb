/* Merging the parts of clusters that lie on different ranks. A part's label is its rank and its root. */
#pragma once

#include "base/error.h"
#include "probes/abi.h"

typedef struct {
    uint64_t label, other;
    int64_t size; /* of the first part */
} NbClusterLink;

/* Starts as {0}; free the items. */
typedef struct {
    NbClusterLink *items;
    size_t count, capacity;
} NbClusterLinks;

/* Adds one link for each pair of parts that the answers of another rank name. It reorders `found`. */
NbStatus nb_cluster_links_add(NbClusterLinks *links, int rank, int other_rank, NbRootLink *found,
                              size_t count, NbError *error);

typedef struct {
    int64_t merges;  /* how many fewer clusters there are than parts */
    int64_t largest; /* of the clusters that have links */
} NbMergedClusters;

/* Of the links of all ranks, in which every linked part must have one of its own. It reorders them. */
NbStatus nb_cluster_links_merge(NbClusterLink *links, size_t count, NbMergedClusters *merged, NbError *error);
