/* What a rule's fields start as: given numbers, or draws from a distribution. */
#include "models/agents/rules/rule.h"

#include <stdio.h>

/* Each is one number, or one for each group. */
typedef struct {
    NbNumbers min, max;
} Uniform;

typedef struct {
    NbNumbers mean, deviation;
} Normal;

static const NbKey uniform_keys[] = {
    {NB_KEY(Uniform, min, NUMBERS), .preset = "0", NB_ANY_SIGN, .help = "the least value"},
    {NB_KEY(Uniform, max, NUMBERS), .preset = "1", NB_ANY_SIGN, .help = "the greatest"},
    {0}};

static const NbKey normal_keys[] = {
    {NB_KEY(Normal, mean, NUMBERS), .preset = "0", NB_ANY_SIGN, .help = "the mean"},
    {NB_KEY(Normal, deviation, NUMBERS), .preset = "1", NB_NOT_NEGATIVE, .help = "the standard deviation"},
    {0}};

enum { UNIFORM, NORMAL };

const NbTable *const nb_distribution_tables[] = {[UNIFORM] =
                                                     &(NbTable){"uniform", uniform_keys, sizeof(Uniform)},
                                                 [NORMAL] = &(NbTable){"normal", normal_keys, sizeof(Normal)},
                                                 NULL};

static double of_group(NbNumbers numbers, size_t group) {
    return numbers.values[numbers.is_list ? group : 0];
}

static float draw_uniform(const void *keys, size_t species, NbRandom *random) {
    const Uniform *uniform = keys;
    double least = of_group(uniform->min, species);
    return (float)(least + (of_group(uniform->max, species) - least) * nb_random_uniform(random));
}

static float draw_normal(const void *keys, size_t species, NbRandom *random) {
    const Normal *normal = keys;
    return (float)(of_group(normal->mean, species) +
                   of_group(normal->deviation, species) * nb_random_normal(random));
}

static NbStatus check_length(NbNumbers numbers, const char *field, const char *key, const NbScene *scene,
                             NbError *error) {
    if (!numbers.is_list || !scene->groups.items || numbers.count == scene->groups.count) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "model.fields.%s%s%s is a list of %zu; expected one number, or %zu: one for each group",
                   field, *key ? "." : "", key, numbers.count, scene->groups.count);
}

static NbStatus check_distribution(const NbNamedNumbers *item, const NbScene *scene, NbError *error) {
    const void *keys = item->variant.values;
    for (const NbKey *key = nb_distribution_tables[item->variant.kind]->keys; key->name; key++)
        NB_TRY(check_length(*(const NbNumbers *)((const char *)keys + key->offset), item->name, key->name,
                            scene, error));
    const Uniform *uniform = keys;
    for (size_t k = 0; item->variant.kind == UNIFORM && k < scene->groups.count; k++) {
        if (of_group(uniform->min, k) > of_group(uniform->max, k))
            return nb_fail(error, NB_BAD_INPUT, "model.fields.%s.min is %g; expected at most its max, %g",
                           item->name, of_group(uniform->min, k), of_group(uniform->max, k));
    }
    return NB_OK;
}

NbStatus nb_rule_add_field(const NbNamedNumbers *item, NbScene *scene, NbError *error) {
    NbField field = {
        item->name, NB_STATE, NB_F32, 1, .start = item->numbers, .context = item->variant.values};
    if (item->variant.values) field.draw = item->variant.kind == UNIFORM ? draw_uniform : draw_normal;
    NB_TRY(field.draw ? check_distribution(item, scene, error)
                      : check_length(item->numbers, item->name, "", scene, error));
    return nb_fields_add(&scene->fields, field, error);
}
