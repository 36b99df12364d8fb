#include "neighbors/grid.h"

#include "base/embedded.h"

/* After the cells come the one for whatever is outside, and the end of that. */
enum { EXTRA_ENTRIES = 2 };

static size_t zone_bytes(size_t cells) {
    return (cells / 32 + 1) * sizeof(uint32_t);
}

size_t nb_grid_bytes(size_t capacity, size_t most_cells, int dimensions, bool has_solids) {
    size_t per_particle = ((size_t)dimensions + 3) * sizeof(uint32_t);
    size_t table = most_cells * sizeof(uint32_t);
    return capacity * per_particle + (has_solids ? 2 * table + zone_bytes(most_cells) : table);
}

/* See vector_search.cl. Built with macros, this table would slow every start by a second. */
static void define_set_lanes(NbText *source) {
    nb_text_add(source, "#define SET_LANES");
    for (unsigned mask = 0; mask < 256; mask++) {
        unsigned packed = 0;
        for (unsigned lane = 8; lane-- > 0;) packed = mask >> lane & 1 ? packed << 4 | lane : packed;
        nb_text_add(source, " %uU,", packed);
    }
    nb_text_add(source, "\n");
}

void nb_grid_add_search_source(NbText *source, const NbTuning *tuning) {
    if (tuning->vector_loops) define_set_lanes(source);
    nb_add_kernel_file(source, "engine/grid.cl");
    nb_add_kernel_file(source, tuning->vector_loops ? "engine/vector_search.cl" : "engine/scalar_search.cl");
}

void nb_grid_add_sort_source(NbText *source) {
    nb_add_kernel_file(source, "engine/prefix_sum.cl");
    nb_add_kernel_file(source, "engine/sort.cl");
}

static NbStatus create_buffers(NbGrid *grid, size_t most_cells, NbError *error) {
    size_t capacity = grid->store->capacity;
    size_t table = nb_scan_bytes(&grid->scan, most_cells + EXTRA_ENTRIES);
    bool has_solids = grid->store->set[NB_SOLID].count > 0;
    const struct {
        NbBuffer **buffer;
        size_t bytes;
    } wanted[] = {{&grid->cells[NB_MOBILE], table},
                  {&grid->cells[NB_SOLID], has_solids ? table : 0},
                  {&grid->wall_zone, has_solids ? zone_bytes(most_cells) : 0},
                  {&grid->anchors, capacity * (size_t)grid->space->dimensions * sizeof(uint32_t)},
                  {&grid->slots, capacity * sizeof(uint64_t)},
                  {&grid->arrivals, capacity * sizeof(uint32_t)}};
    for (size_t k = 0; k < NB_COUNT(wanted); k++) {
        NB_TRY(nb_buffer_create(grid->gpu, wanted[k].bytes, wanted[k].buffer, error));
    }
    return NB_OK;
}

#define KERNEL(name)                                                                                         \
    { #name, &grid->name }

NbStatus nb_grid_create(NbGrid *grid, NbProgram *program, size_t most_cells, NbError *error) {
    const struct {
        const char *name;
        NbKernel **kernel;
    } wanted[] = {KERNEL(count_cells), KERNEL(scatter), KERNEL(reorder), KERNEL(mark_wall_zone)};
    for (size_t k = 0; k < NB_COUNT(wanted); k++) {
        NB_TRY(nb_kernel_find(program, wanted[k].name, wanted[k].kernel, error));
    }
    NB_TRY(nb_scan_create(&grid->scan, grid->gpu, program, error));
    return create_buffers(grid, most_cells, error);
}

/* Leaves the sorted particles in the twins. */
static NbStatus sort_set(NbGrid *grid, int set, NbError *error) {
    NbRange range = grid->store->set[set];
    NbBuffer *const *field = grid->store->field, *cells = grid->cells[set];
    size_t entries = grid->layout.cell_count + EXTRA_ENTRIES;
    uint32_t anchor_stride = (uint32_t)grid->store->capacity;

    NB_TRY(nb_buffer_clear(cells, entries * sizeof(uint32_t), error));
    NbArguments count = {{NB_VALUE(range), NB_VALUE(grid->layout), NB_BUFFER(field[NB_FIELD_low]),
                          NB_BUFFER(field[NB_FIELD_high]), NB_BUFFER(cells), NB_BUFFER(grid->slots)}};
    NB_TRY(nb_kernel_launch_over(grid->count_cells, range.count, &count, error));
    NB_TRY(nb_scan(&grid->scan, cells, entries, range.first, error));
    NbArguments scatter = {
        {NB_VALUE(range), NB_BUFFER(cells), NB_BUFFER(grid->slots), NB_BUFFER(grid->arrivals)}};
    NB_TRY(nb_kernel_launch_over(grid->scatter, range.count, &scatter, error));
    NbArguments reorder = {{NB_VALUE(range), NB_VALUE(grid->layout.cell_count), NB_BUFFER(cells),
                            NB_BUFFER(grid->slots), NB_BUFFER(grid->arrivals), NB_BUFFER(grid->anchors),
                            NB_VALUE(anchor_stride)}};
    nb_store_add_arguments(grid->store, &reorder);
    return nb_kernel_launch_over(grid->reorder, range.count, &reorder, error);
}

NbStatus nb_grid_set_layout(NbGrid *grid, const NbDeviceGrid *layout, double reach, NbError *error) {
    grid->layout = *layout;
    NbRange solids = grid->store->set[NB_SOLID];
    if (solids.count == 0) return NB_OK;
    NB_TRY(sort_set(grid, NB_SOLID, error));
    NB_TRY(nb_store_adopt_twins(grid->store, solids, error));

    NbDeviceSpace space = nb_space_for_device(grid->space);
    NbDeviceSearch search = nb_grid_search(grid, reach);
    NbBuffer *const *field = grid->store->field;
    NbArguments mark = {{NB_VALUE(solids), NB_VALUE(space), NB_VALUE(search), NB_BUFFER(field[NB_FIELD_low]),
                         NB_BUFFER(field[NB_FIELD_high]), NB_BUFFER(grid->wall_zone)}};
    NB_TRY(nb_buffer_clear(grid->wall_zone, zone_bytes(layout->cell_count), error));
    return nb_kernel_launch_over(grid->mark_wall_zone, solids.count, &mark, error);
}

NbStatus nb_grid_sort_mobile(NbGrid *grid, NbError *error) {
    NB_TRY(sort_set(grid, NB_MOBILE, error));
    for (int field = 0; field < NB_FIELD_COUNT; field++) nb_store_swap(grid->store, field);
    return NB_OK;
}

NbDeviceSearch nb_grid_search(const NbGrid *grid, double reach) {
    const NbStore *store = grid->store;
    return (NbDeviceSearch){grid->layout, nb_grid_safe_reach(&grid->layout, reach),
                            store->set[NB_MOBILE].first, store->set[NB_SOLID].count > 0,
                            (uint32_t)store->capacity};
}

void nb_grid_add_arguments(const NbGrid *grid, const NbDeviceSearch *search, NbArguments *arguments) {
    nb_arguments_add(arguments, NB_VALUE(*search));
    nb_arguments_add(arguments, NB_BUFFER(grid->anchors));
    nb_arguments_add(arguments, NB_BUFFER(grid->cells[NB_SOLID]));
    nb_arguments_add(arguments, NB_BUFFER(grid->cells[NB_MOBILE]));
    nb_arguments_add(arguments, NB_BUFFER(grid->wall_zone));
}
