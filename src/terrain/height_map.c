#include "terrain/height_map.h"

#include "base/csv.h"
#include "base/files.h"
#include "base/keys.h"
#include "base/points.h"
#include "base/text_file.h"
#include "base/vector.h"
#include "terrain/height_rows.h"

#include <stdlib.h>
#include <string.h>

/* As a share of a cell: what rounding in a file may have done to a coordinate. */
#define OFF_GRID 0.02

static int compare_doubles(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

/* The cell is about the least step between two coordinates, and fits a whole number of times between the
 * ends. */
static NbStatus find_grid(NbHeightMap *map, const NbPoints *points, int axis, NbError *error) {
    double *places = malloc((points->count + 1) * sizeof *places), step = INFINITY;
    if (!places) return nb_fail_memory(error);
    for (size_t k = 0; k < points->count; k++) places[k] = points->items[k].position[axis];
    qsort(places, points->count, sizeof *places, compare_doubles);
    double span = points->count ? places[points->count - 1] - places[0] : 0, cells = 1;
    for (size_t k = 1; k < points->count; k++) {
        if (places[k] - places[k - 1] > 1e-7 * span) step = fmin(step, places[k] - places[k - 1]);
    }
    for (size_t k = 1; k < points->count; k++) cells += round((places[k] - places[k - 1]) / step);
    map->first[axis] = points->count ? places[0] : 0;
    free(places);
    if (!(span > 0))
        return nb_fail(error, NB_BAD_INPUT, "it needs at least two different values of %c",
                       nb_axis_name(axis));
    map->cells[axis] = (size_t)cells;
    map->cell[axis] = span / (cells - 1);
    return NB_OK;
}

static NbStatus place_points(NbHeightMap *map, const NbPoints *points, NbError *error) {
    for (int axis = 0; axis < 2; axis++) NB_TRY(find_grid(map, points, axis, error));
    double cells = (double)map->cells[0] * (double)map->cells[1];
    bool is_regular = cells <= fmin(10.0 * (double)points->count, NB_MAX_MAP_CELLS);
    if (is_regular) map->heights = malloc((size_t)cells * sizeof *map->heights);
    if (is_regular && !map->heights) return nb_fail_memory(error);
    for (size_t k = 0; is_regular && k < (size_t)cells; k++) map->heights[k] = NAN;
    for (size_t k = 0; is_regular && k < points->count; k++) {
        const double *point = points->items[k].position;
        double x = (point[0] - map->first[0]) / map->cell[0], y = (point[1] - map->first[1]) / map->cell[1];
        double *height = &map->heights[(size_t)round(y) * map->cells[0] + (size_t)round(x)];
        is_regular = fabs(x - round(x)) < OFF_GRID && fabs(y - round(y)) < OFF_GRID;
        if (is_regular && !isnan(*height))
            return nb_fail(error, NB_BAD_INPUT, "it gives the height at %s twice; keep one",
                           nb_point(point, 2).text);
        *height = nb_means_no_data(point[2]) ? NAN : point[2];
    }
    map->is_placed = true;
    return is_regular ? NB_OK
                      : nb_fail(error, NB_BAD_INPUT,
                                "its points are not on a regular grid; interpolate them onto one");
}

static NbStatus read_points(NbCsv *csv, NbPoints *points, NbError *error) {
    NbStatus status = nb_csv_open(csv, error);
    bool has_all =
        status == NB_OK && csv->column_of[0] >= 0 && csv->column_of[1] >= 0 && csv->column_of[2] >= 0;
    if (status == NB_OK && (!has_all || (!csv->has_header && csv->columns != 3)))
        status = nb_fail(error, NB_BAD_INPUT, "'%s' is no ESRI ASCII grid, and lacks the columns x, y and z",
                         csv->path);
    if (status == NB_BAD_INPUT)
        nb_error_append(error, ". If it is a table of heights, give the shape a cell");
    for (bool found = true; status == NB_OK && found;) {
        double point[3];
        status = nb_csv_next(csv, point, &found, error);
        if (status == NB_OK && found) status = nb_points_add(points, point, NULL, error);
    }
    return status;
}

static NbStatus read_columns(NbHeightMap *map, const char *path, NbError *error) {
    static const NbCsvColumn wanted[] = {
        {"x", NB_LENGTH, 0, "easting east"},
        {"y", NB_LENGTH, 1, "northing north"},
        {"z", NB_LENGTH, 2, "height elevation elev h value", .may_lack = true},
        {0}};
    NbCsv csv = {path, wanted, true};
    NbPoints points = {0};
    NbStatus status = read_points(&csv, &points, error);
    map->has_units = status == NB_OK && csv.unit_of[2].times != csv.unit_of[2].over;
    nb_csv_close(&csv);
    if (status == NB_OK && (status = place_points(map, &points, error)) != NB_OK)
        nb_error_prefix(error, "'%s'", path);
    nb_points_free(&points);
    return status;
}

static bool is_tiff(const char *path) {
    char start[4] = "";
    FILE *file = nb_is_plain_file(path) ? fopen(path, "rb") : NULL;
    bool whole = file && fread(start, sizeof start, 1, file) == 1;
    if (file) fclose(file);
    return whole &&
           (memcmp(start, "II*", 4) == 0 || memcmp(start, "II+", 4) == 0 || memcmp(start, "MM\0*", 4) == 0);
}

NbStatus nb_height_map_read(NbHeightMap *map, const char *path, bool is_table, NbError *error) {
    *map = (NbHeightMap){.cell = {1, 1}};
    if (is_tiff(path))
        return nb_fail(error, NB_BAD_INPUT, "'%s' is a TIFF file; convert it with gdal_translate -of AAIGrid",
                       path);
    char *text = NULL;
    NB_TRY(nb_read_text_file(path, NB_MAX_TEXT_BYTES, &text, error));
    bool is_esri = nb_is_esri_grid(text);
    NbStatus status = is_esri    ? nb_read_esri_grid(map, text, error)
                      : is_table ? nb_read_height_table(map, text, error)
                                 : NB_OK;
    free(text);
    if (status != NB_OK) nb_error_prefix(error, "'%s'", path);
    return status != NB_OK || is_esri || is_table ? status : read_columns(map, path, error);
}

/* ---- Gaps ---- */

static int find_beside(const NbHeightMap *map, size_t at, size_t beside[4]) {
    size_t width = map->cells[0];
    ldiv_t row = ldiv((long)at, (long)width);
    int count = 0;
    if (row.rem > 0) beside[count++] = at - 1;
    if ((size_t)row.rem + 1 < width) beside[count++] = at + 1;
    if (row.quot > 0) beside[count++] = at - width;
    if ((size_t)row.quot + 1 < map->cells[1]) beside[count++] = at + width;
    return count;
}

/* A cell that waits its turn is infinite. */
static void queue_gaps_beside(NbHeightMap *map, size_t at, uint32_t *queue, size_t *end) {
    size_t beside[4];
    for (int k = find_beside(map, at, beside); k-- > 0;) {
        if (!isnan(map->heights[beside[k]])) continue;
        map->heights[beside[k]] = INFINITY;
        queue[(*end)++] = (uint32_t)beside[k];
    }
}

NbStatus nb_height_map_fill_gaps(NbHeightMap *map, NbError *error) {
    size_t cells = map->cells[0] * map->cells[1], gaps = 0, end = 0;
    for (size_t at = 0; at < cells; at++) gaps += isnan(map->heights[at]) != 0;
    uint32_t *queue = malloc((gaps + 1) * sizeof *queue);
    if (!queue) return nb_fail_memory(error);
    for (size_t at = 0; at < cells && gaps > 0; at++) {
        if (isfinite(map->heights[at])) queue_gaps_beside(map, at, queue, &end);
    }
    for (size_t next = 0; next < end; next++) {
        size_t beside[4];
        double sum = 0, known = 0;
        for (int k = find_beside(map, queue[next], beside); k-- > 0;) {
            sum += isfinite(map->heights[beside[k]]) ? map->heights[beside[k]] : 0;
            known += isfinite(map->heights[beside[k]]) ? 1 : 0;
        }
        map->heights[queue[next]] = sum / known;
        queue_gaps_beside(map, queue[next], queue, &end);
    }
    free(queue);
    return NB_OK;
}
