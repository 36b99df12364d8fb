#include "models/elastic/bonds.h"

static size_t ends_of(const NbBondLists *lists) {
    return lists->starts[lists->ids.count];
}

NbStatus nb_bonds_create(NbBonds *bonds, const NbScene *scene, NbGpu *gpu, NbError *error) {
    const NbBondLists *lists = &scene->bonds;
    size_t count = lists->ids.count;
    if (count == 0) return NB_OK;
    bonds->scene = scene;
    const struct {
        NbBuffer **buffer;
        size_t bytes;
        const void *data;
    } wanted[] = {{&bonds->kinds, scene->groups.count * sizeof *lists->kinds, lists->kinds},
                  {&bonds->starts, (count + 1) * sizeof *lists->starts, lists->starts},
                  {&bonds->partners, ends_of(lists) * sizeof *lists->partners, lists->partners},
                  {&bonds->lengths, ends_of(lists) * sizeof *lists->lengths, lists->lengths},
                  {&bonds->places, count * sizeof(uint32_t)},
                  {&bonds->pulls, count * sizeof(float[4])},
                  {&bonds->broken, sizeof(uint32_t)}};
    for (size_t k = 0; k < NB_COUNT(wanted); k++) {
        NB_TRY(nb_buffer_create(gpu, wanted[k].bytes, wanted[k].buffer, error));
        if (wanted[k].data)
            NB_TRY(nb_buffer_write(*wanted[k].buffer, 0, wanted[k].bytes, wanted[k].data, error));
    }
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

void nb_bonds_state(NbBonds *bonds, NbState *state) {
    if (!bonds->scene) return;
    buffer_state(bonds->lengths, (NbArray){"lengths", NB_F32, ends_of(&bonds->scene->bonds)}, state);
    buffer_state(bonds->broken, (NbArray){"broken", NB_I32, 1}, state);
}

NbStatus nb_bonds_pull(NbBonds *bonds, NbProgram *program, const NbStore *store, NbError *error) {
    if (!bonds->scene) return NB_OK;
    NbRange ids = bonds->scene->bonds.ids;
    NB_TRY(nb_buffer_clear(bonds->places, ids.count * sizeof(uint32_t), error));
    NbArguments locate = {
        {NB_VALUE(first_bonded, ids.first), NB_VALUE(count, ids.count), NB_BUFFER(places, bonds->places)}};
    nb_store_add_arguments(store, &locate);
    NB_TRY(nb_launch(program, "locate_bonded", store->set[NB_MOBILE], &locate, error));
    NbDeviceSpace space = nb_space_for_device(&bonds->scene->space);
    float spacing = (float)(bonds->scene->scale.spacing / bonds->scene->space.radius);
    NbArguments pull = {{NB_VALUE(space, space), NB_VALUE(spacing, spacing), NB_BUFFER(kinds, bonds->kinds),
                         NB_BUFFER(places, bonds->places), NB_BUFFER(starts, bonds->starts),
                         NB_BUFFER(partners, bonds->partners), NB_BUFFER(lengths, bonds->lengths),
                         NB_BUFFER(pulls, bonds->pulls), NB_BUFFER(broken, bonds->broken)}};
    nb_store_add_arguments(store, &pull);
    return nb_launch(program, "pull_bonds", (NbRange){0, ids.count}, &pull, error);
}

NbStatus nb_bonds_count_broken(const NbBonds *bonds, uint32_t *count, NbError *error) {
    *count = 0;
    return bonds->scene ? nb_buffer_read(bonds->broken, 0, sizeof *count, count, error) : NB_OK;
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

NbStatus nb_bonds_describe(const NbBonds *bonds, NbBondState *state, NbArena *arena, NbError *error) {
    if (!bonds->scene) return NB_OK;
    const NbBondLists *lists = &bonds->scene->bonds;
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
