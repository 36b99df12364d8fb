#include "engine/search/segments.h"

enum { PARTICLES_PER_SLOT = 4, MOST_SLOT_BITS = 32 };

/* With one more entry, in which the kernel counts the claimed slots. */
static size_t table_bytes(uint32_t slot_bits) {
    return (((size_t)1 << slot_bits) + 1) * sizeof(NbSegment);
}

static uint32_t bits_for(uint64_t values) {
    uint32_t bits = 1;
    while ((uint64_t)1 << bits < values) bits++;
    return bits;
}

size_t nb_segments_bytes(size_t particles) {
    return table_bytes(bits_for(particles / PARTICLES_PER_SLOT));
}

NbStatus nb_segments_create(NbSegments *segments, NbGpu *gpu, size_t particles, NbError *error) {
    *segments = (NbSegments){.slot_bits = bits_for(particles / PARTICLES_PER_SLOT)};
    return nb_buffer_create(gpu, table_bytes(segments->slot_bits), &segments->table, error);
}

/* Leaves the segments' keys in `keys`, in no order. */
static NbStatus claim_slots(NbSegments *segments, NbScan *scan, const NbDeviceGrid *layout,
                            const NbStore *store, int set, NbBuffer *keys, uint32_t *count, NbError *error) {
    for (; segments->slot_bits <= MOST_SLOT_BITS; segments->slot_bits++) {
        size_t bytes = table_bytes(segments->slot_bits);
        NB_TRY(nb_buffer_reserve(scan->gpu, bytes, &segments->table, error));
        NB_TRY(nb_buffer_clear(segments->table, bytes, error));
        NbArguments arguments = {{NB_VALUE(grid, *layout), NB_BUFFER(table, segments->table),
                                  NB_VALUE(bits, segments->slot_bits), NB_BUFFER(keys, keys)}};
        nb_store_add_arguments(store, &arguments);
        NB_TRY(nb_launch_stretches(scan->program, "claim_segments", store->set[set], &arguments, error));
        NbSegment totals;
        NB_TRY(nb_buffer_read(segments->table, bytes - sizeof totals, sizeof totals, &totals, error));
        *count = totals.first_cell;
        if (!totals.occupied && bits_for(2 * (uint64_t)*count) <= segments->slot_bits) return NB_OK;
    }
    return nb_fail(error, NB_NO_RESOURCES, "the hashed grid has outgrown its table");
}

NbStatus nb_segments_build(NbSegments *segments, NbScan *scan, const NbDeviceGrid *layout,
                           const NbStore *store, int set, NbBuffer *scratch, NbError *error) {
    NbBuffer *keys = scratch;
    NbRange all = {0};
    NB_TRY(claim_slots(segments, scan, layout, store, set, keys, &all.count, error));
    segments->cells = (uint32_t)fmin((double)all.count * NB_SEGMENT_CELLS, store->set[set].count);

    uint64_t rows = (uint64_t)layout->cells[1] * (uint64_t)layout->cells[2];
    uint32_t key_bits = bits_for(rows * (uint64_t)(layout->cells[0] / NB_SEGMENT_CELLS + 1));
    NB_TRY(nb_radix_sort(&segments->sort, scan, &keys, all.count, key_bits, error));

    NB_TRY(nb_buffer_reserve(scan->gpu, nb_scan_bytes(scan, all.count), &segments->sizes, error));
    NbArguments arguments = {{NB_BUFFER(keys, keys), NB_BUFFER(table, segments->table),
                              NB_VALUE(bits, segments->slot_bits), NB_BUFFER(sizes, segments->sizes),
                              NB_BUFFER(first_cells, segments->sizes)}};
    NB_TRY(nb_launch(scan->program, "size_segments", all, &arguments, error));
    NB_TRY(nb_scan(scan, segments->sizes, all.count, 0, error));
    return nb_launch(scan->program, "number_segments", all, &arguments, error);
}
