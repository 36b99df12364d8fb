#include "engine/fields/saving.h"

#include <stdio.h>
#include <string.h>

/* The first release saved its state fields side by side under this name. They still come first, in that
 * order, and no record is among them. */
#define UNNAMED_STATE "extra"

#define PACK_SHAPE(kernel_type, name, type, width) {#name, NB_ELEMENT_OF((type *)0), .columns = (width)},

static void *find_array(const NbFrame *frame, NbArray shape, NbState *state) {
    shape.rows = frame->count;
    void *values = nb_state_array(state, NB_PARTICLE_GROUP, &shape);
    if (!values || shape.rows == frame->count) return values;
    state->status = nb_fail(&state->error, NB_BAD_INPUT, "the arrays in /particles differ in length");
    return NULL;
}

static void *blank_pack(const NbFrame *frame, int pack, NbState *state) {
    void *values = nb_arena_allocate(&state->arena, frame->count, nb_pack_bytes(frame->fields, pack));
    if (!values && state->status == NB_OK) state->status = nb_fail_memory(&state->error);
    return values;
}

bool nb_particles_have_travel(const NbState *state) {
    return nb_state_holds(state, NB_PARTICLE_GROUP, "travel");
}

/* Makes the frame a view of the state's arrays. Its state fields get room of their own. */
static void view_packs(NbFrame *frame, NbState *state) {
    NbArray shapes[] = {NB_PACKS(PACK_SHAPE)};
    if (state->restoring) {
        nb_state_array(state, NB_PARTICLE_GROUP, &shapes[0]);
        frame->count = shapes[0].rows;
    }
    frame->capacity = frame->count;
    for (int pack = 0; pack < NB_PACK_state; pack++) {
        if (!frame->fields.count[pack]) continue;
        bool is_new = pack == NB_PACK_travel && state->restoring && !nb_particles_have_travel(state);
        frame->pack[pack] = is_new ? blank_pack(frame, pack, state) : find_array(frame, shapes[pack], state);
    }
    frame->state = blank_pack(frame, NB_PACK_state, state);
}

static void copy_field(NbFrame *frame, const NbField *field, NbState *state) {
    NbShortText name;
    snprintf(name.text, sizeof name.text, "state_%s", field->name);
    if (state->restoring && !nb_state_holds(state, NB_PARTICLE_GROUP, name.text)) {
        for (size_t k = 0; k < frame->count; k++)
            nb_field_start(field, (size_t)nb_frame_species(frame, k), nb_frame_state(frame, k));
        return;
    }
    float *saved = find_array(frame, (NbArray){name.text, NB_F32, .columns = field->width}, state);
    for (size_t k = 0; saved && k < frame->count; k++) {
        float *own = nb_frame_state(frame, k) + field->word, *row = saved + k * field->width;
        memcpy(state->restoring ? own : row, state->restoring ? row : own, field->width * sizeof *own);
    }
}

static void copy_fields(NbFrame *frame, NbState *state) {
    const NbFields *table = frame->fields.table;
    for (size_t k = 0; table && k < table->count && state->status == NB_OK; k++) {
        if (table->rows[k].role == NB_STATE) copy_field(frame, &table->rows[k], state);
    }
}

void nb_particles_save(const NbStore *store, NbState *state) {
    NbFrame frame = {nb_kept_fields(store->fields), store->set[NB_MOBILE].count};
    view_packs(&frame, state);
    NbError error;
    if (state->status == NB_OK)
        nb_state_note(state, nb_store_read_packs(store, store->set[NB_MOBILE], &frame, &error), &error);
    if (state->status == NB_OK && store->fields.has_ghosts) nb_frame_drop_removed(&frame);
    for (NbStateEntry *entry = state->first; entry; entry = entry->next) {
        if (strcmp(entry->group, NB_PARTICLE_GROUP) == 0) entry->array.rows = frame.count;
    }
    copy_fields(&frame, state);
}

void nb_buffer_state(NbBuffer *buffer, size_t offset, NbState *state, const char *group, NbArray shape) {
    size_t rows = shape.rows, bytes = rows * nb_array_row_bytes(&shape);
    void *values = nb_state_array(state, group, &shape);
    if (!values) return;
    NbError error;
    NbStatus status = shape.rows != rows ? nb_fail(&error, NB_BAD_INPUT, "/%s/%s has %zu rows; expected %zu",
                                                   group, shape.name, shape.rows, rows)
                      : state->restoring ? nb_buffer_write(buffer, offset, bytes, values, &error)
                                         : nb_buffer_read(buffer, offset, bytes, values, &error);
    nb_state_note(state, status, &error);
}

static void restore_unnamed(NbFrame *frame, NbState *state) {
    const NbFields *table = frame->fields.table;
    size_t words = 0;
    for (size_t k = 0; k < table->count && table->rows[k].width != NB_RECORD_WIDTH; k++)
        words += table->rows[k].role == NB_STATE ? table->rows[k].width : 0;
    const float *saved = find_array(frame, (NbArray){UNNAMED_STATE, NB_F32, .columns = words}, state);
    for (size_t k = 0; saved && k < frame->count; k++)
        memcpy(nb_frame_state(frame, k), saved + k * words, words * sizeof *saved);
}

void nb_particles_restore(NbFrame *frame, NbState *state) {
    frame->fields = nb_kept_fields(frame->fields);
    view_packs(frame, state);
    copy_fields(frame, state);
    if (frame->fields.count[NB_PACK_state] && nb_state_holds(state, NB_PARTICLE_GROUP, UNNAMED_STATE))
        restore_unnamed(frame, state);
}
