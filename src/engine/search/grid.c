#include "engine/search/grid.h"

#include "base/embedded.h"

static size_t zone_bytes(size_t cells) {
    return (cells / 32 + 2) * sizeof(uint32_t);
}

/* A hashed grid has up to a cell for each particle. */
static size_t table_cells(const NbGridRoom *room, size_t capacity) {
    return room->may_hash && room->most_cells < capacity ? capacity : room->most_cells;
}

size_t nb_grid_bytes(const NbGridRoom *room, size_t solids, size_t mobile, int dimensions) {
    size_t capacity = nb_store_capacity(solids, mobile), cells = table_cells(room, capacity);
    size_t bytes = capacity * ((size_t)dimensions + 3) * sizeof(uint32_t) + cells * sizeof(uint32_t);
    if (solids > 0) bytes += cells * sizeof(uint32_t) + zone_bytes(cells);
    return bytes + (room->may_hash ? nb_segments_bytes(solids) + nb_segments_bytes(mobile) : 0);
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

void nb_grid_begin_source(NbText *source, const NbGrid *grid) {
    const NbTuning *tuning = nb_gpu_tuning(grid->gpu);
    nb_store_begin_source(source, grid->store->fields, grid->space->dimensions);
    bool periodic = false;
    for (int axis = 0; axis < grid->space->dimensions; axis++)
        periodic |= nb_space_periodic(grid->space, axis);
    nb_text_add(source, "#define PERIODIC %d\n#define MAY_HASH %d\n#define SKIPS_IDLE %d\n", periodic,
                grid->room.may_hash, grid->active.stamps != NULL);
    nb_text_add(source, "#define LENT_RUNS %u\n", grid->has_long_lists ? tuning->lent_runs : 0);
    if (tuning->vector_loops) define_set_lanes(source);
    nb_add_kernel_file(source, "engine/cells.cl");
    nb_add_kernel_file(source, "engine/grid.cl");
    if (tuning->vector_loops) nb_add_kernel_file(source, "engine/vector_rows.cl");
    nb_add_kernel_file(source, tuning->vector_loops ? "engine/vector_search.cl" : "engine/scalar_search.cl");
    nb_add_kernel_file(source, "engine/walk.cl");
}

static NbStatus build_program(NbGrid *grid, const char *const *more_files, NbError *error) {
    static const char *const files[] = {"engine/prefix_sum.cl", "engine/radix_sort.cl", "engine/segments.cl",
                                        "engine/sort.cl", "engine/coverage.cl"};
    NbText source = {0};
    nb_grid_begin_source(&source, grid);
    for (size_t k = 0; k < NB_COUNT(files); k++) nb_add_kernel_file(&source, files[k]);
    for (; *more_files; more_files++) nb_add_kernel_file(&source, *more_files);
    return nb_program_build(grid->gpu, &source, &grid->program, error);
}

NbStatus nb_grid_fit_store(NbGrid *grid, NbError *error) {
    size_t capacity = grid->store->capacity, cells = table_cells(&grid->room, capacity);
    size_t table = nb_scan_bytes(&grid->scan, cells + NB_EXTRA_CELL_ENTRIES);
    bool has_solids = nb_store_has_solids(grid->store);
    const struct {
        NbBuffer **buffer;
        size_t bytes;
    } wanted[] = {{&grid->cells[NB_MOBILE], table},
                  {&grid->cells[NB_SOLID], has_solids ? table : 0},
                  {&grid->wall_zone, has_solids ? zone_bytes(cells) : 0},
                  {&grid->anchors, capacity * (size_t)grid->space->dimensions * sizeof(uint32_t)},
                  {&grid->slots, capacity * sizeof(uint64_t)},
                  {&grid->arrivals, capacity * sizeof(uint32_t)},
                  {&grid->measured, sizeof(NbBounds)}};
    for (size_t k = 0; k < NB_COUNT(wanted); k++) {
        nb_buffer_destroy(*wanted[k].buffer);
        *wanted[k].buffer = NULL;
        NB_TRY(nb_buffer_create(grid->gpu, wanted[k].bytes, wanted[k].buffer, error));
    }
    grid->layout = (NbDeviceGrid){0};
    grid->anchor_stride = (uint32_t)capacity;
    grid->zone_bits = (uint32_t)ilogb((double)zone_bytes(cells) / sizeof(uint32_t));
    return NB_OK;
}

NbStatus nb_grid_create(NbGrid *grid, const char *const *more_files, NbError *error) {
    NB_TRY(build_program(grid, more_files, error));
    grid->scan = (NbScan){grid->gpu, grid->program};
    for (int set = 0; set < NB_SET_COUNT; set++) {
        size_t particles = grid->room.may_hash ? grid->store->set[set].count : 0;
        NB_TRY(nb_segments_create(&grid->segments[set], grid->gpu, particles, error));
    }
    return nb_grid_fit_store(grid, error);
}

NbStatus nb_grid_count_cells(NbGrid *grid, const NbDeviceGrid *layout, int set, uint32_t *outside_cell,
                             NbError *error) {
    NbSegments *segments = &grid->segments[set];
    if (layout->hashed)
        NB_TRY(nb_segments_build(segments, &grid->scan, layout, grid->store, set, grid->slots, error));
    *outside_cell = layout->hashed ? segments->cells : nb_cell_count(layout);
    size_t entries = (size_t)*outside_cell + NB_EXTRA_CELL_ENTRIES;
    NB_TRY(nb_buffer_clear(grid->cells[set], entries * sizeof(uint32_t), error));
    NbArguments arguments = {{NB_VALUE(grid, *layout), NB_BUFFER(segments, segments->table),
                              NB_VALUE(slot_bits, segments->slot_bits), NB_VALUE(outside_cell, *outside_cell),
                              NB_BUFFER(counts, grid->cells[set])}};
    return nb_grid_launch(grid, "count_cells", grid->store->set[set], &arguments, error);
}

/* Leaves the sorted particles in the back buffers. */
static NbStatus sort_set(NbGrid *grid, int set, NbError *error) {
    NbRange range = grid->store->set[set];
    NbBuffer *cells = grid->cells[set];
    uint32_t outside_cell = 0;
    NB_TRY(nb_grid_count_cells(grid, &grid->layout, set, &outside_cell, error));
    NB_TRY(nb_scan(&grid->scan, cells, (size_t)outside_cell + NB_EXTRA_CELL_ENTRIES, range.first, error));
    NbArguments scatter = {{NB_BUFFER(starts, cells)}};
    NB_TRY(nb_grid_launch(grid, "scatter", range, &scatter, error));
    if (grid->is_unranked) outside_cell = 0;
    NbArguments reorder = {{NB_VALUE(outside_cell, outside_cell), NB_BUFFER(starts, cells)}};
    return nb_grid_launch(grid, grid->for_cloud ? "reorder_cloud" : "reorder", range, &reorder, error);
}

NbStatus nb_grid_set_layout(NbGrid *grid, const NbDeviceGrid *layout, double reach, NbError *error) {
    grid->layout = *layout;
    grid->reach = reach;
    NbRange solids = grid->store->set[NB_SOLID];
    if (solids.count == 0) return NB_OK;
    nb_active_forget(&grid->active);
    NB_TRY(sort_set(grid, NB_SOLID, error));
    NB_TRY(nb_store_adopt_back(grid->store, solids, error));
    if (grid->for_cloud) return NB_OK;

    /* A walk must still find the solids after they have moved on. */
    if (grid->space->solid_travel > 0) reach = fmax(reach, 1 + NB_LONGEST_WALK);
    NbDeviceSearch search = nb_grid_search(grid, reach, reach);
    NbArguments mark = {{NB_VALUE(search, search)}};
    size_t bytes = layout->hashed ? sizeof(uint32_t) << grid->zone_bits : zone_bytes(nb_cell_count(layout));
    NB_TRY(nb_buffer_clear(grid->wall_zone, bytes, error));
    return nb_grid_launch(grid, "mark_wall_zone", solids, &mark, error);
}

NbStatus nb_grid_sort_mobile(NbGrid *grid, NbError *error) {
    NB_TRY(sort_set(grid, NB_MOBILE, error));
    nb_store_swap(grid->store, NB_KEPT_PACKS);
    return NB_OK;
}

NbDeviceSearch nb_grid_search(const NbGrid *grid, double reach, double cutoff) {
    const NbStore *store = grid->store;
    return (NbDeviceSearch){.grid = grid->layout,
                            .reach = nb_grid_safe_reach(&grid->layout, reach),
                            .cutoff = (float)cutoff,
                            .first_mobile = store->set[NB_MOBILE].first,
                            .has_solids = store->set[NB_SOLID].count > 0,
                            .anchor_stride = (uint32_t)store->capacity,
                            .solid_slot_bits = grid->segments[NB_SOLID].slot_bits,
                            .mobile_slot_bits = grid->segments[NB_MOBILE].slot_bits,
                            .zone_bits = grid->zone_bits,
                            .active_since = grid->active.since,
                            .active_stamp = grid->active.stamp};
}

void nb_grid_add_arguments(const NbGrid *grid, NbArguments *arguments) {
    nb_arguments_add(arguments, NB_BUFFER(anchors, grid->anchors));
    nb_arguments_add(arguments, NB_VALUE(anchor_stride, grid->anchor_stride));
    nb_arguments_add(arguments, NB_BUFFER(solid_cells, grid->cells[NB_SOLID]));
    nb_arguments_add(arguments, NB_BUFFER(mobile_cells, grid->cells[NB_MOBILE]));
    nb_arguments_add(arguments, NB_BUFFER(wall_zone, grid->wall_zone));
    nb_arguments_add(arguments, NB_BUFFER(solid_segments, grid->segments[NB_SOLID].table));
    nb_arguments_add(arguments, NB_BUFFER(mobile_segments, grid->segments[NB_MOBILE].table));
    nb_arguments_add(arguments, NB_BUFFER(active_stamps, grid->active.stamps));
}

static const NbArguments *with_arrays(const NbGrid *grid, NbArguments *arguments) {
    nb_store_add_arguments(grid->store, arguments);
    nb_grid_add_arguments(grid, arguments);
    nb_arguments_add(arguments, NB_BUFFER(slots, grid->slots));
    nb_arguments_add(arguments, NB_BUFFER(arrivals, grid->arrivals));
    return arguments;
}

NbStatus nb_grid_launch(const NbGrid *grid, const char *kernel, NbRange range, NbArguments *arguments,
                        NbError *error) {
    return nb_launch(grid->program, kernel, range, with_arrays(grid, arguments), error);
}

NbStatus nb_grid_launch_stretches(const NbGrid *grid, const char *kernel, NbRange range,
                                  NbArguments *arguments, NbError *error) {
    return nb_launch_stretches(grid->program, kernel, range, with_arrays(grid, arguments), error);
}
