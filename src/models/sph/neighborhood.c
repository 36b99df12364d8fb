/* The stage that looks at each particle's neighborhood every few steps, and what it keeps for the steps
 * between. */
#include "models/sph/friction.h"
#include "models/sph/kernel.h"
#include "models/sph/sound.h"

/* kernels/models/sph/neighborhood.cl says what each holds. */
static double unset = NAN;
static const NbField fields[] = {
    {"strain", NB_STATE, NB_F32, NB_RECORD_WIDTH, .is_hidden = true},
    {"shear", NB_STATE, NB_F32, NB_RECORD_WIDTH, .is_hidden = true},
    {"spin", NB_STATE, NB_F32, NB_RECORD_WIDTH, .is_hidden = true},
    {"held", NB_STATE, NB_F32, NB_RECORD_WIDTH, .is_hidden = true},
    {"drift", NB_STATE, NB_F32, NB_RECORD_WIDTH, .is_hidden = true, .start = {&unset, 1}}};

static const NbStage stage = {"neighborhood",
                              NB_PHASE_FIELDS,
                              .sums = NB_NAMES("ux", "uy", "uz", "vx", "vy", "vz", "wx", "wy", "wz",
                                               "shift_x", "shift_y", "shift_z", "support", "packing",
                                               "exposure", "overhang", "x", "y", "z"),
                              .rough_sums = 16,
                              .has_factors = true,
                              .begins = true,
                              .over = NB_MOBILE,
                              .with = NB_ALL_SETS,
                              .reads = NB_NAMES("strain", "shear", "spin"),
                              .writes = NB_NAMES("strain", "shear", "spin", "held", "drift", "velocity")};

static void add_fields(NbScene *scene, NbProblems *problems) {
    NbError error;
    for (size_t k = 0; k < NB_COUNT(fields); k++)
        nb_problems_note(problems, nb_fields_add(&scene->fields, fields[k], &error), &error);
}

/* ---- The lattice at a flat surface ---- */

static double top_support(double radii, int row) {
    return row >= 0 ? nb_kernel_slope(radii) * radii * radii : 0;
}

static double second_support(double radii, int row) {
    return top_support(radii, row + 1);
}

static double top_weight(double radii, int row) {
    return row >= 0 ? nb_kernel_weight(radii) : 0;
}

static double second_weight(double radii, int row) {
    return top_weight(radii, row + 1);
}

/* A particle is bare with a little more than the top row has, and covered with a little less than the second.
 */
static void add_surface(const NbScene *scene, NbPlan *plan) {
    double top = nb_lattice_sum(scene, top_support), gain = nb_lattice_sum(scene, second_support) - top;
    nb_plan_param(plan, "bare_support", top + 0.25 * gain);
    nb_plan_param(plan, "covered_support", top + 0.8 * gain);
    top = nb_lattice_sum(scene, top_weight);
    gain = nb_lattice_sum(scene, second_weight) - top;
    nb_plan_param(plan, "bare_weight", top + 0.65 * gain);
    nb_plan_param(plan, "covered_weight", top + 0.9 * gain);
}

/* ---- The packing at the start ---- */

/* Whole particles cannot fill a drawn volume exactly. So the density is drawn toward its sum less this
 * excess, and the water keeps the level that it was given. */
typedef struct {
    double excess;
    unsigned second_look;
    NbBuffer *sums;
    NbStepper *stepper;
} Packing;

#define MOST_EXCESS 0.02

extern const NbModule nb_neighborhood_module;

static double lattice_excess(const NbScene *scene) {
    return -(1 + nb_creep_of(scene)) * scene->mean_scalar;
}

static NbStatus measure_packing(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    (void)time;
    Packing *packing = nb_stepper_part(stepper, &nb_neighborhood_module);
    if (stepper->step.number != packing->second_look) return NB_OK;
    int64_t sums[2];
    NbArguments arguments = {{NB_BUFFER(sums, packing->sums)}};
    NB_TRY(nb_stepper_launch(stepper, "sum_packing", stepper->store->set[NB_MOBILE], &arguments, error));
    NB_TRY(nb_buffer_read(packing->sums, 0, sizeof sums, sums, error));
    NB_TRY(nb_ranks_sum(stepper->ranks, sums, NB_COUNT(sums), error));
    if (sums[1] > 0) packing->excess = nb_clamp((double)sums[0] / (double)sums[1], -MOST_EXCESS, MOST_EXCESS);
    nb_stepper_set_param(stepper, "packing_excess", packing->excess);
    return NB_OK;
}

/* ---- The module ---- */

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    NbPlan *plan = &setup->plan;
    NbStage own = stage;
    own.every = nb_held_steps(scene);
    nb_plan_stage(plan, own);
    nb_plan_param(plan, "held_steps", own.every);
    nb_plan_param(plan, "packing_excess", lattice_excess(scene));
    /* Water that flows in has no part in that excess. */
    if (!plan->holds)
        nb_plan_stage(
            plan, (NbStage){"measure packing", NB_PHASE_FIELDS, .run = measure_packing, .every = own.every});
    nb_plan_local(plan, "float3", "borne");
    nb_plan_local(plan, "float3", "downward");
    nb_plan_local(plan, "float", "elbow");
    add_surface(scene, plan);
    nb_plan_file(plan, NB_RULES, "models/sph/neighborhood.cl");
    return NB_OK;
}

static NbStatus start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    Packing *packing = part;
    *packing = (Packing){lattice_excess(scene), nb_held_steps(scene), .stepper = stepper};
    return nb_buffer_create(stepper->gpu, 2 * sizeof(int64_t), &packing->sums, error);
}

static void visit_state(void *part, NbState *state) {
    static const NbStateField saved[] = {NB_SAVED("excess", Packing, excess), {0}};
    Packing *packing = part;
    if (state->restoring && !nb_state_holds(state, "packing", "excess")) return;
    nb_state_fields(state, "packing", saved, packing);
    nb_stepper_set_param(packing->stepper, "packing_excess", packing->excess);
}

const NbModule nb_neighborhood_module = {&nb_fluid_family,   .plan = {[NB_PLAN_FIELDS] = add_fields},
                                         .declare = declare, .run_size = sizeof(Packing),
                                         .start = start,     .state = visit_state};
