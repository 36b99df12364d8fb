#include "models/registry.h"

#include "probes/probe.h"
#include "scene/phases.h"

// clang-format off

/* Each is an NbModel called nb_NAME_model. */
#define MODELS(X) X(boids) X(sph) X(vicsek) X(couzin) X(active_brownian) X(custom)

/* Each is an NbModule called nb_NAME_module. They take their turns in this order. */
#define MODULES(X) \
    X(solids) X(lines) \
    X(agents) X(totals) X(grids) \
    X(sph) X(gas) X(sealed_gas) X(thin_walls) X(structures) X(coupling) X(bonds) X(heat) X(openings) X(forces) \
    X(tension) X(neighborhood) X(rheology) X(friction) X(eddies) X(uplift) X(sound) \
    X(gauges) X(flow) X(volume) X(absorption) X(moorings)

/* The same, but a run has one only if output.fields names it. */
#define OUTPUT_FIELDS(X) X(neighbors) X(vorticity) X(shear_rate) X(unwrapped_position)

/* Each is an NbProbeKind called nb_NAME_probe. */
#define PROBES(X) \
    X(pressure) X(velocity) X(level) X(runup) X(volume) X(flow) X(force) X(torque) X(mass) X(energy) X(kinetic_energy) \
    X(pose) X(displacement) X(tension) X(temperature) X(heat_flow) X(volume_in) X(broken_bonds) X(grid_total) \
    X(joint_force) X(joint_torque) X(joint_position) X(absorbed_power) X(absorbed_energy) \
    X(count) X(polarization) X(milling) X(mean_speed) X(true_speed) X(msd) X(mean) \
    X(nearest_distance) X(clusters) X(largest_cluster) X(pair_correlation) \
    X(velocity_correlation) X(number_fluctuations)

// clang-format on

#define DECLARE_MODEL(name) extern const NbModel nb_##name##_model;
#define DECLARE_MODULE(name) extern const NbModule nb_##name##_module;
#define DECLARE_PROBE(name) extern const NbProbeKind nb_##name##_probe;
MODELS(DECLARE_MODEL)
MODULES(DECLARE_MODULE)
OUTPUT_FIELDS(DECLARE_MODULE)
PROBES(DECLARE_PROBE)

#define MODEL_TABLE(name) &nb_##name##_model.table,
#define PROBE_TABLE(name) &nb_##name##_probe.table,
#define MODULE(name) &nb_##name##_module,
#define NAME(name) #name,
const NbTable *const nb_model_tables[] = {MODELS(MODEL_TABLE) NULL};
const NbTable *const nb_probe_tables[] = {PROBES(PROBE_TABLE) NULL};
const char *const nb_output_field_names[] = {OUTPUT_FIELDS(NAME) NULL};
static const NbModule *const modules[] = {MODULES(MODULE)}, *const field_modules[] = {OUTPUT_FIELDS(MODULE)};

_Static_assert(NB_COUNT(modules) + NB_COUNT(field_modules) <= NB_MAX_MODULES,
               "a scene has room for them all");

void nb_registry_add_modules(NbScene *scene, unsigned output_fields, NbProblems *problems) {
    for (size_t k = 0; k < NB_COUNT(modules); k++) nb_scene_offer_module(scene, modules[k], problems);
    for (size_t k = 0; k < NB_COUNT(field_modules); k++) {
        if (!(output_fields >> k & 1)) continue;
        const NbFamily *family = field_modules[k]->family;
        NbError error;
        if (family && family != scene->model->family)
            nb_problems_note(problems,
                             nb_fail(&error, NB_BAD_INPUT, "output.fields has %s, which needs %s; remove it",
                                     nb_output_field_names[k], family->noun),
                             &error);
        nb_scene_offer_module(scene, field_modules[k], problems);
    }
}
