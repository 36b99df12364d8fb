/* The scan that yields every index span that may hold a neighbor. Cells are short in x, and each row of them
 * is trimmed to the chord that the search sphere cuts through it. */

/* The rows to visit along y or z, as offsets from the particle's own. */
typedef struct {
    int first, last, now;
    float cell_size; /* 0 when the rows go all the way round, so that none is trimmed */
} Sweep;

INLINE Sweep sweep_begin(const NbDeviceSearch *search, int axis, int cell, float within) {
    int cells = search->grid.cells[axis];
    float reach = search->reach * search->grid.cells_per_radius[axis];
    Sweep sweep = {-(int)(reach + (1.0f - within)), (int)(reach + within), 0, search->grid.cell_size[axis]};
    /* A GPU's lanes stay on the same row if all visit as many. */
    if (!VECTOR_LOOPS && reach > 0.75f) sweep.first = -(sweep.last = (int)(reach + 1.0f));
    if (!wraps(&search->grid, axis)) {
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
    return fmax(fmax(ahead, -1.0f - ahead), 0.0f) * sweep.cell_size;
}

INLINE int wrap_cell(int cell, int cells) {
    if (!PERIODIC && !MAY_HASH) return cell;
    return cell < 0 ? cell + cells : cell >= cells ? cell - cells : cell;
}

typedef struct {
    Place place;
    Sweep y, z;
    uint sets;      /* bits of the sets still to visit, lowest first */
    int2 wrapped;   /* cells of the last row that lie across a periodic face, still to visit */
    uint next, end; /* the span of particles in hand */
} Scan;

INLINE Scan scan_begin(const NbDeviceSearch *search, long3 position, uint sets) {
    Scan scan;
    scan.place = grid_place(&search->grid, position);
    scan.y = sweep_begin(search, 1, scan.place.cell.y, scan.place.within.y);
#if DIMENSIONS == 3
    scan.z = sweep_begin(search, 2, scan.place.cell.z, scan.place.within.z);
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

/* The cells along x, as [x, y), that a chord crosses; none if the square of its half is negative. */
INLINE int2 chord_cells(const NbDeviceGrid *grid, Place at, float half_squared) {
    float half_chord = fast_scalar_sqrt(fmax(half_squared, 0.0f)) * grid->cells_per_radius[0];
    int first = at.cell.x - (int)(half_chord + (1.0f - at.within.x));
    return (int2)(first, half_squared < 0.0f ? first : at.cell.x + (int)(half_chord + at.within.x) + 1);
}

/* The cells along x of the row in hand, as [x, y). Those across a wrapping face are left in the scan. */
INLINE int2 scan_chord(Scan *scan, const NbDeviceSearch *search) {
    const NbDeviceGrid *grid = &search->grid;
    const Place *at = &scan->place;
    float gap_y = sweep_gap(scan->y, at->within.y), gap_z = sweep_gap(scan->z, at->within.z);
    int2 along = chord_cells(grid, *at, search->reach * search->reach - gap_z * gap_z - gap_y * gap_y);
    int first = along.x, end = along.y, cells = grid->cells[0];
    if (wraps(grid, 0) && first < end && (first < 0 || end > cells)) {
        if (end - first >= cells) return (int2)(0, cells);
        scan->wrapped = first < 0 ? (int2)(first + cells, cells) : (int2)(0, end - cells);
    }
    return (int2)(max(first, 0), max(min(end, cells), 0));
}

/* Empty runs are given too, which keeps a GPU's lanes in step. */
INLINE bool scan_next_cells(Scan *scan, const NbDeviceSearch *search, CellRun *run) {
    int2 along = scan->wrapped;
    if (along.y) {
        scan->wrapped = 0;
    } else {
        if (!scan_next_row(scan)) return false;
        along = scan_chord(scan, search);
    }
    int3 at = scan->place.cell;
    run->first = (int3)(along.x, wrap_cell(at.y + scan->y.now, search->grid.cells[1]),
                        IN_3D(wrap_cell(at.z + scan->z.now, search->grid.cells[2])));
    run->count = along.y - along.x;
    return true;
}

/* What a search reads. */
typedef struct {
    const global int4 *low, *high;
    const global uint *anchors, *solid_cells, *mobile_cells, *wall_zone;
    const global NbSegment *solid_segments, *mobile_segments;
} SearchArrays;

INLINE uint sets_seen_by(const NbDeviceSearch *search, uint i) {
    return i < search->first_mobile ? NB_SET_BIT(NB_MOBILE) : NB_ALL_SETS;
}

/* The bit of the wall zone that stands for a cell. Hashed cells may share one, which costs only time. */
INLINE uint zone_bit(const NbDeviceSearch *search, int3 cell) {
    if (!is_hashed(&search->grid)) return dense_cell(&search->grid, cell);
    return key_slot(segment_key(&search->grid, cell), search->zone_bits) * NB_SEGMENT_CELLS +
           in_segment(cell.x);
}

/* Like scan_begin, but most particles are far from every solid and skip that set whole. */
INLINE Scan search_begin(const NbDeviceSearch *search, SearchArrays arrays, long3 position, uint sets) {
    Scan scan = scan_begin(search, position, sets);
    if (scan.sets & NB_SET_BIT(NB_SOLID)) {
        uint bit = zone_bit(search, scan.place.cell);
        bool near = search->has_solids && arrays.wall_zone[bit / 32] >> bit % 32 & 1;
        if (!near) scan.sets &= ~NB_SET_BIT(NB_SOLID);
    }
    return scan;
}

INLINE uint2 set_hashed_cells(const NbDeviceSearch *search, SearchArrays arrays, bool solid, CellRun run) {
    return hashed_cells(&search->grid, solid ? arrays.solid_segments : arrays.mobile_segments,
                        solid ? search->solid_slot_bits : search->mobile_slot_bits, run);
}

INLINE bool search_next_span(Scan *scan, const NbDeviceSearch *search, SearchArrays arrays) {
    CellRun run;
    if (!scan_next_cells(scan, search, &run)) return false;
    bool solid = scan->sets & NB_SET_BIT(NB_SOLID);
    uint2 cells = is_hashed(&search->grid) ? set_hashed_cells(search, arrays, solid, run)
                                           : dense_cell(&search->grid, run.first) + (uint2)(0, run.count);
    const global uint *starts = solid ? arrays.solid_cells : arrays.mobile_cells;
    scan->next = starts[cells.x];
    scan->end = starts[cells.y];
    return true;
}

INLINE bool truly_near(const NbDeviceSpace *space, SearchArrays arrays, uint i, uint j) {
    return low_words_suffice(space, position_join(arrays.low[i], arrays.high[i]),
                             position_join(arrays.low[j], arrays.high[j]));
}

/* In entries. A team's member then adds up to 512 terms. */
#define LONGEST_LIST 2048

/* Whether all of a work-group's particles are idle solids. Stamping needs no atomic, since all work-items
 * write the same value. */
#if SKIPS_IDLE
#define ACTIVE_ARGUMENT , global uint *restrict active_stamps
#define STAMP_ACTIVE(j) active_stamps[(j) / NB_ACTIVE_BLOCK] = search.active_stamp
#define SHARE_IS_IDLE(share, since)                                                                          \
    (range.first == 0 && active_stamps[get_group_id(0) * (share) / NB_ACTIVE_BLOCK] < (since))
#else
#define ACTIVE_ARGUMENT
#define STAMP_ACTIVE(j)
#define SHARE_IS_IDLE(share, since) false
#endif
#define GROUP_IS_IDLE(since) SHARE_IS_IDLE(GROUP_SIZE *BLOCK_SIZE, since)

#define SEARCH_ARGUMENTS                                                                                     \
    NbDeviceSearch search, const global uint *restrict anchors, const global uint *restrict solid_cells,     \
        const global uint *restrict mobile_cells, const global uint *restrict wall_zone,                     \
        const global NbSegment *restrict solid_segments,                                                     \
        const global NbSegment *restrict mobile_segments ACTIVE_ARGUMENT
#define SEARCH_ARRAYS(low, high)                                                                             \
    ((SearchArrays){low, high, anchors, solid_cells, mobile_cells, wall_zone, solid_segments,                \
                    mobile_segments})

#define LISTED_ARGUMENTS                                                                                     \
    const global uint2 *restrict solid_heads, const global uint2 *restrict mobile_heads,                     \
        const global Batch *restrict pool
#define BATCHES_OF(entries) (((entries) + BATCH_SIZE - 1) / BATCH_SIZE)
#define HEAD_OF(set, i) ((set) == NB_SOLID ? solid_heads : mobile_heads)[i]
