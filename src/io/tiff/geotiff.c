#include "io/tiff/geotiff.h"

#include "base/files.h"
#include "base/keys.h"
#include "io/tiff/geo_keys.h"

#include <math.h>
#include <string.h>

enum { SCALE_TAG = 33550, TIE_TAG = 33922, MATRIX_TAG = 34264, METADATA_TAG = 42112, NO_DATA_TAG = 42113 };

#define EARTH_RADIUS 6378137.0
#define DEGREES_PER_RADIAN (180 / M_PI)

/* Without these, gdalwarp leaves steps in the slopes, and a height of 0 in the corners. */
#define WARP_OPTIONS "-r bilinear -ot Float32 -dstnodata nan"

/* In cells: a rotation that moves no cell farther is only rounding. */
#define SLIGHT_TURN 1e-3

/* The pixel numbered `pixel` is at `place`. A step in a column or a row adds `step`, and `skew` across it. */
typedef struct {
    double pixel[2], place[2], step[2], skew[2];
} Placing;

/* ---- Placing ---- */

static NbStatus find_placing(NbTiff *tiff, const char *path, Placing *placing, bool *found, NbError *error) {
    const double *scale = NULL, *tie = NULL, *matrix = NULL;
    bool has_tie = nb_tiff_doubles(tiff, TIE_TAG, &tie) >= 6;
    *found = true;
    if (nb_tiff_doubles(tiff, SCALE_TAG, &scale) >= 2 && has_tie) {
        *placing = (Placing){{tie[0], tie[1]}, {tie[3], tie[4]}, {scale[0], -scale[1]}};
        if (!(scale[1] < 0)) return NB_OK;
        nb_error_set(
            error,
            "its cells have a negative height, which is ambiguous: the standard then puts its "
            "first row in the south, and GDAL in the north. If it looks right in a GIS, settle that with");
        nb_tiff_advise(path, "gdal_translate", "north_up", error);
        return NB_BAD_INPUT;
    }
    if (nb_tiff_doubles(tiff, MATRIX_TAG, &matrix) == 16) {
        *placing = (Placing){{0, 0}, {matrix[3], matrix[7]}, {matrix[0], matrix[5]}, {matrix[4], matrix[1]}};
        return NB_OK;
    }
    *found = false;
    if (!has_tie) return NB_OK;
    nb_error_set(error, "it is placed by control points, and has no size of a cell. Put it on a grid with");
    nb_tiff_advise(path, "gdalwarp " WARP_OPTIONS, "grid", error);
    return NB_BAD_INPUT;
}

static double middle_of(const Placing *placing, const NbTiffImage *image, int axis) {
    return placing->place[axis] +
           ((double)image->size[axis] / 2 - placing->pixel[axis]) * placing->step[axis] +
           ((double)image->size[1 - axis] / 2 - placing->pixel[1 - axis]) * placing->skew[1 - axis];
}

/* EPSG's code for the UTM zone on WGS 84, or for the polar projection where those end. */
static int zone_at(double longitude, double latitude) {
    double east = (longitude + 180) / 360;
    int zone = latitude > 84 || latitude < -80 ? 61 : (int)fmin(60 * (east - floor(east)), 59) + 1;
    return (latitude < 0 ? 32700 : 32600) + zone;
}

static NbStatus refuse_projection(const char *path, const NbGeoKeys *keys, double x, double y,
                                  NbError *error) {
    if (keys->kind == NB_DEGREES) {
        nb_error_set(error, "its coordinates are degrees, and not lengths");
    } else {
        x = keys->meridian + (x - keys->false_easting) / EARTH_RADIUS * DEGREES_PER_RADIAN;
        y = atan(sinh(y / EARTH_RADIUS)) * DEGREES_PER_RADIAN;
        nb_error_set(
            error,
            "it is in Web Mercator or a like map of the world, whose meters are true only at the equator");
    }
    NbShortText command;
    /* gdalwarp would else move the heights to the ellipsoid, and turn feet to meters but still call them
     * feet. */
    snprintf(command.text, sizeof command.text, "gdalwarp -t_srs EPSG:%d%s " WARP_OPTIONS, zone_at(x, y),
             keys->has_heights ? " -novshift" : "");
    nb_error_append(error, ". Project it to its UTM zone with");
    nb_tiff_advise(path, command.text, "utm", error);
    return NB_BAD_INPUT;
}

static NbStatus refuse_unit(const char *path, const NbGeoKeys *keys, NbError *error) {
    nb_error_set(error,
                 "the unit of its coordinates is an unusual one, or is only implied by their code, EPSG:%d. "
                 "Reproject it if it is not in meters or feet, or else write the unit into it with",
                 keys->code);
    nb_tiff_advise(path, "gdal_translate -co GEOTIFF_VERSION=1.0", "units", error);
    return NB_BAD_INPUT;
}

