/* A point cloud from a CSV file or a snapshot. */
#include "base/reserve.h"
#include "io/snapshots/snapshot.h"
#include "io/tables/csv.h"
#include "run/clouds/period.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FEWEST_NUMBERED_ROWS = 4 };

void nbsim_cloud_free(NbCloud *cloud) {
    free((void *)cloud->coordinates);
    free((void *)cloud->ids);
    *cloud = (NbCloud){0};
}

static NbStatus ask_for_names(const NbCsv *csv, NbError *error) {
    return nb_csv_ask_for_names(csv, "--columns skip,x,y,z", error);
}

static NbStatus find_dimensions(NbCsv *csv, int *dimensions, NbError *error) {
    size_t columns = csv->columns - csv->labels;
    /* Four columns could be x,y,vx,vy or x,y,z,mass. */
    if (csv->in_order && columns != 2 && columns != 3 && columns != 6) {
        nb_error_set(error, "'%s' has %zu columns and no header; expected x,y or x,y,z", csv->path, columns);
        return ask_for_names(csv, error);
    }
    /* Any two axes make a plane. */
    if (!nb_csv_has(csv, 1)) {
        csv->sources[1] = csv->sources[2];
        csv->sources[2].column = -1;
        if (*nb_csv_overlooked(csv).text) csv->sources[1].column = -1;
    }
    for (size_t axis = 0; axis < 2; axis++) {
        if (nb_csv_has(csv, axis)) continue;
        nb_error_set(error, "'%s' has no column named %s; expected x,y or x,y,z", csv->path,
                     csv->wanted[axis].name);
        return ask_for_names(csv, error);
    }
    *dimensions = nb_csv_has(csv, 2) ? 3 : 2;
    return NB_OK;
}

static NbStatus read_rows(NbCsv *csv, NbCloud *cloud, NbError *error) {
    NB_TRY(find_dimensions(csv, &cloud->dimensions, error));
    double *values = NULL;
    size_t width = (size_t)cloud->dimensions;
    for (size_t capacity = 0;; cloud->count++) {
        /* A 2D row is read with its z. */
        if (!NB_RESERVE(values, capacity, cloud->count * width + 3)) return nb_fail_memory(error);
        cloud->coordinates = values;
        bool found = false;
        NB_TRY(nb_csv_next(csv, values + cloud->count * width, &found, error));
        if (!found) return NB_OK;
    }
}

/* Without a header, an index would be taken for x. */
static NbStatus refuse_numbered_rows(const NbCsv *csv, const NbCloud *cloud, NbError *error) {
    const double *values = cloud->coordinates;
    bool counts = csv->in_order && cloud->dimensions == 3 && cloud->count >= FEWEST_NUMBERED_ROWS &&
                  (values[0] == 0 || values[0] == 1);
    bool has_fractions = false;
    for (size_t row = 0; counts && row < cloud->count; row++) {
        counts = values[3 * row] == values[0] + (double)row;
        has_fractions |= values[3 * row + 1] != floor(values[3 * row + 1]);
    }
    if (!counts || !has_fractions) return NB_OK;
    nb_error_set(error,
                 "'%s' is ambiguous: its first column counts the rows, so it may be an index and not x",
                 csv->path);
    return ask_for_names(csv, error);
}

static NbStatus describe(const NbCsv *csv, const NbCloud *cloud, NbCloudInfo *info, NbError *error) {
    NbText text = {0};
    nb_csv_describe(csv, &text);
    snprintf(info->note, sizeof info->note, "%s", nb_text_string(&text));
    bool failed = text.failed;
    nb_text_free(&text);
    NbShortText unused = nb_csv_overlooked(csv);
    if (cloud->count == 0) {
        snprintf(info->warning, sizeof info->warning, "'%s' has a header but no rows", csv->path);
    } else if (cloud->dimensions == 2 && *unused.text) {
        snprintf(info->warning, sizeof info->warning,
                 "'%s' is taken as 2D, without %s; --columns can name a z, or skip those", csv->path,
                 unused.text);
    }
    return failed ? nb_fail_memory(error) : NB_OK;
}

static NbStatus read_csv(const NbCloudSource *source, NbCloud *cloud, NbCloudInfo *info, NbError *error) {
    static const NbCsvColumn columns[] = {NB_CSV_POSITION(0, x, NB_CSV_EAST),
                                          NB_CSV_POSITION(1, y, NB_CSV_NORTH),
                                          NB_CSV_POSITION(2, z, NB_CSV_UP " depth"),
                                          {0}};
    NbCsv csv = {source->path, columns};
    if (source->column_count) csv.names = (NbList){(void *)source->columns, source->column_count};
    NbStatus status = nb_csv_open(&csv, error);
    if (status == NB_OK) status = read_rows(&csv, cloud, error);
    if (status == NB_OK) status = refuse_numbered_rows(&csv, cloud, error);
    if (status == NB_OK) status = describe(&csv, cloud, info, error);
    nb_csv_close(&csv);
    return status;
}

static NbStatus read_snapshot(const NbCloudSource *source, NbCloud *cloud, NbCloudInfo *info,
                              NbError *error) {
    if (source->column_count)
        return nb_fail(error, NB_BAD_INPUT, "'%s' is a snapshot, so it has no columns to name", source->path);
    NB_TRY(nb_snapshot_read_cloud(source->path, cloud, error));
    info->is_snapshot = true;
    NbSnapshotDomain domain;
    NB_TRY(nb_snapshot_read_domain(source->path, &domain, error));
    info->knows_period = domain.has_domain;
    for (int axis = 0; axis < cloud->dimensions && domain.has_domain; axis++)
        info->period[axis] = domain.periodic[axis] ? domain.max[axis] - domain.min[axis] : 0;
    if (!domain.has_domain) nb_period_from_scenario(source->path, cloud, info);
    return NB_OK;
}

NbStatus nbsim_cloud_load(const NbCloudSource *source, NbCloud *cloud, NbCloudInfo *info, NbError *error) {
    const char *extension = strrchr(source->path, '.');
    if (extension && strcmp(extension, ".series") == 0) {
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s' is an index; name one snapshot, such as particles_000000.hdf", source->path);
    }
    NbCloud read = {0};
    *info = (NbCloudInfo){0};
    NbStatus status =
        (nb_h5_has_signature(source->path) ? read_snapshot : read_csv)(source, &read, info, error);
    if (status == NB_OK) {
        *cloud = read;
    } else {
        nbsim_cloud_free(&read);
    }
    return status;
}

NbStatus nbsim_cloud_read(const char *path, NbCloud *cloud, NbError *error) {
    return nbsim_cloud_load(&(NbCloudSource){path}, cloud, &(NbCloudInfo){0}, error);
}
