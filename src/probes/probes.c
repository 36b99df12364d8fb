#include "probes/probes.h"

#include "base/arena.h"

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
static const NbKey total_keys[] = {NAME_KEY, {0}};

#define KIND(name, keys)                                                                                     \
    &(const NbTable) {                                                                                       \
        name, keys, sizeof(NbProbe)                                                                          \
    }

const NbTable *const nb_probe_tables[] = {
    KIND("pressure", point_keys), KIND("velocity", point_keys),       KIND("level", level_keys),
    KIND("force", force_keys),    KIND("torque", torque_keys),        KIND("mass", total_keys),
    KIND("energy", total_keys),   KIND("kinetic_energy", total_keys), NULL};

int nb_probe_column_count(NbProbeKind kind, int dimensions) {
    if (kind == NB_PROBE_TORQUE) return dimensions == 3 ? 3 : 1;
    return kind == NB_PROBE_VELOCITY || kind == NB_PROBE_FORCE ? dimensions : 1;
}

static const char *name_of(NbList probes, size_t index) {
    return ((const NbProbe *)((const NbVariant *)probes.items)[index].values)->name;
}

static int columns_of(NbList probes, size_t index, int dimensions) {
    return nb_probe_column_count((NbProbeKind)((const NbVariant *)probes.items)[index].kind, dimensions);
}

static NbStatus check_name(const char *name, size_t index, NbError *error) {
    bool plain = !strchr("=+-@ ", name[0]) && strcmp(name, "time") != 0;
    for (const char *at = name; *at; at++) plain &= (unsigned char)*at >= ' ';
    /* A spreadsheet that splits at semicolons would start a cell there, quotes or not. */
    for (const char *at = strchr(name, ';'); at; at = strchr(at + 1, ';')) {
        char next = at[1 + strspn(at + 1, " \"")];
        plain &= !next || !strchr("=+-@", next);
    }
    if (plain) return NB_OK;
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

static void add_cell(NbText *header, const char *name) {
    const char *quote = strpbrk(name, ",\";") ? "\"" : "";
    nb_text_add(header, ",%s", quote);
    for (const char *at = name; *at; at++) nb_text_add(header, *at == '"' ? "\"%c" : "%c", *at);
    nb_text_add(header, "%s", quote);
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

void nb_probe_header(NbList probes, int dimensions, NbText *header, NbProblems *problems) {
    NbError error;
    NbArena arena = {0};
    Claim *claims = nb_arena_allocate(&arena, 4 * probes.count, sizeof *claims);
    size_t count = 0;
    header->failed = !claims;
    nb_text_add(header, "time");
    for (size_t k = 0; k < probes.count && claims; k++) {
        const char *name = name_of(probes, k);
        nb_problems_note(problems, check_name(name, k, &error), &error);
        claims[count++] = (Claim){name, k};
        int columns = columns_of(probes, k, dimensions);
        if (columns == 1) add_cell(header, name);
        for (int axis = 0; columns > 1 && axis < columns && !header->failed; axis++) {
            size_t size = strlen(name) + sizeof "_x";
            char *column = nb_arena_allocate(&arena, size, 1);
            header->failed = !column;
            if (!column) break;
            snprintf(column, size, "%s_%c", name, 'x' + axis);
            claims[count++] = (Claim){column, k};
            add_cell(header, column);
        }
    }
    if (claims) note_clashes(claims, count, problems);
    if (header->failed) nb_problems_note(problems, nb_fail_memory(&error), &error);
    nb_arena_free(&arena);
}
