/* A rank's part of a shared run: its box, the particles in it, and ghosts of those nearby. Both sets are
 * shared alike. docs/architecture.md has the argument. */
#pragma once

#include "base/scratch.h"
#include "engine/comm/ranks.h"
#include "engine/fields/store.h"

/* The particles of one set that other ranks have as ghosts, and then this rank's ghosts. */
typedef struct {
    NbRoutes routes;
    NbBuffer *indices;
    double reach;             /* in radii */
    bool has_sent_velocities; /* after some pass */
    /* Ghosts that were wanted serve only the state that they were chosen for, so a pass sends them nothing.
     */
    bool is_for_one_pass, is_spent;
} NbHalo;

/* Room for records on their way between the device and the other ranks. */
typedef struct {
    NbBuffer *on_device;
    NbPinned *pinned;
    NbScratch unpinned;
    char *on_host; /* in one of those two */
    size_t bytes;
} NbStaging;

/* Starts as {0}, and stays so in a run that is not shared. */
typedef struct {
    NbRanks *ranks;
    NbGpu *gpu;
    NbStore *store;
    const NbSpace *space;
    NbProgram *program;
    NbDeviceSpace device_space;
    uint32_t rank, rank_count;

    NbRankBox *boxes; /* of each rank */
    NbBuffer *device_boxes, *cursors, *vacancies, *samples;
    uint32_t *host_cursors;
    bool *partners; /* the ranks that the items in hand may go to, or come from */
    NbRoutes leavers;
    NbRange vacant; /* of the list of vacancies: those that are still free */
    NbHalo halos[NB_SET_COUNT];
    NbStaging outgoing, incoming;

    NbScratch host_samples;
    uint32_t sample_count;
    NbRankBox *next_boxes;
    bool has_next_boxes;
    double imbalance; /* the heaviest rank's load over the mean, as last measured */
} NbSubdomain;

/* ---- domain.c ---- */

/* Destroy it whether or not this succeeds. */
NbStatus nb_domain_create(NbSubdomain *domain, NbRanks *ranks, NbGpu *gpu, NbStore *store,
                          const NbSpace *space, NbError *error);
void nb_domain_destroy(NbSubdomain *domain);

/* If it `has_next_boxes`. Both sets must then be distributed. */
NbStatus nb_domain_take_boxes(NbSubdomain *domain, NbError *error);

/* Offers BOX_ARGUMENTS, the cursors and the store. */
void nb_domain_add_arguments(const NbSubdomain *domain, NbArguments *arguments);

/* Particles that ranks want as ghosts at any distance. Starts as {0}. */
typedef struct {
    NbBuffer *bits;          /* for each particle and rank; see WANTED_WORD */
    const NbRoutes *queries; /* a rank wants none of one that it has not asked */
} NbWanted;

NbStatus nb_wanted_clear(NbWanted *wanted, const NbSubdomain *domain, NbError *error);

/* The two halves of distributing a set. The store may grow, and solids may shift the mobile set, so they come
 * first. The set is left with `vacant` removed particles, and must be sorted.
 *
 * The first sends each particle to the rank whose box it is in. None is over `drift` radii from the box of
 * its own, which may be infinite. The second sends a ghost to the ranks within `reach` radii, and to those
 * that have `wanted` it, unless that is NULL. */
NbStatus nb_domain_migrate(NbSubdomain *domain, int set, double drift, NbError *error);
NbStatus nb_domain_send_ghosts(NbSubdomain *domain, int set, double reach, const NbWanted *wanted,
                               uint32_t *vacant, NbError *error);

/* After every sort of the set. */
NbStatus nb_domain_follow_sort(NbSubdomain *domain, int set, NbBuffer *slots, NbError *error);

static inline uint32_t nb_domain_ghosts(const NbSubdomain *domain, int set) {
    return (uint32_t)domain->halos[set].routes.received_total;
}

/* ---- updates.c ---- */

/* Whether to take the border apart from the interior. */
bool nb_domain_overlap_pays(const NbSubdomain *domain);

/* Between these two the device is free to work on what is not on the border. */
NbStatus nb_domain_start_update(NbSubdomain *domain, int set, NbPackWords sent, NbError *error);
NbStatus nb_domain_finish_update(NbSubdomain *domain, int set, NbPackWords sent, NbError *error);

/* ---- balance.c ---- */

/* Samples this rank's load. Without lists, only particles are counted. */
NbStatus nb_domain_sample_load(NbSubdomain *domain, NbBuffer *const *heads, bool has_lists, double *load,
                               NbError *error);

/* From the loads of all ranks. Prepares new boxes if those would balance the samples better. */
NbStatus nb_domain_rebalance(NbSubdomain *domain, double heaviest, double total, bool must_cut,
                             NbError *error);

/* ---- staging.c ---- */

/* What it held is lost. */
NbStatus nb_staging_reserve(NbStaging *stage, NbGpu *gpu, size_t bytes, NbError *error);
NbStatus nb_staging_release(NbStaging *stage, NbGpu *gpu, NbError *error);

/* Readies both stages for records along these routes. */
NbStatus nb_domain_stage(NbSubdomain *domain, const NbRoutes *routes, size_t record_bytes, NbError *error);

/* From the host's side of the outgoing stage to the device's side of the others' incoming ones. */
NbStatus nb_domain_ship(NbSubdomain *domain, const NbRoutes *routes, size_t record_bytes, NbError *error);
