#include "base/packed_array.h"

#include <stdlib.h>
#include <string.h>
#include <zlib.h>

/* As HDF5's filter does: the first bytes of all values, then the second bytes, and so on. A last chunk is
 * made whole with zeros. */
static void shuffle(const NbArray *array, const uint8_t *bytes, size_t rows, size_t chunk_bytes,
                    uint8_t *shuffled) {
    size_t row_bytes = nb_array_row_bytes(array), width = nb_element_bytes(array->element);
    size_t values = rows * row_bytes / width;
    memset(shuffled, 0, chunk_bytes);
    for (size_t byte = 0; byte < width; byte++, shuffled += chunk_bytes / width) {
        for (size_t k = 0; k < values; k++) shuffled[k] = bytes[k * width + byte];
    }
}

/* `work` has room for a chunk, and then for the most that it could deflate to, which is more than a chunk. */
static bool pack_chunks(const NbArray *array, NbRowMaker make, size_t chunk_bytes, uint8_t *work,
                        NbArena *arena, NbPackedArray *packed) {
    uint8_t *deflated = work + chunk_bytes;
    for (size_t k = 0; k < packed->chunk_count; k++) {
        size_t rows = nb_chunk_rows(array->rows - k * NB_CHUNK_ROWS);
        make(deflated, k * NB_CHUNK_ROWS, rows);
        shuffle(array, deflated, rows, chunk_bytes, work);
        uLongf bytes = compressBound(chunk_bytes);
        if (compress2(deflated, &bytes, work, chunk_bytes, NB_DEFLATE_LEVEL) != Z_OK) return false;
        void *kept = nb_arena_allocate(arena, bytes, 1);
        if (!kept) return false;
        packed->chunks[k] = (NbChunk){memcpy(kept, deflated, bytes), bytes};
    }
    return true;
}

NbStatus nb_pack_array(const NbArray *array, NbRowMaker make, NbArena *arena, NbPackedArray *packed,
                       NbError *error) {
    NbPackedArray made = {*array, .chunk_count = (array->rows + NB_CHUNK_ROWS - 1) / NB_CHUNK_ROWS};
    made.shape.compressed = true;
    made.chunks = nb_arena_allocate(arena, made.chunk_count, sizeof *made.chunks);
    size_t chunk_bytes = nb_chunk_rows(array->rows) * nb_array_row_bytes(array);
    uint8_t *work = malloc(chunk_bytes + compressBound(chunk_bytes));
    bool whole = made.chunks && work && pack_chunks(array, make, chunk_bytes, work, arena, &made);
    free(work);
    if (!whole) return nb_fail_memory(error);
    *packed = made;
    return NB_OK;
}
