#include "geometry/terrain/height_file.h"

#include "base/text_file.h"
#include "geometry/terrain/height_grid.h"
#include "geometry/terrain/height_rows.h"
#include "geometry/terrain/height_tiff.h"
#include "io/tables/csv.h"
#include "io/tiff/tiff.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* As a share of a cell: a point that is moved by less is not reported. */
#define SLIGHT_MOVE 0.02

static NbStatus open_columns(NbCsv *csv, NbError *error) {
    NbStatus status = nb_csv_open(csv, error);
    bool has_all = nb_csv_has(csv, 0) && nb_csv_has(csv, 1) && nb_csv_has(csv, 2);
    if (status == NB_OK && (!has_all || (csv->in_order && csv->columns - csv->labels != 3))) {
        nb_error_set(error, "'%s' is no ESRI ASCII grid, and lacks the columns x, y and z", csv->path);
        status =
            nb_csv_ask_for_names(csv, "\"columns\": [\"x\", \"y\", \"z\"], with \"-z\" for depths", error);
    }
    if (status == NB_BAD_INPUT && !csv->names.items)
        nb_error_append(error, ". If it is a table of heights, give the shape a cell");
    return status;
}

static NbStatus read_points(NbCsv *csv, NbPoints *points, NbError *error) {
    NB_TRY(open_columns(csv, error));
    for (;;) {
        double point[3];
        bool found = false;
        NB_TRY(nb_csv_next(csv, point, &found, error));
        if (!found) break;
        if (fmax(fabs(point[0]), fabs(point[1])) > NB_LARGEST)
            return nb_fail(error, NB_BAD_INPUT,
                           "'%s', line %zu: a coordinate is too large; expected at most %g", csv->path,
                           csv->row.line, NB_LARGEST);
        /* The marks for no data are in the file's own unit. */
        NbUnit unit = csv->sources[2].unit;
        double written = point[2] * unit.over / unit.times;
        if (fabs(written - round(written)) < 1e-6 && nb_means_no_data(round(written))) point[2] = NAN;
        NB_TRY(nb_points_add(points, point, NULL, error));
    }
    return points->count ? NB_OK : nb_fail(error, NB_BAD_INPUT, "'%s' has a header but no rows", csv->path);
}

static NbStatus read_columns(NbHeightMap *map, const NbHeightMapSource *source, NbText *description,
                             NbError *error) {
    static const NbCsvColumn wanted[] = {NB_CSV_POSITION(0, x, NB_CSV_EAST),
                                         NB_CSV_POSITION(1, y, NB_CSV_NORTH),
                                         {"z", NB_LENGTH, 2, "posz positionz position2 points2",
                                          NB_CSV_UP " h value bed bedlevel zb pointz zcoord",
                                          .may_lack = true},
                                         {0}};
    NbCsv csv = {source->path, wanted, source->names, .in_si_units = true};
    NbPoints points = {0};
    NbStatus status = read_points(&csv, &points, error);
    map->has_units = fabs(csv.sources[2].unit.times) != csv.sources[2].unit.over;
    if (status == NB_OK) nb_csv_describe(&csv, description);
    nb_csv_close(&csv);
    double moved = 0;
    if (status == NB_OK && (status = nb_place_heights(map, &points, &moved, error)) != NB_OK)
        nb_error_prefix(error, "'%s'", source->path);
    if (moved > SLIGHT_MOVE)
        nb_text_add(description, "; its coordinates are taken as rounded, by up to %.2g of a cell", moved);
    nb_points_free(&points);
    return status;
}

static NbStatus refuse_names(const NbHeightMapSource *source, const char *kind, const char *keys,
                             NbError *error) {
    return nb_fail(error, NB_BAD_INPUT, "'%s' is read as %s, whose columns have no names; remove %s",
                   source->path, kind, keys);
}

static void add_name(const NbHeightMapSource *source, NbText *description) {
    const char *slash = strrchr(source->path, '/');
    nb_text_add(description, "'%s' is ", nb_excerpt(slash ? slash + 1 : source->path).text);
}

static NbStatus read_tiff(NbHeightMap *map, const NbHeightMapSource *source, NbText *description,
                          NbError *error) {
    if (source->names.items) return refuse_names(source, "a GeoTIFF", "columns", error);
    add_name(source, description);
    NbStatus status = nb_read_geotiff(map, source, description, error);
    if (status != NB_OK) nb_error_prefix(error, "'%s'", source->path);
    return status;
}

static NbStatus read_rows(NbHeightMap *map, const NbHeightMapSource *source, const char *text,
                          NbText *description, NbError *error) {
    bool is_esri = nb_is_esri_grid(text);
    const char *kind = is_esri ? "an ESRI ASCII grid" : "a table of heights";
    if (source->names.items)
        return refuse_names(source, kind, is_esri ? "columns" : "columns or cell", error);
    add_name(source, description);
    nb_text_add(description, "%s, with its rows from north to south and its columns from west to east", kind);
    NbStatus status = is_esri ? nb_read_esri_grid(map, text, error)
                              : nb_read_height_table(map, text, source->points_advice, error);
    if (status != NB_OK) nb_error_prefix(error, "'%s'", source->path);
    return status;
}

static NbStatus read_text(NbHeightMap *map, const NbHeightMapSource *source, NbText *description,
                          NbError *error) {
    char *text = NULL;
    NB_TRY(nb_read_text_file(source->path, NB_MAX_TEXT_BYTES, &text, error));
    bool has_rows = source->is_table || nb_is_esri_grid(text);
    NbStatus status = has_rows ? read_rows(map, source, text, description, error) : NB_OK;
    free(text);
    return has_rows ? status : read_columns(map, source, description, error);
}

NbStatus nb_height_map_read(NbHeightMap *map, const NbHeightMapSource *source, NbText *description,
                            NbError *error) {
    *map = (NbHeightMap){.cell = {1, 1}};
    if (nb_tiff_has_signature(source->path)) return read_tiff(map, source, description, error);
    NB_TRY(read_text(map, source, description, error));
    size_t start[2];
    NbStatus status = nb_height_map_narrow(map, source->needed, start, description, error);
    if (status != NB_OK) nb_error_prefix(error, "'%s'", source->path);
    return status;
}
