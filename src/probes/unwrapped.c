/* The output field `unwrapped_position`: where a particle would be if periodic faces did not send it back. */
#include "engine/fields/saving.h"
#include "scene/module.h"

#define NAME "unwrapped_position"

/* The position less the travel is where the particle began, but for whole laps. */
static void unwrap(const void *context, const NbFrame *frame, size_t index, double point[3]) {
    const NbSpace *space = context;
    nb_frame_position(frame, space, index, point);
    for (int axis = 0; axis < 3; axis++) {
        if (!nb_space_periodic(space, axis)) continue;
        int64_t size = space->size[axis],
                start = nb_frame_fixed(frame, index, axis) - frame->travel[index][axis];
        int64_t laps = ((start & (size - 1)) - start) / size;
        point[axis] += (double)laps * nb_space_side(space, axis);
    }
}

static bool has_laps(const NbScene *scene) {
    const NbSpace *space = &scene->space;
    return nb_space_periodic(space, 0) || nb_space_periodic(space, 1) || nb_space_periodic(space, 2);
}

static NbStatus add_view(NbScene *scene, NbError *error) {
    if (nb_fields_find(&scene->fields, NAME))
        return nb_fail(error, NB_BAD_INPUT,
                       "model.fields has " NAME ", which output.fields has too; rename it");
    scene->fields.keeps_travel |= has_laps(scene);
    const char *unit = scene->model->family->si_units ? "m" : "length";
    return nb_fields_add(
        &scene->fields,
        (NbField){NAME, NB_VIEW, NB_F64, 3, unit, .context = &scene->space, .view_point = unwrap}, error);
}

static void add_field(NbScene *scene, NbProblems *problems) {
    NbError error;
    nb_problems_note(problems, add_view(scene, &error), &error);
}

/* ---- A resumed run may ask for it though the laps so far were not counted ---- */

typedef struct {
    bool starts_late;
} Laps;

static NbStatus start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    (void)part, (void)scene, (void)stepper, (void)error;
    return NB_OK;
}

static void note_resuming(void *part, NbState *state) {
    if (state->restoring) ((Laps *)part)->starts_late = !nb_particles_have_travel(state);
}

static void warn_of_late_start(void *part, double time, NbWarnings *warnings) {
    Laps *laps = part;
    if (laps->starts_late)
        nb_warn(warnings,
                NAME " counts laps only from the step to time %.15g, since output.fields lacked it when the "
                     "run was last stopped. Do not compare it with that of an earlier snapshot",
                time);
    laps->starts_late = false;
}

const NbModule nb_unwrapped_position_module = {.plan = {[NB_PLAN_FIELDS] = add_field},
                                               .is_used = has_laps,
                                               .run_size = sizeof(Laps),
                                               .start = start,
                                               .state = note_resuming,
                                               .watch = warn_of_late_start};
