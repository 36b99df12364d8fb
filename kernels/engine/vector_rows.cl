/* The scan of grid.cl as suits a CPU: all of a particle's rows at once, one to a lane. A CPU's cells are a
 * reach wide, and a walk reaches under half a cell farther, so there are at most four rows along y and along
 * z. */

#if DIMENSIONS == 3
#define ROWS 16
#define ROW_Y ((int16)(0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3, 0, 1, 2, 3))
#define ROW_Z ((int16)(0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 3, 3))
typedef int16 row_ints;
typedef float16 row_floats;
#define rows_to_ints convert_int16
#define rows_to_floats convert_float16
#else
#define ROWS 4
#define ROW_Y ((int4)(0, 1, 2, 3))
#define ROW_Z ((int4)0)
typedef int4 row_ints;
typedef float4 row_floats;
#define rows_to_ints convert_int4
#define rows_to_floats convert_float4
#endif

typedef union {
    row_ints all;
    int at[ROWS];
} RowValues;

/* For each set, and each side of a wrapping face. */
#define MAX_SPANS (4 * ROWS)

typedef struct {
    uint firsts[MAX_SPANS], ends[MAX_SPANS];
    size_t next, count;
} Candidates;

INLINE void candidates_of_range(Candidates *candidates, NbRange range) {
    candidates->firsts[0] = range.first;
    candidates->ends[0] = range.first + range.count;
    candidates->next = 0;
    candidates->count = 1;
}

INLINE row_floats row_gaps(Sweep sweep, float within, row_ints offset) {
    row_floats ahead = rows_to_floats(offset) - within, behind = -1.0f - ahead;
    return (offset > 0 ? ahead : offset < 0 ? behind : (row_floats)0.0f) * sweep.cell_size;
}

INLINE row_ints wrap_rows(row_ints cell, int cells) {
    return cell + ((cell < 0) & cells) - ((cell >= cells) & cells);
}

/* Adds the cells from `first` to before `end` of each row. */
INLINE void add_spans(Candidates *candidates, const Scan *scan, const NbDeviceSearch *search,
                      SearchArrays arrays, bool solid, row_ints y, row_ints z, row_ints first, row_ints end) {
    const NbDeviceGrid *grid = &search->grid;
    const global uint *starts = solid ? arrays.solid_cells : arrays.mobile_cells;
    int last_y = scan->y.last - scan->y.first, last_z = scan->z.last - scan->z.first;
    row_ints row = (z * grid->cells[1] + y) * grid->cells[0];
    RowValues from = {is_hashed(grid) ? first : row + first}, to = {is_hashed(grid) ? end : row + end};
    RowValues ys = {y}, zs = {z};
    size_t count = candidates->count;
    for (int layer = 0; layer <= 4 * last_z; layer += 4) {
        for (int k = layer; k <= layer + last_y; k++, count++) {
            uint2 cells = (uint2)(from.at[k], to.at[k]);
            if (is_hashed(grid)) {
                CellRun run = {(int3)(from.at[k], ys.at[k], zs.at[k]), to.at[k] - from.at[k]};
                cells = set_hashed_cells(search, arrays, solid, run);
            }
            candidates->firsts[count] = starts[cells.x];
            candidates->ends[count] = starts[cells.y];
        }
    }
    candidates->count = count;
}

INLINE void candidates_begin(Candidates *candidates, const NbDeviceSearch *search, SearchArrays arrays,
                             long3 position, uint sets) {
    const NbDeviceGrid *grid = &search->grid;
    Scan scan = search_begin(search, arrays, position, sets);
    candidates->next = candidates->count = 0;
    if (!scan.sets) return;
    Place at = scan.place;
    row_ints y = scan.y.first + ROW_Y, z = scan.z.first + ROW_Z;
    row_floats gap_y = row_gaps(scan.y, at.within.y, y), gap_z = row_gaps(scan.z, at.within.z, z);
    row_floats chord_squared = search->reach * search->reach - gap_y * gap_y - gap_z * gap_z;
    row_ints misses = chord_squared < 0.0f;
    row_floats half_chord = sqrt(misses ? (row_floats)0.0f : chord_squared) * grid->cells_per_radius[0];
    row_ints first = at.cell.x - (rows_to_ints(half_chord + (1.0f - at.within.x)) & ~misses);
    row_ints end = at.cell.x + ((rows_to_ints(half_chord + at.within.x) + 1) & ~misses);
    y = wrap_rows(at.cell.y + y, grid->cells[1]);
    z = wrap_rows(at.cell.z + z, grid->cells[2]);

    /* What lies across a wrapping face is a second run, unless the two would overlap. */
    int cells = grid->cells[0], widest = (int)(search->reach * grid->cells_per_radius[0]) + 2;
    bool crosses = grid->wraps[0] && (at.cell.x < widest || at.cell.x + widest >= cells);
    row_ints whole = crosses ? end - first >= cells : (row_ints)0;
    row_ints near_first = max(first, (row_ints)0) & ~whole,
             near_end = whole ? (row_ints)cells : min(end, (row_ints)cells);
    row_ints below = (first < 0) & ~whole, far_first = (first + cells) & below;
    row_ints far_end = below ? (row_ints)cells : max(end - cells, (row_ints)0) & ~whole;

    for (; scan.sets; scan.sets &= scan.sets - 1) {
        for (int far = 0; far <= crosses; far++) {
            add_spans(candidates, &scan, search, arrays, scan.sets & NB_SET_BIT(NB_SOLID), y, z,
                      far ? far_first : near_first, far ? far_end : near_end);
        }
    }
}
