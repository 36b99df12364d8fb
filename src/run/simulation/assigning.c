/* Assigning a whole array. The frame is changed particle by particle, and goes to the device once all is
 * well. */
#include "run/simulation/live.h"

#include "models/agents/agents.h"
#include "solids/walls.h"

#include <inttypes.h>
#include <string.h>

/* ---- Checking values ---- */

NbStatus nb_live_check_finite(const char *name, const double *values, size_t count, NbError *error) {
    for (size_t k = 0; k < count; k++) {
        if (!(fabs(values[k]) <= NB_LARGEST))
            return nb_fail(error, NB_BAD_INPUT, "its %s is not finite, or is over %g", name, NB_LARGEST);
    }
    return NB_OK;
}

NbStatus nb_live_check_position(const NbSimulation *run, const double point[3], NbError *error) {
    const NbScene *scene = &run->scenario->scene;
    double drawn[3];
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
    return NB_OK;
}

NbStatus nb_live_check_heading(const NbScene *scene, const double velocity[3], NbError *error) {
    if (scene->scale.speed == 0 || nb_length(velocity) >= NB_LEAST_SPEED / 2) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "its velocity is zero, and this model needs a heading");
}

NbStatus nb_live_check_species(const NbScene *scene, double species, NbError *error) {
    if (species >= 0 && species < (double)scene->groups.count && species == floor(species)) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "its species is %g; expected the index of one of the %zu groups in particles", species,
                   scene->groups.count);
}

NbStatus nb_live_set_field(NbFrame *frame, size_t index, const NbField *field, const double *values,
                           NbError *error) {
    for (size_t k = 0; k < field->width; k++) {
        if (field->check) NB_TRY(field->check(field->context, values[k], error));
        nb_frame_state(frame, index)[field->word + k] = (float)values[k];
    }
    return NB_OK;
}

/* ---- Each of these changes one particle ---- */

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
    double point[3] = {given[0], given[1], scene->space.dimensions == 3 ? given[2] : 0}, now[3];
    nb_frame_position(&run->live.frame, &scene->space, index, now);
    if (nb_distance(point, now) == 0) return NB_OK;
    NB_TRY(nb_live_check_position(run, point, error));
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
    NB_TRY(nb_live_check_heading(scene, velocity, error));
    for (int axis = 0; axis < 3; axis++) own[axis] = (float)velocity[axis];
    forget_last_move(run, index);
    *top_speed = fmaxf(*top_speed, (float)nb_length(velocity));
    return NB_OK;
}

static NbStatus set_species(NbSimulation *run, size_t index, double species, NbError *error) {
    NB_TRY(nb_live_check_species(&run->scenario->scene, species, error));
    NbFrame *frame = &run->live.frame;
    if (nb_frame_species(frame, index) != (int32_t)species) forget_last_move(run, index);
    frame->low[index][3] = (nb_frame_tag(frame, index) & ~(NB_MAX_SPECIES - 1)) | (int32_t)species;
    return NB_OK;
}

/* ---- The whole array ---- */

static NbStatus change_frame(NbSimulation *run, const NbArray *array, const double *values, float *top_speed,
                             NbError *error) {
    const NbField *field = nb_live_find_field(run, array->name);
    size_t columns = nbsim_array_width(run, array->name);
    bool is_species =
        strcmp(array->name, "species") == 0 && run->scenario->scene.model->family == &nb_agent_family;
    bool is_position = strcmp(array->name, "position") == 0;
    if (field ? field->role != NB_STATE : !array->columns && !is_species)
        return nb_fail(error, NB_BAD_INPUT,
                       "%s cannot be written; position, velocity, temperature, a rule's fields and the "
                       "species of agents can",
                       array->name);
    for (size_t row = 0; row < array->rows; row++, values += columns) {
        size_t index = run->live.table.order[row];
        NbStatus status = nb_live_check_finite(array->name, values, columns, error);
        if (status == NB_OK)
            status = field         ? nb_live_set_field(&run->live.frame, index, field, values, error)
                     : is_species  ? set_species(run, index, *values, error)
                     : is_position ? set_position(run, index, values, error)
                                   : set_velocity(run, index, values, top_speed, error);
        if (status != NB_OK) nb_error_prefix(error, "particle %" PRIu64, run->live.frame.id[index][0]);
        NB_TRY(status);
    }
    return NB_OK;
}

NbStatus nbsim_write_array(NbSimulation *simulation, const char *name, const double *values, size_t count,
                           NbError *error) {
    const NbArray *array = NULL;
    NB_TRY(nb_live_find_array(simulation, name, count, &array, error));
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
