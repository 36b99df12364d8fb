/* The first image of a TIFF file, through libtiff. A message does not name the file. */
#pragma once

#include "base/error.h"

typedef struct NbTiff NbTiff;

typedef struct {
    size_t size[2]; /* columns and rows */
    int bands;      /* without an alpha band */
    bool has_colors;
    double precision; /* of a value, as a share of it */
} NbTiffImage;

/* Columns and rows, in the file's order. */
typedef struct {
    size_t start[2], size[2];
} NbTiffWindow;

bool nb_tiff_has_signature(const char *path);

/* Close it whether or not this succeeds. Until then, other threads wait to open one. */
NbStatus nb_tiff_open(const char *path, NbTiff **opened, NbTiffImage *image, NbError *error);
void nb_tiff_close(NbTiff *tiff);

/* These give the number of values, or 0 if the tag is missing. They are good until nb_tiff_read. */
size_t nb_tiff_doubles(NbTiff *tiff, uint32_t tag, const double **values);
size_t nb_tiff_shorts(NbTiff *tiff, uint32_t tag, const uint16_t **values);
const char *nb_tiff_text(NbTiff *tiff, uint32_t tag); /* or "" */

/* Once only. A pixel that is transparent or masked is NaN, and one that a sparse file omits is `omitted`. */
NbStatus nb_tiff_read(NbTiff *tiff, NbTiffWindow window, double omitted, double *values, NbError *error);

/* Appends a command of GDAL's to a message, with the file and a new one that has `suffix` in its name. With
 * no suffix there is only the file. */
void nb_tiff_advise(const char *path, const char *command, const char *suffix, NbError *error);
