/* Thin walls as a module. setup/thin_walls.c finds them. */
#include "models/sph/water.h"

static const NbTerm terms[] = {{"reaction", "force", NB_NAMES("x", "y", "z")},
                               {"sides", "density",
                                NB_NAMES("thin_x", "thin_y", "thin_z", "thick_x", "thick_y", "thick_z",
                                         "edge", "rounding", "surround")}};

static bool is_used(const NbScene *scene) {
    return nb_solids_of(scene)->are_thin;
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    NbPlan *plan = &setup->plan;
    double spacings = 2 * nb_sph_keys(scene)->smoothing;
    nb_plan_switch(plan, "IMAGES", (int)ceil(spacings - 1e-9));
    for (size_t k = 0; k < NB_COUNT(terms); k++) nb_plan_term(plan, terms[k]);
    nb_plan_file(plan, NB_HELPERS, "models/sph/thin_walls/images.cl");
    nb_plan_file(plan, NB_RULES, "models/sph/thin_walls/terms.cl");
    return NB_OK;
}

const NbModule nb_thin_walls_module = {.family = &nb_fluid_family, .is_used = is_used, .declare = declare};
