#include "models/sph/coupling.h"

#include "models/sph/abi.h"
#include "models/sph/structures.h"
#include "models/sph/uplift.h"
#include "solids/walls.h"

extern const NbModule nb_coupling_module;

static const NbStage load_stage = {"load",
                                   NB_PHASE_ON_DEMAND,
                                   .sums = NB_NAMES("x", "y", "z", "about_x", "about_y", "about_z"),
                                   .over = NB_SOLID,
                                   .with = NB_SET_BIT(NB_MOBILE),
                                   .reads = NB_NAMES("strain", "shear", "spin", "held"),
                                   .begins = true};

static NbStatus sum_loads(NbStepper *stepper, NbBuffer *sums, NbLoadOrder order, NbError *error) {
    *(NbLoadOrder *)nb_stepper_part(stepper, &nb_coupling_module) = order;
    nb_stepper_bind(stepper, NB_BUFFER(load_totals, sums));
    NB_TRY(nb_uplift_send(stepper, error));
    NB_TRY(nb_stepper_run_stage(stepper, load_stage.name, order.free_only, error));
    return nb_uplift_add(stepper, error);
}

NbStatus nb_add_stage_sums(NbStepper *stepper, const char *stage, NbBuffer *sums, size_t first_sum,
                           NbError *error) {
    *(NbLoadOrder *)nb_stepper_part(stepper, &nb_coupling_module) = (NbLoadOrder){(uint32_t)first_sum};
    nb_stepper_bind(stepper, NB_BUFFER(load_totals, sums));
    return nb_stepper_run_stage(stepper, stage, false, error);
}

NbStatus nb_add_loads(NbStepper *stepper, NbBuffer *sums, size_t first_sum, NbError *error) {
    return sum_loads(stepper, sums, (NbLoadOrder){(uint32_t)first_sum}, error);
}

/* The free and the elastic solids feel the same pressures as the fluid is about to, so that momentum is kept.
 */
static NbStatus kick_bodies(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    NbWalls *walls = nb_walls_of(stepper);
    const NbWater *water = nb_water_of(walls->scene);
    bool is_wet = nb_stepper_has_any(stepper, NB_MOBILE);
    if (is_wet) NB_TRY(sum_loads(stepper, walls->loads, (NbLoadOrder){.free_only = true}, error));
    if (walls->elastics) NB_TRY(nb_structures_step(stepper, time, error));
    if (!nb_solids_of(walls->scene)->are_free) return NB_OK;
    if (is_wet) {
        NB_TRY(nb_walls_request_loads(walls, error));
        NB_TRY(nb_walls_take_loads(
            walls, time->dt * water->pressure_unit * water->volume / walls->scene->space.radius, false,
            error));
    }
    NB_TRY(nb_bodies_kick(&walls->bodies, walls->outside, time->dt, error));
    return nb_walls_aim(walls, time->now, time->ahead, error);
}

static NbStatus follow_first_move(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    return time->now > time->start ? nb_walls_place_stage(stepper, time, error) : NB_OK;
}

static NbStatus drift_bodies(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    NbWalls *walls = nb_walls_of(stepper);
    nb_bodies_drift(&walls->bodies, time->start, time->dt);
    return nb_stepper_has_any(stepper, NB_MOBILE) ? nb_walls_request_loads(walls, error) : NB_OK;
}

/* While the device is busy with the last pass. */
static NbStatus look_ahead(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    (void)time;
    return nb_bodies_look_ahead(&nb_walls_of(stepper)->bodies, error);
}

static NbStatus take_collisions(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    NbWalls *walls = nb_walls_of(stepper);
    const NbScene *scene = walls->scene;
    if (!nb_stepper_has_any(stepper, NB_MOBILE)) return NB_OK;
    double mass = nb_sph_keys(scene)->density * nb_water_of(scene)->volume;
    return nb_walls_take_loads(walls, mass * scene->space.radius / time->dt, true, error);
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    NbPlan *plan = &setup->plan;
    if (nb_walls_change(scene))
        nb_plan_stage(plan, (NbStage){"place walls again", NB_PHASE_MIDSTEP, .run = follow_first_move,
                                      .is_early = true});
    if (nb_solids_of(scene)->are_free || nb_solids_of(scene)->are_elastic)
        nb_plan_stage(plan, (NbStage){"kick bodies", NB_PHASE_COUPLE, .run = kick_bodies});
    if (nb_solids_of(scene)->are_free) {
        nb_plan_stage(plan,
                      (NbStage){"drift bodies", NB_PHASE_SECOND_MOVE, .run = drift_bodies, .is_early = true});
        nb_plan_stage(plan, (NbStage){"find contacts", NB_PHASE_FINISH, .run = look_ahead, .is_early = true});
        nb_plan_stage(plan, (NbStage){"take collisions", NB_PHASE_FINISH, .run = take_collisions});
    }
    if (!nb_water_finds_loads(scene)) return NB_OK;
    nb_plan_stage(plan, load_stage);
    nb_plan_bind(plan, NB_BY_VALUE, "NbLoadOrder", "load_order");
    nb_plan_bind(plan, NB_READ_WRITE, "uint", "load_totals");
    nb_plan_file(plan, NB_RULES, "models/sph/loads.cl");
    return NB_OK;
}

static NbStatus start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    (void)scene, (void)error;
    nb_stepper_bind(stepper, NB_VALUE(load_order, *(NbLoadOrder *)part));
    nb_stepper_bind(stepper, NB_BUFFER(load_totals, nb_walls_of(stepper)->loads));
    return NB_OK;
}

const NbModule nb_coupling_module = {
    .family = &nb_fluid_family, .declare = declare, .run_size = sizeof(NbLoadOrder), .start = start};
