/* What the tags of GeoTIFF and of GDAL say about an image: where it lies, and what its values mean. */
#pragma once

#include "io/tiff/tiff.h"

typedef struct {
    bool is_placed;
    double first[2], cell[2]; /* in meters: the center of the cell with the lowest x and y, and its sides */
    bool falls[2];            /* x falls from column to column; y from row to row, as it usually does */
    double unit;              /* in meters, of the file's own coordinates */
    double scale, offset;     /* from a stored value to a height */
    double height_unit;       /* in meters, or NaN if the file does not say, or 0 if it is an unknown one */
    bool has_no_data;
    double no_data; /* as it is stored */
} NbGeoTiff;

/* Refuses a map that is not a grid along x and y in true lengths, with the command that makes it one. */
NbStatus nb_geotiff_read(NbTiff *tiff, const char *path, const NbTiffImage *image, NbGeoTiff *geo,
                         NbError *error);
