/* A set of particles on the host, laid out as on the device: one array per field. */
#pragma once

#include "base/points.h"
#include "base/space.h"
#include "base/state.h"

/* X(the kernels' type, name, the host's type, values per particle). Buffers, transfers, the sort, checkpoints
 * and the kernels' arguments all follow from this table.
 *
 *   low       the low words of the position, then the tag of abi.h
 *   high      the high words, then NB_REMOVED, the opening that the particle waits in, NB_BORDER and NB_GHOST
 *   velocity  the velocity, then the model's scalar
 *   travel    the displacement since the start, through periodic faces; only if a probe asks
 *   extra     the fields that a model declares */
#define NB_FIELDS(X)                                                                                         \
    X(int4, low, int32_t, 4)                                                                                 \
    X(int4, high, int32_t, 4)                                                                                \
    X(float4, velocity, float, 4)                                                                            \
    X(ulong, id, uint64_t, 1)                                                                                \
    X(long4, travel, int64_t, 4)                                                                             \
    X(Extra, extra, float, 1)

#define NB_FIELD_INDEX(kernel_type, name, type, width) NB_FIELD_##name,
enum { NB_FIELDS(NB_FIELD_INDEX) NB_FIELD_COUNT };

/* How many of each a particle has: none of a field that a run does without. */
typedef struct {
    uint8_t count[NB_FIELD_COUNT];
    bool has_ghosts; /* since ranks share the run */
} NbFieldSet;

#define NB_USUAL_FIELDS                                                                                      \
    ((NbFieldSet){{[NB_FIELD_low] = 1, [NB_FIELD_high] = 1, [NB_FIELD_velocity] = 1, [NB_FIELD_id] = 1}})

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define NB_FIELD_MEMBER(kernel_type, name, type, width) type(*name)[width];

/* Starts as {0}, or with only its fields set. */
typedef struct {
    NbFieldSet fields;
    size_t count, capacity;
    union {
        struct {
            NB_FIELDS(NB_FIELD_MEMBER)
        };
        void *field[NB_FIELD_COUNT];
    };
} NbFrame;

/* Of one particle's value. */
size_t nb_field_bytes(NbFieldSet fields, int field);
size_t nb_frame_bytes_per_particle(NbFieldSet fields);

/* Sets the count. What the frame held is lost. */
NbStatus nb_frame_resize(NbFrame *frame, size_t count, NbError *error);
void nb_frame_free(NbFrame *frame);

/* Makes the frame a view of the state's particles, which it does not own. When saving, they are `count` new
 * ones to fill. */
void nb_frame_state(NbFrame *frame, NbState *state);

/* Leaves no trace of the other ranks either. */
void nb_frame_drop_removed(NbFrame *frame);

void nb_frame_set(NbFrame *frame, const NbSpace *space, size_t index, const NbPoint *point, uint64_t id);
void nb_frame_place(NbFrame *frame, size_t index, const int64_t fixed[3]);
void nb_frame_position(const NbFrame *frame, const NbSpace *space, size_t index, double position[3]);

static inline int64_t nb_frame_fixed(const NbFrame *frame, size_t index, int axis) {
    return (int64_t)((uint64_t)(uint32_t)frame->high[index][axis] << 32 | (uint32_t)frame->low[index][axis]);
}

static inline int32_t nb_frame_species(const NbFrame *frame, size_t index) {
    return frame->low[index][3] & (NB_MAX_SPECIES - 1);
}

static inline int nb_frame_material(const NbFrame *frame, size_t index) {
    return frame->low[index][3] >> NB_TAG_MATERIAL_SHIFT & (NB_MAX_MATERIALS - 1);
}

/* Of a wall particle. */
static inline float nb_frame_volume(const NbFrame *frame, size_t index) {
    int32_t tag = frame->low[index][3], bits = tag >> NB_TAG_SHORTFALL_SHIFT;
    return tag < 0 ? (float)(bits & NB_TAG_WHOLE_AREA) / NB_TAG_WHOLE_AREA : 1 - (float)bits / NB_TAG_WHOLE;
}

static inline float *nb_frame_extra(const NbFrame *frame, size_t index) {
    return (float *)frame->extra + index * frame->fields.count[NB_FIELD_extra];
}

static inline bool nb_frame_is_absent(const NbFrame *frame, size_t index) {
    return frame->high[index][3] & (NB_REMOVED | NB_GHOST);
}

/* Not removed, a ghost, or in an opening's buffer. */
static inline bool nb_frame_is_shown(const NbFrame *frame, size_t index) {
    return (frame->high[index][3] & ~NB_BORDER) == 0;
}

static inline float nb_frame_scalar(const NbFrame *frame, size_t index) {
    return frame->velocity[index][3];
}
