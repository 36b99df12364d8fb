#include "io/snapshots/checkpoint.h"

#include "base/checksum.h"
#include "base/files.h"
#include "io/snapshots/relay.h"
#include "io/snapshots/snapshot.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static NbChecksum checksum_of(const NbArray *array) {
    NbChecksum sum = {0};
    nb_checksum_add(&sum, array->data, array->rows * nb_array_row_bytes(array));
    return sum;
}

static bool is_shared_out(const char *group) {
    return strcmp(group, NB_PARTICLE_GROUP) == 0;
}

static NbShortText path_of(const char *group, const char *name) {
    NbShortText path;
    snprintf(path.text, sizeof path.text, "/%s/%s", group, name);
    return path;
}

static bool starts_group(const NbState *state, const NbStateEntry *entry) {
    const NbStateEntry *first = state->first;
    while (strcmp(first->group, entry->group) != 0) first = first->next;
    return first == entry;
}

static int64_t count_arrays(const NbState *state) {
    int64_t count = 0;
    for (const NbStateEntry *entry = state->first; entry; entry = entry->next) count++;
    return count;
}

/* ---- Writing ---- */

static NbStatus write_file(const char *folder, NbMoment moment, const NbState *state, NbRelay *relay,
                           NbError *error) {
    NbPath path, previous;
    NB_TRY(nb_path_join(folder, NB_CHECKPOINT_FILE, &path, error));
    NB_TRY(nb_path_join(folder, NB_PREVIOUS_CHECKPOINT_FILE, &previous, error));
    NbH5File *file = NULL;
    NB_TRY(nb_h5_create_checked(path.text, &file, error));
    nb_add_moment(file, moment.time, moment.step, moment.dimensions);
    nb_h5_add_attribute(file, "/", "arrays", NB_I64, 0, &(int64_t){count_arrays(state)});
    relay->keeps_checksum = true;
    for (const NbStateEntry *entry = state->first; entry; entry = entry->next) {
        if (starts_group(state, entry)) nb_h5_add_group(file, entry->group);
        bool relayed = relay->ranks && is_shared_out(entry->group);
        NbArray array = relayed ? nb_relay_whole(relay, &entry->array) : entry->array;
        nb_h5_add_array(file, entry->group, &array);
        int64_t checksum = (int64_t)(relayed ? relay->checksum : checksum_of(&array)).crc32;
        nb_h5_add_attribute(file, path_of(entry->group, array.name).text, "crc32", NB_I64, 0, &checksum);
    }
    return nb_h5_publish(file, previous.text, error);
}

NbStatus nb_checkpoint_write(const char *folder, NbMoment moment, const NbState *state, NbRanks *ranks,
                             NbError *error) {
    const NbStateEntry *entry = state->first;
    while (entry && !is_shared_out(entry->group)) entry = entry->next;
    NbRelay relay;
    NbStatus status = nb_relay_open(&relay, ranks, entry ? entry->array.rows : 0, error);
    if (status == NB_OK && nb_leads(ranks)) status = write_file(folder, moment, state, &relay, error);
    for (; status == NB_OK && !nb_leads(ranks) && entry; entry = entry->next) {
        if (is_shared_out(entry->group)) status = nb_relay_serve(&relay, &entry->array, error);
    }
    return nb_relay_close(&relay, status, error);
}

/* ---- Reading ---- */

typedef struct {
    NbState *state;
    NbRanks *ranks;
} Reading;

static NbStatus read_array(NbH5File *file, const char *group, NbArray *shape, void *context, NbError *error) {
    const Reading *reading = context;
    NbShortText path = path_of(group, shape->name);
    NbSlice own = nb_slice_of(is_shared_out(group) ? reading->ranks : NULL, shape->rows);
    shape->rows = own.count;
    void *data = nb_state_array(reading->state, group, shape);
    NB_TRY(nb_state_status(reading->state, error));
    reading->state->last->crc32 = nb_h5_integer(file, path.text, "crc32", -1);
    return own.count > 0 ? nb_h5_read_rows(file, path.text, shape, own.first, data, error) : NB_OK;
}

