#include "geometry/terrain/height_map.h"

#include <math.h>
#include <stdlib.h>

bool nb_means_no_data(double height) {
    return isnan(height) || height == -9999 || height == -99999 || height == -32768 || height == -32767 ||
           fabs(height) > 1e30;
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
