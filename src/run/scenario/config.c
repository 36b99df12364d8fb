#include "run/scenario/config.h"

#include "base/version.h"
#include "models/ramps.h"
#include "models/registry.h"
#include "models/sph/forces/forces.h"
#include "models/sph/openings/openings.h"
#include "scene/group_keys.h"
#include "solids/joints/planning.h"
#include "solids/lines/keys.h"
#include "solids/planning.h"
#include "solids/springs.h"

static const char *const boundaries[] = {
    [NB_PERIODIC] = "periodic", [NB_REFLECT] = "reflect", [NB_REMOVE] = "remove", [NB_OPEN] = "open", NULL};

static const NbKey domain_keys[] = {
    {NB_KEY(NbDomain, min, VECTOR), .required = true, NB_ANY_SIGN,
     .help = "the low corner, as 2 or 3 numbers"},
    {NB_KEY(NbDomain, max, VECTOR), .required = true, NB_ANY_SIGN, .help = "the high corner"},
    {NB_KEY(NbDomain, boundary, AXIS_CHOICES), .choices = boundaries, .help = "what happens at the faces"},
    {0}};

static const NbKey time_keys[] = {
    {NB_KEY(NbTimeOptions, steps, INTEGER), .may_change = true, .max = NB_LARGEST_INTEGER,
     .help = "the number of steps to take"},
    {NB_KEY(NbTimeOptions, end, NUMBER), .may_change = true, NB_NOT_NEGATIVE, .help = "the time to stop at"},
    {NB_KEY(NbTimeOptions, dt, NUMBER), .allows_auto = true, .min = 1e-30, .max = NB_LARGEST,
     .help = "the time step"},
    {0}};

static const NbKey output_keys[] = {
    {NB_KEY(NbOutputOptions, directory, TEXT), .may_change = true, .help = "the output folder"},
    {NB_KEY(NbOutputOptions, snapshots, FLAG), .may_change = true, .preset = "true",
     .help = "whether to write any"},
    {NB_KEY(NbOutputOptions, every, INTEGER), .may_change = true, .min = 1, .max = NB_LARGEST_INTEGER,
     .help = "steps between snapshots"},
    {NB_KEY(NbOutputOptions, interval, NUMBER), .may_change = true, .min = 1e-30, .max = NB_LARGEST,
     .help = "time between snapshots"},
    {NB_KEY(NbOutputOptions, probe_interval, NUMBER), .may_change = true, .min = 1e-30, .max = NB_LARGEST,
     .help = "time between the rows of probes.csv"},
    {NB_KEY(NbOutputOptions, average_from, NUMBER), NB_NOT_NEGATIVE,
     .help = "the time from which probes are averaged"},
    {NB_KEY(NbOutputOptions, members, FLAG), .may_change = true, .preset = "false",
     .help = "whether a sweep keeps each member's own files"},
    {NB_KEY(NbOutputOptions, fields, CHOICE_SET), .may_change = true, .choices = nb_output_field_names,
     .help = "optional arrays"},
    {NB_KEY(NbOutputOptions, stats_every, INTEGER), .may_change = true, .min = 1, .max = NB_LARGEST_INTEGER,
     .help = "steps between the rows of stats.csv"},
    {NB_KEY(NbOutputOptions, heat_map, FLAG), .may_change = true, .preset = "false",
     .help = "whether to write the particles per cell, at each snapshot time"},
    {NB_KEY(NbOutputOptions, heat_map_cell, NUMBER), .may_change = true, .min = 1e-30, .max = NB_LARGEST,
     .help = "the width of those cells; by default the interaction radius"},
    {NB_KEY(NbOutputOptions, grid, FLAG), .may_change = true, .preset = "false",
     .help = "whether to write the water resampled on a grid, at each snapshot time"},
    {NB_KEY(NbOutputOptions, grid_cell, NUMBER), .may_change = true, .min = 1e-30, .max = NB_LARGEST,
     .unit = "m", .help = "the width of its cells; by default the spacing"},
    {NB_KEY(NbOutputOptions, compress, FLAG), .may_change = true, .preset = "false",
     .help = "whether snapshots are compressed, without loss"},
    {NB_KEY(NbOutputOptions, checkpoints, FLAG), .may_change = true, .preset = "true",
     .help = "whether to write any"},
    {NB_KEY(NbOutputOptions, checkpoint_every, INTEGER), .may_change = true, .min = 1,
     .max = NB_LARGEST_INTEGER, .help = "steps between checkpoints"},
    {NB_KEY(NbOutputOptions, checkpoint_minutes, NUMBER), .may_change = true, .preset = "5", NB_NOT_NEGATIVE,
     .help = "wall time between checkpoints; 0 for none by the clock"},
    {0}};

