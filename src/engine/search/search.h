/* The neighbor search of a run: it keeps the grid and the lists valid for whatever pass comes next. */
#pragma once

#include "base/state.h"
#include "engine/partition/domain.h"
#include "engine/search/coverage.h"
#include "engine/search/merge.h"
#include "engine/search/nearest_ghosts.h"
#include "engine/search/schedule.h"
#include "engine/search/statistics.h"

/* What the search is sized by. */
typedef struct {
    const NbSpace *space;
    NbSearchOptions options;
    double crowding; /* about how many neighbors a particle has */
    int moves_per_step;
    NbRanks *ranks;
    int nearest;      /* if not 0, passes take this many of the nearest, at any distance */
    bool is_solitary; /* no pass of a step looks at neighbors */
} NbSearchPlan;

typedef struct {
    NbGrid grid;
    NbLists lists;
    NbMerge merge;
    NbMotionTest motion_test;
    NbSearchSampler sampler;
    NbSchedule schedule;
    NbSubdomain domain;
    NbNearestGhosts nearest;
    uint64_t counts[NB_SET_COUNT]; /* on all ranks, with no ghosts, but with any that are only flagged as
                                      removed */
    double worst_imbalance;

    NbCoverage coverage;
    double travel; /* the most that a particle went from when the window was laid to the last rebuild, in
                      radii */
    uint64_t next_review; /* the rebuild at which window, grid and crowding are next looked at */
    double cell_skin;     /* the skin that the cells are sized for */
    bool unsorted;        /* particles have been added, or put elsewhere */
    uint32_t removed;     /* particles that are flagged, and still in some rank's mobile range */
    uint32_t hidden;      /* those of them that force no rebuild; set it to 0 to have them dropped */
    bool solids_unsorted, must_review;
    bool devices_differ;                      /* among the ranks, so they may choose different skins */
    uint32_t vacant[NB_SET_COUNT];            /* places that the next sort frees */
    uint64_t distributions;                   /* rebuilds of a shared run since it started or resumed */
    uint64_t next_load_check, load_check_gap; /* counted in distributions */
    uint64_t updates;                         /* rebuilds that were incremental */
    uint64_t motion_tests;
} NbSearch;

/* The least device memory that the search needs, and an estimate of what lists would add. */
double nb_search_bytes(const NbSearchPlan *plan, double solids, double mobile);
double nb_search_list_bytes(const NbSearchPlan *plan, double mobile);

/* Destroy it whether or not this succeeds. */
NbStatus nb_search_create(NbSearch *search, const NbSearchPlan *plan, NbGpu *gpu, NbStore *store,
                          NbError *error);

void nb_search_destroy(NbSearch *search);

/* Tells the search what a pass did, from its NB_PEAK_* values. */
void nb_search_note_pass(NbSearch *search, const float *peak, uint32_t removed);

/* Where it can, puts the removed particles out of every neighbor's range, so that the lists outlast them. */
NbStatus nb_search_hide_removed(NbSearch *search, NbError *error);

/* Tells the search that particles may have been put anywhere. */
void nb_search_note_jump(NbSearch *search);

/* Tells the search that a pass has set the solids' values. */
void nb_search_note_solid_pass(NbSearch *search);

/* After the store has grown. */
NbStatus nb_search_fit_store(NbSearch *search, NbError *error);

/* Adds particles to the store: this rank's, of `total`. None is more than `distance` radii from one that was
 * there. */
NbStatus nb_search_add(NbSearch *search, const NbFrame *frame, size_t total, double distance, NbError *error);

/* The same in two parts, for particles that a kernel writes past the end of the mobile set. */
NbStatus nb_search_make_room(NbSearch *search, size_t count, NbError *error);
void nb_search_note_births(NbSearch *search, size_t total, double distance);

/* For a run that is alone: the frame becomes the whole mobile set. It has no more than that, and none
 * removed. */
NbStatus nb_search_keep_only(NbSearch *search, const NbFrame *frame, NbError *error);

/* Whether a pass that looks at no neighbors can do without an update. */
bool nb_search_may_rest(const NbSearch *search);

/* Only the counts are kept: no result depends on the rest. */
void nb_search_state(NbSearch *search, NbState *state);

/* Valid after an update, until particles move. */
NbCandidateSource nb_search_source(const NbSearch *search);

/* Adds a pass's SEARCH_ARGUMENTS. `source` must last until the launch. */
void nb_search_add_arguments(const NbSearch *search, const NbCandidateSource *source, NbArguments *arguments);
