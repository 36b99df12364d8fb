/* A set of particles on the host, laid out as on the device: values that are read together share a pack. */
#pragma once

#include "base/space.h"
#include "engine/fields/field.h"

/* X(the kernels' type, name, the host's type, values per particle)
 *
 *   low       the low words of the position, then the tag of abi.h
 *   high      the high words, then NB_REMOVED, the holder, NB_BORDER and NB_GHOST
 *   velocity  the velocity, then the model's scalar
 *   travel    the displacement since the start, through periodic faces
 *   state     the fields of the role NB_STATE
 *   derived   those that are NB_ON_DEMAND. They are read at once, so this pack is not sorted, sent or saved
 */
#define NB_PACKS(X)                                                                                          \
    X(int4, low, int32_t, 4)                                                                                 \
    X(int4, high, int32_t, 4)                                                                                \
    X(float4, velocity, float, 4)                                                                            \
    X(ulong, id, uint64_t, 1)                                                                                \
    X(long4, travel, int64_t, 4)                                                                             \
    X(StateWords, state, float, 1)                                                                           \
    X(DerivedFields, derived, int32_t, 1)

#define NB_PACK_INDEX(kernel_type, name, type, width) NB_PACK_##name,
enum { NB_PACKS(NB_PACK_INDEX) NB_PACK_COUNT };

/* Sets of packs. */
#define NB_PACK_BIT(name) (1U << NB_PACK_##name)
#define NB_KEPT_PACKS (NB_PACK_BIT(derived) - 1)

/* Part of a particle: some packs, and of two of them only some words. */
typedef struct {
    unsigned packs;
    bool is_scalar_only; /* of the velocity's pack */
    NbWordSet state_words;
} NbPackWords;

/* What the particles of a run have. */
typedef struct {
    uint8_t count[NB_PACK_COUNT]; /* of each pack's type: none of a pack that the run does without */
    bool has_ghosts;              /* since ranks share the run */
    const NbFields *table;        /* may be NULL */
    int view_setting;             /* a module's own number for its views, which may change during a run */
} NbFieldSet;

#define NB_USUAL_FIELDS                                                                                      \
    ((NbFieldSet){{[NB_PACK_low] = 1, [NB_PACK_high] = 1, [NB_PACK_velocity] = 1, [NB_PACK_id] = 1}})

/* The usual ones, and those of a table, which must outlive the set. */
NbFieldSet nb_field_set(const NbFields *table, bool has_ghosts);

static inline NbFieldSet nb_kept_fields(NbFieldSet fields) {
    fields.count[NB_PACK_derived] = 0;
    return fields;
}

/* Without the state, if all of that is hidden. */
NbFieldSet nb_shown_fields(NbFieldSet fields);

// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a member
#define NB_PACK_MEMBER(kernel_type, name, type, width) type(*name)[width];

/* Starts as {0}, or with only its fields set. */
struct NbFrame {
    NbFieldSet fields;
    size_t count, capacity;
    union {
        struct {
            NB_PACKS(NB_PACK_MEMBER)
        };
        void *pack[NB_PACK_COUNT];
    };
};

/* One particle on its way into a frame. */
typedef struct {
    double position[3];
    float velocity[3], scalar;
    uint32_t tag;
    int holder;
} NbParticle;

/* For one particle. */
size_t nb_pack_bytes(NbFieldSet fields, int pack);
size_t nb_frame_bytes_per_particle(NbFieldSet fields);

/* Sets the count. What the frame held is lost. */
NbStatus nb_frame_resize(NbFrame *frame, size_t count, NbError *error);
void nb_frame_free(NbFrame *frame);

/* Leaves no trace of the other ranks either. */
void nb_frame_drop_removed(NbFrame *frame);

void nb_frame_set(NbFrame *frame, const NbSpace *space, size_t index, const NbParticle *particle,
                  uint64_t id);
void nb_frame_place(NbFrame *frame, size_t index, const int64_t fixed[3]);
void nb_frame_position(const NbFrame *frame, const NbSpace *space, size_t index, double position[3]);

/* Copies one particle's values of a field. */
void nb_frame_get(const NbFrame *frame, const NbField *field, int set, size_t index, void *values);

static inline int64_t nb_frame_fixed(const NbFrame *frame, size_t index, int axis) {
    return (int64_t)((uint64_t)(uint32_t)frame->high[index][axis] << 32 | (uint32_t)frame->low[index][axis]);
}

static inline int32_t nb_frame_tag(const NbFrame *frame, size_t index) {
    return frame->low[index][3];
}

static inline int32_t nb_frame_species(const NbFrame *frame, size_t index) {
    return nb_frame_tag(frame, index) & (NB_MAX_SPECIES - 1);
}

static inline int nb_frame_material(const NbFrame *frame, size_t index) {
    return nb_frame_tag(frame, index) >> NB_TAG_MATERIAL_SHIFT & (NB_MAX_MATERIALS - 1);
}

/* A state field's first value is at its `word`. */
static inline float *nb_frame_state(const NbFrame *frame, size_t index) {
    return (float *)frame->state + index * frame->fields.count[NB_PACK_state];
}

static inline bool nb_frame_is_absent(const NbFrame *frame, size_t index) {
    return frame->high[index][3] & (NB_REMOVED | NB_GHOST);
}

/* Not removed, a ghost, or held. */
static inline bool nb_frame_is_shown(const NbFrame *frame, size_t index) {
    return (frame->high[index][3] & ~NB_BORDER) == 0;
}

static inline float nb_frame_scalar(const NbFrame *frame, size_t index) {
    return frame->velocity[index][3];
}
