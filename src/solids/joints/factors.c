#include "solids/joints/factors.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* A row depends on earlier ones if they leave less than this share of its diagonal. */
#define DEPENDENT 1e-11

/* ---- The pattern ---- */

static int compare_places(const void *a, const void *b) {
    return (*(const size_t *)a > *(const size_t *)b) - (*(const size_t *)a < *(const size_t *)b);
}

/* Taking a block row out links all of its neighbors with each other. */
static void eliminate(const NbBlockColumn *column, size_t count, bool *links, size_t *degrees) {
    for (size_t k = 1; k < column->length; k++) {
        size_t row = column->rows[k];
        links[row * count + column->own] = false;
        degrees[row]--;
        for (size_t n = 1; n < column->length; n++) {
            bool *link = &links[row * count + column->rows[n]];
            degrees[row] += n != k && !*link;
            *link |= n != k;
        }
    }
    degrees[column->own] = SIZE_MAX;
}

/* The row with the fewest neighbors goes first, which keeps the factors sparse. */
bool nb_pattern_create(NbPattern *pattern, size_t count, const int *sizes, bool *links, NbArena *arena) {
    *pattern = (NbPattern){count, 0, sizes, nb_arena_allocate(arena, count, sizeof *pattern->places),
                           nb_arena_allocate(arena, count, sizeof *pattern->columns)};
    size_t *degrees = nb_arena_allocate(arena, count, sizeof *degrees);
    if (!pattern->places || !pattern->columns || !degrees) return false;
    for (size_t k = 0; k < count; k++) links[k * count + k] = false;
    for (size_t k = 0; k < count * count; k++) degrees[k / count] += links[k];
    for (size_t place = 0; place < count; place++) {
        size_t own = 0;
        for (size_t k = 1; k < count; k++) own = degrees[k] < degrees[own] ? k : own;
        NbBlockColumn *column = &pattern->columns[place];
        *column = (NbBlockColumn){own, nb_arena_allocate(arena, degrees[own] + 1, sizeof *column->rows),
                                  pattern->block_count};
        if (!column->rows) return false;
        column->rows[column->length++] = own;
        for (size_t k = 0; k < count; k++) {
            if (links[own * count + k]) column->rows[column->length++] = k;
        }
        eliminate(column, count, links, degrees);
        pattern->places[own] = place;
        pattern->block_count += column->length;
    }
    for (NbBlockColumn *column = pattern->columns; column < pattern->columns + count; column++) {
        for (size_t k = 0; k < column->length; k++) column->rows[k] = pattern->places[column->rows[k]];
        qsort(column->rows, column->length, sizeof *column->rows, compare_places);
    }
    return true;
}

/* ---- The factors ---- */

bool nb_factors_create(NbFactors *factors, const NbPattern *pattern, NbArena *arena) {
    *factors = (NbFactors){pattern, nb_arena_allocate(arena, pattern->block_count, sizeof *factors->blocks),
                           nb_arena_allocate(arena, pattern->count, sizeof *factors->pivots)};
    return factors->blocks && factors->pivots;
}

void nb_factors_clear(NbFactors *factors) {
    memset(factors->blocks, 0, factors->pattern->block_count * sizeof *factors->blocks);
}

static NbBlock *block_at(const NbFactors *factors, size_t row_place, size_t column_place) {
    const NbBlockColumn *column = &factors->pattern->columns[column_place];
    size_t k = 0;
    while (column->rows[k] != row_place) k++;
    return &factors->blocks[column->first + k];
}

NbBlock *nb_factors_block(const NbFactors *factors, size_t row, size_t column) {
    const size_t *places = factors->pattern->places;
    return places[row] < places[column] ? NULL : block_at(factors, places[row], places[column]);
}

static size_t row_of(const NbPattern *pattern, const NbBlockColumn *column, size_t k) {
    return pattern->columns[column->rows[k]].own;
}

/* The row with the most left of its diagonal, so that those which are left out are the most dependent. */
static int choose_pivot(const NbBlock *diagonal, const NbPivots *pivots, int size) {
    int best = -1;
    double most = DEPENDENT;
    for (int k = 0; k < size; k++) {
        if (pivots->kept >> k & 1 ||
            !(diagonal->at[k][k] > most * pivots->scales[k] && pivots->scales[k] > 0))
            continue;
        most = diagonal->at[k][k] / pivots->scales[k];
        best = k;
    }
    return best;
}

