/* A rule that the user writes in OpenCL C. kernels/models/agents/custom.cl fits it to the engine. */
#include "models/agents/agents.h"

#include "models/agents/rule_text.h"

#include <stdio.h>
#include <string.h>

enum { MOST_PARAMETERS = 40, MOST_SUMS = 16, MOST_FIELDS = 16, LONGEST_NAME = 32 };

_Static_assert(NB_FIRST_MODEL_FAULT + 1 + MOST_SUMS <= NB_FAULT_COUNT, "each sum has a fault of its own");

typedef struct {
    const char *file;
    double radius;
    NbList parameters, sums, fields;
    int64_t nearest;
} Custom;

static const NbKey keys[] = {
    {NB_KEY(Custom, file, PATH), .required = true,
     .help = "an OpenCL C file with the functions pair and update"},
    {NB_KEY(Custom, radius, NUMBER), .required = true, NB_RADIUS_RANGE, .help = "how far a particle sees"},
    {NB_KEY(Custom, parameters, NAMED_NUMBERS), NB_ANY_SIGN, .most_items = MOST_PARAMETERS,
     .help = "a number or a list for each name"},
    {NB_KEY(Custom, sums, NAMED_NUMBERS), .required = true, .min = 1e-20, .max = 1e20,
     .most_items = MOST_SUMS,
     .help =
         "for each sum over the neighbors, the largest size that one term can have, such as {\"count\": 1}"},
    {NB_KEY(Custom, fields, NAMED_NUMBERS), NB_ANY_SIGN, .most_items = MOST_FIELDS,
     .help = "for each value that a particle keeps, what it starts as: a number, or one for each group"},
    NB_NEAREST_KEY(Custom),
    {0}};

/* ---- Names. They become members of structs, so nothing but a plain one may pass. ---- */

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define KEYWORDS                                                                                             \
    "auto bool break case char const constant continue default do double else enum extern false float for "  \
    "global goto half "                                                                                      \
    "if inline int kernel local long private register restrict return short signed sizeof static struct "    \
    "switch true "                                                                                           \
    "typedef uchar uint ulong union unsigned ushort void volatile while"

static NbStatus check_names(NbList list, const char *key, const char *taken, NbError *error) {
    for (const NbNamedNumbers *item = list.items;
         item && item < (const NbNamedNumbers *)list.items + list.count; item++) {
        size_t length = strspn(item->name, LETTERS "0123456789_");
        if (length == 0 || length > LONGEST_NAME || item->name[length] || !strchr(LETTERS, *item->name)) {
            return nb_fail(error, NB_BAD_INPUT,
                           "model.%s has the name \"%s\"; expected a letter, and then up to %d letters, "
                           "digits or underscores",
                           key, nb_excerpt(item->name).text, LONGEST_NAME - 1);
        }
        if (nb_is_among(item->name, KEYWORDS) || nb_is_among(item->name, taken))
            return nb_fail(error, NB_BAD_INPUT,
                           "model.%s has the name \"%s\", which is already in use; choose another", key,
                           item->name);
    }
    return NB_OK;
}

static NbStatus resolve(void *values, const NbScene *scene, NbModelScale *scale, NbError *error) {
    (void)scene;
    const Custom *custom = values;
    NB_TRY(check_names(custom->parameters, "parameters", "radius", error));
    NB_TRY(check_names(custom->sums, "sums", "", error));
    NB_TRY(check_names(custom->fields, "fields",
                       "position velocity shift species id step time removed random offset distance "
                       "inverse_distance neighbors",
                       error));
    if (custom->sums.count == 0)
        return nb_fail(error, NB_BAD_INPUT, "model.sums is empty; give at least one, such as {\"count\": 1}");
    for (size_t k = 0; k < custom->sums.count; k++) {
        const NbNamedNumbers *sum = (const NbNamedNumbers *)custom->sums.items + k;
        if (sum->numbers.is_list)
            return nb_fail(error, NB_BAD_INPUT, "model.sums.%s is a list; expected one number", sum->name);
    }
    *scale = (NbModelScale){custom->radius, .nearest = nb_nearest(custom->nearest)};
    return NB_OK;
}

