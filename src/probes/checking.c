#include "probes/checking.h"

#include "io/tables/rows.h"
#include "scene/group_names.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static NbStatus check_probe(NbScene *scene, NbProbe *probe, size_t index, NbError *error) {
    const NbProbeKind *kind = probe->kind;
    NbShortText path = nb_key_path("probes", index, NULL);
    if (kind->family && kind->family != scene->model->family)
        return nb_fail(error, NB_BAD_INPUT, "%s.type is %s, which needs %s; remove it", path.text,
                       kind->table.name, kind->family->noun);
    size_t group = 0;
    if (probe->species && scene->groups.items)
        NB_TRY(nb_find_group(scene, nb_probe_key(path.text, "species").text, probe->species, &scene->warnings,
                             &group, error));
    probe->species_index = probe->species ? (int)group : -1;
    return kind->check ? kind->check(scene, probe, path.text, error) : NB_OK;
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

static const char *column_name(const char *name, NbProbeColumns columns, size_t column, NbArena *arena) {
    if (!columns.suffixes && !columns.numbered) return name;
    NbText text = {0};
    size_t named = columns.suffixes ? columns.count - columns.numbered : 0;
    nb_text_add(&text, "%s_%s", name,
                column < named ? columns.suffixes[column] : nb_number((double)(column - named)).text);
    const char *joined = text.failed ? NULL : nb_arena_copy(arena, text.data);
    nb_text_free(&text);
    return joined;
}

static NbColumnNames name_columns(NbList probes, int dimensions, NbArena *arena, NbProblems *problems) {
    NbError error;
    size_t total = 0, claimed = 0;
    for (size_t k = 0; k < probes.count; k++)
        total += nb_probe_columns(nb_probe_at(probes, k), dimensions).count;
    NbColumnNames columns = {nb_arena_allocate(arena, total, sizeof *columns.names)};
    Claim *claims = calloc(total + probes.count + 1, sizeof *claims);
    bool whole = columns.names && claims;
    for (size_t k = 0; k < probes.count && whole; k++) {
        const char *name = nb_probe_at(probes, k)->name;
        NbProbeColumns own = nb_probe_columns(nb_probe_at(probes, k), dimensions);
        nb_problems_note(problems, check_name(name, k, &error), &error);
        claims[claimed++] = (Claim){name, k};
        for (size_t column = 0; column < own.count && whole; column++) {
            const char *full = columns.names[columns.count++] = column_name(name, own, column, arena);
            whole = full != NULL;
            if (full != name) claims[claimed++] = (Claim){full, k};
        }
    }
    if (whole) note_clashes(claims, claimed, problems);
    if (!whole) nb_problems_note(problems, nb_fail_memory(&error), &error);
    free(claims);
    return columns;
}

NbColumnNames nb_probes_check(NbScene *scene, NbList probes, const NbTable *const *kinds,
                              NbProblems *problems) {
    for (size_t k = 0; k < probes.count; k++) {
        const NbVariant *item = (const NbVariant *)probes.items + k;
        NbProbe *probe = item->values;
        NbError error;
        probe->kind = (const NbProbeKind *)kinds[item->kind];
        if (!problems->full) nb_problems_note(problems, check_probe(scene, probe, k, &error), &error);
    }
    return name_columns(probes, scene->space.dimensions, &scene->arena, problems);
}
