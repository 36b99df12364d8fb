#include "engine/fields/store.h"

#include "base/embedded.h"
#include "base/parallel.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

/* Searches read whole vectors, past the last particle. */
enum { PADDING = 16 };

/* Particles go to the device a batch at a time, so that the host needs no second copy of them. */
enum { FILL_BATCH = 1 << 20, FILL_WORTH_A_THREAD = 1 << 14 };

/* With room for a multiple of this many particles, every pack starts on a cache line. */
enum { PINNED_STEP = 16 };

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
    return capacity *
           (nb_frame_bytes_per_particle(fields) + nb_frame_bytes_per_particle(nb_kept_fields(fields)));
}

NbStatus nb_store_create(NbStore *store, NbGpu *gpu, size_t solid_count, size_t mobile_count,
                         NbFieldSet fields, NbError *error) {
    *store = (NbStore){
        .set = {{0, (uint32_t)solid_count}, {(uint32_t)first_mobile(solid_count), (uint32_t)mobile_count}},
        .fields = fields,
        .capacity = nb_store_capacity(solid_count, mobile_count),
        .gpu = gpu};
    for (int pack = 0; pack < NB_PACK_COUNT; pack++) {
        size_t bytes = store->capacity * nb_pack_bytes(fields, pack);
        NB_TRY(nb_buffer_create(gpu, bytes, &store->pack[pack], error));
        if (pack != NB_PACK_derived) NB_TRY(nb_buffer_create(gpu, bytes, &store->back[pack], error));
    }
    return NB_OK;
}

NbStatus nb_store_write(NbStore *store, size_t first, const NbFrame *frame, NbError *error) {
    for (int pack = 0; pack < NB_PACK_derived; pack++) {
        size_t size = nb_pack_bytes(store->fields, pack);
        NB_TRY(
            nb_buffer_write(store->pack[pack], first * size, frame->count * size, frame->pack[pack], error));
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
        for (int pack = 0; pack < NB_PACK_COUNT; pack++) {
            size_t size = nb_pack_bytes(store->fields, pack);
            NB_TRY(enlarge(&store->pack[pack], gpu, size, *mobile, first, capacity, error));
            if (store->back[pack])
                NB_TRY(
                    enlarge(&store->back[pack], gpu, size, (NbRange){mobile->first}, first, capacity, error));
        }
        mobile->first = (uint32_t)first;
        store->capacity = capacity;
    }
    store->set[set].count = (uint32_t)count;
    return NB_OK;
}

bool nb_store_has_room(const NbStore *store, size_t count) {
    return store->set[NB_MOBILE].first + count + store->set[NB_MOBILE].count + PADDING <= store->capacity;
}

NbStatus nb_store_append(NbStore *store, NbGpu *gpu, const NbFrame *frame, NbError *error) {
    size_t end = (size_t)store->set[NB_MOBILE].first + store->set[NB_MOBILE].count;
    NB_TRY(nb_store_extend(store, gpu, NB_MOBILE, frame->count, error));
    return nb_store_write(store, end, frame, error);
}

NbPinned *nb_frame_pin(NbFrame *frame, NbGpu *gpu, size_t count) {
    size_t capacity = (count + PINNED_STEP - 1) / PINNED_STEP * PINNED_STEP;
    NbPinned *pinned = nb_pinned_create(gpu, capacity * nb_frame_bytes_per_particle(frame->fields));
    if (!pinned) return NULL;
    frame->capacity = capacity;
    char *next = nb_pinned_data(pinned);
    for (int pack = 0; pack < NB_PACK_COUNT; pack++) {
        frame->pack[pack] = next;
        next += capacity * nb_pack_bytes(frame->fields, pack);
    }
    return pinned;
}

typedef struct {
    NbStore *store;
    const NbSpace *space;
    const NbPointSource *source;
    NbFrame frame; /* without the state */
    size_t first;  /* in the source */
    int32_t first_species;
    atomic_bool has_other_species;
} Batch;

static void convert_some(void *context, size_t first, size_t end) {
    Batch *batch = context;
    const NbPointSource *source = batch->source;
    bool has_others = false;
    for (size_t k = first, index = batch->first + first; k < end; k++, index++) {
        NbParticle particle = source->particle_at(source->points, index);
        nb_frame_set(&batch->frame, batch->space, k, &particle, source->ids ? source->ids[index] : index);
        has_others |= nb_frame_species(&batch->frame, k) != batch->first_species;
    }
    if (has_others) batch->has_other_species = true;
}

static NbStatus write_state(const Batch *batch, size_t place, NbError *error) {
    const NbPointSource *source = batch->source;
    NbBuffer *buffer = batch->store->pack[NB_PACK_state];
    size_t words = batch->store->fields.count[NB_PACK_state], size = words * sizeof(float),
           count = batch->frame.count;
    if (source->state)
        return nb_buffer_write(buffer, place * size, count * size, source->state + batch->first * words,
                               error);
    if (!source->species_state) return NB_OK;
    if (!batch->has_other_species)
        return nb_buffer_repeat(buffer, place, count,
                                source->species_state + (size_t)batch->first_species * words, size, error);
    float *state = malloc(count * size);
    if (!state) return nb_fail_memory(error);
    for (size_t k = 0; k < count; k++)
        memcpy(state + k * words, source->species_state + (size_t)nb_frame_species(&batch->frame, k) * words,
               size);
    NbStatus status = nb_buffer_write(buffer, place * size, count * size, state, error);
    free(state);
    return status;
}

