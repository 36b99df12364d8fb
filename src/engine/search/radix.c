#include "engine/search/radix.h"

enum { DIGIT_BITS = 8 };

NbStatus nb_radix_sort(NbRadixSort *sort, NbScan *scan, NbBuffer **keys, uint32_t count, uint32_t bits,
                       NbError *error) {
    const NbTuning *tuning = nb_gpu_tuning(scan->gpu);
    size_t tile = (size_t)tuning->group_size * tuning->radix_share;
    size_t entries = (count + tile - 1) / tile << DIGIT_BITS;
    NB_TRY(nb_buffer_reserve(scan->gpu, count * sizeof(uint64_t), &sort->spare, error));
    NB_TRY(nb_buffer_reserve(scan->gpu, nb_scan_bytes(scan, entries), &sort->counts, error));

    NbRange range = {0, count};
    NbBuffer *other = sort->spare;
    for (uint32_t shift = 0; shift < bits; shift += DIGIT_BITS) {
        NbBuffer *from = *keys;
        NbArguments arguments = {{NB_BUFFER(keys, from), NB_VALUE(shift, shift),
                                  NB_BUFFER(counts, sort->counts), NB_BUFFER(starts, sort->counts),
                                  NB_BUFFER(sorted, other)}};
        NB_TRY(
            nb_launch_shares(scan->program, "count_digits", range, tuning->radix_share, &arguments, error));
        NB_TRY(nb_scan(scan, sort->counts, entries, 0, error));
        NB_TRY(
            nb_launch_shares(scan->program, "scatter_digits", range, tuning->radix_share, &arguments, error));
        *keys = other;
        other = from;
    }
    return NB_OK;
}
