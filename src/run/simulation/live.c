#include "run/simulation/run.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

void nb_live_forget(NbLive *live) {
    live->table.array_count = 0;
}

void nb_live_destroy(NbLive *live) {
    nb_table_free(&live->table);
    nb_frame_free(&live->frame);
    nbsim_finder_destroy(live->finder);
}

static NbStatus read_table(NbSimulation *run, NbError *error) {
    NbLive *live = &run->live;
    if (live->table.array_count > 0) return NB_OK;
    if (run->is_spent)
        return nb_fail(error, NB_BAD_INPUT,
                       "the run in '%s' finished with no checkpoint, so only its files are left",
                       run->folder.path);
    NB_TRY(nb_require_alone(run, "access to the particles' arrays", error));
    NB_TRY(nb_store_read(&run->store, run->store.set[NB_MOBILE], &live->frame, error));
    NbStatus status =
        nb_table_make(&live->table, run->scenario, &(NbSnapshotSource){NB_MOBILE, &live->frame}, error);
    if (status != NB_OK) nb_live_forget(live);
    return status;
}

const char *nbsim_array_name(const NbSimulation *simulation, size_t index) {
    static const char *const always[] = {"id", "position", "velocity", "species"};
    const NbScenario *scenario = simulation->scenario;
    if (index < NB_COUNT(always)) return always[index];
    index -= NB_COUNT(always);
    if (index < scenario->setup.output_count) return scenario->setup.outputs[index].name;
    index -= scenario->setup.output_count;
    const NbNamedNumbers *fields = scenario->scene.scale.fields.items;
    for (size_t k = 0; k < scenario->scene.scale.fields.count; k++) {
        if (fields[k].name && index-- == 0) return fields[k].name;
    }
    return NULL;
}

static size_t columns_of(const NbSimulation *run, const NbArray *array) {
    return array->columns ? (size_t)run->scenario->scene.space.dimensions : 1;
}

static NbStatus find_array(NbSimulation *run, const char *name, size_t count, const NbArray **found,
                           NbError *error) {
    NB_TRY(read_table(run, error));
    const NbSnapshotTable *table = &run->live.table;
    for (*found = table->arrays; *found < table->arrays + table->array_count; ++*found) {
        if (strcmp((*found)->name, name) != 0) continue;
        if (count == table->rows * columns_of(run, *found)) return NB_OK;
        return nb_fail(error, NB_BAD_INPUT, "%s has %zu values for each of %zu particles, not %zu in all",
                       name, columns_of(run, *found), table->rows, count);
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
    size_t columns = columns_of(simulation, array);
    for (size_t k = 0; k < count; k++)
        values[k] = value_at(array, array->columns ? k / columns * array->columns + k % columns : k);
    return NB_OK;
}

/* ---- Writing. Each changes one particle of the frame. ---- */

/* Or else a boid would make captures along a path that it never took. */
static void forget_last_move(NbSimulation *run, size_t index) {
    if (run->scenario->setup.captures) run->live.frame.velocity[index][3] = 0;
}

static NbStatus set_position(NbSimulation *run, size_t index, const double *given, NbError *error) {
    const NbScene *scene = &run->scenario->scene;
    double point[3] = {given[0], given[1], scene->space.dimensions == 3 ? given[2] : 0}, now[3], drawn[3];
    nb_frame_position(&run->live.frame, &scene->space, index, now);
    if (nb_distance(point, now) == 0) return NB_OK;
    NB_TRY(nb_require_in_domain(&scene->space, point, "its position", error));
    for (size_t k = 0; k < scene->solid_count; k++) {
        NbTransform pose = nb_bodies_pose(&run->stepper.walls.bodies, k, run->clock.now);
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

static NbStatus set_field(NbSimulation *run, size_t index, size_t field, double value, NbError *error) {
    const NbSceneFacts *facts = &run->scenario->scene.facts;
    /* The kernels' sums are scaled for the temperatures at the start. */
    if (facts->has_heat && fabs(value - facts->temperature) > 1.001 * facts->temperature_range)
        return nb_fail(
            error, NB_BAD_INPUT,
            "its temperature %g is over %g from model.temperature; give some group or solid one as extreme",
            value, facts->temperature_range);
    nb_frame_extra(&run->live.frame, index)[field] = (float)value;
    return NB_OK;
}

static NbStatus change_frame(NbSimulation *run, const NbArray *array, const double *values, float *top_speed,
                             NbError *error) {
    NbList fields = run->scenario->scene.scale.fields;
    size_t columns = columns_of(run, array), field = 0;
    while (field < fields.count && ((const NbNamedNumbers *)fields.items)[field].name != array->name) field++;
    if (!array->columns && field == fields.count)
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
            : !array->columns                      ? set_field(run, index, field, *values, error)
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
    NB_TRY(read_table(simulation, error));
    double *coordinates = calloc(simulation->live.table.rows + 1, sizeof(double[3]));
    NbStatus status =
        coordinates ? find_pairs(simulation, radius, coordinates, pairs, error) : nb_fail_memory(error);
    free(coordinates);
    return status;
}
