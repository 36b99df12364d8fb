#include "groups/listed.h"

#include "io/tables/points_file.h"
#include "scene/origins.h"
#include "solids/solid.h"

#include <stdio.h>

NbStatus nb_listed_plan(const NbScene *scene, const NbGroup *group, double *count, NbError *error) {
    size_t rows = group->positions.count;
    if (group->velocities.items && group->velocities.count != rows) {
        return nb_fail(error, NB_BAD_INPUT,
                       "velocities is a list of %zu; expected %zu, one for each position",
                       group->velocities.count, rows);
    }
    /* A CSV file is not counted ahead: its size already bounds its rows. */
    if (nb_group_is_snapshot(group) && group->columns.items)
        return nb_fail(error, NB_BAD_INPUT, "columns is for a CSV file, and not a snapshot; remove it");
    if (nb_group_is_snapshot(group)) rows = nb_origin_rows(scene, group);
    *count = (double)rows;
    return NB_OK;
}

/* The message is for the caller to say where the point came from. */
static NbStatus check_point(const NbScene *scene, const NbPoint *point, NbError *error) {
    const double *position = point->position;
    NB_TRY(nb_require_in_domain(&scene->space, position, "the particle at", error));
    for (int axis = 0; axis < 3; axis++) {
        if (fabs(position[axis]) <= NB_LARGEST && fabsf(point->velocity[axis]) <= NB_LARGEST) continue;
        return nb_fail(error, NB_BAD_INPUT, "a value is too large; expected at most %g", NB_LARGEST);
    }
    const NbSolid *solid = nb_solid_around(scene, position);
    if (!solid) return NB_OK;
    size_t index = (size_t)(solid - scene->solids);
    return nb_fail(error, NB_BAD_INPUT, "the particle at %s is %s %s; move or remove it",
                   nb_point(position, scene->space.dimensions).text,
                   solid->keys->inside ? "outside" : "inside",
                   nb_item_label("solids", index, solid->keys->name).text);
}

static NbStatus add_point(NbScene *scene, const double *position, const double *velocity, NbError *error) {
    NbPoints *points = &scene->points[NB_MOBILE];
    NB_TRY(nb_points_add(points, position, velocity, error));
    return check_point(scene, &points->items[points->count - 1], error);
}

static NbStatus fill_from_scenario(NbScene *scene, const NbGroup *group, size_t index, NbError *error) {
    const double *positions = group->positions.items, *velocities = group->velocities.items;
    NbSlice own = nb_slice_of(scene->ranks, group->positions.count);
    for (size_t row = own.first; row < own.first + own.count; row++) {
        NbStatus status =
            add_point(scene, &positions[3 * row], velocities ? &velocities[3 * row] : NULL, error);
        if (status != NB_OK) nb_error_prefix(error, "particles.%zu.positions.%zu", index, row);
        NB_TRY(status);
    }
    return NB_OK;
}

static NbCsv csv_of(const NbScene *scene, const NbGroup *group) {
    return (NbCsv){group->file, .names = group->columns, .in_si_units = scene->model->family->si_units};
}

/* Ranks share the rows before the first that cannot be read. The last rank goes on, and so reports it. */
static NbSlice own_csv_rows(const NbScene *scene, const NbGroup *group) {
    if (!scene->ranks) return (NbSlice){0, UINT64_MAX};
    NbCsv csv = csv_of(scene, group);
    NbError ignored;
    uint64_t rows = 0;
    double values[6];
    bool found = nb_points_open_csv(&csv, scene->space.dimensions, &ignored) == NB_OK;
    while (found && nb_csv_next(&csv, values, &found, &ignored) == NB_OK) rows += found;
    nb_csv_close(&csv);
    NbSlice own = nb_slice_of(scene->ranks, rows);
    if (nb_rank(scene->ranks) + 1 == nb_rank_count(scene->ranks)) own.count = UINT64_MAX - own.first;
    return own;
}

static NbStatus read_csv_rows(NbScene *scene, NbCsv *csv, NbSlice own, NbError *error) {
    int dimensions = scene->space.dimensions;
    for (uint64_t row = 0; row < own.first + own.count; row++) {
        double values[6] = {0}, *velocity = values + 3;
        bool found = false;
        NB_TRY(nb_csv_next(csv, values, &found, error));
        if (!found) break;
        if (row < own.first) continue;
        for (int axis = 0; axis < dimensions; axis++)
            velocity[axis] = nb_clamp(velocity[axis], -2 * NB_LARGEST, 2 * NB_LARGEST);
        NbStatus status =
            dimensions == 2 && values[2] != 0
                ? nb_fail(error, NB_BAD_INPUT, "z is %g, but the domain is 2D; choose x and y with columns",
                          values[2])
                : add_point(scene, values, velocity, error);
        if (status != NB_OK) nb_error_prefix(error, "'%s', line %zu", csv->path, csv->row.line);
        NB_TRY(status);
    }
    return NB_OK;
}

static void report_columns(NbScene *scene, const NbGroup *group, size_t index, const NbCsv *csv) {
    NbShortText label = nb_item_label("particles", index, group->name);
    nb_text_add(&scene->notes, "%s: ", label.text);
    nb_csv_describe(csv, &scene->notes);
    nb_text_add(&scene->notes, "\n");
    bool has_own = group->velocity.components || !isnan(group->speed);
    if (!has_own || !nb_points_csv_has_velocities(csv, scene->space.dimensions)) return;
    nb_text_add(&scene->warnings,
                "%s: its %s overrules the velocities in its file; remove it, or skip those with columns\n",
                label.text, group->velocity.components ? "velocity" : "speed");
}

static NbStatus fill_from_csv(NbScene *scene, const NbGroup *group, size_t index, NbError *error) {
    int dimensions = scene->space.dimensions;
    NbSlice own = own_csv_rows(scene, group);
    NbCsv csv = csv_of(scene, group);
    NbStatus status = nb_points_open_csv(&csv, dimensions, error);
    if (status == NB_OK) report_columns(scene, group, index, &csv);
    if (status == NB_OK && group->species != NB_UNSET) {
        status = nb_fail(error, NB_BAD_INPUT, "'%s' is no snapshot, so remove species", group->file);
    }
    if (status == NB_OK) status = read_csv_rows(scene, &csv, own, error);
    nb_csv_close(&csv);
    return status;
}

static NbStatus fill_from_snapshot(NbScene *scene, const NbGroup *group, NbError *error) {
    NbPoints *points = &scene->points[NB_MOBILE];
    NbSnapshotQuery query = nb_origin_query(scene, group);
    if (scene->model->family->ask_for_scalar) scene->model->family->ask_for_scalar(scene, group, &query);
    size_t first = points->count;
    NB_TRY(nb_snapshot_read(group->file, &query, points, error));
    for (size_t k = first; k < points->count; k++) {
        NbStatus status = check_point(scene, &points->items[k], error);
        if (status != NB_OK) nb_error_prefix(error, "'%s', row %zu", group->file, query.first + k - first);
        NB_TRY(status);
    }
    return NB_OK;
}

NbStatus nb_listed_fill(NbScene *scene, size_t index, NbError *error) {
    const NbGroup *group = (const NbGroup *)scene->groups.items + index;
    if (!group->file) return fill_from_scenario(scene, group, index, error);
    NbStatus status = nb_h5_has_signature(group->file) ? fill_from_snapshot(scene, group, error)
                                                       : fill_from_csv(scene, group, index, error);
    if (status != NB_OK) nb_error_prefix(error, "particles.%zu.file", index);
    return status;
}
