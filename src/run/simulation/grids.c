/* Reading and assigning a rule's grids between steps. */
#include "run/simulation/live.h"

#include "models/agents/grids/grids.h"
#include "models/agents/rules/rule.h"

#include <stdlib.h>
#include <string.h>

/* Or NULL. */
static const NbGridKeys *grids_of(const NbSimulation *run) {
    const NbRule *rule = nb_rule_of(&run->scenario->scene);
    return rule && rule->grids.list.count > 0 ? &rule->grids : NULL;
}

const char *nbsim_grid_name(const NbSimulation *simulation, size_t index) {
    const NbGridKeys *grids = grids_of(simulation);
    return grids && index < grids->list.count ? nb_grid_keys_at(grids, index)->name : NULL;
}

NbGridShape nbsim_grid_shape(const NbSimulation *simulation) {
    const NbGridKeys *grids = grids_of(simulation);
    if (!grids) return (NbGridShape){0};
    const NbSpace *space = &simulation->scenario->scene.space;
    NbGridShape shape = {space->dimensions, {1, 1, 1}};
    for (int axis = 0; axis < space->dimensions; axis++) {
        shape.cells[axis] = (size_t)grids->lattice.cells[axis];
        shape.spacing[axis] = nb_space_side(space, axis) / grids->lattice.cells[axis];
        shape.first_center[axis] = space->box.min[axis] + shape.spacing[axis] / 2;
    }
    return shape;
}

static NbStatus find_grid(const NbSimulation *run, const char *name, size_t count, size_t *grid,
                          NbError *error) {
    NB_TRY(nb_live_require(run, "access to the grids", error));
    for (*grid = 0; nbsim_grid_name(run, *grid); ++*grid) {
        if (strcmp(nbsim_grid_name(run, *grid), name) != 0) continue;
        size_t cells = grids_of(run)->lattice.count;
        if (count == cells) return NB_OK;
        return nb_fail(error, NB_BAD_INPUT, "the grid %s has %zu cells, not %zu", name, cells, count);
    }
    nb_error_set(error, "there is no grid \"%s\"; this run has%s", nb_excerpt(name).text,
                 *grid ? "" : " none, since they are for a rule with model.grids");
    for (size_t k = 0; k < *grid; k++) nb_error_append(error, "%s %s", k ? "," : "", nbsim_grid_name(run, k));
    return NB_BAD_INPUT;
}

NbStatus nbsim_read_grid(NbSimulation *simulation, const char *name, double *values, size_t count,
                         NbError *error) {
    size_t grid = 0;
    NB_TRY(find_grid(simulation, name, count, &grid, error));
    float *cells = calloc(count + 1, sizeof *cells);
    if (!cells) return nb_fail_memory(error);
    NbStatus status = nb_grids_read(&simulation->stepper, grid, cells, error);
    for (size_t k = 0; k < count && status == NB_OK; k++) values[k] = cells[k];
    free(cells);
    return status;
}

static NbStatus change_open_cells(NbSimulation *run, size_t grid, const double *values, float *cells,
                                  size_t count, NbError *error) {
    NB_TRY(nb_grids_read(&run->stepper, grid, cells, error));
    for (size_t k = 0; k < count; k++) {
        if (isnan(cells[k])) continue;
        if (!(fabs(values[k]) <= NB_LARGEST))
            return nb_fail(error, NB_BAD_INPUT,
                           "the grid %s: cell %zu is open, and its value %g is not finite, or is over %g",
                           nbsim_grid_name(run, grid), k, values[k], NB_LARGEST);
        cells[k] = (float)values[k];
    }
    run->unsaved = true;
    return nb_grids_write(&run->stepper, grid, cells, error);
}

NbStatus nbsim_write_grid(NbSimulation *simulation, const char *name, const double *values, size_t count,
                          NbError *error) {
    size_t grid = 0;
    NB_TRY(find_grid(simulation, name, count, &grid, error));
    float *cells = calloc(count + 1, sizeof *cells);
    if (!cells) return nb_fail_memory(error);
    NbStatus status = change_open_cells(simulation, grid, values, cells, count, error);
    free(cells);
    return status;
}
