/* Adding and removing agents between steps, with the velocities that their model expects. */
#include "run/simulation/live.h"

#include "engine/stages/births.h"
#include "groups/groups.h"
#include "models/agents/agents.h"
#include "run/scenario/budget.h"
#include "scene/group_names.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static NbStatus require_agents(const NbSimulation *run, const char *what, NbError *error) {
    if (run->scenario->scene.model->family != &nb_agent_family)
        return nb_fail(error, NB_BAD_INPUT, "%s needs a model of agents; water enters and leaves by openings",
                       what);
    NB_TRY(nb_live_require(run, what, error));
    if (!nb_births_are_due(&run->stepper)) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "%s must wait for the births that the run had no room for; take 0 steps first", what);
}

NbStatus nbsim_find_species(const NbSimulation *simulation, const char *name, size_t *species,
                            NbError *error) {
    return nb_find_group(&simulation->scenario->scene, "species", name, NULL, species, error);
}

/* Of those that the frame holds. */
static float top_speed_of(const NbFrame *frame) {
    double top = 0;
    for (size_t k = 0; k < frame->count; k++) {
        const float *velocity = frame->velocity[k];
        top = fmax(top, nb_length((double[3]){velocity[0], velocity[1], velocity[2]}));
    }
    return (float)top;
}

/* ---- Speeds that agents keep ---- */

/* 0 in a model whose agents keep none. */
static double kept_speed(const NbScene *scene, size_t species) {
    if (scene->scale.speed == 0) return 0;
    double speed = nb_species_speed(scene, nb_species_of(scene, scene->model_keys), species);
    if (isnan(speed)) speed = nb_scene_group(scene, species)->speed;
    return fmax(isnan(speed) ? scene->scale.speed : speed, NB_LEAST_SPEED);
}

NbStatus nb_live_follow_speeds(NbSimulation *run, const NbScene *before, const NbScene *after,
                               NbError *error) {
    bool differs = false;
    for (size_t k = 0; k < after->groups.count; k++) differs |= kept_speed(before, k) != kept_speed(after, k);
    if (!differs) return NB_OK;
    NB_TRY(nb_live_read_table(run, false, error));
    NbFrame *frame = &run->live.frame;
    for (size_t k = 0; k < frame->count; k++) {
        float *own = frame->velocity[k];
        double velocity[3] = {own[0], own[1], own[2]};
        nb_start_velocity(after, frame->id[k][0], kept_speed(after, (size_t)nb_frame_species(frame, k)), NAN,
                          velocity);
        for (int axis = 0; axis < 3; axis++) own[axis] = (float)velocity[axis];
    }
    nb_live_forget(&run->live);
    run->stepper.step.peak[NB_PEAK_SPEED] = top_speed_of(frame);
    return nb_store_write(&run->store, run->store.set[NB_MOBILE].first, frame, error);
}

/* ---- Adding ---- */

typedef struct {
    const NbSimulation *run;
    NbScene scene; /* with the keys as they are now */
    const double *positions, *velocities, *species;
    const double *fields[NB_MAX_FIELDS]; /* for each of the scene's; NULL if it is not given */
    NbFrame frame;
    NbArena arena;
} Newcomers;

/* NULL if there can be no such array. */
static const double **place_of(Newcomers *all, const char *name) {
    const NbField *field = nb_live_find_field(all->run, name);
    if (field)
        return field->role == NB_STATE ? &all->fields[field - all->run->scenario->scene.fields.rows] : NULL;
    return strcmp(name, "position") == 0   ? &all->positions
           : strcmp(name, "velocity") == 0 ? &all->velocities
           : strcmp(name, "species") == 0  ? &all->species
                                           : NULL;
}

static NbStatus refuse_array(Newcomers *all, const char *name, NbError *error) {
    nb_error_set(error, "new agents cannot be given \"%s\"; they take", nb_excerpt(name).text);
    for (size_t k = 0, listed = 0; nbsim_array_name(all->run, k); k++) {
        const char *other = nbsim_array_name(all->run, k);
        if (place_of(all, other)) nb_error_append(error, "%s %s", listed++ ? "," : "", other);
    }
    return NB_BAD_INPUT;
}

