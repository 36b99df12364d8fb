/* The stress of mud and of very viscous fluids, as a module. */
#include "models/sph/kernel.h"
#include "models/sph/rheology/rheology.h"
#include "scene/fields.h"
#include "scene/origins.h"

/* A traction is at most this many times its stress, at a corner of the fluid. */
#define MOST_CORRECTION 4

/* A free solid with less than this share of the mass of a layer of fluid rings faster than the step allows.
 */
#define LIGHT_SOLID 0.25

/* It gives the second row of a lattice its 4 / 3. */
#define FAR_MIRROR 1.28

/* ---- Set-up ---- */

static NbStatus inherit(NbScene *scene, size_t index, const NbGroupTraits *traits, NbError *error) {
    NbGroup *group = (NbGroup *)scene->groups.items + index;
    bool has_own = group->rheology.values || !isnan(group->viscosity) || !isnan(group->shear_modulus);
    if (has_own || isnan(traits->consistency)) return NB_OK;
    if (isnan(traits->yield_stress) || isnan(traits->flow_index))
        return nb_fail(error, NB_BAD_INPUT, "/groups/consistency in '%s' is damaged", group->file);
    NbFlowCurve *curve = nb_arena_allocate(&scene->arena, 1, sizeof *curve);
    if (!curve) return nb_fail_memory(error);
    *curve = (NbFlowCurve){NAN, NAN, NAN};
    group->rheology = (NbVariant){0, curve};
    NB_TRY(nb_inherit_key(scene, index, "rheology.yield_stress", traits->yield_stress, error));
    NB_TRY(nb_inherit_key(scene, index, "rheology.consistency", traits->consistency, error));
    return nb_inherit_key(scene, index, "rheology.index", traits->flow_index, error);
}

static void refuse_gases(NbScene *scene, NbProblems *problems) {
    NbError error;
    for (size_t k = 0; problems->count == 0 && k < scene->groups.count; k++) {
        const NbFluid *fluid = &nb_water_of(scene)->fluids[scene->regions[k].material];
        if (fluid->is_gas && nb_fluid_is_mud(fluid))
            nb_problems_note(problems,
                             nb_fail(&error, NB_BAD_INPUT,
                                     "particles.%zu.rheology is for a liquid, and this group is light enough "
                                     "to be a gas; remove it, or check its density",
                                     k),
                             &error);
    }
}

#define RECORD(name)                                                                                         \
    { name, NB_STATE, NB_F32, NB_RECORD_WIDTH, .is_hidden = true }

/* kernels/models/sph/rheology/records.cl says what each holds. The last three are for 3D. */
static const NbField fields[] = {RECORD("traction_x"), RECORD("traction_y"), RECORD("deviator"),
                                 RECORD("yielding"),   RECORD("traction_z"), RECORD("deviator_3d"),
                                 RECORD("hourglass")};

/* For the shear waves, in the lightest fluid that has them and against the lightest free solid. */
static double longest_step(const NbScene *scene) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    const NbWater *water = nb_water_of(scene);
    double density = INFINITY;
    for (int k = 0; k < water->fluid_count; k++)
        if (water->fluids[k].is_stressed) density = fmin(density, water->fluids[k].density);
    density *= fmin(nb_solids_of(scene)->least_mass_ratio / LIGHT_SOLID, 1);
    return sph->cfl * nb_smoothing_length(sph) * sqrt(NB_SHEAR_STIFFNESS * density / water->shear_modulus);
}

/* Only the sound speed tells whether a viscosity is stiff, so the fields come this late. */
static NbStatus settle(NbScene *scene, NbError *error) {
    if (!nb_has_stressed_fluids(scene)) return NB_OK;
    const NbWater *water = nb_water_of(scene);
    for (const NbFluid *fluid = water->fluids; fluid < water->fluids + water->fluid_count; fluid++) {
        if (!nb_fluid_is_mud(fluid))
            scene->viscosity = fmax(scene->viscosity, fluid->curve.consistency / fluid->density);
    }
    double step = longest_step(scene);
    scene->longest_step = fmin(scene->longest_step, step);
    if (scene->fixed_step > step)
        return nb_fail(error, NB_BAD_INPUT,
                       "time.dt is %g, but the largest safe step for the stress of mud or of so high a "
                       "viscosity is %.3g; lower it, or leave it on \"auto\"",
                       scene->fixed_step, 0.995 * step);
    return nb_state_fields_append(scene, fields, scene->space.dimensions == 3 ? 7 : 4, error);
}

/* ---- Stages ---- */

#define SHARED_FIELDS "traction_x", "traction_y", "yielding"

static const NbStage stress_stage = {"stress",
                                     NB_PHASE_FIELDS,
                                     .sums =
                                         NB_NAMES(NB_FIT_SUMS, "x", "y", "z", "u", "v", "w", "wall_x",
                                                  "wall_y", "wall_z", "slip_x", "slip_y", "slip_z", "walls"),
                                     .rough_sums = 28,
                                     .has_factors = true,
                                     .over = NB_MOBILE,
                                     .with = NB_ALL_SETS,
                                     .reads = NB_NAMES("traction_x", "traction_y"),
                                     .writes = NB_NAMES(SHARED_FIELDS, "deviator")};
