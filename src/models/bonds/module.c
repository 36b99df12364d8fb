/* Elastic groups as a module, with their probe. They are water whose particles are tied by springs. */
#include "models/bonds/bonds.h"
#include "probes/prober.h"
#include "scene/origins.h"

static NbStatus inherit(NbScene *scene, size_t group, const NbGroupTraits *traits, NbError *error) {
    NB_TRY(nb_inherit_key(scene, group, "shear_modulus", traits->shear_modulus, error));
    if (isnan(nb_scene_group(scene, group)->shear_modulus)) return NB_OK;
    return nb_inherit_key(scene, group, "breaking_strain", traits->breaking_strain, error);
}

static bool is_used(const NbScene *scene) {
    return nb_bond_lists_of(scene)->ids.count > 0;
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)scene, (void)error;
    NbPlan *plan = &setup->plan;
    nb_plan_switch(plan, "HAS_BONDS", 1);
    nb_plan_bind(plan, NB_BY_VALUE, "NbRange", "bonded_ids");
    nb_plan_bind(plan, NB_READ_ONLY, "float4", "bond_pulls");
    nb_plan_stage(plan, (NbStage){"pull bonds", NB_PHASE_FIELDS, .run = nb_bonds_pull});
    nb_plan_file(plan, NB_HELPERS, "models/bonds/bonds.cl");
    return NB_OK;
}

const NbModule nb_bonds_module = {
    .family = &nb_fluid_family,
    .size = sizeof(NbBondLists),
    .inherit = inherit,
    .fill = {[NB_FILL_INSPECT] = nb_bonds_tie},
    .is_used = is_used,
    .declare = declare,
    .run_size = sizeof(NbBonds),
    .start = nb_bonds_start,
    .state = nb_bonds_state,
    .describe = nb_bonds_describe,
};

/* ---- The probe ---- */

static NbStatus measure(NbProber *prober, size_t probe, NbError *error) {
    const NbBonds *bonds = nb_stepper_part(prober->stepper, &nb_bonds_module);
    size_t place = prober->slots[probe].first_sum * sizeof(int64_t);
    /* Every rank has the whole count. */
    return bonds && nb_leads(prober->stepper->ranks)
               ? nb_buffer_copy_to(bonds->broken, 0, prober->device_sums, place, sizeof(uint32_t), error)
               : NB_OK;
}

static void finish(const NbReading *reading, double *values) {
    values[0] = (double)reading->sums[0];
}

const NbProbeKind nb_broken_bonds_probe = {{"broken_bonds", nb_plain_probe_keys, sizeof(NbProbe)},
                                           &nb_fluid_family,
                                           .measure = measure,
                                           .finish = finish};
