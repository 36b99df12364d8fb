/* When to rebuild, and with what skin. Every choice follows from counts, so that runs repeat. Distances are
 * in radii. */
#pragma once

#include "engine/search/costs.h"
#include "engine/search/motion.h"
#include "engine/search/options.h"

/* Something that is tried again after a failure, ever less often. Time is counted in rebuilds. */
typedef struct {
    uint64_t next, gap;
} NbBackoff;

typedef struct {
    NbSearchOptions options;
    NbWorkload work;
    uint64_t rebuilds;
    NbBackoff lists, motion_probe, merge;

    /* Relative motion as last measured, as shares of the most that the displacement allowed. */
    double near_share, far_share;

    double life; /* the displacement at which lists are likely to end, whatever their skin */
    double moves_since_births, moves_between_births; /* the second is infinite until there are some */

    /* Since the last rebuild. */
    double skin;         /* of the lists in use; 0 while passes walk the grid */
    bool some_walk;      /* for want of memory for their lists */
    double displacement; /* the largest */
    double slack; /* how much closer any two particles may still come before the lists could miss them */
    double solid_travel; /* the most that a solid can have gone */
    double last_move;    /* the longest of the last pass */
    double moves, motion_tests;
} NbSchedule;

NbSchedule nb_schedule_start(const NbSearchOptions *options, const NbWorkload *work);

void nb_schedule_note_pass(NbSchedule *schedule, double displacement, double move);

void nb_schedule_note_solid_move(NbSchedule *schedule, double move);

void nb_schedule_note_births(NbSchedule *schedule);

/* Whether the lists, or the grid that passes walk, may no longer be used. */
bool nb_schedule_expired(const NbSchedule *schedule, bool starts_step);

/* Whether there are lists that look set to outlast a pass in which the fastest particle goes `stride`. */
bool nb_schedule_will_last(const NbSchedule *schedule, double stride);

/* For the next pass, if there are lists. */
NbAllowance nb_schedule_allowance(const NbSchedule *schedule, double farthest);

/* Once they have expired: whether to measure the relative motion, which may renew them. */
bool nb_schedule_wants_motion_test(const NbSchedule *schedule);
void nb_schedule_note_relative_motion(NbSchedule *schedule, const NbRelativeMotion *motion);

/* Before a rebuild. It is forced if particles have come or gone. */
void nb_schedule_note_end(NbSchedule *schedule, bool was_forced);

/* The skin for the next rebuild, or 0 to walk. `stride` is how far the fastest particle will go in a pass. */
double nb_schedule_next_skin(const NbSchedule *schedule, double stride);
void nb_schedule_note_rebuild(NbSchedule *schedule, double skin, bool listed);

/* The share of movers up to which the next rebuild is to be an incremental update; negative if none is to be
 * tried. */
double nb_schedule_most_movers(const NbSchedule *schedule, double skin);
void nb_schedule_note_merge(NbSchedule *schedule, bool merged);

/* Cells are sized for a little more than the skin, so that they need not change each time it does. Returns
 * the skin to size them for, given the one that they are sized for now. */
double nb_skin_for_cells(double skin, double sized_for);