static const char *const writes_in_3d[] = {SHARED_FIELDS, "deviator",  "traction_z",
                                           "deviator_3d", "hourglass", NULL};

/* The density stage reads the mobility. */
static const NbTerm traction = {"traction", "force", NB_NAMES("x", "y", "z", "wall_x", "wall_y", "wall_z"),
                                NB_NAMES(SHARED_FIELDS, "traction_z")};
static const NbTerm leveling = {"leveling", "neighborhood",
                                NB_NAMES("x", "y", "z", "weight", "packing_x", "packing_y", "packing_z"),
                                .updates_last = true};
static const NbTerm wall_motion = {"wall_motion", "wall", NB_NAMES("unused"),
                                   .writes = NB_NAMES("traction_x", "traction_y")};

/* Over the particles of a flat wall, from the first row of fluid: the offset across it, and its square. */
static double first_offset(double radii, int row) {
    return row > 0 ? nb_kernel_slope(radii) * row : 0;
}

static double first_square(double radii, int row) {
    return first_offset(radii, row) * row;
}

/* A wall has this many times a particle's slip if the flow is linear: FAR_MIRROR, and a part that rises with
 * the square of the wall's mean offset. */
static void add_mirror(const NbScene *scene, NbPlan *plan) {
    double offset = nb_lattice_sum(scene, first_offset),
           first_row = 2 * nb_lattice_sum(scene, first_square) / offset;
    double nearness = offset * nb_kernel_gradient(scene) * scene->scale.spacing;
    nb_plan_param(plan, "far_mirror", FAR_MIRROR);
    nb_plan_param(plan, "near_mirror", (first_row - FAR_MIRROR) / (nearness * nearness));
}

/* No rate of shear comes near that of the sound speed over a spacing. */
static void add_constants(const NbScene *scene, NbPlan *plan) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    const NbWater *water = nb_water_of(scene);
    int stressed = 0, muds = 0;
    double most = 0;
    for (int k = 0; k < water->fluid_count; k++) {
        stressed |= water->fluids[k].is_stressed << k;
        muds |= nb_fluid_is_mud(&water->fluids[k]) << k;
        most = fmax(most, nb_flow_stress(&water->fluids[k], sph->sound_speed / sph->spacing));
    }
    nb_plan_switch(plan, "STRESSED_FLUIDS", stressed);
    nb_plan_switch(plan, "MUDS", muds);
    nb_plan_param(plan, "shear_modulus", water->shear_modulus / sph->density);
    nb_plan_param(plan, "most_traction", fmin(MOST_CORRECTION * most / sph->density, 1e30));
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    NbPlan *plan = &setup->plan;
    NbStage stage = stress_stage;
    if (scene->space.dimensions == 3) stage.writes = writes_in_3d;
    add_constants(scene, plan);
    add_mirror(scene, plan);
    nb_plan_stage(plan, stage);
    nb_plan_term(plan, traction);
    nb_plan_bind(plan, NB_READ_ONLY, "float4", "flow_curves");
    nb_plan_file(plan, NB_HELPERS, "models/sph/rheology/records.cl");
    nb_plan_file(plan, NB_HELPERS, "models/sph/rheology/tensors.cl");
    nb_plan_file(plan, NB_HELPERS, "models/sph/rheology/flow_curve.cl");
    nb_plan_file(plan, NB_RULES, "models/sph/rheology/walls.cl");
    nb_plan_file(plan, NB_RULES, "models/sph/rheology/stress.cl");
    nb_plan_file(plan, NB_RULES, "models/sph/rheology/forces.cl");
    if (plan->shifts) nb_plan_term(plan, leveling);
    if (plan->shifts) nb_plan_file(plan, NB_RULES, "models/sph/rheology/surface.cl");
    if (!nb_solids_of(scene)->move) return NB_OK;
    nb_plan_term(plan, wall_motion);
    nb_plan_file(plan, NB_RULES, "models/sph/rheology/wall_motion.cl");
    return NB_OK;
}

/* The flow curves are a buffer, which takes less of a kernel's arguments than their numbers would. */
static NbStatus start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    NbBuffer **buffer = part;
    const NbWater *water = nb_water_of(scene);
    double density = nb_sph_keys(scene)->density;
    float rows[NB_MAX_MATERIALS][NB_RECORD_WIDTH] = {{0}};
    for (int k = 0; k < water->fluid_count; k++) {
        NbFlowCurve curve = water->fluids[k].curve;
        rows[k][0] = (float)(curve.yield_stress / density);
        rows[k][1] = (float)log2(fmax(curve.consistency / density, 1e-100));
        rows[k][2] = (float)curve.index;
    }
    NB_TRY(nb_buffer_create_from(stepper->gpu, rows, sizeof rows, buffer, error));
    nb_stepper_bind(stepper, NB_BUFFER(flow_curves, *buffer));
    return NB_OK;
}

const NbModule nb_rheology_module = {.family = &nb_fluid_family,
                                     .inherit = inherit,
                                     .plan = {[NB_PLAN_EXTRAS] = refuse_gases},
                                     .fill = {[NB_FILL_SETTLE] = settle},
                                     .is_used = nb_has_stressed_fluids,
                                     .declare = declare,
                                     .run_size = sizeof(NbBuffer *),
                                     .start = start};
