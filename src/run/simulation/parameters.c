/* Setting the model's keys between steps. The scenario stays as it is: the run declares a plan of its own
 * from a copy of the scene, so that its constants, ramps and substeps are those of a scenario with the new
 * values. */
#include "run/simulation/live.h"

#include "models/ramps.h"

#include <stdlib.h>
#include <string.h>

struct NbParameters {
    NbKeyChange *changes; /* all so far, each path once */
    size_t count;
    NbScene scene; /* of which only the arena is its own */
    NbSetup setup;
    NbArena arena;
};

void nb_parameters_destroy(NbParameters *parameters) {
    if (!parameters) return;
    nb_arena_free(&parameters->scene.arena);
    nb_arena_free(&parameters->arena);
    free(parameters);
}

static const NbScene *scene_of(const NbSimulation *run) {
    return run->parameters ? &run->parameters->scene : &run->scenario->scene;
}

NbStatus nb_run_present_scene(const NbSimulation *run, NbArena *arena, NbScene *scene, NbError *error) {
    return nb_scene_with_keys(scene_of(run), run->clock.now, (NbList){0}, arena, scene, error);
}

/* ---- Setting ---- */

static bool has_path(const NbKeyChange *changes, size_t count, const char *path) {
    for (size_t k = 0; k < count; k++) {
        if (strcmp(changes[k].path, path) == 0) return true;
    }
    return false;
}

/* But for those that the later ones replace. */
static NbStatus keep_changes(NbParameters *made, NbList changes, NbList later, NbError *error) {
    for (size_t k = 0; k < changes.count; k++) {
        NbKeyChange change = ((const NbKeyChange *)changes.items)[k];
        if (has_path(later.items, later.count, change.path)) continue;
        change.path = nb_arena_copy(&made->arena, change.path);
        if (!change.path) return nb_fail_memory(error);
        made->changes[made->count++] = change;
    }
    return NB_OK;
}

static NbStatus refuse_count(NbError *error) {
    return nb_fail(error, NB_BAD_INPUT, "at most %d numbers of the model can be set in one run",
                   NB_MAX_PARAMETERS);
}

static NbStatus join_changes(const NbParameters *earlier, NbList changes, NbParameters *made,
                             NbError *error) {
    NbList before = earlier ? (NbList){earlier->changes, earlier->count} : (NbList){0};
    made->changes = nb_arena_allocate(&made->arena, before.count + changes.count, sizeof *made->changes);
    if (!made->changes) return nb_fail_memory(error);
    NB_TRY(keep_changes(made, before, changes, error));
    NB_TRY(keep_changes(made, changes, (NbList){0}, error));
    return made->count <= NB_MAX_PARAMETERS ? NB_OK : refuse_count(error);
}

static NbStatus declare(const NbSimulation *run, NbParameters *made, NbError *error) {
    const NbPlan *built = &run->scenario->setup.plan;
    NbStatus status = nb_scene_with_keys(&run->scenario->scene, 0, (NbList){made->changes, made->count},
                                         &made->arena, &made->scene, error);
    made->scene.arena = (NbArena){0};
    NB_TRY(status);
    made->setup = (NbSetup){.arena = &made->arena, .running = built};
    NB_TRY(nb_ramps_declare(&made->scene, &made->setup, error));
    NbPlan *plan = &made->setup.plan;
    if (!nb_plans_share_program(built, plan))
        return nb_fail(error, NB_BAD_INPUT,
                       "the run's program is built for the scenario's value; change it there");
    nb_plan_scale_excess(plan, built->dt);
    return NB_OK;
}

static NbStatus apply(NbSimulation *run, NbList changes, bool checks_step, NbError *error) {
    NbParameters *made = calloc(1, sizeof *made);
    if (!made) return nb_fail_memory(error);
    NbStatus status = join_changes(run->parameters, changes, made, error);
    if (status == NB_OK) status = declare(run, made, error);
    if (status == NB_OK && checks_step)
        status = nb_plan_count_substeps(&made->setup.plan, run->stepper.step.peak, &(uint32_t){0}, error);
    if (status != NB_OK) {
        nb_parameters_destroy(made);
        return status;
    }
    nb_parameters_destroy(run->parameters);
    run->parameters = made;
    run->unsaved = true;
    nb_live_forget(&run->live);
    return nb_stepper_change_plan(&run->stepper, &made->setup.plan, error);
}

/* These have done their work before the first step. */
static NbStatus refuse_first_value(const char *path, NbError *error) {
    const char *advice =
        nb_path_lies_within(path, "model.fields")      ? "assign the field's array"
        : nb_path_lies_within(path, "model.grid_cell") ? "change it in the scenario"
        : nb_path_lies_within(path, "model.grids") && strcmp(strrchr(path, '.'), ".start") == 0
            ? "assign the grid"
            : NULL;
    if (!advice) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "%s counts only at the start; %s instead", nb_excerpt(path).text,
                   advice);
}

