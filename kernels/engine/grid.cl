/* Cells, and the scan that yields every index span that may hold a neighbor.
 *
 * Cells are numbered x fastest, so a row of them is one span. They are short in x, and each row is trimmed to
 * the chord that the search sphere cuts through it. */

typedef struct {
    int3 cell;
    float3 within; /* 0 to 1 across the cell */
    bool inside;
} Place;

INLINE Place grid_place(const NbDeviceGrid *grid, long3 position) {
    ulong3 from_origin = as_ulong3(position - LONG3(grid->origin));
    ulong3 scale = (ulong3)(grid->cells_per_unit[0], grid->cells_per_unit[1], grid->cells_per_unit[2]);
    Place place;
    place.inside =
        from_origin.x < grid->extent[0] && from_origin.y < grid->extent[1] && from_origin.z < grid->extent[2];
    place.cell = (int3)((int)mul_hi(from_origin.x, scale.x), (int)mul_hi(from_origin.y, scale.y),
                        IN_3D((int)mul_hi(from_origin.z, scale.z)));
    place.within = convert_float3(convert_int3(from_origin * scale >> 40)) * 0x1p-24f;
    return place;
}

INLINE uint grid_row_start(const NbDeviceGrid *grid, int y, int z) {
    return (uint)(z * grid->cells[1] + y) * (uint)grid->cells[0];
}

/* The rows to visit along y or z, as offsets from the particle's own. */
typedef struct {
    int first, last, now;
    float cell_size; /* 0 when the rows go all the way round, so that none is trimmed */
} Sweep;

INLINE Sweep sweep_begin(const NbDeviceSpace *space, const NbDeviceSearch *search, int axis, int cell,
                         float within) {
    int cells = search->grid.cells[axis];
    float reach = search->reach * search->grid.cells_per_radius[axis];
    Sweep sweep = {(int)floor(within - reach), (int)floor(within + reach), 0, search->grid.cell_size[axis]};
    if (space->boundary[axis] != NB_PERIODIC) {
        sweep.first = max(sweep.first, -cell);
        sweep.last = min(sweep.last, cells - 1 - cell);
    } else if (sweep.last - sweep.first >= cells) {
        sweep = (Sweep){-cell, cells - 1 - cell, 0, 0.0f};
    }
    sweep.now = sweep.first;
    return sweep;
}

INLINE float sweep_gap(Sweep sweep, float within) {
    float ahead = (float)sweep.now - within;
    return (sweep.now > 0 ? ahead : sweep.now < 0 ? ahead + 1.0f : 0.0f) * sweep.cell_size;
}

INLINE int wrap_cell(int cell, int cells) {
    return cell < 0 ? cell + cells : cell >= cells ? cell - cells : cell;
}

typedef struct {
    Place place;
    Sweep y, z;
    uint sets;      /* bits of the sets still to visit, lowest first */
    uint2 wrapped;  /* cells of the last row that lie across a periodic face, still to visit */
    uint next, end; /* the span of particles in hand */
} Scan;

INLINE Scan scan_begin(const NbDeviceSpace *space, const NbDeviceSearch *search, long3 position, uint sets) {
    Scan scan;
    scan.place = grid_place(&search->grid, position);
    scan.y = sweep_begin(space, search, 1, scan.place.cell.y, scan.place.within.y);
#if DIMENSIONS == 3
    scan.z = sweep_begin(space, search, 2, scan.place.cell.z, scan.place.within.z);
#else
    scan.z = (Sweep){0, 0, 0, 0.0f};
#endif
    scan.y.now--;
    scan.sets = scan.place.inside ? sets : 0;
    scan.wrapped = 0;
    scan.next = scan.end = 0;
    return scan;
}

INLINE bool scan_next_row(Scan *scan) {
    if (++scan->y.now > scan->y.last) {
        scan->y.now = scan->y.first;
        if (++scan->z.now > scan->z.last) {
            scan->z.now = scan->z.first;
            scan->sets &= scan->sets - 1;
        }
    }
    return scan->sets != 0;
}

