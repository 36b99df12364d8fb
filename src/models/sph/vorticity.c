/* The output field `vorticity`: the curl of the water's velocity. */
#include "models/sph/water.h"

static const NbField field = {"vorticity", NB_ON_DEMAND, NB_F32, 3, "1/s"};

static const NbStage stage = {"vorticity",
                              NB_PHASE_ON_DEMAND,
                              .sums = NB_NAMES("xx", "xy", "xz", "yy", "yz", "zz", "ux", "uy", "uz", "vx",
                                               "vy", "vz", "wx", "wy", "wz"),
                              .over = NB_MOBILE,
                              .with = NB_SET_BIT(NB_MOBILE),
                              .writes = NB_NAMES("vorticity")};

static void add_field(NbScene *scene, NbProblems *problems) {
    NbError error;
    nb_problems_note(problems, nb_fields_add(&scene->fields, field, &error), &error);
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)scene, (void)error;
    nb_plan_stage(&setup->plan, stage);
    nb_plan_file(&setup->plan, NB_RULES, "models/sph/vorticity.cl");
    return NB_OK;
}

const NbModule nb_vorticity_module = {&nb_fluid_family, .plan = {[NB_PLAN_FIELDS] = add_field},
                                      .declare = declare};
