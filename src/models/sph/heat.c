/* Temperatures, as two fields that add up to one value. kernels/models/sph/heat.cl says what the second is
 * for. */
#include "scene/stages.h"

enum { HEAT_FIELDS = 2 };

/* The key of the first temperature that a group or a solid has, or else an empty text. */
static NbShortText first_given(const NbScene *scene) {
    for (size_t k = 0; k < scene->groups.count; k++) {
        if (!isnan(((const NbGroup *)scene->groups.items)[k].temperature))
            return nb_key_path("particles", k, "temperature");
    }
    for (size_t k = 0; k < scene->solid_keys.count; k++) {
        if (!isnan(((const NbSolidKeys *)scene->solid_keys.items)[k].temperature))
            return nb_key_path("solids", k, "temperature");
    }
    return (NbShortText){""};
}

NbStatus nb_heat_plan(NbScene *scene, NbError *error) {
    NbShortText given = first_given(scene);
    if (!*given.text && !scene->scale.asks_for_heat) return NB_OK;
    if (!nb_scene_is_fluid(scene))
        return nb_fail(error, NB_BAD_INPUT, "%s needs a fluid model; remove it", given.text);
    const NbGroup *groups = scene->groups.items;
    NbSceneFacts *facts = &scene->facts;
    facts->has_heat = true;
    facts->temperature = scene->scale.temperature;
    if (isnan(facts->temperature) && scene->groups.count > 0) facts->temperature = groups[0].temperature;
    if (isnan(facts->temperature))
        return nb_fail(
            error, NB_BAD_INPUT,
            "model.temperature is needed: that which the fluid starts with, and at which it has its density");

    NbNamedNumbers *fields = nb_arena_allocate(&scene->arena, HEAT_FIELDS, sizeof *fields);
    double *starts = nb_arena_allocate(&scene->arena, scene->groups.count + 1, sizeof *starts);
    if (!fields || !starts) return nb_fail_memory(error);
    for (size_t k = 0; k < scene->groups.count; k++)
        starts[k] = isnan(groups[k].temperature) ? facts->temperature : groups[k].temperature;
    fields[0] = (NbNamedNumbers){"temperature", {starts, scene->groups.count, .is_list = true}};
    fields[1] = (NbNamedNumbers){NULL, {starts + scene->groups.count, 1}};
    scene->scale.fields = (NbList){fields, HEAT_FIELDS};
    scene->scale.field_units = "K";
    return NB_OK;
}

static void widen(double range[2], double temperature) {
    range[0] = fmin(range[0], temperature);
    range[1] = fmax(range[1], temperature);
}

NbStatus nb_heat_fill(NbScene *scene, NbError *error) {
    if (!scene->facts.has_heat) return NB_OK;
    const NbPoints *walls = &scene->points[NB_SOLID];
    double range[2] = {scene->facts.temperature, scene->facts.temperature};
    scene->solid_extra = nb_arena_allocate(&scene->arena, walls->count, HEAT_FIELDS * sizeof(float));
    if (!scene->solid_extra) return nb_fail_memory(error);
    for (size_t k = 0; k < walls->count; k++)
        widen(range, scene->solid_extra[HEAT_FIELDS * k] =
                         (float)scene->solids[walls->items[k].species].keys->temperature);
    for (size_t k = 0; k < scene->points[NB_MOBILE].count; k++) widen(range, scene->extra[HEAT_FIELDS * k]);
    for (size_t k = 0; k < scene->groups.count; k++)
        widen(range, ((const NbGroup *)scene->groups.items)[k].temperature);
    NbReduction all = {{-range[0], range[1]}};
    NB_TRY(nb_ranks_reduce(scene->makers, &all, error));
    /* Never less than the rounding of a float. */
    scene->facts.temperature_range =
        fmax(all.most[1] + all.most[0], 1e-6 * fabs(scene->facts.temperature) + 1e-9);
    return NB_OK;
}
