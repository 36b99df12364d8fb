#include "models/agents/grids/grids.h"

#include "base/embedded.h"
#include "io/tables/csv.h"

#include <stdio.h>

#define FIRST_DEPOSIT "_deposit_0"
#define FIRST_REQUEST "_request_0"
#define FIRST_MEAL "_eaten_0"

static const NbKey keys[] = {
    {NB_KEY(NbGridItem, name, TEXT), .required = true, .help = "the rule has it as p.NAME"},
    {NB_KEY(NbGridItem, start, NUMBER), NB_ANY_SIGN, .help = "its first value in every cell; by default 0"},
    {NB_KEY(NbGridItem, file, PATH),
     .help = "or a table, a GeoTIFF, an ESRI ASCII grid or an HDF5 file with those values"},
    NB_COLUMNS_KEY(NbGridItem),
    {NB_KEY(NbGridItem, diffusion, NUMBER), .preset = "0", NB_NOT_NEGATIVE, .unit = "length^2/time",
     .help = "the diffusion constant"},
    {NB_KEY(NbGridItem, decay, NUMBER), .preset = "0", NB_NOT_NEGATIVE, .unit = "1/time",
     .help = "the rate at which it fades"},
    {NB_KEY(NbGridItem, regrowth, NUMBER), .preset = "0", NB_NOT_NEGATIVE, .unit = "1/time",
     .help = "the rate at which it grows toward its capacity"},
    {NB_KEY(NbGridItem, regrowth_type, CHOICE), .preset = "\"linear\"",
     .choices = NB_NAMES("linear", "logistic"),
     .help = "whether growth goes with what is missing, or with what is there as well"},
    {NB_KEY(NbGridItem, capacity, NUMBER), NB_NOT_NEGATIVE, .help = "by default each cell's first value"},
    {NB_KEY(NbGridItem, capacity_file, PATH), .help = "or a file with a capacity for each cell"},
    {NB_KEY(NbGridItem, interpolation, CHOICE), .preset = "\"linear\"",
     .choices = NB_NAMES("linear", "nearest"),
     .help = "whether an agent deals with the cells round it, or only with its own"},
    {0}};

const NbTable nb_grid_table = {NULL, keys, sizeof(NbGridItem)};

/* Completes "model.grids.0", or NULL. */
static const char *find_conflict(const NbGridItem *item) {
    if (item->file && !isnan(item->start)) return " has both start and file; keep one";
    if (item->capacity_file && !isnan(item->capacity))
        return " has both capacity and capacity_file; keep one";
    bool has_file = item->file || item->capacity_file;
    if (!has_file && item->columns.items) return ".columns needs a file; remove it";
    if (item->regrowth > 0 && !has_file && isnan(item->capacity) && !(item->start > 0))
        return ".regrowth needs a capacity to grow toward, or a start above 0";
    return NULL;
}

static NbStatus check_keys(const NbGridKeys *grids, const NbSpace *space, NbError *error) {
    for (int axis = 0; axis < space->dimensions; axis++) {
        if (space->boundary[axis] == NB_OPEN)
            return nb_fail(error, NB_BAD_INPUT,
                           "model.grids cover only the domain, but agents may leave that along %c; choose "
                           "another domain.boundary than open",
                           nb_axis_name(axis));
    }
    for (size_t k = 0; k < grids->list.count; k++) {
        const char *conflict = find_conflict(nb_grid_keys_at(grids, k));
        if (conflict) return nb_fail(error, NB_BAD_INPUT, "model.grids.%zu%s", k, conflict);
    }
    return NB_OK;
}

/* They lie in a row, since the kernels index from the first. */
static NbStatus add_words(NbScene *scene, const char *stem, NbFieldRole role, size_t count, NbError *error) {
    for (size_t k = 0; k < count; k++) {
        NbShortText text;
        snprintf(text.text, sizeof text.text, "%s_%zu", stem, k);
        const char *name = nb_arena_copy(&scene->arena, text.text);
        if (!name) return nb_fail_memory(error);
        NB_TRY(nb_fields_add(&scene->fields, (NbField){name, role, NB_F32, 1, .is_hidden = true}, error));
    }
    return NB_OK;
}

NbStatus nb_grids_plan(NbGridKeys *grids, NbGridUse use, NbScene *scene, NbError *error) {
    size_t count = grids->list.count;
    if (count == 0 && !isnan(grids->cell))
        return nb_fail(error, NB_BAD_INPUT, "model.grid_cell does nothing without model.grids; remove it");
    if (count == 0) return NB_OK;
    NB_TRY(check_keys(grids, &scene->space, error));
    NB_TRY(nb_grids_find_start(grids, scene, error));
    grids->use = use;
    double values = (double)count * grids->lattice.count;
    scene->shown_grid_bytes = values * sizeof(float) * (scene->space.dimensions == 2 ? 3 : 1);
    scene->grid_bytes =
        values * (double)(3 * sizeof(float) + (use.deposits + use.consumes) * sizeof(int64_t));
    NB_TRY(add_words(scene, "_deposit", NB_ON_DEMAND, use.deposits ? count : 0, error));
    NB_TRY(add_words(scene, "_request", NB_ON_DEMAND, use.consumes ? count : 0, error));
    return add_words(scene, "_eaten", NB_STATE, use.consumes ? count * use.passes : 0, error);
}

