#include "base/state.h"

#include <string.h>

void nb_state_note(NbState *state, NbStatus status, const NbError *error) {
    if (state->status != NB_OK || status == NB_OK) return;
    state->status = status;
    state->error = *error;
}

NbStatus nb_state_status(const NbState *state, NbError *error) {
    if (state->status != NB_OK) *error = state->error;
    return state->status;
}

void nb_state_free(NbState *state) {
    nb_arena_free(&state->arena);
    *state = (NbState){0};
}

static void *add(NbState *state, const char *group, const NbArray *shape) {
    NbStateEntry *entry = nb_arena_allocate(&state->arena, 1, sizeof *entry);
    /* A row to spare, which ends a text. */
    void *data = shape->rows < SIZE_MAX
                     ? nb_arena_allocate(&state->arena, shape->rows + 1, nb_array_row_bytes(shape))
                     : NULL;
    const char *own_group = nb_arena_copy(&state->arena, group),
               *name = nb_arena_copy(&state->arena, shape->name);
    if (!entry || !data || !own_group || !name) {
        state->status = nb_fail_memory(&state->error);
        return NULL;
    }
    *entry = (NbStateEntry){own_group, {name, shape->element, shape->rows, shape->columns, data}};
    *(state->last ? &state->last->next : &state->first) = entry;
    state->last = entry;
    return data;
}

static void *refuse(NbState *state, const char *group, const char *name) {
    state->status =
        nb_fail(&state->error, NB_BAD_INPUT, "it lacks /%s/%s, of the usual type and shape", group, name);
    return NULL;
}

void *nb_state_array(NbState *state, const char *group, NbArray *shape) {
    if (state->status != NB_OK) return NULL;
    if (!state->restoring) return add(state, group, shape);
    for (const NbStateEntry *entry = state->first; entry; entry = entry->next) {
        const NbArray *array = &entry->array;
        if (strcmp(entry->group, group) != 0 || strcmp(array->name, shape->name) != 0) continue;
        if (array->element != shape->element || array->columns != shape->columns) break;
        shape->rows = array->rows;
        return (void *)array->data;
    }
    return refuse(state, group, shape->name);
}

void nb_state_values(NbState *state, const char *group, const NbArray *shape, void *values) {
    NbArray found = *shape;
    void *saved = nb_state_array(state, group, &found);
    if (saved && found.rows != shape->rows) saved = refuse(state, group, shape->name);
    if (saved && shape->rows)
        memcpy(state->restoring ? values : saved, state->restoring ? saved : values,
               shape->rows * nb_array_row_bytes(shape));
}

void nb_state_fields(NbState *state, const char *group, const NbStateField *fields, void *values) {
    for (const NbStateField *field = fields; field->name; field++) {
        NbArray shape = {field->name, field->element, field->bytes / nb_element_bytes(field->element)};
        nb_state_values(state, group, &shape, (char *)values + field->offset);
    }
}

const char *nb_state_text(NbState *state, const char *group, const char *name, const char *text) {
    NbArray shape = {name, NB_U8, state->restoring ? 0 : strlen(text)};
    char *saved = nb_state_array(state, group, &shape);
    if (saved && !state->restoring) memcpy(saved, text, shape.rows);
    return saved ? saved : "";
}

bool nb_state_holds(const NbState *state, const char *group, const char *name) {
    const NbStateEntry *entry = state->first;
    while (entry && (strcmp(entry->group, group) != 0 || strcmp(entry->array.name, name) != 0))
        entry = entry->next;
    return entry != NULL;
}
