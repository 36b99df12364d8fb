#include "engine/fields/store.h"

#include "base/embedded.h"
#include "base/parallel.h"

#include <string.h>

/* Searches read whole vectors, past the last particle. */
enum { PADDING = 16 };

/* Particles go to the device a batch at a time, so that the host needs no second copy of them. */
enum { FILL_BATCH = 1 << 18, FILL_WORTH_A_THREAD = 1 << 15 };

/* The room that a store gains at least when it grows. */
enum { LEAST_GROWTH = 1024 };

/* A tile of the lists never holds particles of two sets. */
static size_t first_mobile(size_t solid_count) {
    return (solid_count + NB_LIST_TILE - 1) / NB_LIST_TILE * NB_LIST_TILE;
}

size_t nb_store_capacity(size_t solid_count, size_t mobile_count) {
    return first_mobile(solid_count) + mobile_count + PADDING;
}

size_t nb_store_bytes(size_t capacity, NbFieldSet fields) {
    return 2 * capacity * nb_frame_bytes_per_particle(fields);
}

NbStatus nb_store_create(NbStore *store, NbGpu *gpu, size_t solid_count, size_t mobile_count,
                         NbFieldSet fields, NbError *error) {
    *store = (NbStore){
        .set = {{0, (uint32_t)solid_count}, {(uint32_t)first_mobile(solid_count), (uint32_t)mobile_count}},
        .fields = fields,
        .capacity = nb_store_capacity(solid_count, mobile_count)};
    for (int field = 0; field < NB_FIELD_COUNT; field++) {
        size_t bytes = store->capacity * nb_field_bytes(fields, field);
        NB_TRY(nb_buffer_create(gpu, bytes, &store->field[field], error));
        NB_TRY(nb_buffer_create(gpu, bytes, &store->back[field], error));
    }
    return NB_OK;
}

NbStatus nb_store_write(NbStore *store, size_t first, const NbFrame *frame, NbError *error) {
    for (int field = 0; field < NB_FIELD_COUNT; field++) {
        size_t size = nb_field_bytes(store->fields, field);
        NB_TRY(nb_buffer_write(store->field[field], first * size, frame->count * size, frame->field[field],
                               error));
    }
    return NB_OK;
}

/* Keeps the solids where they are, and puts the mobile particles that are `kept` at `first`. */
static NbStatus enlarge(NbBuffer **buffer, NbGpu *gpu, size_t size, NbRange kept, size_t first,
                        size_t capacity, NbError *error) {
    NbBuffer *old = *buffer;
    NB_TRY(nb_buffer_create(gpu, capacity * size, buffer, error));
    NbStatus status = nb_buffer_copy(old, *buffer, 0, kept.first * size, error);
    if (status == NB_OK)
        status = nb_buffer_copy_to(old, kept.first * size, *buffer, first * size, kept.count * size, error);
    nb_buffer_destroy(old);
    return status;
}

NbStatus nb_store_extend(NbStore *store, NbGpu *gpu, int set, size_t count, NbError *error) {
    NbRange *mobile = &store->set[NB_MOBILE];
    size_t room[NB_SET_COUNT] = {mobile->first, store->capacity - PADDING - mobile->first};
    count += store->set[set].count;
    if (count > room[set]) {
        /* Ghosts and new cuts add a little, where inlets go on adding. */
        room[set] = count + count / (store->fields.has_ghosts ? 8 : 4) + LEAST_GROWTH;
        size_t capacity = nb_store_capacity(room[NB_SOLID], room[NB_MOBILE]),
               first = first_mobile(room[NB_SOLID]);
        if ((double)capacity > NB_MAX_PARTICLES)
            return nb_fail(error, NB_NO_RESOURCES, "a device can hold at most %g particles",
                           NB_MAX_PARTICLES);
        for (int field = 0; field < NB_FIELD_COUNT; field++) {
            size_t size = nb_field_bytes(store->fields, field);
            NB_TRY(enlarge(&store->field[field], gpu, size, *mobile, first, capacity, error));
            NB_TRY(enlarge(&store->back[field], gpu, size, (NbRange){mobile->first}, first, capacity, error));
        }
        mobile->first = (uint32_t)first;
        store->capacity = capacity;
    }
    store->set[set].count = (uint32_t)count;
    return NB_OK;
}

NbStatus nb_store_append(NbStore *store, NbGpu *gpu, const NbFrame *frame, NbError *error) {
    size_t end = (size_t)store->set[NB_MOBILE].first + store->set[NB_MOBILE].count;
    NB_TRY(nb_store_extend(store, gpu, NB_MOBILE, frame->count, error));
    return nb_store_write(store, end, frame, error);
}

typedef struct {
    NbFrame *frame;
    const NbSpace *space;
    const NbPointSource *source;
    size_t first;
} Batch;

static void convert_some(void *context, size_t first, size_t end) {
    const Batch *batch = context;
    const NbPointSource *source = batch->source;
    for (size_t k = first, index = batch->first + first; k < end; k++, index++) {
        NbPoint point = source->point_at(source->points, index);
        nb_frame_set(batch->frame, batch->space, k, &point, source->ids ? source->ids[index] : index);
    }
}

