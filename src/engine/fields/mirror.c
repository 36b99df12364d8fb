#include "engine/fields/mirror.h"

NbStatus nb_mirror_read(NbMirror *mirror, NbGpu *gpu, const NbStore *store, int set, NbError *error) {
    size_t count = store->set[set].count;
    NbFieldSet fields = nb_shown_fields(store->fields);
    if (count > mirror->frame.capacity) {
        /* Pinning is slow, and a set that has grown is likely to grow again. */
        size_t spare = mirror->frame.capacity > 0 ? count / 4 : 0;
        nb_mirror_free(mirror);
        mirror->frame.fields = fields;
        mirror->pinned = nb_frame_pin(&mirror->frame, gpu, count + spare);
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
