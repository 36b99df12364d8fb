/* The output field `neighbors`: how many particles, of both sets, are within the radius. */
#include "scene/module.h"

static const NbStage stage = {"neighbor_count",   NB_PHASE_ON_DEMAND,  .sums = NB_NAMES("neighbors"),
                              .over = NB_MOBILE,  .with = NB_ALL_SETS, .writes = NB_NAMES("neighbors"),
                              .is_in_range = true};

static void add_field(NbScene *scene, NbProblems *problems) {
    NbError error;
    nb_problems_note(problems,
                     nb_fields_add(&scene->fields, (NbField){"neighbors", NB_ON_DEMAND, NB_I32, 1}, &error),
                     &error);
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)scene, (void)error;
    nb_plan_stage(&setup->plan, stage);
    nb_plan_file(&setup->plan, NB_RULES, "models/neighbors.cl");
    return NB_OK;
}

const NbModule nb_neighbors_module = {.plan = {[NB_PLAN_FIELDS] = add_field}, .declare = declare};
