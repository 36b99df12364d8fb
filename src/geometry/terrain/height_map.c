#include "geometry/terrain/height_map.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* A smaller map costs little, and is kept whole. */
#define LARGE_MAP 0x1p24

/* In cells. Gaps are filled from these, and agents see them. */
#define MARGIN 256

bool nb_means_no_data(double height) {
    return isnan(height) || height == -9999 || height == -99999 || height == -32768 || height == -32767 ||
           fabs(height) > 1e30;
}

void nb_height_map_flip(NbHeightMap *map, int axis) {
    size_t width = map->cells[0], height = map->cells[1];
    for (size_t y = 0; y < (axis ? height / 2 : height); y++) {
        for (size_t x = 0; x < (axis ? width : width / 2); x++) {
            double *own = &map->heights[y * width + x], held = *own,
                   *other = &map->heights[axis ? (height - 1 - y) * width + x : y * width + width - 1 - x];
            *own = *other;
            *other = held;
        }
    }
}

/* ---- Cropping ---- */

const char *nb_height_map_domain_advice(const NbHeightMap *map) {
    return map->is_converted ? "Give the domain in the map's coordinates, converted to meters as these are"
                             : "Give the domain in the map's coordinates";
}

static NbStatus refuse_missing(const NbHeightMap *map, NbError *error) {
    double low[2], high[2];
    for (int axis = 0; axis < 2; axis++) {
        low[axis] = map->first[axis] - map->cell[axis] / 2;
        high[axis] = low[axis] + (double)map->cells[axis] * map->cell[axis];
    }
    return nb_fail(error, NB_BAD_INPUT, "it spans %s to %s, outside the domain. %s", nb_point(low, 2).text,
                   nb_point(high, 2).text, nb_height_map_domain_advice(map));
}

static void crop_heights(NbHeightMap *map, size_t old_width, const size_t start[2]) {
    size_t row_bytes = map->cells[0] * sizeof *map->heights;
    for (size_t y = 0; y < map->cells[1]; y++)
        memmove(map->heights + y * map->cells[0], map->heights + (start[1] + y) * old_width + start[0],
                row_bytes);
    // NOLINTNEXTLINE(clang-analyzer-optin.portability.UnixAPI): at least one cell is kept
    double *smaller = realloc(map->heights, map->cells[1] * row_bytes);
    if (smaller) map->heights = smaller;
}

NbStatus nb_height_map_narrow(NbHeightMap *map, NbBox needed, size_t start[2], NbText *description,
                              NbError *error) {
    const NbHeightMap whole = *map;
    start[0] = start[1] = 0;
    if (!map->is_placed || (double)map->cells[0] * (double)map->cells[1] <= LARGE_MAP) return NB_OK;
    for (int axis = 0; axis < 2; axis++) {
        double count = (double)map->cells[axis],
               low = (needed.min[axis] - map->first[axis]) / map->cell[axis] + 0.5,
               high = (needed.max[axis] - map->first[axis]) / map->cell[axis] + 0.5;
        if (!(high > 0 && low < count)) return refuse_missing(&whole, error);
        start[axis] = (size_t)fmax(floor(low) - MARGIN, 0);
        map->cells[axis] = (size_t)fmin(ceil(high) + MARGIN, count) - start[axis];
        map->first[axis] += (double)start[axis] * map->cell[axis];
    }
    if (map->cells[0] == whole.cells[0] && map->cells[1] == whole.cells[1]) return NB_OK;
    if (map->heights) crop_heights(map, whole.cells[0], start);
    nb_text_add(description, "; of its %zu x %zu cells, only those near the domain are kept", whole.cells[0],
                whole.cells[1]);
    return NB_OK;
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

/* A cell that is queued to be filled holds infinity. */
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