/* ---- Declaring ---- */

const char *nb_grids_written_field(const NbGridKeys *grids) {
    return grids->use.deposits ? FIRST_DEPOSIT : grids->use.consumes ? FIRST_REQUEST : NULL;
}

/* At half the longest stable substep no pattern changes its sign. */
NbStatus nb_grid_count_substeps(const NbGridCells *lattice, size_t grid, double diffusion, double dt,
                                uint32_t *count, NbError *error) {
    double rate = 0;
    for (int axis = 0; axis < 3; axis++)
        rate += lattice->cells[axis] > 1 ? 4 * diffusion * pow(lattice->cells_per_length[axis], 2) : 0;
    double needed = fmax(ceil(rate * dt * (1 - 1e-6)), 1);
    *count = (uint32_t)fmin(needed, NB_MAX_SUBSTEPS);
    if (needed <= NB_MAX_SUBSTEPS) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "model.grids.%zu.diffusion needs %.0f substeps, and the limit is %d; lower time.dt to %.3g, "
        "or raise model.grid_cell",
        grid, needed, NB_MAX_SUBSTEPS, 0.99 * NB_MAX_SUBSTEPS / rate);
}

static void define_word(NbText *text, const char *macro, const NbScene *scene, const char *name) {
    const NbField *field = nb_fields_find(&scene->fields, name);
    if (field) nb_text_add(text, "#define %s %zu\n", macro, field->word);
}

NbStatus nb_grids_put_rates(const NbGridKeys *grids, const NbScene *scene, NbGridRates *rates,
                            NbError *error) {
    for (size_t k = 0; k < grids->list.count; k++) {
        const NbGridItem *item = nb_grid_keys_at(grids, k);
        double capacity = !isnan(item->capacity) ? item->capacity
                          : item->capacities     ? -1
                                                 : fmax(item->start, 0);
        rates[k] =
            (NbGridRates){(float)item->diffusion, (float)item->decay, (float)item->regrowth, (float)capacity};
        NB_TRY(nb_grid_count_substeps(&grids->lattice, k, rates[k].diffusion, scene->fixed_step,
                                      &(uint32_t){0}, error));
    }
    return NB_OK;
}

void nb_grids_declare(const NbGridKeys *grids, const NbScene *scene, NbPlan *plan, NbText *text) {
    unsigned nearest = 0;
    nb_text_add(text, "#define GRID_COUNT %zu\n#define RULE_GRIDS(X)", grids->list.count);
    for (size_t k = 0; k < grids->list.count; k++) {
        nb_text_add(text, " X(%s, %zu)", nb_grid_keys_at(grids, k)->name, k);
        nearest |= (unsigned)(nb_grid_keys_at(grids, k)->interpolation == NB_TAKES_NEAREST) << k;
    }
    nb_text_add(text, "\n");
    if (grids->list.count == 0) return;

    nb_text_add(text, "#define NEAREST_GRIDS %u\n#define GRIDS_HAVE_GAPS %d\n", nearest, grids->have_gaps);
    define_word(text, "DEPOSIT_WORD", scene, FIRST_DEPOSIT);
    define_word(text, "REQUEST_WORD", scene, FIRST_REQUEST);
    define_word(text, "EATEN_WORD", scene, FIRST_MEAL);
    nb_add_kernel_file(text, "models/agents/grids/cells.cl");
    nb_plan_file(plan, NB_TYPES, "models/agents/grids/abi.h");
    nb_plan_file(plan, NB_RULES, "models/agents/grids/advance.cl");
    if (nb_grids_written_field(grids)) nb_plan_file(plan, NB_RULES, "models/agents/grids/exchange.cl");
    nb_plan_bind(plan, NB_BY_VALUE, "NbGridCells", "lattice");
    nb_plan_bind(plan, NB_READ_ONLY, "float", "grid_values");
    nb_plan_fault(plan, "DEPOSIT",
                  "has deposited an amount that is not finite, or is over 1e24 for each volume");
    nb_plan_fault(plan, "REQUEST", "has asked to consume an amount that is negative, or not a number");
    nb_plan_fault(plan, "GRID_OUTSIDE_UPDATE", "has called deposit or consume outside an update");
    nb_plan_stage(plan, nb_advance_grids_stage);
}
