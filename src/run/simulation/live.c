#include "run/simulation/live.h"

#include <string.h>

void nb_live_forget(NbLive *live) {
    live->table.array_count = 0;
    live->has_derived = false;
}

void nb_live_destroy(NbLive *live) {
    nb_table_free(&live->table);
    nb_frame_free(&live->frame);
    nbsim_finder_destroy(live->finder);
    nb_recorder_close(&live->recorder);
}

NbStatus nb_live_require(const NbSimulation *run, const char *what, NbError *error) {
    if (!run->is_spent) return nb_require_alone(run, what, error);
    return nb_fail(error, NB_BAD_INPUT,
                   "the run in '%s' finished with no checkpoint, so only its files are left",
                   run->folder.path);
}

/* Fields that are on demand take a pass, so they are computed only once one of them is wanted. */
NbStatus nb_live_read_table(NbSimulation *run, bool derives, NbError *error) {
    NbLive *live = &run->live;
    if (live->table.array_count > 0 && (live->has_derived || !derives)) return NB_OK;
    NB_TRY(nb_live_require(run, "access to the particles' arrays", error));
    if (derives) NB_TRY(nb_run_derive(run, error));
    live->has_derived = derives;
    NB_TRY(nb_store_read(&run->store, run->store.set[NB_MOBILE], &live->frame, error));
    NbStatus status = nb_table_make(&live->table, run->scenario, NB_MOBILE, &live->frame, error);
    if (status != NB_OK) nb_live_forget(live);
    return status;
}

const char *nbsim_array_name(const NbSimulation *simulation, size_t index) {
    static const char *const always[] = {"id", "position", "velocity", "species"};
    const NbFields *fields = &simulation->scenario->scene.fields;
    if (index < NB_COUNT(always)) return always[index];
    index -= NB_COUNT(always);
    for (const NbField *field = fields->rows; field < fields->rows + fields->count; field++) {
        if (nb_field_is_shown(field, NB_MOBILE) && index-- == 0) return field->name;
    }
    return NULL;
}

const NbField *nb_live_find_field(const NbSimulation *run, const char *name) {
    const NbField *field = nb_fields_find(&run->scenario->scene.fields, name);
    return field && nb_field_is_shown(field, NB_MOBILE) ? field : NULL;
}

size_t nbsim_array_width(const NbSimulation *simulation, const char *name) {
    const NbField *field = nb_live_find_field(simulation, name);
    if (field ? field->view_point != NULL : strcmp(name, "position") == 0 || strcmp(name, "velocity") == 0)
        return (size_t)simulation->scenario->scene.space.dimensions;
    return field ? field->width : 1;
}

NbStatus nb_live_find_array(NbSimulation *run, const char *name, size_t count, const NbArray **found,
                            NbError *error) {
    const NbField *field = nb_live_find_field(run, name);
    NB_TRY(nb_live_read_table(run, field && field->role == NB_ON_DEMAND, error));
    const NbSnapshotTable *table = &run->live.table;
    for (*found = table->arrays; *found < table->arrays + table->array_count; ++*found) {
        if (strcmp((*found)->name, name) != 0) continue;
        if (count == table->rows * nbsim_array_width(run, name)) return NB_OK;
        return nb_fail(error, NB_BAD_INPUT, "%s has %zu values for each of %zu particles, not %zu in all",
                       name, nbsim_array_width(run, name), table->rows, count);
    }
    nb_error_set(error, "there is no array \"%s\"; this run has", nb_excerpt(name).text);
    for (size_t k = 0; k < table->array_count; k++)
        nb_error_append(error, "%s %s", k ? "," : "", table->arrays[k].name);
    return NB_BAD_INPUT;
}

static double value_at(const NbArray *array, size_t at) {
    switch (array->element) {
    case NB_I32: return ((const int32_t *)array->data)[at];
    case NB_I64: return (double)((const int64_t *)array->data)[at];
    case NB_F32: return ((const float *)array->data)[at];
    default: return ((const double *)array->data)[at];
    }
}

NbStatus nbsim_read_array(NbSimulation *simulation, const char *name, double *values, size_t count,
                          NbError *error) {
    const NbArray *array = NULL;
    NB_TRY(nb_live_find_array(simulation, name, count, &array, error));
    size_t columns = nbsim_array_width(simulation, array->name);
    for (size_t k = 0; k < count; k++)
        values[k] = value_at(array, array->columns ? k / columns * array->columns + k % columns : k);
    return NB_OK;
}
