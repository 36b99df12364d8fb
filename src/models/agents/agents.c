#include "models/agents/agents.h"

void nb_add_agent_rule(NbPlan *plan, NbStage stage, const char *kernel_file) {
    static const char *const motion[] = {"position", NULL};
    stage.phase = NB_PHASE_MOVE;
    stage.over = NB_MOBILE;
    stage.with = NB_SET_BIT(NB_MOBILE);
    if (!stage.writes) stage.writes = motion;
    nb_plan_stage(plan, stage);
    nb_plan_file(plan, NB_RULES, kernel_file);
}

NbStatus nb_setup_speeds(NbSetup *setup, const NbScene *scene, double speed, double preset, NbError *error) {
    size_t given = 0, alike = 0;
    for (size_t k = 0; k < scene->groups.count; k++) {
        if (!isnan(nb_scene_group(scene, k)->speed)) given++;
        alike += nb_scene_group(scene, k)->speed == speed;
    }
    bool differs = given > (nb_ramps_name(scene->ramps, "model.speed") ? 0 : alike);
    nb_plan_param(&setup->plan, "speed", fmax(speed, NB_LEAST_SPEED));
    nb_plan_switch(&setup->plan, "OWN_SPEEDS", differs);
    if (given > 0 && given == scene->groups.count)
        NB_TRY(nb_setup_overrule(
            setup,
            (NbOverruledKey){"model.speed",
                             "every group in particles has a speed of its own; change or remove those",
                             .misleads = alike == 0 && speed != preset},
            error));
    if (!differs) return NB_OK;
    setup->plan.table_count = scene->groups.count;
    setup->plan.table = nb_arena_allocate(setup->arena, setup->plan.table_count, sizeof *setup->plan.table);
    if (!setup->plan.table) return nb_fail_memory(error);
    for (size_t k = 0; k < scene->groups.count; k++) {
        double own = nb_scene_group(scene, k)->speed;
        setup->plan.table[k] = (float)fmax(isnan(own) ? speed : own, NB_LEAST_SPEED);
    }
    return NB_OK;
}
