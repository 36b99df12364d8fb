#include "run/simulation/live.h"

#include "solids/walls.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void nb_live_forget(NbLive *live) {
    live->table.array_count = 0;
    live->has_derived = false;
}

void nb_live_destroy(NbLive *live) {
    nb_table_free(&live->table);
    nb_frame_free(&live->frame);
    nbsim_finder_destroy(live->finder);
}

/* Fields that are on demand take a pass, so they are computed only once one of them is wanted. */
static NbStatus read_table(NbSimulation *run, bool derives, NbError *error) {
    NbLive *live = &run->live;
    if (live->table.array_count > 0 && (live->has_derived || !derives)) return NB_OK;
    if (run->is_spent)
        return nb_fail(error, NB_BAD_INPUT,
                       "the run in '%s' finished with no checkpoint, so only its files are left",
                       run->folder.path);
    NB_TRY(nb_require_alone(run, "access to the particles' arrays", error));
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

static const NbField *find_field(const NbSimulation *run, const char *name) {
    const NbField *field = nb_fields_find(&run->scenario->scene.fields, name);
    return field && nb_field_is_shown(field, NB_MOBILE) ? field : NULL;
}

size_t nbsim_array_width(const NbSimulation *simulation, const char *name) {
    const NbField *field = find_field(simulation, name);
    if (field ? field->view_point != NULL : strcmp(name, "position") == 0 || strcmp(name, "velocity") == 0)
        return (size_t)simulation->scenario->scene.space.dimensions;
    return field ? field->width : 1;
}

static NbStatus find_array(NbSimulation *run, const char *name, size_t count, const NbArray **found,
                           NbError *error) {
    const NbField *field = find_field(run, name);
    NB_TRY(read_table(run, field && field->role == NB_ON_DEMAND, error));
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
    NB_TRY(find_array(simulation, name, count, &array, error));
    size_t columns = nbsim_array_width(simulation, array->name);
    for (size_t k = 0; k < count; k++)
        values[k] = value_at(array, array->columns ? k / columns * array->columns + k % columns : k);
    return NB_OK;
}

/* ---- Writing. Each changes one particle of the frame. ---- */

/* Or else a boid would make captures along a path that it never took. */
static void forget_last_move(NbSimulation *run, size_t index) {
    if (run->scenario->setup.plan.captures) run->live.frame.velocity[index][3] = 0;
}

/* A jump takes the short way round a periodic axis. Before the first step it only sets where the start is. */
static void add_to_travel(NbSimulation *run, size_t index, const int64_t to[3]) {
    const NbSpace *space = &run->scenario->scene.space;
    NbFrame *frame = &run->live.frame;
    if (!frame->fields.count[NB_PACK_travel] || run->clock.step == 0) return;
    for (int axis = 0; axis < 3; axis++) {
        int64_t jump = to[axis] - nb_frame_fixed(frame, index, axis), size = space->size[axis];
        if (nb_space_periodic(space, axis)) jump = ((jump + size / 2) & (size - 1)) - size / 2;
        frame->travel[index][axis] += jump;
    }
}

static NbStatus set_position(NbSimulation *run, size_t index, const double *given, NbError *error) {
    const NbScene *scene = &run->scenario->scene;
    double point[3] = {given[0], given[1], scene->space.dimensions == 3 ? given[2] : 0}, now[3], drawn[3];
    nb_frame_position(&run->live.frame, &scene->space, index, now);
    if (nb_distance(point, now) == 0) return NB_OK;
    NB_TRY(nb_require_in_domain(&scene->space, point, "its position", error));
    for (size_t k = 0; k < scene->solid_count; k++) {
        if (scene->solids[k].elastic) continue;
        NbTransform pose = nb_bodies_pose(&nb_walls_of(&run->stepper)->bodies, k, run->clock.now);
        nb_transform_undo(&pose, point, drawn);
        if (nb_solid_distance(&scene->solids[k], drawn) >= 0) continue;
        return nb_fail(error, NB_BAD_INPUT, "its position %s is inside %s",
                       nb_point(point, scene->space.dimensions).text,
                       nb_item_label("solids", k, scene->solids[k].keys->name).text);
    }
    int64_t fixed[3];
    for (int axis = 0; axis < 3; axis++) fixed[axis] = nb_space_to_fixed(&scene->space, axis, point[axis]);
    bool jumps = false;
    for (int axis = 0; axis < 3; axis++)
        jumps |= fixed[axis] != nb_frame_fixed(&run->live.frame, index, axis);
    if (jumps) forget_last_move(run, index);
    add_to_travel(run, index, fixed);
    nb_frame_place(&run->live.frame, index, fixed);
    return NB_OK;
}

static NbStatus set_velocity(NbSimulation *run, size_t index, const double *given, float *top_speed,
                             NbError *error) {
    const NbScene *scene = &run->scenario->scene;
    double velocity[3] = {given[0], given[1], scene->space.dimensions == 3 ? given[2] : 0};
    float *own = run->live.frame.velocity[index];
    if (velocity[0] == own[0] && velocity[1] == own[1] && velocity[2] == own[2]) return NB_OK;
    if (scene->scale.speed > 0 && nb_length(velocity) < NB_LEAST_SPEED / 2)
        return nb_fail(error, NB_BAD_INPUT, "its velocity is zero, and this model needs a heading");
    for (int axis = 0; axis < 3; axis++) own[axis] = (float)velocity[axis];
    forget_last_move(run, index);
    *top_speed = fmaxf(*top_speed, (float)nb_length(velocity));
    return NB_OK;
}

static NbStatus set_field(NbSimulation *run, size_t index, const NbField *field, const double *values,
                          NbError *error) {
    for (size_t k = 0; k < field->width; k++) {
        if (field->check) NB_TRY(field->check(field->context, values[k], error));
        nb_frame_state(&run->live.frame, index)[field->word + k] = (float)values[k];
    }
    return NB_OK;
}

static NbStatus change_frame(NbSimulation *run, const NbArray *array, const double *values, float *top_speed,
                             NbError *error) {
    const NbField *field = find_field(run, array->name);
    size_t columns = nbsim_array_width(run, array->name);
    if (field ? field->role != NB_STATE : !array->columns)
        return nb_fail(error, NB_BAD_INPUT,
                       "%s cannot be written; position, velocity, temperature and a rule's fields can",
                       array->name);
    for (size_t row = 0; row < array->rows; row++, values += columns) {
        size_t index = run->live.table.order[row];
        bool is_finite = true;
        for (size_t k = 0; k < columns; k++) is_finite &= fabs(values[k]) <= NB_LARGEST;
        NbStatus status =
            !is_finite
                ? nb_fail(error, NB_BAD_INPUT, "its %s is not finite, or is over %g", array->name, NB_LARGEST)
            : field                                ? set_field(run, index, field, values, error)
            : strcmp(array->name, "position") == 0 ? set_position(run, index, values, error)
                                                   : set_velocity(run, index, values, top_speed, error);
        if (status != NB_OK) nb_error_prefix(error, "particle %" PRIu64, run->live.frame.id[index][0]);
        NB_TRY(status);
    }
    return NB_OK;
}

NbStatus nbsim_write_array(NbSimulation *simulation, const char *name, const double *values, size_t count,
                           NbError *error) {
    const NbArray *array = NULL;
    NB_TRY(find_array(simulation, name, count, &array, error));
    float *peak = &simulation->stepper.step.peak[NB_PEAK_SPEED], top_speed = *peak;
    NbStatus status = change_frame(simulation, array, values, &top_speed, error);
    nb_live_forget(&simulation->live);
    NB_TRY(status);
    *peak = top_speed;
    simulation->unsaved = true;
    if (strcmp(name, "position") == 0) nb_search_note_jump(&simulation->search);
    return nb_store_write(&simulation->store, simulation->store.set[NB_MOBILE].first, &simulation->live.frame,
                          error);
}

/* ---- Neighbors ---- */

static NbStatus find_pairs(NbSimulation *run, double radius, double *coordinates, NbPairs *pairs,
                           NbError *error) {
    const NbSpace *space = &run->scenario->scene.space;
    const NbSnapshotTable *table = &run->live.table;
    size_t dimensions = (size_t)space->dimensions;
    NB_TRY(nbsim_read_array(run, "position", coordinates, table->rows * dimensions, error));
    for (size_t k = 0; k < table->rows * dimensions; k++) coordinates[k] -= space->box.min[k % dimensions];
    NbCloudSearch search = {&(NbCloud){space->dimensions, table->rows, coordinates},
                            .radius = radius > 0 ? radius : space->radius};
    for (int axis = 0; axis < 3; axis++)
        search.period[axis] = nb_space_periodic(space, axis) ? nb_space_side(space, axis) : 0;
    if (!run->live.finder)
        NB_TRY(nbsim_finder_create(nb_number(nb_gpu_info(run->gpu)->index).text, &run->live.finder, error));
    return nbsim_find_pairs(run->live.finder, &search, pairs, error);
}

NbStatus nbsim_find_neighbors(NbSimulation *simulation, double radius, NbPairs *pairs, NbError *error) {
    if (!(radius >= 0))
        return nb_fail(error, NB_BAD_INPUT, "the radius is %g; expected one above 0, or 0 for the model's",
                       radius);
    NB_TRY(read_table(simulation, false, error));
    double *coordinates = calloc(simulation->live.table.rows + 1, sizeof(double[3]));
    NbStatus status =
        coordinates ? find_pairs(simulation, radius, coordinates, pairs, error) : nb_fail_memory(error);
    free(coordinates);
    return status;
}
