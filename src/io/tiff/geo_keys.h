/* A GeoTIFF's coordinate system, as far as it can be known without a database of them. */
#pragma once

#include "io/tiff/tiff.h"

typedef enum { NB_TRUE_LENGTHS, NB_DEGREES, NB_WORLD_PROJECTION } NbCoordinateKind;

/* Units are in meters. */
typedef struct {
    NbCoordinateKind kind;
    int code;           /* EPSG's for the projection, or 0 */
    double unit;        /* NaN if it cannot be told */
    double height_unit; /* NaN if it is not given, and 0 if it is an unknown one */
    bool has_heights;   /* it has a vertical part */
    bool ties_centers;  /* PixelIsPoint: pixels are numbered at their centers, and not their corners */
    double meridian, false_easting; /* of a world projection */
} NbGeoKeys;

NbGeoKeys nb_geo_keys_read(NbTiff *tiff);

/* Of a name such as "ft" or "metre"; 0 if it is unknown. */
double nb_geo_unit_named(const char *name);
