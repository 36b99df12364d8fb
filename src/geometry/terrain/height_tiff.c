#include "geometry/terrain/height_tiff.h"

#include "base/limits.h"
#include "base/machine.h"
#include "io/tiff/geotiff.h"

#include <stdlib.h>

/* A height, and its share of what is built on the heights. */
#define BYTES_PER_CELL 16

static NbStatus check_image(const NbTiffImage *image, const NbHeightMapSource *source, NbError *error) {
    /* A palette has one band, whose numbers may be classes of land. */
    if (image->has_colors && (image->bands > 1 || source->is_ground))
        return nb_fail(error, NB_BAD_INPUT,
                       "it is a color picture; export the values themselves, as one band of raw data");
    if (image->bands == 1) return NB_OK;
    nb_error_set(error, "it has %d bands, and a map has one. Take the first, or another, with", image->bands);
    nb_tiff_advise(source->path, "gdal_translate -b 1", "band", error);
    return NB_BAD_INPUT;
}

static NbStatus allocate_heights(NbHeightMap *map, NbError *error) {
    double cells = (double)map->cells[0] * (double)map->cells[1],
           most = fmin(NB_MAX_MAP_CELLS, floor(nb_machine_memory() / BYTES_PER_CELL));
    if (cells > most)
        return nb_fail(error, NB_BAD_INPUT,
                       "%zu x %zu of its cells are needed; the limit%s is %.0f in all, so crop it, make its "
                       "cells larger, or shrink the domain",
                       map->cells[0], map->cells[1],
                       most < NB_MAX_MAP_CELLS ? " in this machine's memory" : "", most);
    map->heights = malloc((size_t)cells * sizeof *map->heights);
    return map->heights ? NB_OK : nb_fail_memory(error);
}

/* The usual marks for no data could be true values in a file that is scaled, and names its own. */
static bool lacks_data(double stored, const NbGeoTiff *geo, double precision) {
    if (!isfinite(stored)) return true;
    if (geo->has_no_data && fabs(stored - geo->no_data) <= precision * fabs(stored)) return true;
    return nb_means_no_data(stored) && !(geo->has_no_data && geo->scale != 1 && precision == 0);
}

static NbStatus convert_heights(NbHeightMap *map, const NbGeoTiff *geo, double precision, double unit,
                                NbError *error) {
    for (size_t k = 0; k < map->cells[0] * map->cells[1]; k++) {
        double *height = &map->heights[k];
        if (lacks_data(*height, geo, precision)) {
            *height = NAN;
            continue;
        }
        *height = (*height * geo->scale + geo->offset) * unit;
        if (!(fabs(*height) <= NB_LARGEST))
            return nb_fail(error, NB_BAD_INPUT,
                           "it has a value of %g, and the limit is %g; if that means no data, export it with "
                           "that as its value for no data",
                           *height, NB_LARGEST);
    }
    return NB_OK;
}

static void describe(const NbGeoTiff *geo, double height_unit, NbText *description) {
    nb_text_add(description,
                geo->is_placed ? "a GeoTIFF" : "a TIFF image, with its rows from north to south");
    if (geo->unit != 1)
        nb_text_add(description, "; its coordinates are converted to meters, at %.10g to the unit",
                    geo->unit);
    if (geo->scale != 1 || geo->offset != 0)
        nb_text_add(description, "; its values have a scale of %g and an offset of %g", geo->scale,
                    geo->offset);
    if (height_unit != 1)
        nb_text_add(description, "; its heights are converted to meters, at %.10g to the unit", height_unit);
}

static NbStatus read_image(NbTiff *tiff, const NbTiffImage *image, NbHeightMap *map,
                           const NbHeightMapSource *source, NbText *description, NbError *error) {
    NbGeoTiff geo;
    NB_TRY(check_image(image, source, error));
    NB_TRY(nb_geotiff_read(tiff, source->path, image, &geo, error));
    double unit = source->is_ground && geo.height_unit > 0 ? geo.height_unit : 1;
    describe(&geo, unit, description);
    *map = (NbHeightMap){{image->size[0], image->size[1]},
                         {geo.first[0], geo.first[1]},
                         {geo.cell[0], geo.cell[1]},
                         .is_placed = geo.is_placed,
                         .is_converted = geo.unit != 1,
                         .has_units = unit != 1,
                         .has_doubtful_units =
                             geo.height_unit == 0 || (isnan(geo.height_unit) && geo.unit != 1)};
    NbTiffWindow window;
    NB_TRY(nb_height_map_narrow(map, source->needed, window.start, description, error));
    for (int axis = 0; axis < 2; axis++) {
        window.size[axis] = map->cells[axis];
        if (geo.falls[axis]) window.start[axis] = image->size[axis] - window.start[axis] - window.size[axis];
    }
    NB_TRY(allocate_heights(map, error));
    /* GDAL omits the tiles that have no data or, if it has no value for that, those that are 0. */
    NB_TRY(nb_tiff_read(tiff, window, geo.has_no_data ? NAN : 0, map->heights, error));
    for (int axis = 0; axis < 2; axis++) {
        if (geo.falls[axis]) nb_height_map_flip(map, axis);
    }
    return convert_heights(map, &geo, image->precision, unit, error);
}

NbStatus nb_read_geotiff(NbHeightMap *map, const NbHeightMapSource *source, NbText *description,
                         NbError *error) {
    NbTiff *tiff = NULL;
    NbTiffImage image;
    NbStatus status = nb_tiff_open(source->path, &tiff, &image, error);
    if (status == NB_OK) status = read_image(tiff, &image, map, source, description, error);
    nb_tiff_close(tiff);
    return status;
}
