#include "geometry/terrain/height_file.h"

#include "base/files.h"
#include "base/text_file.h"
#include "geometry/terrain/height_grid.h"
#include "geometry/terrain/height_rows.h"
#include "io/tables/csv.h"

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

static bool is_tiff(const char *path) {
    char start[4] = "";
    FILE *file = nb_is_plain_file(path) ? fopen(path, "rb") : NULL;
    bool whole = file && fread(start, sizeof start, 1, file) == 1;
    if (file) fclose(file);
    return whole &&
           (memcmp(start, "II*", 4) == 0 || memcmp(start, "II+", 4) == 0 || memcmp(start, "MM\0*", 4) == 0);
}

static NbStatus read_rows(NbHeightMap *map, const NbHeightMapSource *source, const char *text,
                          NbText *description, NbError *error) {
    bool is_esri = nb_is_esri_grid(text);
    const char *kind = is_esri ? "an ESRI ASCII grid" : "a table of heights",
               *slash = strrchr(source->path, '/');
    if (source->names.items)
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s' is read as %s, whose columns have no names; remove columns%s", source->path,
                       kind, is_esri ? "" : " or cell");
    nb_text_add(description,
                "'%s' is %s, with its rows from north to south and its columns from west to east",
                nb_excerpt(slash ? slash + 1 : source->path).text, kind);
    NbStatus status = is_esri ? nb_read_esri_grid(map, text, error)
                              : nb_read_height_table(map, text, source->points_advice, error);
    if (status != NB_OK) nb_error_prefix(error, "'%s'", source->path);
    return status;
}

NbStatus nb_height_map_read(NbHeightMap *map, const NbHeightMapSource *source, NbText *description,
                            NbError *error) {
    *map = (NbHeightMap){.cell = {1, 1}};
    if (is_tiff(source->path))
        return nb_fail(error, NB_BAD_INPUT, "'%s' is a TIFF file; convert it with gdal_translate -of AAIGrid",
                       source->path);
    char *text = NULL;
    NB_TRY(nb_read_text_file(source->path, NB_MAX_TEXT_BYTES, &text, error));
    bool has_rows = source->is_table || nb_is_esri_grid(text);
    NbStatus status = has_rows ? read_rows(map, source, text, description, error) : NB_OK;
    free(text);
    return has_rows ? status : read_columns(map, source, description, error);
}