NbStatus nb_store_fill(NbStore *store, int set, const NbSpace *space, const NbPointSource *source,
                       NbError *error) {
    NbRange range = store->set[set];
    NbFrame frame = {store->fields};
    size_t extras = store->fields.count[NB_FIELD_extra];
    NbStatus status = NB_OK;
    for (size_t done = 0; done < range.count && status == NB_OK; done += frame.count) {
        size_t first = source->first + done;
        status =
            nb_frame_resize(&frame, range.count - done < FILL_BATCH ? range.count - done : FILL_BATCH, error);
        nb_parallel_for(frame.count, FILL_WORTH_A_THREAD, convert_some,
                        &(Batch){&frame, space, source, first});
        if (status == NB_OK && source->extra)
            memcpy(frame.extra, source->extra + first * extras, frame.count * extras * sizeof(float));
        if (status == NB_OK) status = nb_store_write(store, range.first + done, &frame, error);
    }
    nb_frame_free(&frame);
    return status;
}

NbStatus nb_store_read(const NbStore *store, NbRange range, NbFrame *frame, NbError *error) {
    frame->fields = store->fields;
    NB_TRY(nb_frame_resize(frame, range.count, error));
    for (int field = 0; field < NB_FIELD_COUNT; field++) {
        size_t size = nb_field_bytes(store->fields, field);
        NB_TRY(nb_buffer_read(store->field[field], range.first * size, range.count * size,
                              frame->field[field], error));
    }
    return NB_OK;
}

void nb_store_save(const NbStore *store, NbState *state) {
    NbFrame frame = {store->fields, store->set[NB_MOBILE].count};
    nb_frame_state(&frame, state);
    NbError error;
    if (state->status == NB_OK)
        nb_state_note(state, nb_store_read(store, store->set[NB_MOBILE], &frame, &error), &error);
    if (state->status != NB_OK || !store->fields.has_ghosts) return;
    nb_frame_drop_removed(&frame);
    for (NbStateEntry *entry = state->first; entry; entry = entry->next) {
        if (strcmp(entry->group, NB_PARTICLE_GROUP) == 0) entry->array.rows = frame.count;
    }
}

void nb_store_swap(NbStore *store, int field) {
    NbBuffer *old = store->field[field];
    store->field[field] = store->back[field];
    store->back[field] = old;
}

void nb_store_take_moves(NbStore *store) {
    for (int field = 0; field < NB_FIELD_COUNT; field++) {
        if (field != NB_FIELD_id) nb_store_swap(store, field);
    }
}

NbStatus nb_store_adopt_back(NbStore *store, NbRange range, NbError *error) {
    for (int field = 0; field < NB_FIELD_COUNT; field++) {
        size_t size = nb_field_bytes(store->fields, field);
        NB_TRY(nb_buffer_copy(store->back[field], store->field[field], range.first * size, range.count * size,
                              error));
    }
    return NB_OK;
}

#define FIELD_NAMES(kernel_type, name, type, width) {#name, "next_" #name},

void nb_store_add_arguments(const NbStore *store, NbArguments *arguments) {
    static const char *const names[][2] = {NB_FIELDS(FIELD_NAMES)};
    for (int field = 0; field < NB_FIELD_COUNT; field++) {
        nb_arguments_add(arguments, (NbArgument){names[field][0], store->field[field]});
        nb_arguments_add(arguments, (NbArgument){names[field][1], store->back[field]});
    }
}

#define FIELD_TEXT(kernel_type, name, type, width) " X(" #kernel_type ", " #name ")",

static void define_fields(NbText *source, const char *macro, NbFieldSet fields) {
    static const char *const texts[] = {NB_FIELDS(FIELD_TEXT)};
    nb_text_add(source, "#define %s(X)", macro);
    for (int field = 0; field < NB_FIELD_COUNT; field++)
        nb_text_add(source, "%s", fields.count[field] ? texts[field] : "");
    nb_text_add(source, "\n");
}

void nb_store_begin_source(NbText *source, NbFieldSet fields, int dimensions) {
    int extras = fields.count[NB_FIELD_extra];
    nb_text_add(source, "#define DIMENSIONS %d\n#define KEEPS_TRAVEL %d\n#define EXTRA_COUNT %d\n",
                dimensions, fields.count[NB_FIELD_travel], extras);
    nb_text_add(source, "#define HAS_GHOSTS %d\n", fields.has_ghosts);
    nb_text_add(source, "typedef struct { float at[%d]; } Extra;\n", extras ? extras : 1);
    define_fields(source, "FIELDS", fields);
    fields.count[NB_FIELD_id] = 0;
    define_fields(source, "MOVING_FIELDS", fields);
    nb_add_kernel_file(source, "engine/abi.h");
    nb_add_kernel_file(source, "engine/common.cl");
    nb_add_kernel_file(source, "engine/space.cl");
}
