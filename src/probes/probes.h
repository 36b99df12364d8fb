/* A scenario's probes: their keys, and the columns that they give. */
#pragma once

#include "base/arena.h"
#include "base/keys.h"
#include "base/problems.h"

typedef enum {
    /* Gauges, which are for fluids. */
    NB_PROBE_PRESSURE,
    NB_PROBE_VELOCITY,
    NB_PROBE_LEVEL,
    NB_PROBE_FORCE,
    NB_PROBE_TORQUE,
    NB_PROBE_MASS,
    NB_PROBE_ENERGY,
    NB_PROBE_KINETIC_ENERGY,
    NB_PROBE_POSE,
    NB_PROBE_TENSION,
    NB_PROBE_TEMPERATURE,
    NB_PROBE_HEAT_FLOW,
    NB_PROBE_VOLUME_IN,
    NB_PROBE_BROKEN_BONDS,

    /* Observables. */
    NB_PROBE_COUNT,
    NB_PROBE_POLARIZATION,
    NB_PROBE_MILLING,
    NB_PROBE_MEAN_SPEED,
    NB_PROBE_MSD,
    NB_PROBE_MEAN,

    /* Those that search. */
    NB_PROBE_NEAREST_DISTANCE,
    NB_PROBE_CLUSTERS,
    NB_PROBE_LARGEST_CLUSTER,
    NB_PROBE_PAIR_CORRELATION,
} NbProbeKind;

/* The keys of all kinds; each kind's table has those that it takes. */
typedef struct {
    const char *name, *solid, *species, *field, *spring, *opening;
    NbVector at, about;
    double range;
    int64_t bins;
    int64_t solid_index, species_index, field_index; /* no keys: set once the scene is known, or NB_UNSET */
    size_t item_index;                               /* likewise: of its spring or opening */
} NbProbe;

enum { NB_MAX_GAUGE_COLUMNS = 7 };

/* The variants of an item of "probes", in the order of NbProbeKind. */
extern const NbTable *const nb_probe_tables[];

static inline bool nb_probe_is_observable(const NbVariant *item) {
    return item->kind >= NB_PROBE_COUNT;
}

static inline bool nb_probe_searches(const NbVariant *item) {
    return item->kind >= NB_PROBE_NEAREST_DISTANCE;
}

size_t nb_probe_column_count(const NbVariant *item, int dimensions);

typedef struct {
    const char **names;
    size_t count;
} NbColumnNames;

/* Checks that the names can head columns. `probes` is a list of NbVariant. */
NbColumnNames nb_probe_columns(NbList probes, int dimensions, NbArena *arena, NbProblems *problems);
