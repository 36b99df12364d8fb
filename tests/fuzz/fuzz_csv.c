#include "fuzz.h"

#include "base/record.h"

#include <math.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const char *path = as_file(data, size);
    NbError error = {""};
    NbCloud cloud = {0};
    if (was_taken(nbsim_cloud_read(path, &cloud, &error), &error)) {
        for (size_t k = 0; k < cloud.count * (size_t)cloud.dimensions; k++)
            require(isfinite(cloud.coordinates[k]));
        nbsim_cloud_free(&cloud);
    }

    static const NbCsvColumn columns[] = {NB_CSV_POSITION(2, z),
                                          NB_CSV_VELOCITY(0, x),
                                          {"angle", NB_ANGLE, .place = 4},
                                          {"ax", NB_ACCELERATION, .place = 5},
                                          {0}};
    NbArena arena = {0};
    NbRecord record;
    if (was_taken(nb_record_read(&record, path, columns, 1, &arena, &error), &error)) {
        double values[NB_RECORD_VALUES];
        nb_record_at(&record, 0.1, values);
        for (int k = 0; k < NB_RECORD_VALUES; k++) require(isfinite(values[k]));
    }
    nb_arena_free(&arena);
    return 0;
}
