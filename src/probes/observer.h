/* The probes that observe particles as a whole, in one run or in all members of a batch at once. */
#pragma once

#include "base/keys.h"
#include "engine/comm/ranks.h"
#include "engine/search/far.h"

/* Members have probes of the same kinds, in the same order, and with as many columns. */
typedef struct {
    const NbSpace *space;
    NbList probes;
    NbRange among; /* the caller keeps it current */
} NbObservedRun;

typedef struct {
    /* Given. */
    NbGpu *gpu;
    NbStore *store;
    const NbObservedRun *members;
    size_t member_count;
    uint32_t member_stride; /* in the store: a multiple of NB_OBSERVER_SHARE, or 0 for a run of its own */
    NbRanks *ranks;

    NbProgram *program;
    NbFar far;
    NbBuffer *device_members, *device_sums, *parents, *sizes;
    NbObserved *rows, *uploaded;
    int64_t *sums;
    uint32_t sum_stride;
    NbArena arena;
} NbObserver;

enum { NB_OBSERVER_SHARE = 32 };

/* Destroy it whether or not this succeeds. It takes nothing if no probe needs it. */
NbStatus nb_observer_create(NbObserver *observer, NbError *error);
void nb_observer_destroy(NbObserver *observer);

/* Puts each member's values of a probe `value_stride` apart. `window` covers the particles of a run of its
 * own. */
NbStatus nb_observer_read(NbObserver *observer, size_t probe, const NbWindow *window, double *values,
                          size_t value_stride, NbError *error);