static NbStatus take_arrays(Newcomers *all, const NbAgentArray *arrays, size_t count, NbError *error) {
    for (const NbAgentArray *array = arrays; count--; array++) {
        const double **place = place_of(all, array->name);
        if (!place) return refuse_array(all, array->name, error);
        if (*place) return nb_fail(error, NB_BAD_INPUT, "%s is given twice; keep one", array->name);
        *place = array->values;
    }
    return NB_OK;
}

static NbStatus take_vector(const Newcomers *all, const char *name, const double *rows, size_t row,
                            double vector[3], NbError *error) {
    size_t dimensions = (size_t)all->scene.space.dimensions;
    memcpy(vector, rows + row * dimensions, dimensions * sizeof *vector);
    return nb_live_check_finite(name, vector, dimensions, error);
}

static NbStatus find_velocity(const Newcomers *all, size_t row, uint64_t id, NbParticle *agent,
                              NbError *error) {
    const NbGroup *group = nb_scene_group(&all->scene, agent->tag);
    double velocity[3] = {0};
    if (all->velocities) {
        NB_TRY(take_vector(all, "velocity", all->velocities, row, velocity, error));
        NB_TRY(nb_live_check_heading(&all->scene, velocity, error));
    } else if (group->velocity.components > 0) {
        memcpy(velocity, group->velocity.at, sizeof velocity);
    }
    nb_start_velocity(&all->scene, id, kept_speed(&all->scene, agent->tag),
                      all->velocities ? NAN : group->speed, velocity);
    for (int axis = 0; axis < 3; axis++) agent->velocity[axis] = (float)velocity[axis];
    return NB_OK;
}

static NbStatus start_fields(Newcomers *all, size_t row, NbError *error) {
    const NbFields *fields = &all->scene.fields;
    NbFrame *frame = &all->frame;
    size_t species = (size_t)nb_frame_species(frame, row);
    nb_fields_start(fields, species, nb_frame_state(frame, row));
    for (size_t k = 0; k < fields->count; k++) {
        if (!all->fields[k]) continue;
        const NbField *field = &fields->rows[k];
        const double *values = all->fields[k] + row * field->width;
        NB_TRY(nb_live_check_finite(field->name, values, field->width, error));
        NB_TRY(nb_live_set_field(frame, row, field, values, error));
    }
    nb_fields_draw(fields, species, all->scene.seed, frame->id[row][0], nb_frame_state(frame, row));
    return NB_OK;
}

static NbStatus make_agent(Newcomers *all, size_t row, NbError *error) {
    uint64_t id = all->run->stepper.population.next_id + row;
    double species = all->species ? all->species[row] : 0;
    NB_TRY(nb_live_check_species(&all->scene, species, error));
    NbParticle agent = {.tag = (uint32_t)species};
    NB_TRY(take_vector(all, "position", all->positions, row, agent.position, error));
    NB_TRY(nb_live_check_position(all->run, agent.position, error));
    NB_TRY(find_velocity(all, row, id, &agent, error));
    nb_frame_set(&all->frame, &all->scene.space, row, &agent, id);
    return start_fields(all, row, error);
}

static NbStatus require_room(NbSimulation *run, size_t count, NbError *error) {
    if (run->most_particles == 0)
        run->most_particles = nb_budget_most_mobile(run->scenario, nb_gpu_info(run->gpu));
    uint64_t present = nbsim_progress(run).particles;
    if ((double)present + (double)count <= run->most_particles) return NB_OK;
    return nb_fail(error, NB_NO_RESOURCES,
                   "cannot add %zu agents to %" PRIu64 ", since there is memory for %.0f in all", count,
                   present, run->most_particles);
}

