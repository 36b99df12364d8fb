#include "geometry/terrain/height_grid.h"

#include "base/limits.h"
#include "base/text.h"
#include "base/vector.h"
#include "geometry/terrain/height_rows.h"

#include <stdlib.h>

/* As shares of a cell: how far off its line any point may be, and one whose digits show that it was rounded.
 */
#define OFF_GRID 0.02
#define MOST_ROUNDING 0.25

/* Coordinates closer than this share of a cell are one line, and of two lines closer than the next, one is a
 * stray. */
#define SAME_LINE 0.3
#define STRAY_LINE 0.6

/* A few points must not ask for all the memory. */
#define FREE_CELLS 0x1p22
#define CELLS_PER_POINT 1e4

#define LEAST_SPAN 1e-9

enum { SAMPLES = 31 };

/* The points with about one coordinate. */
typedef struct {
    double place, weight;
} Line;

/* The lines of one axis lie at first + k cell. */
typedef struct {
    double *places; /* of all points, sorted */
    Line *lines;    /* room for as many */
    size_t count;
    double digit; /* what the coordinates are all multiples of, or 0 */
    double first, cell;
} Axis;

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* ---- The size of a cell, roughly ---- */

/* From a point to the next along the axis, as the median over a sample. Strays and voids do not affect it.
 * Infinite if most have no next. */
static double usual_step(const NbPoints *points, int axis) {
    double steps[SAMPLES];
    size_t samples = points->count < SAMPLES ? points->count : SAMPLES;
    for (size_t sample = 0; sample < samples; sample++) {
        const double *from = points->items[sample * points->count / samples].position;
        steps[sample] = INFINITY;
        for (size_t k = 0; k < points->count; k++) {
            const double *to = points->items[k].position;
            double along = fabs(to[axis] - from[axis]), across = fabs(to[1 - axis] - from[1 - axis]);
            if (along < steps[sample] && along > 2 * across) steps[sample] = along;
        }
    }
    qsort(steps, samples, sizeof *steps, compare_doubles);
    return steps[(samples - 1) / 2];
}

static double span_of(const Axis *axis) {
    return axis->places[axis->count - 1] - axis->places[0];
}

static double least_step(const Axis *axis) {
    double least = span_of(axis);
    for (size_t k = 1; k < axis->count; k++) {
        double step = axis->places[k] - axis->places[k - 1];
        if (step > 1e-7 * span_of(axis)) least = fmin(least, step);
    }
    return least;
}

/* Decimal digits, and the binary ones that single precision leaves of a map's coordinates. */
static double last_digit(const Axis *axis) {
    static const double digits[] = {1, 0.5, 0.25, 0.125, 0.1, 0.0625, 0.03125, 0.01, 1e-3, 1e-4, 1e-5};
    for (const double *digit = digits; digit < digits + NB_COUNT(digits); digit++) {
        size_t k = 0;
        while (k < axis->count && fabs(remainder(axis->places[k], *digit)) < 1e-3 * *digit) k++;
        if (k == axis->count) return *digit;
    }
    return 0;
}

/* ---- Fitting ---- */

static size_t find_lines(Axis *axis, double step) {
    size_t count = 0;
    for (size_t start = 0, end = 0; start < axis->count; start = end) {
        while (end < axis->count && axis->places[end] - axis->places[start] <= SAME_LINE * step) end++;
        Line line = {axis->places[(start + end) / 2], (double)(end - start)};
        if (count == 0 || line.place - axis->lines[count - 1].place >= STRAY_LINE * step) {
            axis->lines[count++] = line;
        } else if (line.weight > axis->lines[count - 1].weight) {
            axis->lines[count - 1] = line;
        }
    }
    return count;
}

/* Rounding cancels in the mean step between adjacent lines, which is then good enough to count across voids.
 */
static double mean_step(const Line *lines, size_t count, double step) {
    double sum = 0, steps = 0;
    for (size_t k = 1; k < count; k++) {
        double gap = lines[k].place - lines[k - 1].place;
        if (gap > (1 + STRAY_LINE) * step) continue;
        sum += gap;
        steps++;
    }
    return steps > 0 ? sum / steps : step;
}

/* Numbers the lines, and fits their places to those numbers by least squares. */
static void fit(Axis *axis, double step) {
    size_t count = find_lines(axis, step);
    const Line *lines = axis->lines;
    step = mean_step(lines, count, step);
    double number = 0, total = 0, n = 0, p = 0, nn = 0, np = 0;
    for (size_t k = 0; k < count; k++) {
        if (k > 0) number += fmax(round((lines[k].place - lines[k - 1].place) / step), 1);
        double place = lines[k].place - lines[0].place, weight = lines[k].weight;
        total += weight;
        n += weight * number;
        p += weight * place;
        nn += weight * number * number;
        np += weight * number * place;
    }
    axis->cell = count > 1 ? (total * np - n * p) / (total * nn - n * n) : step;
    axis->first = lines[0].place + (p - axis->cell * n) / total;
}

static double line_number(const Axis *axis, double place) {
    return round((place - axis->first) / axis->cell);
}

static double cells_along(const Axis *axis) {
    return line_number(axis, axis->places[axis->count - 1]) - line_number(axis, axis->places[0]) + 1;
}

typedef struct {
    size_t count;
    const double *worst;
    double farthest; /* of any point from its lines, in cells */
} Strays;

