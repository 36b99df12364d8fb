#include "engine/fields/mirror.h"

/* With room for a multiple of this many particles, every pack starts on a cache line. */
enum { CAPACITY_STEP = 16 };

static void try_to_pin(NbMirror *mirror, NbGpu *gpu, NbFieldSet fields, size_t count) {
    size_t capacity = (count + CAPACITY_STEP - 1) / CAPACITY_STEP * CAPACITY_STEP;
    mirror->pinned = nb_pinned_create(gpu, capacity * nb_frame_bytes_per_particle(fields));
    if (!mirror->pinned) return;
    mirror->frame = (NbFrame){fields, .capacity = capacity};
    char *next = nb_pinned_data(mirror->pinned);
    for (int pack = 0; pack < NB_PACK_COUNT; pack++) {
        mirror->frame.pack[pack] = next;
        next += capacity * nb_pack_bytes(fields, pack);
    }
}

NbStatus nb_mirror_read(NbMirror *mirror, NbGpu *gpu, const NbStore *store, int set, NbError *error) {
    size_t count = store->set[set].count;
    NbFieldSet fields = nb_shown_fields(store->fields);
    if (count > mirror->frame.capacity) {
        /* Pinning is slow, and a set that has grown is likely to grow again. */
        size_t spare = mirror->frame.capacity > 0 ? count / 4 : 0;
        nb_mirror_free(mirror);
        try_to_pin(mirror, gpu, fields, count + spare);
    }
    mirror->frame.fields = fields;
    NB_TRY(nb_frame_resize(&mirror->frame, count, error));
    return nb_store_read_packs(store, store->set[set], &mirror->frame, error);
}

void nb_mirror_free(NbMirror *mirror) {
    if (!mirror->pinned) nb_frame_free(&mirror->frame);
    nb_pinned_destroy(mirror->pinned);
    *mirror = (NbMirror){0};
}
