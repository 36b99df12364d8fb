/* The keys of a rule's grids, and what is planned from them. docs/grids.md describes them. */
#pragma once

#include "base/keys.h"
#include "models/agents/grids/abi.h"

enum { NB_REGROWS_LINEARLY, NB_REGROWS_LOGISTICALLY };
enum { NB_INTERPOLATES, NB_TAKES_NEAREST };

typedef struct {
    const char *name, *file, *capacity_file;
    NbList columns;
    double start, diffusion, decay, regrowth, capacity;
    int regrowth_type, interpolation;

    /* No keys: one for each cell, or NULL if all are alike. */
    float *first_values, *capacities;
} NbGridItem;

/* What the rule's text does with its grids. */
typedef struct {
    bool deposits, consumes;
    size_t passes;
} NbGridUse;

typedef struct {
    NbList list;
    double cell;

    /* No keys. */
    NbGridUse use;
    NbGridCells lattice;
    bool have_gaps;
} NbGridKeys;

extern const NbTable nb_grid_table;

// clang-format off
#define NB_GRID_KEYS(Struct)                                                                                 \
    {"grids", offsetof(Struct, grids.list), NB_KEY_OBJECTS, .table = &nb_grid_table, .most_items = NB_MAX_GRIDS, \
     .help = "values over the domain that agents read, deposit into and consume"},                           \
    {"grid_cell", offsetof(Struct, grids.cell), NB_KEY_NUMBER, .min = 1e-9, .max = 1e9,                      \
     .help = "the width of their cells; by default that of the first file's, or else the radius"}
// clang-format on

static inline NbGridItem *nb_grid_keys_at(const NbGridKeys *grids, size_t index) {
    return (NbGridItem *)grids->list.items + index;
}