static NbStatus check_and_apply(NbSimulation *run, const NbParameter *parameters, size_t count,
                                NbArena *arena, NbError *error) {
    NbKeyChange *changes = nb_arena_allocate(arena, count, sizeof *changes);
    if (!changes) return nb_fail_memory(error);
    for (size_t k = 0; k < count; k++) {
        NB_TRY(refuse_first_value(parameters[k].path, error));
        changes[k] = (NbKeyChange){parameters[k].path, parameters[k].value};
    }
    NbList list = {changes, count};
    NB_TRY(nb_constants_with_keys(scene_of(run), run->stepper.plan, run->clock.now, list, arena,
                                  &(NbConstants){0}, error));
    NbScene before, after;
    NB_TRY(nb_run_present_scene(run, arena, &before, error));
    NB_TRY(apply(run, list, true, error));
    NB_TRY(nb_run_present_scene(run, arena, &after, error));
    return nb_live_follow_speeds(run, &before, &after, error);
}

NbStatus nbsim_set_parameters(NbSimulation *simulation, const NbParameter *parameters, size_t count,
                              NbError *error) {
    NB_TRY(nb_live_require(simulation, "setting parameters", error));
    if (count == 0) return NB_OK;
    if (count > NB_MAX_PARAMETERS) return refuse_count(error);
    NbArena arena = {0};
    NbStatus status = check_and_apply(simulation, parameters, count, &arena, error);
    nb_arena_free(&arena);
    if (status == NB_BAD_INPUT)
        nb_error_prefix(error, "cannot set %s%s", nb_excerpt(parameters[0].path).text,
                        count > 1 ? " and the rest" : "");
    return status;
}

/* ---- Reading ---- */

/* Declaring fills in the defaults that follow from other keys. */
static NbStatus read_number(const NbSimulation *run, const char *path, double *value, NbArena *arena,
                            NbError *error) {
    NbScene scene;
    NB_TRY(nb_run_present_scene(run, arena, &scene, error));
    NbSetup setup = {.arena = arena, .running = run->stepper.plan, .wants_only_constants = true};
    NB_TRY(nb_modules_declare(&scene, &setup, error));
    const NbTable *table = &scene.model->table;
    const NbKey *key = NULL;
    if (strncmp(path, "model.", 6) == 0) {
        const double *number = nb_key_find_number(table, scene.model_keys, path + 6, &key);
        *value = number ? *number : NAN;
        if (number || nb_key_give_number(table, scene.model_keys, path + 6, scene.space.dimensions, &key))
            return NB_OK;
    }
    return nb_fail(error, NB_BAD_INPUT,
                   "\"%s\" is not the path of a real number in the model, such as model.radius",
                   nb_excerpt(path).text);
}

NbStatus nbsim_get_parameter(const NbSimulation *simulation, const char *path, double *value,
                             NbError *error) {
    NB_TRY(nb_live_require(simulation, "reading parameters", error));
    NbArena arena = {0};
    NbStatus status = read_number(simulation, path, value, &arena, error);
    nb_arena_free(&arena);
    return status;
}

/* ---- Checkpoints, in which each path is a line of one text ---- */

#define GROUP "parameters"

static void save(const NbParameters *parameters, NbState *state) {
    NbText paths = {0};
    double *values = nb_state_array(state, GROUP, &(NbArray){"values", NB_F64, parameters->count});
    for (size_t k = 0; values && k < parameters->count; k++) {
        nb_text_add(&paths, "%s\n", parameters->changes[k].path);
        values[k] = parameters->changes[k].value;
    }
    NbError error;
    if (paths.failed) nb_state_note(state, nb_fail_memory(&error), &error);
    nb_state_text(state, GROUP, "paths", nb_text_string(&paths));
    nb_text_free(&paths);
}

static NbStatus restore(NbSimulation *run, NbState *state, NbError *error) {
    NbArray shape = {"values", NB_F64};
    const double *values = nb_state_array(state, GROUP, &shape);
    char *path = nb_arena_copy(&state->arena, nb_state_text(state, GROUP, "paths", NULL));
    NB_TRY(nb_state_status(state, error));
    NbKeyChange *changes = nb_arena_allocate(&state->arena, shape.rows, sizeof *changes);
    if (!path || !changes) return nb_fail_memory(error);
    for (size_t k = 0; k < shape.rows; k++) {
        char *end = strchr(path, '\n');
        if (!end) return nb_fail(error, NB_BAD_INPUT, "/" GROUP " has more values than paths");
        *end = '\0';
        changes[k] = (NbKeyChange){path, values[k]};
        path = end + 1;
    }
    if (shape.rows == 0) return NB_OK;
    nb_text_add(&run->identity.notes, "%s stays %g, as a program set it between steps%s\n",
                nb_excerpt(changes[0].path).text, changes[0].value,
                shape.rows > 1 ? ", and so do the others that it set" : "");
    return apply(run, (NbList){changes, shape.rows}, false, error);
}

void nb_parameters_state(NbSimulation *run, NbState *state) {
    NbError error;
    if (!state->restoring && run->parameters) save(run->parameters, state);
    if (state->restoring && nb_state_holds(state, GROUP, "values"))
        nb_state_note(state, restore(run, state, &error), &error);
}