/* Gives the next run of cells as [x, y). Empty runs are given too, which keeps a GPU's lanes in step. */
INLINE bool scan_next_cells(Scan *scan, const NbDeviceSpace *space, const NbDeviceSearch *search,
                            uint2 *run) {
    if (scan->wrapped.y) {
        *run = scan->wrapped;
        scan->wrapped = 0;
        return true;
    }
    if (!scan_next_row(scan)) return false;

    const NbDeviceGrid *grid = &search->grid;
    Place at = scan->place;
    float gap_y = sweep_gap(scan->y, at.within.y), gap_z = sweep_gap(scan->z, at.within.z);
    float chord_squared = search->reach * search->reach - gap_y * gap_y - gap_z * gap_z;
    bool misses = chord_squared < 0.0f;
    float half_chord = fast_sqrt(misses ? 0.0f : chord_squared) * grid->cells_per_radius[0];
    int first = at.cell.x - (int)(half_chord + (1.0f - at.within.x));
    int end = misses ? first : at.cell.x + (int)(half_chord + at.within.x) + 1;

    int cells = grid->cells[0];
    uint row = grid_row_start(grid, wrap_cell(at.cell.y + scan->y.now, grid->cells[1]),
                              IN_3D(wrap_cell(at.cell.z + scan->z.now, grid->cells[2])));
    if (space->boundary[0] == NB_PERIODIC && !misses && (first < 0 || end > cells)) {
        if (end - first >= cells) {
            first = 0;
            end = cells;
        } else {
            scan->wrapped = row + (first < 0 ? (uint2)(first + cells, cells) : (uint2)(0, end - cells));
        }
    }
    *run = row + (uint2)(max(first, 0), max(min(end, cells), 0));
    return true;
}

/* What a search reads. Anchors are the low words at the last rebuild: all x, then all y, then all z. */
typedef struct {
    const global int4 *low, *high;
    const global uint *anchors, *solid_cells, *mobile_cells, *wall_zone;
} SearchArrays;

/* Like scan_begin, but most particles are far from every solid and skip that set whole. */
INLINE Scan search_begin(const NbDeviceSpace *space, const NbDeviceSearch *search, SearchArrays arrays,
                         long3 position, uint sets) {
    Scan scan = scan_begin(space, search, position, sets);
    if (scan.sets & NB_SET_BIT(NB_SOLID)) {
        int3 at = scan.place.cell;
        uint cell = grid_row_start(&search->grid, at.y, at.z) + at.x;
        bool near = search->has_solids && arrays.wall_zone[cell / 32] >> cell % 32 & 1;
        if (!near) scan.sets &= ~NB_SET_BIT(NB_SOLID);
    }
    return scan;
}

INLINE bool search_next_span(Scan *scan, const NbDeviceSpace *space, const NbDeviceSearch *search,
                             SearchArrays arrays) {
    uint2 run;
    if (!scan_next_cells(scan, space, search, &run)) return false;
    const global uint *starts = scan->sets & NB_SET_BIT(NB_SOLID) ? arrays.solid_cells : arrays.mobile_cells;
    scan->next = starts[run.x];
    scan->end = starts[run.y];
    return true;
}

INLINE bool truly_near(const NbDeviceSpace *space, SearchArrays arrays, uint i, uint j) {
    return low_words_suffice(space, position_join(arrays.low[i], arrays.high[i]),
                             position_join(arrays.low[j], arrays.high[j]));
}

#define SEARCH_ARGUMENTS                                                                                     \
    NbDeviceSearch search, const global uint *restrict anchors, const global uint *restrict solid_cells,     \
        const global uint *restrict mobile_cells, const global uint *restrict wall_zone
#define SEARCH_ARRAYS(low, high) ((SearchArrays){low, high, anchors, solid_cells, mobile_cells, wall_zone})