static NbStatus add_fields(const void *values, NbScene *scene, NbError *error) {
    NbList fields = ((const Custom *)values)->fields;
    for (size_t k = 0; k < fields.count; k++) {
        const NbNamedNumbers *item = (const NbNamedNumbers *)fields.items + k;
        if (item->numbers.is_list && scene->groups.items && item->numbers.count != scene->groups.count)
            return nb_fail(
                error, NB_BAD_INPUT,
                "model.fields.%s is a list of %zu; expected one number, or %zu: one for each group",
                item->name, item->numbers.count, scene->groups.count);
        NB_TRY(nb_fields_add(&scene->fields,
                             (NbField){item->name, NB_STATE, NB_F32, 1, .start = item->numbers}, error));
    }
    return NB_OK;
}

/* ---- The program's text ---- */

static const char *keep(NbSetup *setup, NbText *text) {
    const char *kept = text->failed ? NULL : nb_arena_copy(setup->arena, nb_text_string(text));
    nb_text_free(text);
    return kept;
}

static const char *joined(NbSetup *setup, const char *before, const char *name, const char *after) {
    NbText text = {0};
    nb_text_add(&text, "%s%s%s", before, name, after);
    return keep(setup, &text);
}

static bool add_parameters(const Custom *custom, NbSetup *setup, NbText *prelude) {
    const NbNamedNumbers *items = custom->parameters.items;
    nb_text_add(prelude, "#define CUSTOM_NUMBERS(X)");
    for (size_t k = 0; k < custom->parameters.count; k++) {
        setup->plan.table_count += items[k].numbers.is_list ? items[k].numbers.count : 0;
        if (items[k].numbers.is_list) continue;
        const char *name = joined(setup, "own_", items[k].name, "");
        if (!name) return false;
        nb_plan_param(&setup->plan, name, items[k].numbers.values[0]);
        nb_text_add(prelude, " X(%s)", items[k].name);
    }
    setup->plan.table = nb_arena_allocate(setup->arena, setup->plan.table_count, sizeof *setup->plan.table);
    nb_text_add(prelude, "\n#define CUSTOM_LISTS(X)");
    for (size_t k = 0, offset = 0; setup->plan.table && k < custom->parameters.count; k++) {
        if (!items[k].numbers.is_list) continue;
        nb_text_add(prelude, " X(%s, %zu)", items[k].name, offset);
        for (size_t n = 0; n < items[k].numbers.count; n++)
            setup->plan.table[offset++] = (float)items[k].numbers.values[n];
    }
    return setup->plan.table != NULL;
}

static bool add_sums(const Custom *custom, NbSetup *setup, const char **names, NbText *prelude) {
    size_t count = custom->sums.count;
    nb_plan_fault(&setup->plan, "FIELD", "has a field that is not finite");
    nb_text_add(prelude, "\n#define CUSTOM_SUMS(X)");
    for (size_t k = 0; k < count; k++) {
        const NbNamedNumbers *sum = (const NbNamedNumbers *)custom->sums.items + k;
        /* A term that is at its bound may be over it by rounding. */
        float bound = (float)(1.0001 * sum->numbers.values[0]);
        uint32_t bits = 0;
        memcpy(&bits, &bound, sizeof bits);
        nb_text_add(prelude, " X(%s, %zu, %uU)", sum->name, k, bits);
        names[k] = sum->name;
        const char *fault = joined(setup, "SUM_", nb_number((double)k).text, "");
        const char *problem =
            joined(setup, "has a neighbor whose term is not finite, or is larger than model.sums.", sum->name,
                   " allows");
        if (!fault || !problem) return false;
        nb_plan_fault(&setup->plan, fault, problem);
    }
    return true;
}

