#include "engine/fields/frame.h"

#include <stdlib.h>
#include <string.h>

#define FIELD_BYTES(kernel_type, name, type, width) sizeof(type) * (width),

size_t nb_field_bytes(NbFieldSet fields, int field) {
    static const size_t bytes[] = {NB_FIELDS(FIELD_BYTES)};
    return fields.count[field] * bytes[field];
}

size_t nb_frame_bytes_per_particle(NbFieldSet fields) {
    size_t bytes = 0;
    for (int field = 0; field < NB_FIELD_COUNT; field++) bytes += nb_field_bytes(fields, field);
    return bytes;
}

NbStatus nb_frame_resize(NbFrame *frame, size_t count, NbError *error) {
    if (count > frame->capacity) {
        nb_frame_free(frame);
        for (int field = 0; field < NB_FIELD_COUNT; field++) {
            frame->field[field] = calloc(count * nb_field_bytes(frame->fields, field) + 1, 1);
            if (!frame->field[field]) return nb_fail_memory(error);
        }
        frame->capacity = count;
    }
    frame->count = count;
    return NB_OK;
}

void nb_frame_free(NbFrame *frame) {
    for (int field = 0; field < NB_FIELD_COUNT; field++) free(frame->field[field]);
    *frame = (NbFrame){frame->fields};
}

#define FIELD_SHAPE(kernel_type, name, type, width) {#name, NB_ELEMENT_OF((type *)0), .columns = (width)},

void nb_frame_state(NbFrame *frame, NbState *state) {
    NbArray shapes[] = {NB_FIELDS(FIELD_SHAPE)};
    for (int field = 0; field < NB_FIELD_COUNT; field++) {
        if (!frame->fields.count[field]) continue;
        shapes[field].rows = frame->count;
        shapes[field].columns *= frame->fields.count[field];
        frame->field[field] = nb_state_array(state, NB_PARTICLE_GROUP, &shapes[field]);
        if (shapes[field].rows == shapes[0].rows || state->status != NB_OK) continue;
        state->status = nb_fail(&state->error, NB_BAD_INPUT, "the arrays in /particles differ in length");
    }
    frame->count = frame->capacity = shapes[0].rows;
}

void nb_frame_drop_removed(NbFrame *frame) {
    size_t kept = 0;
    for (size_t k = 0; k < frame->count; k++) {
        if (nb_frame_is_absent(frame, k)) continue;
        frame->high[k][3] &= ~NB_BORDER;
        for (int field = 0; field < NB_FIELD_COUNT && kept < k; field++) {
            size_t size = nb_field_bytes(frame->fields, field);
            if (size > 0)
                memcpy((char *)frame->field[field] + kept * size, (char *)frame->field[field] + k * size,
                       size);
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

static uint32_t top_of_tag(const NbPoint *point) {
    uint32_t bits = point->thin_bits;
    if (point->is_by_thin_wall) return NB_TAG_BY_THIN_WALL | bits << NB_TAG_SHORTFALL_SHIFT;
    if (!point->is_thin_wall)
        return (uint32_t)lrintf(point->shortfall * NB_TAG_WHOLE) << NB_TAG_SHORTFALL_SHIFT;
    uint32_t area = (uint32_t)lrintf((1 - point->shortfall) * NB_TAG_WHOLE_AREA);
    return 1U << 31 | (point->is_edge ? NB_TAG_BY_EDGE : 0U) |
           (bits << NB_TAG_AREA_BITS | area) << NB_TAG_SHORTFALL_SHIFT;
}

void nb_frame_set(NbFrame *frame, const NbSpace *space, size_t index, const NbPoint *point, uint64_t id) {
    int64_t fixed[3];
    for (int axis = 0; axis < 3; axis++) fixed[axis] = nb_space_to_fixed(space, axis, point->position[axis]);
    nb_frame_place(frame, index, fixed);
    frame->low[index][3] =
        (int32_t)(top_of_tag(point) | (uint32_t)(point->material << NB_TAG_MATERIAL_SHIFT | point->species));
    frame->high[index][3] = point->opening << NB_OPENING_SHIFT;
    frame->id[index][0] = id;
    if (!frame->fields.count[NB_FIELD_velocity]) return;
    memcpy(frame->velocity[index], point->velocity, sizeof point->velocity);
    frame->velocity[index][3] = isnan(point->scalar) ? 0 : point->scalar;
}

void nb_frame_position(const NbFrame *frame, const NbSpace *space, size_t index, double position[3]) {
    position[2] = 0;
    for (int axis = 0; axis < space->dimensions; axis++)
        position[axis] = nb_space_to_world(space, axis, nb_frame_fixed(frame, index, axis));
}