static NbStatus write_batch(Batch *batch, size_t place, NbError *error) {
    const NbPointSource *source = batch->source;
    const NbFrame *frame = &batch->frame;
    batch->first_species =
        (int32_t)source->particle_at(source->points, batch->first).tag & (NB_MAX_SPECIES - 1);
    batch->has_other_species = false;
    nb_parallel_for(frame->count, FILL_WORTH_A_THREAD, convert_some, batch);
    for (int pack = 0; pack < NB_PACK_derived; pack++) {
        size_t size = nb_pack_bytes(frame->fields, pack);
        NB_TRY(nb_buffer_write(batch->store->pack[pack], place * size, frame->count * size, frame->pack[pack],
                               error));
    }
    return write_state(batch, place, error);
}

NbStatus nb_store_fill(NbStore *store, int set, const NbSpace *space, const NbPointSource *source,
                       NbError *error) {
    NbRange range = store->set[set];
    Batch batch = {store, space, source, {nb_kept_fields(store->fields)}};
    NbFrame *frame = &batch.frame;
    /* The buffers start as zeros. */
    frame->fields.count[NB_PACK_state] = frame->fields.count[NB_PACK_travel] = 0;
    /* Pinned memory goes to a GPU several times as fast, but is slow to get. */
    NbPinned *pinned = range.count > 4 * FILL_BATCH ? nb_frame_pin(frame, store->gpu, FILL_BATCH) : NULL;
    NbStatus status = NB_OK;
    for (size_t done = 0; done < range.count && status == NB_OK; done += frame->count) {
        batch.first = source->first + done;
        status =
            nb_frame_resize(frame, range.count - done < FILL_BATCH ? range.count - done : FILL_BATCH, error);
        if (status == NB_OK) status = write_batch(&batch, range.first + done, error);
    }
    if (!pinned) nb_frame_free(frame);
    nb_pinned_destroy(pinned);
    return status;
}

NbStatus nb_store_read(const NbStore *store, NbRange range, NbFrame *frame, NbError *error) {
    frame->fields = store->fields;
    NB_TRY(nb_frame_resize(frame, range.count, error));
    return nb_store_read_packs(store, range, frame, error);
}

NbStatus nb_store_read_packs(const NbStore *store, NbRange range, NbFrame *frame, NbError *error) {
    for (int pack = 0; pack < NB_PACK_COUNT; pack++) {
        size_t size = nb_pack_bytes(frame->fields, pack);
        NB_TRY(nb_buffer_read(store->pack[pack], range.first * size, range.count * size, frame->pack[pack],
                              error));
    }
    return NB_OK;
}

void nb_store_swap(NbStore *store, unsigned packs) {
    for (int pack = 0; pack < NB_PACK_derived; pack++) {
        if (!(packs >> pack & 1)) continue;
        NbBuffer *old = store->pack[pack];
        store->pack[pack] = store->back[pack];
        store->back[pack] = old;
    }
}

NbStatus nb_store_adopt_back(NbStore *store, NbRange range, NbError *error) {
    for (int pack = 0; pack < NB_PACK_derived; pack++) {
        size_t size = nb_pack_bytes(store->fields, pack);
        NB_TRY(nb_buffer_copy(store->back[pack], store->pack[pack], range.first * size, range.count * size,
                              error));
    }
    return NB_OK;
}

#define PACK_NAMES(kernel_type, name, type, width) {#name, "next_" #name},

void nb_store_add_arguments(const NbStore *store, NbArguments *arguments) {
    static const char *const names[][2] = {NB_PACKS(PACK_NAMES)};
    for (int pack = 0; pack < NB_PACK_COUNT; pack++) {
        nb_arguments_add(arguments, (NbArgument){names[pack][0], store->pack[pack]});
        nb_arguments_add(arguments, (NbArgument){names[pack][1], store->back[pack]});
    }
}

#define PACK_TEXT(kernel_type, name, type, width) " X(" #kernel_type ", " #name ")",

void nb_define_packs(NbText *source, const char *macro, NbFieldSet fields, unsigned packs) {
    static const char *const texts[] = {NB_PACKS(PACK_TEXT)};
    nb_text_add(source, "#define %s(X)", macro);
    for (int pack = 0; pack < NB_PACK_COUNT; pack++)
        nb_text_add(source, "%s", fields.count[pack] && packs >> pack & 1 ? texts[pack] : "");
    nb_text_add(source, "\n");
}

void nb_store_begin_source(NbText *source, NbFieldSet fields, int dimensions) {
    nb_text_add(source, "#define DIMENSIONS %d\n#define KEEPS_TRAVEL %d\n#define HAS_GHOSTS %d\n", dimensions,
                fields.count[NB_PACK_travel], fields.has_ghosts);
    /* Most programs only copy the state fields. They do not name them, so that more runs share them. */
    int words = fields.count[NB_PACK_state];
    bool in_records = words > 0 && words % NB_RECORD_WIDTH == 0; /* which are far quicker to copy */
    nb_text_add(source, "#define STATE_WORDS %d\ntypedef struct {", words);
    /* Not an array, since a gather indexes from the first particle's member to the others'. */
    for (int k = 0; k < (in_records ? words / NB_RECORD_WIDTH : words + !words); k++)
        nb_text_add(source, " float%s word_%d;", in_records ? "4" : "", k);
    nb_text_add(source, " } StateWords;\n");
    nb_define_packs(source, "PACKS", fields, NB_KEPT_PACKS);
    nb_add_kernel_file(source, "engine/abi.h");
    nb_add_kernel_file(source, "engine/common.cl");
    nb_add_kernel_file(source, "engine/space.cl");
}
