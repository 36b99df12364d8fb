#include "models/agents/species.h"

#include "scene/group_names.h"

#include <stdio.h>
#include <string.h>

static const NbKey *find_key(const NbTable *table, const char *name) {
    const NbKey *key = table->keys;
    while (key->name && strcmp(key->name, name) != 0) key++;
    return key->name ? key : NULL;
}

NbSpecies nb_species_of(const NbScene *scene, const void *keys) {
    const NbKey *key = find_key(&scene->model->table, "species");
    if (!key || key->type != NB_KEY_OBJECTS) return (NbSpecies){.common = keys};
    return (NbSpecies){key->table, keys, *(const NbList *)((const char *)keys + key->offset)};
}

static const char *item_at(NbSpecies species, size_t index) {
    return (const char *)species.items.items + index * species.table->size;
}

/* Before planning, the last group may yet become one for each species of its snapshot. */
static size_t count_groups(const NbScene *scene) {
    size_t count = scene->groups.count;
    const NbGroup *last = count > 0 && !scene->regions ? nb_scene_group(scene, count - 1) : NULL;
    if (!last || last->species != NB_UNSET || !nb_group_is_snapshot(last)) return count;
    NbArena arena = {0};
    NbSnapshotContext context = {0};
    if (nb_snapshot_read_context(last->file, &context, &arena, &(NbError){0}) == NB_OK &&
        context.group_count > 1)
        count += context.group_count - 1;
    nb_arena_free(&arena);
    return count;
}

size_t nb_species_kinds(const NbScene *scene, NbSpecies species) {
    return species.items.count + (species.items.count == 0 || species.items.count < count_groups(scene));
}

static bool has_value(const void *traits, const NbKey *key) {
    const void *value = (const char *)traits + key->offset;
    if (key->type == NB_KEY_VECTOR) return ((const NbVector *)value)->components > 0;
    return key->type == NB_KEY_CHOICE ? *(const int *)value != NB_UNSET : !isnan(*(const double *)value);
}

static bool replaces(NbSpecies species, size_t item, const NbKey *key) {
    if (key->type != NB_KEY_VECTOR) return has_value(item_at(species, item), key);
    bool has_vector = false;
    for (key = species.table->keys + 1; key->name; key++)
        has_vector |= key->type == NB_KEY_VECTOR && has_value(item_at(species, item), key);
    return has_vector;
}

void nb_species_traits(NbSpecies species, size_t kind, void *traits) {
    memcpy(traits, species.common, species.table->keys[0].offset);
    for (const NbKey *key = species.table->keys + 1; key->name && kind < species.items.count; key++) {
        size_t size = key->type == NB_KEY_VECTOR   ? sizeof(NbVector)
                      : key->type == NB_KEY_CHOICE ? sizeof(int)
                                                   : sizeof(double);
        if (replaces(species, kind, key))
            memcpy((char *)traits + key->offset, item_at(species, kind) + key->offset, size);
    }
}

double nb_species_speed(const NbScene *scene, NbSpecies species, size_t group) {
    size_t kind = nb_group_kind(scene, species, group);
    const NbKey *key = kind < species.items.count ? find_key(species.table, "speed") : NULL;
    return key ? *(const double *)(item_at(species, kind) + key->offset) : NAN;
}

NbStatus nb_species_plan(NbScene *scene, NbError *error) {
    NbSpecies species = nb_species_of(scene, scene->model_keys);
    for (size_t k = 0, group = 0; k < species.items.count && scene->groups.items; k++) {
        const char *name = *(const char *const *)(item_at(species, k) + species.table->keys[0].offset);
        NB_TRY(nb_find_group(scene, nb_key_path("model.species", k, "name").text, name, &scene->warnings,
                             &group, error));
        NbRegion *region = &scene->regions[group];
        if (region->species_item)
            return nb_fail(error, NB_BAD_INPUT, "model.species.%zu names a group again; join the two", k);
        region->species_item = k + 1;
        double speed = nb_species_speed(scene, species, group);
        if (!isnan(speed)) region->species_speed = fmax(speed, NB_LEAST_SPEED);
    }
    return NB_OK;
}

/* Whether the model's value for a trait can only have come from the user. */
static bool is_chosen(const void *common, const NbKey *key) {
    if (key->required || !has_value(common, key)) return false;
    const void *value = (const char *)common + key->offset;
    if (key->type == NB_KEY_CHOICE) return *(const int *)value != 0; /* the default is listed first */
    double preset = NAN;
    if (key->preset) nb_parse_number(key->preset, &preset);
    return key->type == NB_KEY_VECTOR || *(const double *)value != preset;
}

NbStatus nb_species_overrule(const NbScene *scene, NbSpecies species, NbSetup *setup, NbError *error) {
    if (setup->wants_only_constants || nb_species_kinds(scene, species) > species.items.count) return NB_OK;
    for (const NbKey *key = species.table->keys + 1; key->name; key++) {
        bool is_used = false;
        for (size_t k = 0; k < species.items.count; k++) is_used |= !replaces(species, k, key);
        if (is_used) continue;
        NbShortText path;
        snprintf(path.text, sizeof path.text, "model.%s", key->name);
        const char *reason = "every group has a value of its own in model.species; change or remove those";
        bool misleads = is_chosen(species.common, find_key(&scene->model->table, key->name));
        NB_TRY(nb_setup_overrule(setup, (NbOverruledKey){path.text, reason, .misleads = misleads}, error));
    }
    return NB_OK;
}
