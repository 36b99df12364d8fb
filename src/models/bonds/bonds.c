#include "models/bonds/bonds.h"

static size_t ends_of(const NbBondLists *lists) {
    return lists->starts[lists->ids.count];
}

NbStatus nb_bonds_start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    NbBonds *bonds = part;
    const NbBondLists *lists = nb_bond_lists_of(scene);
    size_t count = lists->ids.count;
    bonds->scene = scene;
    const struct {
        NbBuffer **buffer;
        size_t bytes;
        const void *data;
    } wanted[] = {{&bonds->kinds, scene->groups.count * sizeof *lists->kinds, lists->kinds},
                  {&bonds->starts, (count + 1) * sizeof *lists->starts, lists->starts},
                  {&bonds->partners, ends_of(lists) * sizeof *lists->partners, lists->partners},
                  {&bonds->lengths, ends_of(lists) * sizeof *lists->lengths, lists->lengths},
                  {&bonds->places, count * sizeof *bonds->shared_places},
                  {&bonds->pulls, count * sizeof(float[4])},
                  {&bonds->broken, sizeof(uint32_t)}};
    for (size_t k = 0; k < NB_COUNT(wanted); k++) {
        NB_TRY(nb_buffer_create(stepper->gpu, wanted[k].bytes, wanted[k].buffer, error));
        if (wanted[k].data)
            NB_TRY(nb_buffer_write(*wanted[k].buffer, 0, wanted[k].bytes, wanted[k].data, error));
    }
    bonds->shared_places =
        nb_arena_allocate(&stepper->arena, stepper->ranks ? count : 0, sizeof *bonds->shared_places);
    if (!bonds->shared_places) return nb_fail_memory(error);
    nb_stepper_bind(stepper, NB_BUFFER(bond_pulls, bonds->pulls));
    nb_stepper_bind(stepper, NB_VALUE(bonded_ids, lists->ids));
    return NB_OK;
}

static void buffer_state(NbBuffer *buffer, NbArray shape, NbState *state) {
    size_t rows = shape.rows, bytes = rows * nb_array_row_bytes(&shape);
    void *values = nb_state_array(state, "bonds", &shape);
    NbError error;
    if (!values) return;
    NbStatus status = shape.rows != rows
                          ? nb_fail(&error, NB_BAD_INPUT, "/bonds/%s has the wrong length", shape.name)
                      : state->restoring ? nb_buffer_write(buffer, 0, bytes, values, &error)
                                         : nb_buffer_read(buffer, 0, bytes, values, &error);
    nb_state_note(state, status, &error);
}

void nb_bonds_state(void *part, NbState *state) {
    NbBonds *bonds = part;
    buffer_state(bonds->lengths, (NbArray){"lengths", NB_F32, ends_of(nb_bond_lists_of(bonds->scene))},
                 state);
    buffer_state(bonds->broken, (NbArray){"broken", NB_I32, 1}, state);
}

/* Only its owner has written a particle's place, so the sum is that. */
static NbStatus share_places(const NbBonds *bonds, NbRanks *ranks, size_t count, NbError *error) {
    size_t bytes = count * sizeof *bonds->shared_places;
    NB_TRY(nb_buffer_read(bonds->places, 0, bytes, bonds->shared_places, error));
    NB_TRY(nb_ranks_sum(ranks, *bonds->shared_places, bytes / sizeof(int64_t), error));
    return nb_buffer_write(bonds->places, 0, bytes, bonds->shared_places, error);
}

NbStatus nb_bonds_pull(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    (void)time;
    const NbBonds *bonds = nb_stepper_part(stepper, &nb_bonds_module);
    NbRange ids = nb_bond_lists_of(bonds->scene)->ids;
    NB_TRY(nb_buffer_clear(bonds->places, ids.count * sizeof *bonds->shared_places, error));
    NbArguments locate = {{NB_BUFFER(places, bonds->places)}};
    NB_TRY(nb_stepper_launch(stepper, "locate_bonded", stepper->store->set[NB_MOBILE], &locate, error));
    if (stepper->ranks) NB_TRY(share_places(bonds, stepper->ranks, ids.count, error));
    float spacing = (float)(bonds->scene->scale.spacing / bonds->scene->space.radius);
    NbArguments pull = {{NB_VALUE(spacing, spacing), NB_BUFFER(kinds, bonds->kinds),
                         NB_BUFFER(places, bonds->places), NB_BUFFER(starts, bonds->starts),
                         NB_BUFFER(partners, bonds->partners), NB_BUFFER(lengths, bonds->lengths),
                         NB_BUFFER(pulls, bonds->pulls), NB_BUFFER(broken, bonds->broken)}};
    return nb_stepper_launch(stepper, "pull_bonds", (NbRange){0, ids.count}, &pull, error);
}

/* Counts the pairs, and lists them too if there is room. */
static void list_broken(const NbBondLists *lists, const float *lengths, NbBondState *state) {
    state->broken_count = 0;
    for (uint32_t own = 0; own < lists->ids.count; own++) {
        for (uint32_t k = lists->starts[own]; k < lists->starts[own + 1]; k++) {
            if (lengths[k] != 0 || lists->partners[k] < own) continue;
            if (state->broken) {
                state->broken[state->broken_count][0] = state->first_id + own;
                state->broken[state->broken_count][1] = state->first_id + lists->partners[k];
            }
            state->broken_count++;
        }
    }
}

NbStatus nb_bonds_describe(const void *part, double time, NbSnapshotContext *context, NbArena *arena,
                           NbError *error) {
    (void)time;
    const NbBonds *bonds = part;
    NbBondState *state = &context->bonds;
    const NbBondLists *lists = nb_bond_lists_of(bonds->scene);
    *state = (NbBondState){lists->ids.first, lists->ids.count, .rest_position = lists->rest_positions};
    float *lengths = nb_arena_allocate(arena, ends_of(lists), sizeof *lengths);
    if (!lengths) return nb_fail_memory(error);
    NB_TRY(nb_buffer_read(bonds->lengths, 0, ends_of(lists) * sizeof *lengths, lengths, error));
    list_broken(lists, lengths, state);
    state->broken = nb_arena_allocate(arena, state->broken_count, sizeof *state->broken);
    if (!state->broken) return nb_fail_memory(error);
    list_broken(lists, lengths, state);
    return NB_OK;
}
