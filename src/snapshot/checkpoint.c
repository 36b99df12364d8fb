#include "snapshot/checkpoint.h"

#include "base/checksum.h"
#include "base/files.h"
#include "snapshot/snapshot.h"

#include <stdio.h>
#include <string.h>

static int64_t checksum_of(const NbArray *array) {
    NbChecksum sum = {0};
    nb_checksum_add(&sum, array->data, array->rows * nb_array_row_bytes(array));
    return (int64_t)sum.crc32;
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

NbStatus nb_checkpoint_write(const char *folder, NbMoment moment, const NbState *state, NbError *error) {
    NbPath path, previous;
    NB_TRY(nb_path_join(folder, NB_CHECKPOINT_FILE, &path, error));
    NB_TRY(nb_path_join(folder, NB_PREVIOUS_CHECKPOINT_FILE, &previous, error));
    NbH5File *file = NULL;
    NB_TRY(nb_h5_create_checked(path.text, &file, error));
    nb_add_moment(file, moment.time, moment.step, moment.dimensions);
    nb_h5_add_attribute(file, "/", "arrays", NB_I64, 0, &(int64_t){count_arrays(state)});
    for (const NbStateEntry *entry = state->first; entry; entry = entry->next) {
        if (starts_group(state, entry)) nb_h5_add_group(file, entry->group);
        nb_h5_add_array(file, entry->group, &entry->array);
        int64_t checksum = checksum_of(&entry->array);
        nb_h5_add_attribute(file, path_of(entry->group, entry->array.name).text, "crc32", NB_I64, 0,
                            &checksum);
    }
    return nb_h5_publish(file, previous.text, error);
}

static NbStatus read_array(NbH5File *file, const char *group, NbArray *shape, void *state, NbError *error) {
    NbShortText path = path_of(group, shape->name);
    void *data = nb_state_array(state, group, shape);
    NB_TRY(nb_state_status(state, error));
    shape->data = data;
    if (shape->rows > 0) NB_TRY(nb_h5_read_array(file, path.text, shape->element, data, error));
    if (checksum_of(shape) == nb_h5_integer(file, path.text, "crc32", -1)) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "%s does not match its checksum", path.text);
}

NbStatus nb_checkpoint_read(const char *path, NbState *state, bool *damaged, NbError *error) {
    *state = (NbState){0};
    *damaged = false;
    /* A file that may not be read now is not thereby lost. */
    NB_TRY(nb_require_readable(path, error));
    NbH5File *file = NULL;
    NbStatus status = nb_h5_open(path, &file, error);
    *damaged = status == NB_BAD_INPUT;
    NB_TRY(status);
    status = nb_check_version(file, path, error);
    if (status == NB_OK) {
        status = nb_h5_visit_arrays(file, read_array, state, error);
        /* HDF5 may take a damaged group for a shorter one. */
        if (status == NB_OK && count_arrays(state) != nb_h5_integer(file, "/", "arrays", -1))
            status = nb_fail(error, NB_BAD_INPUT, "some of its arrays are missing");
        *damaged = status == NB_BAD_INPUT;
        if (*damaged) nb_error_prefix(error, "'%s' is damaged", path);
    }
    nb_h5_close(file);
    state->restoring = true;
    return status;
}

NbStatus nb_checkpoint_find(const char *folder, NbState *state, NbPath *path, NbProblems *damage,
                            NbError *error) {
    static const char *const names[] = {NB_CHECKPOINT_FILE, NB_PREVIOUS_CHECKPOINT_FILE};
    for (size_t k = 0; k < NB_COUNT(names); k++) {
        if (!nb_file_exists(folder, names[k])) continue;
        NB_TRY(nb_path_join(folder, names[k], path, error));
        bool damaged = false;
        NbStatus status = nb_checkpoint_read(path->text, state, &damaged, error);
        if (!damaged) return status;
        nb_problems_note(damage, status, error);
        nb_state_free(state);
    }
    return NB_OK;
}
