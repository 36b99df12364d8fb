#include "engine/search/merge.h"

static NbStatus find_movers(NbMerge *merge, NbGrid *grid, size_t cell_entries, uint32_t *movers,
                            NbError *error) {
    NbRange range = grid->store->set[NB_MOBILE];
    size_t entries = (size_t)range.count + 1;
    NB_TRY(nb_buffer_reserve(grid->gpu, nb_scan_bytes(&grid->scan, entries), &merge->departed, error));
    NB_TRY(nb_buffer_reserve(grid->gpu, nb_scan_bytes(&grid->scan, cell_entries), &merge->arrived, error));
    NB_TRY(nb_buffer_clear(merge->arrived, cell_entries * sizeof(uint32_t), error));
    NbArguments arguments = {{NB_VALUE(grid, grid->layout), NB_BUFFER(starts, grid->cells[NB_MOBILE]),
                              NB_BUFFER(departed, merge->departed), NB_BUFFER(arrived, merge->arrived)}};
    NB_TRY(nb_grid_launch(grid, "find_movers", range, &arguments, error));
    NB_TRY(nb_scan(&grid->scan, merge->departed, entries, 0, error));
    return nb_buffer_read(merge->departed, range.count * sizeof *movers, sizeof *movers, movers, error);
}

static NbStatus merge_movers(NbMerge *merge, NbGrid *grid, uint32_t cell_entries, NbError *error) {
    NbRange range = grid->store->set[NB_MOBILE];
    NbBuffer *starts = grid->cells[NB_MOBILE];
    NB_TRY(nb_scan(&grid->scan, merge->arrived, cell_entries, 0, error));
    NbArguments scatter = {{NB_BUFFER(starts, merge->arrived)}};
    NB_TRY(nb_grid_launch(grid, "scatter", range, &scatter, error));

    NbArguments move = {{NB_BUFFER(starts, starts), NB_BUFFER(departed, merge->departed),
                         NB_BUFFER(arrived, merge->arrived)}};
    NB_TRY(nb_grid_launch(grid, "merge_movers", range, &move, error));
    nb_store_swap(grid->store, NB_KEPT_PACKS);

    NbArguments shift = {{NB_VALUE(first_particle, range.first), NB_BUFFER(departed, merge->departed),
                          NB_BUFFER(arrived, merge->arrived), NB_BUFFER(starts, starts)}};
    return nb_launch_stretches(grid->program, "shift_starts", (NbRange){0, cell_entries}, &shift, error);
}

NbStatus nb_merge_movers(NbMerge *merge, NbGrid *grid, double most_movers, double *movers, NbError *error) {
    uint32_t cell_entries = nb_cell_count(&grid->layout) + 1, count = 0;
    NB_TRY(find_movers(merge, grid, cell_entries, &count, error));
    *movers = count / fmax(grid->store->set[NB_MOBILE].count, 1);
    return *movers > most_movers ? NB_OK : merge_movers(merge, grid, cell_entries, error);
}