static void factor_column(NbFactors *factors, const NbBlockColumn *column) {
    const NbPattern *pattern = factors->pattern;
    NbBlock *blocks = factors->blocks + column->first;
    NbPivots *pivots = &factors->pivots[column->own];
    int size = pattern->sizes[column->own], pivot;
    while ((pivot = choose_pivot(blocks, pivots, size)) >= 0) {
        double inverse = 1 / sqrt(blocks->at[pivot][pivot]), shares[NB_BLOCK];
        pivots->order[pivots->rank++] = pivot;
        pivots->kept |= 1U << pivot;
        for (int n = 0; n < size; n++) shares[n] = pivots->kept >> n & 1 ? 0 : inverse * blocks->at[n][pivot];
        for (size_t k = 0; k < column->length; k++) {
            for (int row = 0, rows = pattern->sizes[row_of(pattern, column, k)]; row < rows; row++) {
                double *values = blocks[k].at[row], own = values[pivot] *= inverse;
                for (int n = 0; n < size; n++) values[n] -= own * shares[n];
            }
        }
    }
}

/* Of two rows of a column's blocks. */
static inline double product(const NbPivots *pivots, const double *a, const double *b) {
    double sum = 0;
    for (int k = 0; k < pivots->rank; k++) sum += a[pivots->order[k]] * b[pivots->order[k]];
    return sum;
}

static void update_later_columns(NbFactors *factors, const NbBlockColumn *column) {
    const NbPattern *pattern = factors->pattern;
    const NbBlock *blocks = factors->blocks + column->first;
    const NbPivots *pivots = &factors->pivots[column->own];
    for (size_t n = 1; n < column->length; n++) {
        int width = pattern->sizes[row_of(pattern, column, n)];
        for (size_t k = n; k < column->length; k++) {
            NbBlock *later = block_at(factors, column->rows[k], column->rows[n]);
            for (int row = 0, rows = pattern->sizes[row_of(pattern, column, k)]; row < rows; row++) {
                for (int m = 0; m < width; m++)
                    later->at[row][m] -= product(pivots, blocks[k].at[row], blocks[n].at[m]);
            }
        }
    }
}

void nb_factors_find(NbFactors *factors) {
    const NbPattern *pattern = factors->pattern;
    const NbBlockColumn *end = pattern->columns + pattern->count;
    for (const NbBlockColumn *column = pattern->columns; column < end; column++) {
        NbPivots *pivots = &factors->pivots[column->own];
        *pivots = (NbPivots){0};
        for (int k = 0; k < NB_BLOCK; k++) pivots->scales[k] = factors->blocks[column->first].at[k][k];
    }
    for (const NbBlockColumn *column = pattern->columns; column < end; column++) {
        factor_column(factors, column);
        update_later_columns(factors, column);
    }
}

/* ---- Solving ---- */

static void solve_forward(const NbFactors *factors, const NbBlockColumn *column, double (*values)[NB_BLOCK]) {
    const NbPattern *pattern = factors->pattern;
    const NbBlock *blocks = factors->blocks + column->first;
    const NbPivots *pivots = &factors->pivots[column->own];
    double *own = values[column->own];
    for (int k = 0; k < pivots->rank; k++) {
        int row = pivots->order[k];
        for (int n = 0; n < k; n++) own[row] -= blocks->at[row][pivots->order[n]] * own[pivots->order[n]];
        own[row] /= blocks->at[row][row];
    }
    for (size_t k = 1; k < column->length; k++) {
        size_t other = row_of(pattern, column, k);
        for (int row = 0; row < pattern->sizes[other]; row++)
            values[other][row] -= product(pivots, blocks[k].at[row], own);
    }
}

static void solve_backward(const NbFactors *factors, const NbBlockColumn *column,
                           double (*values)[NB_BLOCK]) {
    const NbPattern *pattern = factors->pattern;
    const NbBlock *blocks = factors->blocks + column->first;
    const NbPivots *pivots = &factors->pivots[column->own];
    double *own = values[column->own];
    int size = pattern->sizes[column->own];
    for (size_t k = 1; k < column->length; k++) {
        size_t other = row_of(pattern, column, k);
        for (int row = 0; row < pattern->sizes[other]; row++) {
            for (int n = 0; n < size; n++) own[n] -= blocks[k].at[row][n] * values[other][row];
        }
    }
    for (int k = pivots->rank; k-- > 0;) {
        int row = pivots->order[k];
        for (int n = k + 1; n < pivots->rank; n++)
            own[row] -= blocks->at[pivots->order[n]][row] * own[pivots->order[n]];
        own[row] /= blocks->at[row][row];
    }
    for (int n = 0; n < size; n++) own[n] = pivots->kept >> n & 1 ? own[n] : 0;
}

void nb_factors_solve(const NbFactors *factors, double (*values)[NB_BLOCK]) {
    const NbPattern *pattern = factors->pattern;
    for (size_t k = 0; k < pattern->count; k++) solve_forward(factors, &pattern->columns[k], values);
    for (size_t k = pattern->count; k-- > 0;) solve_backward(factors, &pattern->columns[k], values);
}
