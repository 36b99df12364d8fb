#include "solids/elastic/saving.h"

#include <stdlib.h>
#include <string.h>

static const char group[] = "elastic";

/* All that the next step takes from a contact. */
typedef struct {
    double disc, partner, normal[3], shear[3];
} Lasting;

static NbStatus visit_nodes(const NbElasticStorage *storage, NbState *state, NbError *error) {
    size_t rows = NB_NODE_STATE_ROWS * (size_t)storage->head.node_count;
    NbArray shape = {"nodes", NB_F32, rows, 4};
    float *values = malloc(nb_elastic_bytes(storage, NB_NODE_STATES));
    NbStatus status = !values            ? nb_fail_memory(error)
                      : state->restoring ? NB_OK
                                         : nb_elastic_read(storage, NB_NODE_STATES, values, error);
    if (status == NB_OK) nb_state_values(state, group, &shape, values);
    if (status == NB_OK && state->restoring && state->status == NB_OK)
        status = nb_elastic_write(storage, NB_NODE_STATES, values, error);
    free(values);
    return status;
}

/* Those of the last step's collisions. Every rank has its own, and the first takes them all back. */
static NbStatus visit_loads(const NbElastics *all, NbState *state, NbError *error) {
    const NbElasticStorage *storage = &all->storage;
    NbArray shape = {"loads", NB_I64, storage->head.cell_count, 3};
    if (!state->restoring) {
        NB_TRY(nb_elastic_read(storage, NB_CELL_LOADS, all->loads, error));
        NB_TRY(nb_ranks_sum(all->scene->ranks, all->loads, 3 * shape.rows, error));
    }
    nb_state_values(state, group, &shape, all->loads);
    bool takes = state->restoring && nb_leads(all->scene->ranks);
    return takes ? nb_elastic_write(storage, NB_CELL_LOADS, all->loads, error) : NB_OK;
}

/* ---- Contacts. Most slots are free, so only the others are saved. ---- */

static size_t slots_of(const NbElasticStorage *storage) {
    return NB_MOST_CONTACTS(storage->scene->space.dimensions);
}

/* Gives their number. `rows` may be NULL. */
static size_t list_contacts(const NbElasticStorage *storage, const NbElasticContact *contacts,
                            Lasting *rows) {
    size_t count = 0, slots = slots_of(storage);
    for (size_t disc = 0; disc < storage->head.disc_count; disc++, contacts += slots) {
        for (const NbElasticContact *own = contacts; own < contacts + slots && own->partner; own++, count++) {
            if (!rows) continue;
            rows[count] = (Lasting){(double)disc,
                                    own->partner,
                                    {own->normal[0], own->normal[1], own->normal[2]},
                                    {own->shear[0], own->shear[1], own->shear[2]}};
        }
    }
    return count;
}

static void take_contact(const NbElasticStorage *storage, const Lasting *row, NbElasticContact *contacts) {
    if (!(row->disc >= 0 && row->disc < storage->head.disc_count && row->partner >= 1 &&
          row->partner <= UINT32_MAX))
        return;
    NbElasticContact *own = contacts + (size_t)row->disc * slots_of(storage),
                     *last = own + slots_of(storage) - 1;
    while (own < last && own->partner) own++;
    own->partner = (uint32_t)row->partner;
    for (int axis = 0; axis < 3; axis++) {
        own->normal[axis] = (float)row->normal[axis];
        own->shear[axis] = (float)row->shear[axis];
    }
}

/* `contacts` is room for them all, and starts as zeros. */
static NbStatus move_contacts(const NbElasticStorage *storage, NbState *state, NbElasticContact *contacts,
                              NbError *error) {
    if (!state->restoring) NB_TRY(nb_elastic_read(storage, NB_ELASTIC_CONTACTS, contacts, error));
    NbArray shape = {"contacts", NB_F64, list_contacts(storage, contacts, NULL),
                     sizeof(Lasting) / sizeof(double)};
    Lasting *rows = nb_state_array(state, group, &shape);
    if (!state->restoring) {
        list_contacts(storage, contacts, rows);
        return NB_OK;
    }
    for (size_t k = 0; rows && k < shape.rows; k++) take_contact(storage, &rows[k], contacts);
    return nb_elastic_write(storage, NB_ELASTIC_CONTACTS, contacts, error);
}

static NbStatus visit_contacts(const NbElasticStorage *storage, NbState *state, NbError *error) {
    NbElasticContact *contacts = calloc(nb_elastic_bytes(storage, NB_ELASTIC_CONTACTS) + 1, 1);
    if (!contacts) return nb_fail_memory(error);
    NbStatus status = move_contacts(storage, state, contacts, error);
    free(contacts);
    return status;
}

static NbStatus visit(NbElastics *all, NbState *state, NbError *error) {
    NbElasticStorage *storage = &all->storage;
    nb_state_values(state, group, &(NbArray){"warned", NB_I64, all->scene->solid_count}, all->news);
    NB_TRY(visit_nodes(storage, state, error));
    if (state->restoring) {
        for (size_t k = 0; k < all->scene->solid_count; k++)
            storage->solids[k].is_gone = (all->news[k] & NB_HAS_LEFT) != 0;
        NB_TRY(nb_elastic_write(storage, NB_ELASTIC_SOLIDS, storage->solids, error));
        NB_TRY(nb_elastics_refresh(all, error));
    }
    NB_TRY(visit_contacts(storage, state, error));
    return visit_loads(all, state, error);
}

void nb_elastics_state(NbElastics *all, NbState *state) {
    NbError error;
    nb_state_note(state, visit(all, state, &error), &error);
}