/* A rule may read and write every field. */
static bool add_stage(const Custom *custom, NbSetup *setup, NbText *prelude) {
    const char **sums = nb_arena_allocate(setup->arena, custom->sums.count + 1, sizeof *sums);
    const char **writes = nb_arena_allocate(setup->arena, custom->fields.count + 2, sizeof *writes);
    if (!sums || !writes || !add_sums(custom, setup, sums, prelude)) return false;
    writes[0] = "position";
    nb_text_add(prelude, "\n#define CUSTOM_FIELDS(X)");
    for (size_t k = 0; k < custom->fields.count; k++) {
        writes[1 + k] = ((const NbNamedNumbers *)custom->fields.items)[k].name;
        nb_text_add(prelude, " X(%s)", writes[1 + k]);
    }
    nb_add_agent_rule(&setup->plan, (NbStage){"custom", .sums = sums, .reads = writes + 1, .writes = writes},
                      "models/agents/custom.cl");
    return true;
}

static NbStatus list_included_files(const void *values, NbArena *arena, NbList *paths, NbError *error) {
    NbText text = {0};
    NbStatus status = nb_rule_read(((const Custom *)values)->file, &text, arena, paths, error);
    nb_text_free(&text);
    return status;
}

static NbStatus add_rule(const Custom *custom, NbSetup *setup, NbError *error) {
    NbText text = {0};
    NbStatus status = nb_rule_read(custom->file, &text, setup->arena, &(NbList){0}, error);
    const char *rule = setup->plan.users_rule = keep(setup, &text);
    NB_TRY(status);
    if (!rule) return nb_fail_memory(error);
    if (strstr(rule, "#error")) return NB_OK; /* the compiler will name an include that is missing */
    const char *missing =
        !strstr(rule, "pair")     ? "void pair(Parameters p, Agent self, Other other, Sums *sums)"
        : !strstr(rule, "update") ? "void update(Parameters p, Agent *self, Sums sums, float dt)"
                                  : NULL;
    if (!missing) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "model.file: '%s' lacks the function %s", custom->file, missing);
}

static bool has_word(const char *text, const char *word) {
    const char *const inside = LETTERS "0123456789_";
    for (const char *at = text; (at = strstr(at, word)); at++) {
        const char *after = at + strlen(word);
        if ((at == text || !strchr(inside, at[-1])) && strspn(after, inside) == 0) return true;
    }
    return false;
}

/* Any name may be a parameter, so a misspelled one would otherwise pass. */
static NbStatus note_unused_parameters(const Custom *custom, NbSetup *setup, NbError *error) {
    if (strstr(setup->plan.users_rule, "##")) return NB_OK; /* a macro may put the name together */
    for (size_t k = 0; k < custom->parameters.count; k++) {
        const char *name = ((const NbNamedNumbers *)custom->parameters.items)[k].name;
        if (has_word(setup->plan.users_rule, name)) continue;
        NbShortText path;
        snprintf(path.text, sizeof path.text, "model.parameters.%s", name);
        const char *reason = "the rule never names it; check its spelling, or remove it";
        NB_TRY(nb_setup_overrule(setup, (NbOverruledKey){path.text, reason, .misleads = true}, error));
    }
    return NB_OK;
}

static NbStatus declare(void *values, const NbScene *scene, NbSetup *setup, NbError *error) {
    const Custom *custom = values;
    nb_plan_param(&setup->plan, "radius", custom->radius);
    nb_plan_vector(&setup->plan, NB_NAMES("origin_x", "origin_y", "origin_z"), scene->space.box.min, 1);
    setup->plan.shifts = setup->plan.removes = true;

    NbText prelude = {0};
    bool whole = add_parameters(custom, setup, &prelude) && add_stage(custom, setup, &prelude);
    setup->plan.prelude = keep(setup, &prelude);
    if (!whole || !setup->plan.prelude) return nb_fail_memory(error);
    snprintf(setup->summary, sizeof setup->summary, "%s, radius %g",
             nb_excerpt(strrchr(custom->file, '/') + 1).text, custom->radius);
    NB_TRY(add_rule(custom, setup, error));
    return note_unused_parameters(custom, setup, error);
}

const NbModel nb_custom_model = {
    .table = {"custom", keys, sizeof(Custom)},
    .family = &nb_agent_family,
    .stability_advice = "Check the rule, lower time.dt, or raise a bound that is too tight",
    .resolve = resolve,
    .declare = declare,
    .add_fields = add_fields,
    .list_included_files = list_included_files,
};
