/* A point cloud from a CSV file or a snapshot. */
#include "base/csv.h"
#include "snapshot/snapshot.h"

#include <stdlib.h>
#include <string.h>

void nbsim_cloud_free(NbCloud *cloud) {
    free((void *)cloud->coordinates);
    free((void *)cloud->ids);
    *cloud = (NbCloud){0};
}

static NbStatus find_dimensions(NbCsv *csv, int *dimensions, NbError *error) {
    if (!csv->has_header) {
        /* Four could be x,y,vx,vy or x,y,z,mass. */
        if (csv->columns < 2 || csv->columns == 4 || csv->columns == 5 || csv->columns > 6) {
            return nb_fail(error, NB_BAD_INPUT,
                           "'%s' has %zu columns and no header; add one that names x,y or x,y,z", csv->path,
                           csv->columns);
        }
    }
    for (int axis = 0; axis < 2; axis++) {
        if (csv->column_of[axis] >= 0) continue;
        return nb_fail(error, NB_BAD_INPUT, "'%s' has no column named %s; the header must name x,y or x,y,z",
                       csv->path, csv->wanted[axis].name);
    }
    *dimensions = csv->column_of[2] >= 0 ? 3 : 2;
    return NB_OK;
}

static NbStatus read_rows(NbCsv *csv, NbCloud *cloud, NbError *error) {
    NB_TRY(find_dimensions(csv, &cloud->dimensions, error));
    double *values = NULL;
    size_t width = (size_t)cloud->dimensions;
    for (size_t capacity = 0;; cloud->count++) {
        if (cloud->count == capacity) {
            capacity = 2 * capacity + 1024;
            values =
                realloc(values, (capacity * width + 1) * sizeof *values); /* a 2D row is read with its z */
            if (!values) return nb_fail_memory(error);
            cloud->coordinates = values;
        }
        bool found = false;
        NB_TRY(nb_csv_next(csv, values + cloud->count * width, &found, error));
        if (!found) return NB_OK;
    }
}

static NbStatus read_csv(const char *path, NbCloud *cloud, NbError *error) {
    static const NbCsvColumn columns[] = {
        NB_CSV_POSITION(0, x), NB_CSV_POSITION(1, y), NB_CSV_POSITION(2, z), {0}};
    NbCsv csv = {path, columns};
    NbStatus status = nb_csv_open(&csv, error);
    if (status == NB_OK) status = read_rows(&csv, cloud, error);
    nb_csv_close(&csv);
    return status;
}

NbStatus nbsim_cloud_read(const char *path, NbCloud *cloud, NbError *error) {
    const char *extension = strrchr(path, '.');
    if (extension && strcmp(extension, ".series") == 0) {
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s' is an index; name one snapshot, such as particles_000000.hdf", path);
    }
    NbCloud read = {0};
    NbStatus status =
        nb_h5_has_signature(path) ? nb_snapshot_read_cloud(path, &read, error) : read_csv(path, &read, error);
    if (status == NB_OK) {
        *cloud = read;
    } else {
        nbsim_cloud_free(&read);
    }
    return status;
}