const NbTable nb_domain_table = {NULL, domain_keys, sizeof(NbDomain)};
static const NbTable time_table = {NULL, time_keys, sizeof(NbTimeOptions)};
static const NbTable output_table = {NULL, output_keys, sizeof(NbOutputOptions)};

/* The domain comes before every other vector, since it sets the number of dimensions. */
static const NbKey keys[] = {
    {"$schema", offsetof(NbConfig, schema), NB_KEY_TEXT, .may_change = true, .help = "for editors"},
    {NB_KEY(NbConfig, version, INTEGER), .may_change = true, .preset = "1", .min = 1,
     .max = NB_FORMAT_VERSION, .help = "the version of this format"},
    {NB_KEY(NbConfig, description, TEXT), .may_change = true, .help = "free text"},
    {NB_KEY(NbConfig, seed, INTEGER), .preset = "1", .max = NB_LARGEST_INTEGER, .help = "the random seed"},
    {NB_KEY(NbConfig, domain, OBJECT), .required = true, .table = &nb_domain_table,
     .help = "where particles live, such as {\"min\": [0, 0], \"max\": [1, 1]}"},
    {NB_KEY(NbConfig, model, VARIANT), .required = true, .variants = nb_model_tables,
     .help = "the physics, such as {\"type\": \"sph\", \"spacing\": 0.01}"},
    {NB_KEY(NbConfig, particles, OBJECTS), .required = true, .table = &nb_group_table,
     .help = "a list of groups, such as [{\"count\": 1000}]"},
    {NB_KEY(NbConfig, solids, OBJECTS), .table = &nb_solid_table, .help = "walls and obstacles"},
    {NB_KEY(NbConfig, joints, OBJECTS), .table = &nb_joint_table,
     .help = "hinges and the like, on free solids"},
    {NB_KEY(NbConfig, springs, OBJECTS), .table = &nb_spring_table, .help = "links that hold free solids"},
    {NB_KEY(NbConfig, lines, OBJECTS), .table = &nb_line_table, .help = "mooring lines"},
    {NB_KEY(NbConfig, openings, VARIANTS), .variants = nb_opening_tables, .help = "inlets and outlets"},
    {NB_KEY(NbConfig, forces, VARIANTS), .variants = nb_force_tables,
     .help = "accelerations besides gravity"},
    {NB_KEY(NbConfig, ramps, OBJECTS), .table = &nb_ramp_table,
     .help = "keys of the model that change over time"},
    {NB_KEY(NbConfig, probes, VARIANTS), .variants = nb_probe_tables,
     .help = "what to measure, into probes.csv"},
    {NB_KEY(NbConfig, time, OBJECT), .required = true, .table = &time_table,
     .help = "how long to run, such as {\"end\": 1}"},
    {NB_KEY(NbConfig, output, OBJECT), .table = &output_table, .help = "what to write"},
    {NB_KEY(NbConfig, neighbors, OBJECT), .may_change = true, .table = &nb_search_table,
     .help = "how to search"},
    /* It is taken out before the rest is read, and is here for the schema and the messages about unknown
       keys. */
    {NB_KEY(NbConfig, sweep, TEXT), .is_free_form = true,
     .help = "dotted paths, each with a list of values; and under together, those that vary as one"},
    {0}};

const NbTable nb_config_table = {NULL, keys, sizeof(NbConfig)};