static NbStatus read_own(const char *path, Reading *reading, bool *damaged, NbError *error) {
    /* A file that may not be read now is not thereby lost. */
    NB_TRY(nb_require_readable(path, error));
    NbH5File *file = NULL;
    NbStatus status = nb_h5_open(path, &file, error);
    *damaged = status == NB_BAD_INPUT;
    NB_TRY(status);
    status = nb_check_version(file, path, error);
    if (status == NB_OK) {
        status = nb_h5_visit_arrays(file, read_array, reading, error);
        /* HDF5 may take a damaged group for a shorter one. */
        if (status == NB_OK && count_arrays(reading->state) != nb_h5_integer(file, "/", "arrays", -1))
            status = nb_fail(error, NB_BAD_INPUT, "some of its arrays are missing");
        *damaged = status == NB_BAD_INPUT;
        if (*damaged) nb_error_prefix(error, "'%s' is damaged", path);
    }
    nb_h5_close(file);
    return status;
}

/* Leaves the first array whose checksum is wrong in `*wrong`, or NULL. */
static NbStatus check_arrays(const NbState *state, NbRanks *ranks, const NbStateEntry **wrong,
                             NbError *error) {
    for (*wrong = state->first; *wrong; *wrong = (*wrong)->next) {
        NbChecksum own = checksum_of(&(*wrong)->array), whole = {0};
        NbGathered all = {0};
        NbStatus status =
            nb_ranks_gather(is_shared_out((*wrong)->group) ? ranks : NULL, &own, 1, sizeof own, &all, error);
        for (size_t k = 0; status == NB_OK && k < all.count; k++)
            nb_checksum_join(&whole, ((const NbChecksum *)all.items)[k]);
        free(all.items);
        if (status != NB_OK || (int64_t)whole.crc32 != (*wrong)->crc32) return status;
    }
    return NB_OK;
}

NbStatus nb_checkpoint_read(const char *path, NbRanks *ranks, NbState *state, bool *damaged, NbError *error) {
    *state = (NbState){0};
    *damaged = false;
    bool own_is_damaged = false;
    NbStatus status = read_own(path, &(Reading){state, ranks}, &own_is_damaged, error);
    if (status != NB_OK && !own_is_damaged) return status;
    double any_is_damaged = own_is_damaged;
    NB_TRY(nb_ranks_most(ranks, &any_is_damaged, error));
    if (any_is_damaged > 0) {
        NB_TRY(nb_ranks_elect(ranks, own_is_damaged, error, error));
        *damaged = true;
        return NB_BAD_INPUT;
    }
    state->restoring = true;
    const NbStateEntry *wrong = NULL;
    NB_TRY(check_arrays(state, ranks, &wrong, error));
    *damaged = wrong != NULL;
    return wrong ? nb_fail(error, NB_BAD_INPUT, "'%s' is damaged: %s does not match its checksum", path,
                           path_of(wrong->group, wrong->array.name).text)
                 : NB_OK;
}

NbStatus nb_checkpoint_find(const char *folder, NbRanks *ranks, NbState *state, NbPath *path,
                            NbProblems *damage, NbError *error) {
    static const char *const names[] = {NB_CHECKPOINT_FILE, NB_PREVIOUS_CHECKPOINT_FILE};
    for (size_t k = 0; k < NB_COUNT(names); k++) {
        /* A rank that does not see the others' file then fails to read it, and says so. */
        double exists = nb_file_exists(folder, names[k]);
        NB_TRY(nb_ranks_most(ranks, &exists, error));
        if (exists == 0) continue;
        NB_TRY(nb_path_join(folder, names[k], path, error));
        bool damaged = false;
        NbStatus status = nb_checkpoint_read(path->text, ranks, state, &damaged, error);
        if (!damaged) return status;
        nb_problems_note(damage, status, error);
        nb_state_free(state);
    }
    return NB_OK;
}
