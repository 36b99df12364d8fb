/* The outside forces as a module. */
#include "models/sph/forces/forces.h"
#include "models/sph/water.h"
#include "solids/walls.h"

#include <string.h>

extern const NbModule nb_forces_module;

static NbForces *forces_of(const NbScene *scene) {
    return nb_scene_part(scene, &nb_forces_module);
}

static bool is_used(const NbScene *scene) {
    return scene->forces.count > 0;
}

static void refuse(const NbScene *scene, NbProblems *problems) {
    NbError error;
    if (is_used(scene))
        nb_problems_note(problems, nb_fail(&error, NB_BAD_INPUT, "forces need a fluid model; remove them"),
                         &error);
}

static void warn_of_misplaced_damper(NbScene *scene, const NbVariant *force, size_t index) {
    double farthest = NAN, corner[3];
    for (int k = 0; k < 8; k++) {
        nb_box_corner(&scene->space.box, k, corner);
        farthest = fmax(farthest, nb_damper_way(force, corner));
    }
    if (isnan(farthest)) return;
    if (farthest < 0.5)
        nb_text_add(&scene->warnings,
                    "forces.%zu: most of this damping zone is outside the domain, so it will be weak\n",
                    index);
    for (const NbSolid *solid = scene->solids; solid < scene->solids + scene->solid_count; solid++) {
        if (nb_motion_makes_waves(&solid->motion) && nb_damper_way(force, solid->motion.center) > 0)
            nb_text_add(&scene->warnings,
                        "forces.%zu: this damping zone covers a wave maker; are from and to swapped?\n",
                        index);
    }
}

static void plan_forces(NbScene *scene, NbProblems *problems) {
    NbForces *forces = forces_of(scene);
    nb_forces_create(forces, scene->forces, &scene->space, &scene->arena, problems);
    for (size_t k = 0; forces->records && k < forces->items.count; k++) {
        nb_record_report(&forces->records[k], "forces", k, &scene->notes, &scene->warnings);
        warn_of_misplaced_damper(scene, (const NbVariant *)forces->items.items + k, k);
    }
    scene->driven_speed = fmax(scene->driven_speed, forces->top_speed);
}

static NbStatus settle(NbScene *scene, NbError *error) {
    (void)error;
    const NbWater *water = nb_water_of(scene);
    double wave_speed = sqrt(nb_length(scene->scale.gravity) * water->depth);
    nb_forces_settle(forces_of(scene), wave_speed > 0 ? wave_speed : water->sound_speed / 10);
    return NB_OK;
}

static void check_end(NbScene *scene, double end, NbProblems *problems) {
    const NbForces *forces = forces_of(scene);
    for (size_t k = 0; k < forces->items.count; k++) {
        NbError error;
        NbStatus status = nb_record_check_times(&forces->records[k], end, &error);
        if (status != NB_OK) nb_error_prefix(&error, "forces.%zu.file", k);
        nb_problems_note(problems, status, &error);
    }
}

/* ---- The run ---- */

typedef struct {
    const NbScene *scene;
    NbWalls *walls;
    NbDeviceForces device;
    NbBuffer *device_zones;
    NbForceZones zones; /* what that holds */
} Acting;

/* With their values in the middle of the step. The zones change only when a force starts or stops, so few
 * steps write them. */
static NbStatus apply(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    Acting *acting = nb_stepper_part(stepper, &nb_forces_module);
    NbForceZones zones = acting->zones;
    nb_forces_apply(forces_of(acting->scene), &acting->scene->space, time->start + time->dt / 2,
                    &acting->device, &zones);
    nb_walls_accelerate(acting->walls, acting->device.acceleration);
    // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison,cert-*): the bytes are what the device gets
    if (memcmp(&zones, &acting->zones, sizeof zones) == 0) return NB_OK;
    acting->zones = zones;
    return nb_buffer_write(acting->device_zones, 0, sizeof zones, &zones, error);
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    NbPlan *plan = &setup->plan;
    nb_plan_switch(plan, "HAS_FORCES", 1);
    nb_plan_switch(plan, "HAS_DAMPERS", forces_of(scene)->has_dampers);
    nb_plan_bind(plan, NB_BY_VALUE, "NbDeviceForces", "forces");
    nb_plan_bind(plan, NB_READ_ONLY, "NbForceZones", "force_zones");
    nb_plan_stage(plan, (NbStage){"apply forces", NB_PHASE_PREPARE, .run = apply});
    nb_plan_file(plan, NB_TYPES, "models/sph/forces/abi.h");
    nb_plan_file(plan, NB_HELPERS, "models/sph/forces/forces.cl");
    return NB_OK;
}

static NbStatus start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    Acting *acting = part;
    acting->scene = scene;
    acting->walls = nb_walls_of(stepper);
    NB_TRY(nb_buffer_create(stepper->gpu, sizeof acting->zones, &acting->device_zones, error));
    nb_stepper_bind(stepper, NB_VALUE(forces, acting->device));
    nb_stepper_bind(stepper, NB_BUFFER(force_zones, acting->device_zones));
    return NB_OK;
}

/* Probes that are read before the next step need the last acceleration. */
static void visit_state(void *part, NbState *state) {
    Acting *acting = part;
    nb_state_values(state, "stepper", &(NbArray){"outside_acceleration", NB_F32, 3},
                    acting->device.acceleration);
    nb_walls_accelerate(acting->walls, acting->device.acceleration);
}

const NbModule nb_forces_module = {
    .family = &nb_fluid_family,
    .refuse = refuse,
    .size = sizeof(NbForces),
    .plan = {[NB_PLAN_EXTRAS] = plan_forces},
    .fill = {[NB_FILL_SETTLE] = settle},
    .check_end = check_end,
    .is_used = is_used,
    .declare = declare,
    .run_size = sizeof(Acting),
    .start = start,
    .state = visit_state,
};
