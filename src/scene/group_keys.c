#include "scene/group_keys.h"

#include "io/tables/csv.h"
#include "scene/scene.h"

static const NbKey flow_curve_keys[] = {
    {NB_KEY(NbFlowCurve, yield_stress, NUMBER), .preset = "0", .min = 0, .max = 1e9, .unit = "Pa",
     .help = "the shear stress under which it does not flow"},
    {NB_KEY(NbFlowCurve, consistency, NUMBER), .required = true, .min = 0, .max = 1e12, .unit = "Pa s^index",
     .help = "the stress over the yield stress, at a shear rate of 1/s"},
    {NB_KEY(NbFlowCurve, index, NUMBER), .preset = "1", .min = 0.05, .max = 3,
     .help = "the power of the shear rate; under 1 the fluid thins, and over 1 it thickens"},
    {0}};

static const NbTable herschel_bulkley = {"herschel_bulkley", flow_curve_keys, sizeof(NbFlowCurve)};
static const NbTable *const rheologies[] = {&herschel_bulkley, NULL};

static const NbKey keys[] = {
    {NB_KEY(NbGroup, name, TEXT), .help = "a label for messages, probes and the model"},
    {NB_KEY(NbGroup, shape, VARIANT), .variants = nb_shape_tables, .help = "the region to fill"},
    {NB_KEY(NbGroup, count, INTEGER), .max = NB_LARGEST_INTEGER, .help = "the number of agents"},
    {NB_KEY(NbGroup, positions, VECTORS), NB_ANY_SIGN, .help = "the particles, listed"},
    {NB_KEY(NbGroup, velocities, VECTORS), NB_ANY_SIGN, .help = "one for each position"},
    {NB_KEY(NbGroup, file, PATH), .help = "a CSV file or a snapshot"},
    NB_COLUMNS_KEY(NbGroup),
    {NB_KEY(NbGroup, species, INTEGER), .max = INT32_MAX, .help = "the group to take from a snapshot"},
    {NB_KEY(NbGroup, velocity, VECTOR), NB_ANY_SIGN, .help = "one velocity for all"},
    {NB_KEY(NbGroup, speed, NUMBER), NB_NOT_NEGATIVE, .help = "one speed for all, in random directions"},
    {NB_KEY(NbGroup, density, NUMBER), .min = 1e-9, .max = 1e9, .unit = "kg/m^3",
     .help = "this fluid's, if not the model's"},
    {NB_KEY(NbGroup, viscosity, NUMBER), .min = 0, .max = 1e9, .unit = "m^2/s",
     .help = "this fluid's, if not the model's"},
    {NB_KEY(NbGroup, rheology, VARIANT), .variants = rheologies,
     .help = "in place of a viscosity: a yield stress, or a power law"},
    {NB_KEY(NbGroup, temperature, NUMBER), NB_TEMPERATURE, .help = "at the start, if not the model's"},
    {NB_KEY(NbGroup, pressure, NUMBER), .min = -1e12, .max = 1e12, .unit = "Pa",
     .help = "of a gas at the start, over the atmosphere's; by default that of the fluid above it"},
    {NB_KEY(NbGroup, surface_tension, NUMBER), NB_SURFACE_TENSION,
     .help = "this liquid's against air, if not the model's"},
    {NB_KEY(NbGroup, fluid, TEXT),
     .help = "a name that tells its fluid from one that is alike, for surface tension"},
    {NB_KEY(NbGroup, shear_modulus, NUMBER), NB_POSITIVE, .unit = "Pa",
     .help = "ties the particles into an elastic body"},
    {NB_KEY(NbGroup, breaking_strain, NUMBER), NB_POSITIVE,
     .help = "the stretch at which a bond breaks; by default none does"},
    {0}};

const NbTable nb_group_table = {NULL, keys, sizeof(NbGroup)};
