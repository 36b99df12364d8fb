#include "probes/probes.h"

#include "engine/abi.h"
#include "io/tables/rows.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NAME_KEY                                                                                             \
    { NB_KEY(NbProbe, name, TEXT), .required = true, .help = "the name of its column" }
#define SOLID_KEY                                                                                            \
    { NB_KEY(NbProbe, solid, TEXT), .required = true, .help = "the name of a solid" }

static const NbKey point_keys[] = {
    NAME_KEY,
    {NB_KEY(NbProbe, at, VECTOR), .required = true, NB_ANY_SIGN, .help = "where it is at the start"},
    {NB_KEY(NbProbe, solid, TEXT), .help = "the name of a solid that it rides on"},
    {0}};
static const NbKey level_keys[] = {NAME_KEY,
                                   {NB_KEY(NbProbe, at, PLAN), .required = true, NB_ANY_SIGN,
                                    .help = "where it stands, without the last axis"},
                                   {0}};
static const NbKey force_keys[] = {NAME_KEY, SOLID_KEY, {0}};
static const NbKey torque_keys[] = {NAME_KEY,
                                    SOLID_KEY,
                                    {NB_KEY(NbProbe, about, VECTOR), NB_ANY_SIGN,
                                     .help = "a point that rides on the solid; by default its center"},
                                    {0}};
static const NbKey tension_keys[] = {
    NAME_KEY, {NB_KEY(NbProbe, spring, TEXT), .required = true, .help = "the name of a spring"}, {0}};
static const NbKey opening_keys[] = {
    NAME_KEY,
    {NB_KEY(NbProbe, opening, TEXT), .required = true, .help = "the name of an inlet or an outlet"},
    {0}};
static const NbKey total_keys[] = {NAME_KEY, {0}};

#define SPECIES_KEY                                                                                          \
    {                                                                                                        \
        NB_KEY(NbProbe, species, TEXT), .allows_index = true,                                                \
                                        .help = "the one group to observe; by default all"                   \
    }
#define RANGE_KEY                                                                                            \
    {                                                                                                        \
        NB_KEY(NbProbe, range, NUMBER), .min = 1e-9, .max = NB_LARGEST,                                      \
                                        .help = "by default the interaction radius"                          \
    }

static const NbKey observable_keys[] = {NAME_KEY, SPECIES_KEY, {0}};
static const NbKey mean_keys[] = {
    NAME_KEY,
    SPECIES_KEY,
    {NB_KEY(NbProbe, field, TEXT), .required = true, .help = "one of a rule's fields"},
    {0}};
static const NbKey cluster_keys[] = {NAME_KEY, SPECIES_KEY, RANGE_KEY, {0}};
static const NbKey pair_keys[] = {NAME_KEY,
                                  SPECIES_KEY,
                                  RANGE_KEY,
                                  {NB_KEY(NbProbe, bins, INTEGER), .preset = "50", .min = 1,
                                   .max = NB_MAX_PAIR_BINS, .help = "columns, from 0 to the range"},
                                  {0}};

#define KIND(name, keys)                                                                                     \
    &(const NbTable) {                                                                                       \
        name, keys, sizeof(NbProbe)                                                                          \
    }

const NbTable *const nb_probe_tables[] = {KIND("pressure", point_keys),
                                          KIND("velocity", point_keys),
                                          KIND("level", level_keys),
                                          KIND("force", force_keys),
                                          KIND("torque", torque_keys),
                                          KIND("mass", total_keys),
                                          KIND("energy", total_keys),
                                          KIND("kinetic_energy", total_keys),
                                          KIND("pose", force_keys),
                                          KIND("tension", tension_keys),
                                          KIND("temperature", point_keys),
                                          KIND("heat_flow", force_keys),
                                          KIND("volume_in", opening_keys),
                                          KIND("broken_bonds", total_keys),
                                          KIND("count", observable_keys),
                                          KIND("polarization", observable_keys),
                                          KIND("milling", observable_keys),
                                          KIND("mean_speed", observable_keys),
                                          KIND("msd", observable_keys),
                                          KIND("mean", mean_keys),
                                          KIND("nearest_distance", observable_keys),
                                          KIND("clusters", cluster_keys),
                                          KIND("largest_cluster", cluster_keys),
                                          KIND("pair_correlation", pair_keys),
                                          NULL};

