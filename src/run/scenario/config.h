/* A scenario's keys, as read. docs/scenario.md describes them. */
#pragma once

#include "base/keys.h"
#include "engine/search/options.h"

typedef struct {
    NbVector min, max;
    int boundary[3];
} NbDomain;

typedef struct {
    int64_t steps;
    double end;
    double dt; /* NaN for an automatic step */
} NbTimeOptions;

typedef struct {
    const char *directory;
    bool snapshots;
    int64_t every;
    double interval, probe_interval, average_from;
    bool members;
    unsigned fields; /* a bit for each of nb_output_field_names */
    int64_t stats_every;
    bool heat_map;
    double heat_map_cell;
    bool grid, compress;
    double grid_cell;
    bool checkpoints;
    int64_t checkpoint_every;
    double checkpoint_minutes;
} NbOutputOptions;

typedef struct {
    const char *schema, *description, *sweep;
    int64_t version, seed;
    NbDomain domain;
    NbVariant model;
    NbList particles, solids, springs, joints, lines, openings, forces, ramps, probes;
    NbTimeOptions time;
    NbOutputOptions output;
    NbSearchOptions neighbors;
} NbConfig;

extern const NbTable nb_config_table, nb_domain_table;

static inline bool nb_output_has_grids(const NbOutputOptions *output) {
    return output->heat_map || output->grid;
}
