#include "probes/probes.h"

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

static bool is_column_of(const char *column, const char *name, int columns) {
    if (strncmp(column, name, strlen(name)) != 0) return false;
    const char *rest = column + strlen(name);
    return !*rest || (columns > 1 && rest[0] == '_' && rest[1] >= 'x' && rest[1] < 'x' + columns && !rest[2]);
}

static NbStatus check_name(NbList probes, size_t index, int dimensions, NbError *error) {
    const char *name = name_of(probes, index);
    bool plain = !strchr("=+-@ ", name[0]) && strcmp(name, "time") != 0;
    for (const char *at = name; *at; at++) plain &= (unsigned char)*at >= ' ';
    if (!plain) {
        return nb_fail(
            error, NB_BAD_INPUT,
            "probes.%zu.name is \"%.80s\", which cannot head a column: it may not be empty or \"time\", "
            "have a line break, or start with a space or one of = + - @, which spreadsheets run as formulas",
            index, name);
    }
    for (size_t k = 0; k < probes.count; k++) {
        if (k == index || !is_column_of(name, name_of(probes, k), columns_of(probes, k, dimensions)))
            continue;
        return nb_fail(error, NB_BAD_INPUT,
                       "probes.%zu.name is \"%.80s\", which probes.%zu also uses; rename one", index, name,
                       k);
    }
    return NB_OK;
}

NbStatus nb_probe_header(NbList probes, int dimensions, NbText *header, NbError *error) {
    nb_text_add(header, "time");
    for (size_t k = 0; k < probes.count; k++) {
        NB_TRY(check_name(probes, k, dimensions, error));
        const char *name = name_of(probes, k), *quote = strpbrk(name, ",\";") ? "\"" : "";
        int columns = columns_of(probes, k, dimensions);
        for (int column = 0; column < columns; column++) {
            nb_text_add(header, ",%s", quote);
            for (const char *at = name; *at; at++) nb_text_add(header, *at == '"' ? "\"%c" : "%c", *at);
            if (columns > 1) nb_text_add(header, "_%c", 'x' + column);
            nb_text_add(header, "%s", quote);
        }
    }
    return header->failed ? nb_fail_memory(error) : NB_OK;
}
