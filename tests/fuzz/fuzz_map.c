#include "fuzz.h"

#include "geometry/terrain/height_file.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = as_file(data, size);
    for (int is_table = 0; is_table < 2; is_table++) {
        NbError error = {""};
        NbHeightMap map;
        NbText description = {0};
        if (was_taken(
                nb_height_map_read(&map,
                                   &(NbHeightMapSource){path, is_table, .points_advice = "name them",
                                                        .needed = {.max = {1e3, 1e3}}, .is_ground = is_table},
                                   &description, &error),
                &error)) {
            require(map.cells[0] > 0 && map.cells[1] > 0 && map.cell[0] > 0 && map.cell[1] > 0);
            require(nb_height_map_fill_gaps(&map, &error) == NB_OK);
            for (size_t k = 0; k < map.cells[0] * map.cells[1]; k++)
                require(isnan(map.heights[0]) || isfinite(map.heights[k]));
        }
        free(map.heights);
        nb_text_free(&description);
    }
    return 0;
}
