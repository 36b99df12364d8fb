/* The probes that search, on several ranks. Each rank searches its own particles, and those near enough to
 * another's box send it queries. The sums come out as they do alone. */
#pragma once

#include "probes/prober.h"

/* In place of the kernel probe_nearest. */
NbStatus nb_borders_nearest(NbProber *prober, size_t probe, NbError *error);

/* Adds the pairs whose first particle is another rank's. The kernel gets that as an NbPairQuery. */
NbStatus nb_borders_pairs(NbProber *prober, size_t probe, const char *kernel, NbError *error);

/* Before the clusters are sized: joins this rank's parts that a particle of another rank links. */
NbStatus nb_borders_join_parts(NbProber *prober, size_t probe, NbError *error);

/* After they are counted: corrects the sums for the clusters that lie on several ranks. */
NbStatus nb_borders_merge_clusters(NbProber *prober, size_t probe, NbError *error);
