#include "fuzz.h"

#include "io/tables/points_file.h"
#include "io/tables/record.h"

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

    NbCsv particles = {path, .in_si_units = true};
    was_taken(nb_points_open_csv(&particles, 2, &error), &error);
    nb_csv_close(&particles);

    static const NbCsvColumn columns[] = {NB_CSV_POSITION(2, z, "heave"),
                                          {"vx", NB_SPEED, .place = 3},
                                          {"angle", NB_ANGLE, 4, .named_by_unit = true},
                                          {"ax", NB_ACCELERATION, .place = 5},
                                          {0}};
    const char *names[] = {"time", "skip", "-z [mm]"};
    NbRecordSource source = {path, size % 2 ? (NbList){names, NB_COUNT(names)} : (NbList){0}, columns, 1};
    NbArena arena = {0};
    NbRecord record;
    if (was_taken(nb_record_read(&record, &source, &arena, &error), &error)) {
        double values[NB_RECORD_VALUES];
        require(nb_track_smooth(&record.track, &arena, &error) == NB_OK);
        nb_track_at(&record.track, 0.1, values);
        for (int k = 0; k < NB_RECORD_VALUES; k++) require(isfinite(values[k]));
    }
    nb_arena_free(&arena);
    return 0;
}
