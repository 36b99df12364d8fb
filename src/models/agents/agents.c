#include "models/agents/agents.h"

void nb_add_agent_rule(NbPlan *plan, NbStage stage, const char *kernel_file) {
    static const char *const motion[] = {"position", NULL};
    stage.phase = NB_PHASE_MOVE;
    stage.over = NB_MOBILE;
    stage.with = NB_SET_BIT(NB_MOBILE);
    stage.advance = 1;
    if (!stage.writes) stage.writes = motion;
    nb_plan_stage(plan, stage);
    nb_plan_file(plan, NB_RULES, kernel_file);
}

void nb_agent_sights(const NbScene *scene, size_t who, NbSight *sights) {
    bool takes_nearest = scene->scale.nearest > 0;
    for (size_t whom = 0; whom < scene->groups.count; whom++)
        sights[whom] = (NbSight){takes_nearest ? INFINITY : scene->scale.radius, takes_nearest, 360};
    if (scene->model->sights) scene->model->sights(scene->model_keys, scene, who, sights);
}

/* ---- Agents that keep one speed ---- */

/* That of its species comes before that of the group. NaN if it has neither. */
static double own_speed(const NbScene *scene, NbSpecies species, size_t group) {
    double speed = nb_species_speed(scene, species, group);
    return isnan(speed) ? nb_scene_group(scene, group)->speed : speed;
}

static NbStatus overrule_speeds(const NbSwimmers *model, const NbScene *scene, NbSpecies species,
                                NbSetup *setup, NbError *error) {
    double common = *(const double *)species.common;
    size_t given = 0, by_species = 0, alike = 0;
    for (size_t k = 0; k < scene->groups.count; k++) {
        double speed = own_speed(scene, species, k), of_group = nb_scene_group(scene, k)->speed;
        if (!isnan(speed)) given++;
        alike += speed == common;
        if (isnan(nb_species_speed(scene, species, k))) continue;
        by_species++;
        NbShortText path = nb_key_path("particles", k, "speed");
        NbOverruledKey key = {path.text, "model.species gives that group a speed; change or remove that",
                              .misleads = !isnan(of_group) && of_group != speed};
        NB_TRY(nb_setup_overrule(setup, key, error));
    }
    if (given < scene->groups.count || given == by_species) return NB_OK;
    NbOverruledKey key = {"model.speed",
                          "every group in particles has a speed of its own; change or remove those",
                          .misleads = alike == 0 && common != model->preset_speed};
    return nb_setup_overrule(setup, key, error);
}

enum { MOST_TRAITS = 16 };

static void put_row(const NbSwimmers *model, const NbScene *scene, NbSpecies species, size_t kind,
                    double speed, float *row) {
    double traits[MOST_TRAITS];
    nb_species_traits(species, kind, traits);
    traits[0] = fmax(isnan(speed) ? traits[0] : speed, NB_LEAST_SPEED);
    model->put(traits, scene, row);
}

NbStatus nb_declare_swimmers(const NbSwimmers *model, const void *keys, const NbScene *scene, NbSetup *setup,
                             NbError *error) {
    NbPlan *plan = &setup->plan;
    NbSpecies species = nb_species_of(scene, keys);
    if (!setup->wants_only_constants) NB_TRY(overrule_speeds(model, scene, species, setup, error));
    NB_TRY(nb_species_overrule(scene, species, setup, error));

    bool differs = species.items.count > 0;
    for (size_t k = 0; k < scene->groups.count && !differs; k++) {
        double speed = nb_scene_group(scene, k)->speed;
        differs =
            !isnan(speed) && (speed != *(const double *)keys || nb_ramps_name(scene->ramps, "model.speed"));
    }
    size_t width = 0;
    while (model->constants[width]) width++;
    nb_plan_file(plan, NB_TYPES, "models/agents/abi.h");
    nb_plan_switch(plan, "SPECIES", species.items.count > 0);
    if (!nb_setup_feature(setup, "OWN_TRAITS", differs)) {
        float row[MOST_TRAITS];
        put_row(model, scene, species, 0, NAN, row);
        for (size_t k = 0; k < width; k++) nb_plan_param(plan, model->constants[k], row[k]);
        return NB_OK;
    }
    plan->table_count = scene->groups.count * width;
    plan->table = nb_arena_allocate(setup->arena, plan->table_count, sizeof *plan->table);
    if (!plan->table) return nb_fail_memory(error);
    for (size_t k = 0; k < scene->groups.count; k++)
        put_row(model, scene, species, nb_group_kind(scene, species, k), own_speed(scene, species, k),
                plan->table + k * width);
    return NB_OK;
}