/* Rounding moves a point by half a digit, and the fit by a little more. */
static Strays find_strays(const Axis axes[2], const NbPoints *points) {
    Strays strays = {0};
    double worst = 0;
    for (size_t k = 0; k < points->count; k++) {
        const double *point = points->items[k].position;
        double excess = 0;
        for (int a = 0; a < 2; a++) {
            double off = fabs((point[a] - axes[a].first) / axes[a].cell - line_number(&axes[a], point[a]));
            excess =
                fmax(excess, off - nb_clamp(0.75 * axes[a].digit / axes[a].cell, OFF_GRID, MOST_ROUNDING));
            strays.farthest = fmax(strays.farthest, off);
        }
        strays.count += excess > 0;
        if (excess > worst) strays.worst = point;
        worst = fmax(worst, excess);
    }
    return strays;
}

/* Where few points have a next, the least step is the cell. Any rounded points lie on such a grid, so it
 * counts only if they fill a tenth of it, or share their lines. */
static bool fits_thinly(Axis axes[2], const NbPoints *points, Strays *strays) {
    for (int a = 0; a < 2; a++) fit(&axes[a], least_step(&axes[a]));
    double width = cells_along(&axes[0]), height = cells_along(&axes[1]), count = (double)points->count;
    *strays = find_strays(axes, points);
    return strays->count == 0 && (width * height <= 10 * count || 2 * (width + height) <= count);
}

static NbStatus find_grid(Axis axes[2], const NbPoints *points, double *moved, NbError *error) {
    for (int a = 0; a < 2; a++) {
        double step = usual_step(points, a);
        fit(&axes[a], isfinite(step) ? step : least_step(&axes[a]));
    }
    Strays strays = find_strays(axes, points);
    *moved = strays.farthest;
    if (!strays.worst) return NB_OK;
    nb_error_set(error,
                 "its points are not on a regular grid: the one at %s is the farthest of %zu that miss the "
                 "grid of %.4g by %.4g that fits best; remove those, or interpolate all onto a grid",
                 nb_point(strays.worst, 2).text, strays.count, axes[0].cell, axes[1].cell);
    if (4 * strays.count <= points->count || !fits_thinly(axes, points, &strays)) return NB_BAD_INPUT;
    *moved = strays.farthest;
    return NB_OK;
}

/* ---- Placing ---- */

static NbStatus sort_axis(Axis *axis, const NbPoints *points, int index, NbError *error) {
    *axis = (Axis){malloc((points->count + 1) * sizeof(double)), malloc((points->count + 1) * sizeof(Line)),
                   points->count};
    if (!axis->places || !axis->lines) return nb_fail_memory(error);
    for (size_t k = 0; k < points->count; k++) axis->places[k] = points->items[k].position[index];
    qsort(axis->places, points->count, sizeof *axis->places, compare_doubles);
    if (points->count == 0 || span_of(axis) < LEAST_SPAN)
        return nb_fail(error, NB_BAD_INPUT, "it needs at least two different values of %c",
                       nb_axis_name(index));
    axis->digit = last_digit(axis);
    return NB_OK;
}

static NbStatus make_cells(NbHeightMap *map, const Axis axes[2], NbError *error) {
    double width = cells_along(&axes[0]), height = cells_along(&axes[1]);
    size_t last = axes[0].count - 1;
    double most = fmin(FREE_CELLS + CELLS_PER_POINT * (double)axes[0].count, NB_MAX_MAP_CELLS);
    if (!(width >= 2 && height >= 2 && width * height <= most)) {
        return nb_fail(error, NB_BAD_INPUT,
                       "its points reach from %s to %s, which takes %.0f x %.0f cells; the limit for so many "
                       "points is from 2 x 2 to %.0f in all, so remove any that lie far off, or crop it",
                       nb_point((double[]){axes[0].places[0], axes[1].places[0]}, 2).text,
                       nb_point((double[]){axes[0].places[last], axes[1].places[last]}, 2).text, width,
                       height, most);
    }
    for (int a = 0; a < 2; a++) {
        map->cells[a] = (size_t)(a ? height : width);
        map->first[a] = axes[a].places[0];
        map->cell[a] = span_of(&axes[a]) / (double)(map->cells[a] - 1);
    }
    map->is_placed = true;
    map->heights = malloc(map->cells[0] * map->cells[1] * sizeof *map->heights);
    if (!map->heights) return nb_fail_memory(error);
    for (size_t k = 0; k < map->cells[0] * map->cells[1]; k++) map->heights[k] = NAN;
    return NB_OK;
}

static NbStatus fill_cells(NbHeightMap *map, const Axis axes[2], const NbPoints *points, NbError *error) {
    for (size_t k = 0; k < points->count; k++) {
        const double *point = points->items[k].position;
        size_t at[2];
        for (int a = 0; a < 2; a++)
            at[a] = (size_t)(line_number(&axes[a], point[a]) - line_number(&axes[a], axes[a].places[0]));
        double *height = &map->heights[at[1] * map->cells[0] + at[0]];
        if (!isnan(*height))
            return nb_fail(error, NB_BAD_INPUT, "it gives the height at %s twice; keep one",
                           nb_point(point, 2).text);
        *height = nb_means_no_data(point[2]) ? NAN : point[2];
    }
    return NB_OK;
}

NbStatus nb_place_heights(NbHeightMap *map, const NbPoints *points, double *moved, NbError *error) {
    Axis axes[2] = {0};
    NbStatus status = sort_axis(&axes[0], points, 0, error);
    if (status == NB_OK) status = sort_axis(&axes[1], points, 1, error);
    if (status == NB_OK) status = find_grid(axes, points, moved, error);
    if (status == NB_OK) status = make_cells(map, axes, error);
    if (status == NB_OK) status = fill_cells(map, axes, points, error);
    for (int a = 0; a < 2; a++) {
        free(axes[a].places);
        free(axes[a].lines);
    }
    return status;
}