size_t nb_probe_column_count(const NbVariant *item, int dimensions) {
    if (item->kind == NB_PROBE_PAIR_CORRELATION) return (size_t)((const NbProbe *)item->values)->bins;
    if (item->kind == NB_PROBE_POSE) return dimensions == 3 ? 7 : 3;
    if (item->kind == NB_PROBE_TORQUE) return dimensions == 3 ? 3 : 1;
    return item->kind == NB_PROBE_VELOCITY || item->kind == NB_PROBE_FORCE ? (size_t)dimensions : 1;
}

static NbStatus check_name(const char *name, size_t index, NbError *error) {
    if (*name && strcmp(name, "time") != 0 && nb_is_harmless_cell(name)) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "probes.%zu.name is \"%s\", which cannot head a column: it may not be empty or \"time\", "
        "have a line break, or start with a space or one of = + - @, which spreadsheets run as formulas; "
        "nor may those follow a semicolon",
        index, nb_excerpt(name).text);
}

/* A probe claims its own name, and that of each of its columns. */
typedef struct {
    const char *name;
    size_t probe;
} Claim;

static int compare_claims(const void *first, const void *second) {
    const Claim *a = first, *b = second;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->probe > b->probe) - (a->probe < b->probe);
}

static void note_clashes(Claim *claims, size_t count, NbProblems *problems) {
    qsort(claims, count, sizeof *claims, compare_claims);
    for (size_t k = 1, told = 0; k < count; k++) {
        if (strcmp(claims[k - 1].name, claims[k].name) != 0 || claims[k].probe == told) continue;
        told = claims[k].probe;
        NbError error;
        nb_error_set(&error, "probes.%zu.name gives \"%s\", which probes.%zu also uses; rename one", told,
                     nb_excerpt(claims[k].name).text, claims[k - 1].probe);
        nb_problems_note(problems, NB_BAD_INPUT, &error);
    }
}

static const char *column_name(const NbVariant *item, size_t column, size_t columns, NbArena *arena) {
    const char *name = ((const NbProbe *)item->values)->name;
    bool has_bins = item->kind == NB_PROBE_PAIR_CORRELATION;
    if (columns == 1 && !has_bins) return name;
    static const char *const flat_pose[] = {"x", "y", "angle"}, *const parts[] = {"x",  "y",  "z", "qw",
                                                                                  "qx", "qy", "qz"};
    size_t size = strlen(name) + sizeof "_angle";
    char *joined = nb_arena_allocate(arena, size, 1);
    if (joined && has_bins) snprintf(joined, size, "%s_%d", name, (int)column);
    if (joined && !has_bins)
        snprintf(joined, size, "%s_%s", name,
                 (item->kind == NB_PROBE_POSE && columns == 3 ? flat_pose : parts)[column]);
    return joined;
}

NbColumnNames nb_probe_columns(NbList probes, int dimensions, NbArena *arena, NbProblems *problems) {
    NbError error;
    const NbVariant *items = probes.items;
    size_t total = 0, claimed = 0;
    for (size_t k = 0; k < probes.count; k++) total += nb_probe_column_count(&items[k], dimensions);
    NbColumnNames columns = {nb_arena_allocate(arena, total, sizeof *columns.names)};
    Claim *claims = calloc(total + probes.count + 1, sizeof *claims);
    bool whole = columns.names && claims;
    for (size_t k = 0; k < probes.count && whole; k++) {
        const char *name = ((const NbProbe *)items[k].values)->name;
        nb_problems_note(problems, check_name(name, k, &error), &error);
        claims[claimed++] = (Claim){name, k};
        for (size_t column = 0, count = nb_probe_column_count(&items[k], dimensions); column < count && whole;
             column++) {
            const char *own = columns.names[columns.count++] = column_name(&items[k], column, count, arena);
            whole = own != NULL;
            if (own != name) claims[claimed++] = (Claim){own, k};
        }
    }
    if (whole) note_clashes(claims, claimed, problems);
    if (!whole) nb_problems_note(problems, nb_fail_memory(&error), &error);
    free(claims);
    return columns;
}
