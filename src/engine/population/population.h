/* The particles that come and go during a run. All counts are of all ranks. */
#pragma once

#include "engine/search/search.h"

/* What a move has asked for. Some of the parents die as their children are born. */
typedef struct {
    uint64_t parents, dying, children;
} NbBrood;

/* For kernels/engine/births.cl. */
typedef struct {
    NbBuffer *parents, *heads, *starts;
    NbRange own;     /* this rank's parents */
    uint32_t places; /* that their children add to its store */
} NbBirthTables;

/* Starts as {0}. */
typedef struct {
    uint64_t born, next_id;
    NbBrood due;
    NbBirthTables tables;

    uint64_t removed, captured; /* by rules and the domain's faces; the first takes in the second */
    NbError first_removed;      /* "particle 7 at (x, y)" */

    /* A module that holds particles keeps these, and saves them. */
    uint64_t held, entered, exited; /* the last two: from its hold into the run, and back */
    double travel; /* the most that a particle has gone since this was last set to 0, in radii */

    /* The captures of the last step. */
    uint32_t fresh_captures, own_captures; /* on all ranks, and on this one */
    NbCapture *captures;                   /* the latter */
    size_t capture_room;
    NbBuffer *capture_log;

    NbFrame newborn;
} NbPopulation;

void nb_population_destroy(NbPopulation *population);

/* Adds so many from the device's log to the step's own captures. */
NbStatus nb_population_collect_captures(NbPopulation *population, uint32_t count, NbError *error);

/* NbBirth records that a kernel has logged on this rank. */
typedef struct {
    NbBuffer *log;
    size_t count;
    const NbParticle *kinds; /* for their tags and holders; state fields start as their species' do */
    double distance;         /* in radii: the farthest that one can be from its parent */

    /* More that the host asks for, alike on all ranks. Their `parent` is any number that no id or other has.
     */
    const NbBirth *seeds;
    size_t seed_count;
} NbBirths;

/* Adds the particles. Their ids follow the order of their parents', whatever the device or the ranks. */
NbStatus nb_population_give_birth(NbPopulation *population, NbSearch *search, const NbBirths *births,
                                  NbError *error);
