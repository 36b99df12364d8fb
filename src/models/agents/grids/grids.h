/* Grids over the domain that a rule's agents read, deposit into and consume. Every rank has all of each. */
#pragma once

#include "models/agents/grids/keys.h"
#include "scene/module.h"

/* Each grid has a row at the start of the plan's table, so that ramps reach it. */
typedef struct {
    float diffusion, decay, regrowth;
    float capacity; /* negative: each cell has its own */
} NbGridRates;

static inline size_t nb_grids_table_size(const NbGridKeys *grids) {
    return grids->list.count * sizeof(NbGridRates) / sizeof(float);
}

/* ---- planning.c ---- */

/* Lays out the cells, reads the files, and adds the fields through which agents exchange amounts. */
NbStatus nb_grids_plan(NbGridKeys *grids, NbGridUse use, NbScene *scene, NbError *error);

NbStatus nb_grids_put_rates(const NbGridKeys *grids, const NbScene *scene, NbGridRates *rates,
                            NbError *error);

/* Adds macros and kernels to the text before a rule's own. */
void nb_grids_declare(const NbGridKeys *grids, const NbScene *scene, NbPlan *plan, NbText *text);

/* A field that each pass writes, or NULL. */
const char *nb_grids_written_field(const NbGridKeys *grids);

/* Into how many substeps diffusion splits a step. */
NbStatus nb_grid_count_substeps(const NbGridCells *lattice, size_t grid, double diffusion, double dt,
                                uint32_t *count, NbError *error);

/* ---- starting.c ---- */

/* Lays out the cells, and reads each grid's files. A gap in a file closes a cell. */
NbStatus nb_grids_find_start(NbGridKeys *grids, NbScene *scene, NbError *error);

void nb_grid_cell_center(const NbGridCells *lattice, const NbSpace *space, size_t index, double center[3]);

/* ---- closing.c ---- */

/* Makes the first values NaN in solids that stand still. */
NbStatus nb_grids_close_solid_cells(NbGridKeys *grids, NbScene *scene, NbError *error);

/* ---- stepping.c ---- */

/* Adds the stage that follows each pass of the rule, and the one that ends a step. */
void nb_grids_follow_pass(const NbGridKeys *grids, NbPlan *plan);
extern const NbStage nb_advance_grids_stage;

/* Between steps: a value for each cell. */
NbStatus nb_grids_read(const NbStepper *stepper, size_t grid, float *values, NbError *error);
NbStatus nb_grids_write(const NbStepper *stepper, size_t grid, const float *values, NbError *error);

/* Adds a grid's values to an exact sum of floats, which starts at `first_sum`. */
NbStatus nb_grids_add_up(const NbStepper *stepper, size_t grid, NbBuffer *sums, uint32_t first_sum,
                         NbError *error);
