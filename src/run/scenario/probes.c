/* Checking a scenario's probes against its scene. */
#include "run/scenario/scenario.h"

#include "base/names.h"
#include "probes/probes.h"

#include <stdio.h>
#include <string.h>

static NbStatus find_field(const NbScene *scene, NbProbe *probe, size_t index, NbError *error) {
    const NbNamedNumbers *fields = scene->scale.fields.items;
    for (probe->field_index = 0; (size_t)probe->field_index < scene->scale.fields.count;
         probe->field_index++) {
        const char *name = fields[probe->field_index].name;
        if (name && strcmp(name, probe->field) == 0) return NB_OK;
    }
    return nb_fail(error, NB_BAD_INPUT, "probes.%zu.field is \"%s\", but model.fields has no such name",
                   index, nb_excerpt(probe->field).text);
}

static NbStatus check_observable(const NbScene *scene, const NbVariant *item, size_t index, NbError *error) {
    NbProbe *probe = item->values;
    size_t group = 0;
    if (probe->species && scene->groups.items)
        NB_TRY(nb_find_group(&scene->facts, nb_key_path("probes", index, "species").text, probe->species,
                             &group, error));
    probe->species_index = probe->species ? (int64_t)group : NB_UNSET;
    if (probe->field) NB_TRY(find_field(scene, probe, index, error));
    if (isnan(probe->range))
        probe->range = scene->scale.usual_range > 0 ? scene->scale.usual_range : scene->space.radius;
    for (int axis = 0; axis < scene->space.dimensions && item->kind == NB_PROBE_PAIR_CORRELATION; axis++) {
        double most = nb_space_side(&scene->space, axis) / 2;
        if (!nb_space_periodic(&scene->space, axis) || probe->range <= most) continue;
        return nb_fail(error, NB_BAD_INPUT,
                       "probes.%zu.range is %g; expected at most %g, half the periodic side along %c", index,
                       probe->range, most, nb_axis_name(axis));
    }
    return NB_OK;
}

static NbStatus check_probe(NbScene *scene, const NbVariant *item, size_t index, bool knows_solids,
                            NbError *error) {
    NbProbe *probe = item->values;
    probe->solid_index = NB_UNSET;
    if (nb_probe_is_observable(item)) return check_observable(scene, item, index, error);
    if (!nb_scene_is_fluid(scene))
        return nb_fail(error, NB_BAD_INPUT, "probes.%zu.type is %s, which needs a fluid model; remove it",
                       index, nb_probe_tables[item->kind]->name);
    if ((item->kind == NB_PROBE_TEMPERATURE || item->kind == NB_PROBE_HEAT_FLOW) && !scene->facts.has_heat)
        return nb_fail(error, NB_BAD_INPUT,
                       "probes.%zu.type is %s, but nothing has a temperature; give model.temperature", index,
                       nb_probe_tables[item->kind]->name);
    if (probe->solid && knows_solids) {
        size_t solid = 0;
        NB_TRY(nb_find_solid(scene, nb_key_path("probes", index, "solid").text, probe->solid, &solid, error));
        probe->solid_index = (int64_t)solid;
    }
    if (probe->spring && knows_solids)
        NB_TRY(nb_find_named(scene->springs, sizeof(NbSpring), "spring",
                             nb_key_path("probes", index, "spring").text, probe->spring, &probe->item_index,
                             error));
    if (probe->opening && knows_solids)
        NB_TRY(nb_find_named((NbList){scene->openings, scene->opening_count}, sizeof(NbOpening), "opening",
                             nb_key_path("probes", index, "opening").text, probe->opening, &probe->item_index,
                             error));
    double at[3] = {0};
    for (int axis = 0; axis < 3; axis++)
        at[axis] = axis < probe->at.components ? probe->at.at[axis] : scene->space.box.min[axis];
    char what[64];
    snprintf(what, sizeof what, "probes.%zu.at:", index);
    return nb_require_in_domain(&scene->space, at, what, error);
}

void nb_scenario_check_probes(NbScenario *scenario, bool knows_solids, NbProblems *problems) {
    NbList probes = scenario->config.probes;
    if (probes.count == 0) return;
    NbError error;
    for (size_t k = 0; k < probes.count && !problems->full; k++) {
        const NbVariant *item = (const NbVariant *)probes.items + k;
        nb_problems_note(problems, check_probe(&scenario->scene, item, k, knows_solids, &error), &error);
    }
    scenario->columns =
        nb_probe_columns(probes, scenario->scene.space.dimensions, &scenario->arena, problems);
}
