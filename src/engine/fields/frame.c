#include "engine/fields/frame.h"

#include <stdlib.h>
#include <string.h>

NbFieldSet nb_field_set(const NbFields *table, bool has_ghosts) {
    NbFieldSet fields = NB_USUAL_FIELDS;
    fields.count[NB_PACK_travel] = table->keeps_travel;
    fields.count[NB_PACK_state] = (uint8_t)table->words[NB_STATE];
    fields.count[NB_PACK_derived] = (uint8_t)table->words[NB_ON_DEMAND];
    fields.has_ghosts = has_ghosts;
    fields.table = table;
    return fields;
}

NbFieldSet nb_shown_fields(NbFieldSet fields) {
    bool shows_state = false;
    for (size_t k = 0; fields.table && k < fields.table->count; k++)
        shows_state |= fields.table->rows[k].role == NB_STATE && !fields.table->rows[k].is_hidden;
    if (!shows_state) fields.count[NB_PACK_state] = 0;
    return fields;
}

#define PACK_BYTES(kernel_type, name, type, width) sizeof(type) * (width),

size_t nb_pack_bytes(NbFieldSet fields, int pack) {
    static const size_t bytes[] = {NB_PACKS(PACK_BYTES)};
    return fields.count[pack] * bytes[pack];
}

size_t nb_frame_bytes_per_particle(NbFieldSet fields) {
    size_t bytes = 0;
    for (int pack = 0; pack < NB_PACK_COUNT; pack++) bytes += nb_pack_bytes(fields, pack);
    return bytes;
}

NbStatus nb_frame_resize(NbFrame *frame, size_t count, NbError *error) {
    if (count > frame->capacity) {
        nb_frame_free(frame);
        for (int pack = 0; pack < NB_PACK_COUNT; pack++) {
            frame->pack[pack] = calloc(count * nb_pack_bytes(frame->fields, pack) + 1, 1);
            if (!frame->pack[pack]) return nb_fail_memory(error);
        }
        frame->capacity = count;
    }
    frame->count = count;
    return NB_OK;
}

void nb_frame_free(NbFrame *frame) {
    for (int pack = 0; pack < NB_PACK_COUNT; pack++) free(frame->pack[pack]);
    *frame = (NbFrame){frame->fields};
}

void nb_frame_drop_removed(NbFrame *frame) {
    size_t kept = 0;
    for (size_t k = 0; k < frame->count; k++) {
        if (nb_frame_is_absent(frame, k)) continue;
        frame->high[k][3] &= ~NB_BORDER;
        for (int pack = 0; pack < NB_PACK_COUNT && kept < k; pack++) {
            size_t size = nb_pack_bytes(frame->fields, pack);
            if (size > 0)
                memcpy((char *)frame->pack[pack] + kept * size, (char *)frame->pack[pack] + k * size, size);
        }
        kept++;
    }
    frame->count = kept;
}

void nb_frame_place(NbFrame *frame, size_t index, const int64_t fixed[3]) {
    for (int axis = 0; axis < 3; axis++) {
        frame->low[index][axis] = (int32_t)(uint32_t)fixed[axis];
        frame->high[index][axis] = (int32_t)(uint32_t)((uint64_t)fixed[axis] >> 32);
    }
}

void nb_frame_set(NbFrame *frame, const NbSpace *space, size_t index, const NbParticle *particle,
                  uint64_t id) {
    int64_t fixed[3];
    for (int axis = 0; axis < 3; axis++)
        fixed[axis] = nb_space_to_fixed(space, axis, particle->position[axis]);
    nb_frame_place(frame, index, fixed);
    frame->low[index][3] = (int32_t)particle->tag;
    frame->high[index][3] = particle->holder << NB_HOLDER_SHIFT;
    frame->id[index][0] = id;
    if (!frame->fields.count[NB_PACK_velocity]) return;
    memcpy(frame->velocity[index], particle->velocity, sizeof particle->velocity);
    frame->velocity[index][3] = particle->scalar;
}

void nb_frame_get(const NbFrame *frame, const NbField *field, int set, size_t index, void *values) {
    if (field->view_point) {
        field->view_point(field->context, frame, index, values);
        return;
    }
    if (field->role == NB_VIEW) {
        *(float *)values = field->view(field->context, frame, set, index);
        return;
    }
    int pack = field->role == NB_STATE ? NB_PACK_state : NB_PACK_derived;
    const float *record = (const float *)frame->pack[pack] + index * frame->fields.count[pack];
    memcpy(values, record + field->word, field->width * sizeof *record);
}

void nb_frame_position(const NbFrame *frame, const NbSpace *space, size_t index, double position[3]) {
    position[2] = 0;
    for (int axis = 0; axis < space->dimensions; axis++)
        position[axis] = nb_space_to_world(space, axis, nb_frame_fixed(frame, index, axis));
}