static NbStatus place(NbGeoTiff *geo, const char *path, const NbTiffImage *image, const NbGeoKeys *keys,
                      const Placing *placing, NbError *error) {
    double x = middle_of(placing, image, 0), y = middle_of(placing, image, 1);
    if (keys->kind != NB_TRUE_LENGTHS && isfinite(x + y)) return refuse_projection(path, keys, x, y, error);
    if (isnan(keys->unit)) return refuse_unit(path, keys, error);
    geo->unit = keys->unit;
    for (int axis = 0; axis < 2; axis++) {
        double step = placing->step[axis], count = (double)image->size[axis];
        if (fabs(placing->skew[1 - axis]) * (double)image->size[1 - axis] > SLIGHT_TURN * fabs(step)) {
            nb_error_set(error, "its grid is rotated. Put it on one along x and y with");
            nb_tiff_advise(path, "gdalwarp " WARP_OPTIONS, "grid", error);
            return NB_BAD_INPUT;
        }
        /* By way of the low corner or center, as in an ESRI grid, so that both give the same bits. */
        geo->falls[axis] = step < 0;
        double low = placing->place[axis] +
                     ((step < 0 ? count - keys->ties_centers : 0) - placing->pixel[axis]) * step;
        geo->first[axis] = (keys->ties_centers ? low : low + fabs(step) / 2) * geo->unit;
        geo->cell[axis] = fabs(step) * geo->unit;
        if (!(geo->cell[axis] > 0 && geo->cell[axis] <= NB_LARGEST && fabs(geo->first[axis]) <= NB_LARGEST))
            return nb_fail(error, NB_BAD_INPUT,
                           "its tags give it cells of %g, starting at %g; export it again", step,
                           placing->place[axis]);
    }
    return NB_OK;
}

/* ---- Values ---- */

static NbShortText trimmed(const char *start, size_t length) {
    for (; length > 0 && *start == ' '; length--) start++;
    while (length > 0 && start[length - 1] == ' ') length--;
    NbShortText text;
    snprintf(text.text, sizeof text.text, "%.*s",
             (int)(length < sizeof text.text ? length : sizeof text.text), start);
    return text;
}

/* GDAL writes them as <Item name="SCALE" sample="0" role="scale">0.1</Item>. */
static NbShortText item_of(NbTiff *tiff, const char *role) {
    const char *item = strstr(nb_tiff_text(tiff, METADATA_TAG), role), *end = item ? strchr(item, '>') : NULL;
    return end ? trimmed(end + 1, strcspn(end + 1, "<")) : (NbShortText){""};
}

static NbStatus take_number(NbShortText text, const char *what, double *value, NbError *error) {
    if (!*text.text || nb_parse_number(text.text, value)) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "its %s is \"%s\"; expected a number, so export it again", what,
                   nb_excerpt(text.text).text);
}

static NbStatus find_scale(NbTiff *tiff, const NbGeoKeys *keys, NbGeoTiff *geo, NbError *error) {
    const double *scale = NULL, *tie = NULL;
    /* With a vertical system, GDAL keeps them in the third axis of the placing instead. */
    if (keys->has_heights && nb_tiff_doubles(tiff, SCALE_TAG, &scale) >= 3 &&
        nb_tiff_doubles(tiff, TIE_TAG, &tie) >= 6 && scale[2] != 0) {
        geo->scale = scale[2];
        geo->offset = tie[5] - tie[2] * scale[2];
    }
    NB_TRY(take_number(item_of(tiff, "role=\"scale\""), "scale", &geo->scale, error));
    return take_number(item_of(tiff, "role=\"offset\""), "offset", &geo->offset, error);
}

/* A band's own unit comes first, as in GDAL. */
static double height_unit(NbTiff *tiff, const NbGeoKeys *keys) {
    NbShortText name = item_of(tiff, "role=\"unittype\"");
    if (!*name.text || nb_is_among(name.text, "unknown unspecified")) return keys->height_unit;
    double named = nb_geo_unit_named(name.text);
    return named > 0 || isnan(keys->height_unit) ? named : keys->height_unit;
}

static bool has_beside(const char *path, const char *ending, const char *words) {
    NbPath other;
    snprintf(other.text, sizeof other.text, "%s%s", path, ending);
    return nb_file_has_words(other.text, words, true) && nb_is_plain_file(other.text);
}

/* A GIS may keep facts in files beside the image, without which its heights would be wrong. */
static NbStatus check_side_files(const char *path, const NbGeoTiff *geo, NbError *error) {
    bool has_mask = has_beside(path, ".msk", "");
    if (!has_mask && (geo->has_no_data || !has_beside(path, ".aux.xml", "<NoDataValue")) &&
        (geo->scale != 1 || !has_beside(path, ".aux.xml", "<Scale>")))
        return NB_OK;
    nb_error_set(error,
                 "its %s file says which cells have data, or how they are scaled. Make one file of both with",
                 has_mask ? ".msk" : ".aux.xml");
    nb_tiff_advise(path, "gdal_translate --config GDAL_TIFF_INTERNAL_MASK YES", "whole", error);
    return NB_BAD_INPUT;
}

NbStatus nb_geotiff_read(NbTiff *tiff, const char *path, const NbTiffImage *image, NbGeoTiff *geo,
                         NbError *error) {
    NbGeoKeys keys = nb_geo_keys_read(tiff);
    const char *no_data = nb_tiff_text(tiff, NO_DATA_TAG);
    NbShortText mark = trimmed(no_data, strlen(no_data));
    *geo = (NbGeoTiff){.cell = {1, 1},
                       .falls = {false, true},
                       .unit = 1,
                       .scale = 1,
                       .height_unit = height_unit(tiff, &keys),
                       .has_no_data = *mark.text};
    Placing placing;
    NB_TRY(find_placing(tiff, path, &placing, &geo->is_placed, error));
    if (geo->is_placed) NB_TRY(place(geo, path, image, &keys, &placing, error));
    NB_TRY(take_number(mark, "value for no data", &geo->no_data, error));
    NB_TRY(find_scale(tiff, &keys, geo, error));
    return check_side_files(path, geo, error);
}
