#include "models/agents/agents.h"

NbStatus nb_setup_speeds(NbModelSetup *setup, const NbSceneFacts *facts, double speed, double preset,
                         NbError *error) {
    size_t given = 0, alike = 0;
    for (size_t k = 0; k < facts->group_count; k++) {
        if (!isnan(facts->groups[k].speed)) given++;
        alike += facts->groups[k].speed == speed;
    }
    bool differs = given > (nb_ramps_name(facts->ramps, "model.speed") ? 0 : alike);
    nb_setup_param(setup, "speed", fmax(speed, NB_LEAST_SPEED));
    nb_setup_switch(setup, "OWN_SPEEDS", differs);
    if (given > 0 && given == facts->group_count)
        NB_TRY(nb_setup_overrule(
            setup,
            (NbOverruledKey){"model.speed",
                             "every group in particles has a speed of its own; change or remove those",
                             .misleads = alike == 0 && speed != preset},
            error));
    if (!differs) return NB_OK;
    setup->table_count = facts->group_count;
    setup->table = nb_arena_allocate(setup->arena, setup->table_count, sizeof *setup->table);
    if (!setup->table) return nb_fail_memory(error);
    for (size_t k = 0; k < facts->group_count; k++) {
        double own = facts->groups[k].speed;
        setup->table[k] = (float)fmax(isnan(own) ? speed : own, NB_LEAST_SPEED);
    }
    return NB_OK;
}