/* Exact sums take their scale from the peak speed, and so may the number of substeps. */
static NbStatus admit(NbSimulation *run, const NbFrame *frame, NbError *error) {
    NbStepper *stepper = &run->stepper;
    float peak[NB_PEAK_COUNT];
    memcpy(peak, stepper->step.peak, sizeof peak);
    peak[NB_PEAK_SPEED] = fmaxf(nbsim_progress(run).particles ? peak[NB_PEAK_SPEED] : 0, top_speed_of(frame));
    NbStatus status = nb_plan_count_substeps(stepper->plan, peak, &(uint32_t){0}, error);
    if (status != NB_OK) nb_error_prefix(error, "the new agents are too fast");
    NB_TRY(status);
    nb_live_forget(&run->live);
    NB_TRY(nb_search_add(&run->search, frame, frame->count, INFINITY, error));
    memcpy(stepper->step.peak, peak, sizeof peak);
    stepper->population.next_id += frame->count;
    stepper->population.born += frame->count;
    run->unsaved = true;
    return NB_OK;
}

static NbStatus add(NbSimulation *run, Newcomers *all, size_t count, NbError *error) {
    if (!all->positions) return nb_fail(error, NB_BAD_INPUT, "new agents need a position");
    NB_TRY(require_room(run, count, error));
    NB_TRY(nb_run_present_scene(run, &all->arena, &all->scene, error));
    NB_TRY(nb_frame_resize(&all->frame, count, error));
    for (size_t row = 0; row < count; row++) {
        NbStatus status = make_agent(all, row, error);
        if (status != NB_OK) nb_error_prefix(error, "row %zu of the new agents", row);
        NB_TRY(status);
    }
    return admit(run, &all->frame, error);
}

NbStatus nbsim_add_agents(NbSimulation *simulation, size_t count, const NbAgentArray *arrays,
                          size_t array_count, int64_t *first_id, NbError *error) {
    NB_TRY(require_agents(simulation, "adding particles", error));
    Newcomers all = {simulation, .frame = {simulation->store.fields}};
    NB_TRY(take_arrays(&all, arrays, array_count, error));
    if (first_id) *first_id = (int64_t)simulation->stepper.population.next_id;
    NbStatus status = count > 0 ? add(simulation, &all, count, error) : NB_OK;
    nb_frame_free(&all.frame);
    nb_arena_free(&all.arena);
    return status;
}

/* ---- Removing ---- */

static int compare_ids(const void *left, const void *right) {
    int64_t a = *(const int64_t *)left, b = *(const int64_t *)right;
    return (a > b) - (a < b);
}

static NbStatus flag_removed(NbLive *live, const int64_t *ids, size_t count, NbError *error) {
    const int64_t *present = live->table.arrays[0].data;
    for (size_t k = 0; k < count; k++) {
        const int64_t *found = bsearch(&ids[k], present, live->table.rows, sizeof *present, compare_ids);
        if (!found) return nb_fail(error, NB_BAD_INPUT, "no agent has the id %" PRId64 " now", ids[k]);
        live->frame.high[live->table.order[found - present]][3] |= NB_REMOVED;
    }
    return NB_OK;
}

NbStatus nbsim_remove_agents(NbSimulation *simulation, const int64_t *ids, size_t count, NbError *error) {
    NB_TRY(require_agents(simulation, "removing particles", error));
    if (count == 0) return NB_OK;
    NbLive *live = &simulation->live;
    NB_TRY(nb_live_read_table(simulation, false, error));
    NbStatus status = flag_removed(live, ids, count, error);
    nb_live_forget(live);
    NB_TRY(status);
    nb_frame_drop_removed(&live->frame);
    simulation->withdrawn += live->table.rows - live->frame.count;
    simulation->unsaved = true;

    /* If the fastest has gone, its speed would only cost the sums digits. The device rounds speeds otherwise.
     */
    float *peak = &simulation->stepper.step.peak[NB_PEAK_SPEED], top_speed = top_speed_of(&live->frame);
    if (1.001F * top_speed < *peak) *peak = top_speed;
    return nb_search_keep_only(&simulation->search, &live->frame, error);
}
