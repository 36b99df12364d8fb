#include "models/sph/probes/impulses.h"

static size_t count_of(const NbImpulses *impulses) {
    return NB_LOAD_SUMS * impulses->walls->scene->solid_count;
}

static int64_t wrapped_difference(int64_t a, int64_t b) {
    return (int64_t)((uint64_t)a - (uint64_t)b);
}

NbStatus nb_impulses_watch(NbImpulses *impulses, NbWalls *walls, size_t solid, NbArena *arena,
                           NbError *error) {
    if (!impulses->walls) {
        impulses->walls = walls;
        impulses->totals = nb_arena_allocate(arena, count_of(impulses), sizeof *impulses->totals);
        impulses->counted = nb_arena_allocate(arena, count_of(impulses), sizeof *impulses->counted);
        impulses->means = nb_arena_allocate(arena, count_of(impulses), sizeof *impulses->means);
    }
    if (!impulses->totals || !impulses->counted || !impulses->means) return nb_fail_memory(error);
    return nb_walls_count_impulses(walls, solid, error);
}

NbStatus nb_impulses_read(NbImpulses *impulses, double time, bool peeks, NbError *error) {
    if (!impulses->walls || time <= impulses->time) return NB_OK;
    NB_TRY(nb_walls_read_impulses(impulses->walls, impulses->totals, error));
    for (size_t k = 0; k < count_of(impulses); k++) {
        impulses->means[k] =
            (double)wrapped_difference(impulses->totals[k], impulses->counted[k]) / (time - impulses->time);
        if (!peeks) impulses->counted[k] = impulses->totals[k];
    }
    if (!peeks) impulses->time = time;
    return NB_OK;
}

/* A resumed run's totals start from zero, so what is saved is what they would have been at the last reading.
 */
void nb_impulses_state(NbImpulses *impulses, NbState *state) {
    if (!impulses->walls) return;
    NbError error;
    if (state->restoring && !nb_state_holds(state, "impulses", "time")) {
        /* Format 1 may have counted none, so the first mean is taken from the checkpoint on. */
        nb_state_values(state, "clock", &(NbArray){"time", NB_F64, 1}, &impulses->time);
        return;
    }
    if (!state->restoring)
        nb_state_note(state, nb_walls_read_impulses(impulses->walls, impulses->totals, &error), &error);
    for (size_t k = 0; k < count_of(impulses); k++)
        impulses->totals[k] = wrapped_difference(impulses->counted[k], impulses->totals[k]);
    nb_state_values(state, "impulses", &(NbArray){"time", NB_F64, 1}, &impulses->time);
    nb_state_values(state, "impulses", &(NbArray){"counted", NB_I64, count_of(impulses)},
                    state->restoring ? impulses->counted : impulses->totals);
}
