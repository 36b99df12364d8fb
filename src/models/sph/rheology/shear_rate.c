/* The output field `shear_rate`, of any fluid. */
#include "models/sph/rheology/rheology.h"

static const NbField field = {"shear_rate", NB_ON_DEMAND, NB_F32, 1, "1/s"};

static const NbStage stage = {"shear_rate",
                              NB_PHASE_ON_DEMAND,
                              .sums = NB_NAMES(NB_FIT_SUMS),
                              .has_factors = true,
                              .over = NB_MOBILE,
                              .with = NB_SET_BIT(NB_MOBILE),
                              .writes = NB_NAMES("shear_rate")};

static void add_field(NbScene *scene, NbProblems *problems) {
    NbError error;
    nb_problems_note(problems, nb_fields_add(&scene->fields, field, &error), &error);
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    nb_plan_stage(&setup->plan, stage);
    if (!nb_has_stressed_fluids(scene))
        nb_plan_file(&setup->plan, NB_HELPERS, "models/sph/rheology/tensors.cl");
    nb_plan_file(&setup->plan, NB_RULES, "models/sph/rheology/shear_rate.cl");
    return NB_OK;
}

const NbModule nb_shear_rate_module = {&nb_fluid_family, .plan = {[NB_PLAN_FIELDS] = add_field},
                                       .declare = declare};
