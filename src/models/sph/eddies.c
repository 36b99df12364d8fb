/* The eddy viscosity that carries a wall's friction out into the stream. */
#include "models/sph/friction.h"

static const NbField field = {"eddies", NB_STATE, NB_F32, NB_RECORD_WIDTH, .is_hidden = true};

static const NbStage stage = {"eddies",
                              NB_PHASE_FIELDS,
                              .sums = NB_NAMES("unused"),
                              .over = NB_MOBILE,
                              .with = NB_ALL_SETS,
                              .reads = NB_NAMES("eddies"),
                              .writes = NB_NAMES("eddies", "spin"),
                              .chooses = true};

static void add_field(NbScene *scene, NbProblems *problems) {
    NbError error;
    if (problems->count == 0 && nb_walls_shed_eddies(scene))
        nb_problems_note(problems, nb_fields_add(&scene->fields, field, &error), &error);
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    NbStage own = stage;
    own.every = nb_held_steps(scene);
    nb_plan_stage(&setup->plan, own);
    nb_plan_switch(&setup->plan, "EDDIES", 1);
    nb_plan_file(&setup->plan, NB_RULES, "models/sph/eddies.cl");
    return NB_OK;
}

const NbModule nb_eddies_module = {&nb_fluid_family, .plan = {[NB_PLAN_EXTRAS] = add_field},
                                   .is_used = nb_walls_shed_eddies, .declare = declare};
