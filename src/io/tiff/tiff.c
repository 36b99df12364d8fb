#include "io/tiff/tiff.h"

#include "base/files.h"
#include "base/limits.h"
#include "io/tiff/samples.h"

#include <math.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <tiffio.h>

#define REWRITE "gdal_translate -ot Float32 -co TILED=YES -co COMPRESS=DEFLATE"

struct NbTiff {
    TIFF *file;
    const char *path;
    TIFFErrorHandler host_errors, host_warnings;
    char complaint[256]; /* libtiff's first */
};

/* ---- libtiff's messages ---- */

/* Before version 4.5 its handlers belong to the process, so they are borrowed from a host program. */
static pthread_mutex_t borrowing = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local NbTiff *listener;

__attribute__((format(printf, 2, 0))) static void note_error(const char *module, const char *format,
                                                             va_list arguments) {
    (void)module;
    if (listener && !*listener->complaint)
        vsnprintf(listener->complaint, sizeof listener->complaint, format, arguments);
}

/* It warns of every tag of GeoTIFF's, but also only warns of a tag that is cut off. */
__attribute__((format(printf, 2, 0))) static void note_warning(const char *module, const char *format,
                                                               va_list arguments) {
    if (strstr(format, "IO error")) note_error(module, format, arguments);
}

static NbStatus refuse_damage(const char *reason, NbError *error) {
    if (strstr(reason, "not supported"))
        return nb_fail(error, NB_BAD_INPUT,
                       "this machine's libtiff cannot decode it (%s); export it with plain LZW or deflate "
                       "compression, and no predictor",
                       nb_excerpt(reason).text);
    return nb_fail(error, NB_BAD_INPUT, "it is cut short or damaged (%s); download or export it again",
                   *reason ? nb_excerpt(reason).text : "it cannot be decoded");
}

/* ---- Advice ---- */

static void append_for_shell(NbError *error, const char *start, size_t length, const char *ending) {
    nb_error_append(error, " '%s", *start == '-' ? "./" : "");
    for (size_t k = 0; k < length; k++) nb_error_append(error, start[k] == '\'' ? "'\\'%c" : "%c", start[k]);
    nb_error_append(error, "%s'", ending);
}

void nb_tiff_advise(const char *path, const char *command, const char *suffix, NbError *error) {
    nb_error_append(error, ": %s", command);
    append_for_shell(error, path, strlen(path), "");
    if (!suffix) return;
    const char *dot = strrchr(path, '.');
    NbShortText ending;
    snprintf(ending.text, sizeof ending.text, "_%s.tif", suffix);
    append_for_shell(error, path, dot && !strchr(dot, '/') ? (size_t)(dot - path) : strlen(path),
                     ending.text);
}

/* ---- Tags ---- */

static uint16_t short_of(const NbTiff *tiff, uint32_t tag, uint16_t otherwise) {
    TIFFGetField(tiff->file, tag, &otherwise);
    return otherwise;
}

static uint32_t long_of(const NbTiff *tiff, uint32_t tag, uint32_t otherwise) {
    TIFFGetField(tiff->file, tag, &otherwise);
    return otherwise;
}

/* How libtiff hands over a tag depends on whether a host program, such as one with GDAL, has declared it. */
static size_t values_of(NbTiff *tiff, uint32_t tag, TIFFDataType type, const void **values) {
    const TIFFField *field = TIFFFindField(tiff->file, tag, TIFF_ANY);
    uint32_t count = 0;
    uint16_t short_count = 0;
    *values = NULL;
    if (!field) return 0;
    if (TIFFFieldDataType(field) != type) {
        snprintf(tiff->complaint, sizeof tiff->complaint, "its tag %u has the wrong type", tag);
    } else if (!TIFFFieldPassCount(field)) {
        if (type == TIFF_ASCII && TIFFGetField(tiff->file, tag, values)) return strlen(*values) + 1;
    } else if (TIFFFieldReadCount(field) == TIFF_VARIABLE2) {
        TIFFGetField(tiff->file, tag, &count, values);
    } else {
        TIFFGetField(tiff->file, tag, &short_count, values);
    }
    return *values ? count + short_count : 0;
}

size_t nb_tiff_doubles(NbTiff *tiff, uint32_t tag, const double **values) {
    const void *found = NULL;
    size_t count = values_of(tiff, tag, TIFF_DOUBLE, &found);
    *values = found;
    return count;
}

size_t nb_tiff_shorts(NbTiff *tiff, uint32_t tag, const uint16_t **values) {
    const void *found = NULL;
    size_t count = values_of(tiff, tag, TIFF_SHORT, &found);
    *values = found;
    return count;
}

const char *nb_tiff_text(NbTiff *tiff, uint32_t tag) {
    const void *found = NULL;
    size_t count = values_of(tiff, tag, TIFF_ASCII, &found);
    return count > 0 && memchr(found, '\0', count) ? found : "";
}

static NbSampleType sample_type(const NbTiff *tiff) {
    return (NbSampleType){short_of(tiff, TIFFTAG_SAMPLEFORMAT, SAMPLEFORMAT_UINT),
                          short_of(tiff, TIFFTAG_BITSPERSAMPLE, 1)};
}

static bool has_alpha(const NbTiff *tiff) {
    uint16_t count = 0, *kinds = NULL;
    return TIFFGetField(tiff->file, TIFFTAG_EXTRASAMPLES, &count, &kinds) && count > 0 &&
           kinds[count - 1] != EXTRASAMPLE_UNSPECIFIED && short_of(tiff, TIFFTAG_SAMPLESPERPIXEL, 1) > 1;
}

static NbTiffImage describe(const NbTiff *tiff) {
    uint16_t colors = short_of(tiff, TIFFTAG_PHOTOMETRIC, PHOTOMETRIC_MINISBLACK);
    NbSampleType type = sample_type(tiff);
    return (NbTiffImage){{long_of(tiff, TIFFTAG_IMAGEWIDTH, 0), long_of(tiff, TIFFTAG_IMAGELENGTH, 0)},
                         short_of(tiff, TIFFTAG_SAMPLESPERPIXEL, 1) - has_alpha(tiff),
                         colors != PHOTOMETRIC_MINISBLACK && colors != PHOTOMETRIC_MINISWHITE,
                         type.format != SAMPLEFORMAT_IEEEFP ? 0
                         : type.bits == 16                  ? 0x1p-10
                                                            : 1e-7};
}

/* ---- Opening ---- */

bool nb_tiff_has_signature(const char *path) {
    static const char signatures[][4] = {
        {'I', 'I', 42, 0}, {'I', 'I', 43, 0}, {'M', 'M', 0, 42}, {'M', 'M', 0, 43}};
    char start[4] = "";
    FILE *file = nb_is_plain_file(path) ? fopen(path, "rb") : NULL;
    bool whole = file && fread(start, sizeof start, 1, file) == 1, found = false;
    if (file) fclose(file);
    for (size_t k = 0; k < NB_COUNT(signatures); k++)
        found |= memcmp(start, signatures[k], sizeof start) == 0;
    return whole && found;
}

NbStatus nb_tiff_open(const char *path, NbTiff **opened, NbTiffImage *image, NbError *error) {
    NbTiff *tiff = *opened = calloc(1, sizeof *tiff);
    if (!tiff) return nb_fail_memory(error);
    pthread_mutex_lock(&borrowing);
    listener = tiff;
    tiff->path = path;
    tiff->host_errors = TIFFSetErrorHandler(note_error);
    tiff->host_warnings = TIFFSetWarningHandler(note_warning);
    /* Not mapped into memory, where a file that shrinks would kill the process. */
    tiff->file = TIFFOpen(path, "rm");
    if (!tiff->file || *tiff->complaint) return refuse_damage(tiff->complaint, error);
    *image = describe(tiff);
    return NB_OK;
}

void nb_tiff_close(NbTiff *tiff) {
    if (!tiff) return;
    if (tiff->file) TIFFClose(tiff->file);
    TIFFSetErrorHandler(tiff->host_errors);
    TIFFSetWarningHandler(tiff->host_warnings);
    listener = NULL;
    pthread_mutex_unlock(&borrowing);
    free(tiff);
}

/* ---- Pixels ---- */

/* One band, as it is cut into blocks: tiles, or strips of the full width. */
typedef struct {
    NbTiffWindow window;
    uint16_t band;
    bool is_mask; /* its zeros strike out values */
    double omitted;
    double *values;
    NbSampleType type;
    size_t block[2], row_bytes;
    size_t stride, offset; /* of the band among a row's samples */
} Reading;

static size_t lesser(size_t a, size_t b) {
    return a < b ? a : b;
}

static NbStatus find_layout(const NbTiff *tiff, Reading *reading, NbError *error) {
    NbTiffImage image = describe(tiff);
    bool is_tiled = TIFFIsTiled(tiff->file),
         is_interleaved = short_of(tiff, TIFFTAG_PLANARCONFIG, PLANARCONFIG_CONTIG) == PLANARCONFIG_CONTIG;
    uint16_t compression = short_of(tiff, TIFFTAG_COMPRESSION, COMPRESSION_NONE);
    reading->type = sample_type(tiff);
    reading->block[0] = is_tiled ? long_of(tiff, TIFFTAG_TILEWIDTH, 0) : image.size[0];
    reading->block[1] = is_tiled ? long_of(tiff, TIFFTAG_TILELENGTH, 0)
                                 : lesser(long_of(tiff, TIFFTAG_ROWSPERSTRIP, UINT32_MAX), image.size[1]);
    reading->row_bytes = is_tiled ? TIFFTileRowSize64(tiff->file) : TIFFScanlineSize64(tiff->file);
    reading->stride = is_interleaved ? short_of(tiff, TIFFTAG_SAMPLESPERPIXEL, 1) : 1;
    reading->offset = is_interleaved ? reading->band : 0;
    double samples = (double)reading->block[0] * (double)reading->block[1] * (double)reading->stride;
    if (!nb_sample_type_is_known(reading->type)) {
        nb_error_set(error, "its values are complex, or of an unusual size (%d bits)", reading->type.bits);
    } else if (!TIFFIsCODECConfigured(compression)) {
        nb_error_set(error, "this machine's libtiff lacks its kind of compression, number %d", compression);
    } else if (samples > NB_MAX_MAP_CELLS) {
        nb_error_set(error, "a strip or tile of it has %.0f values, and the limit is %.0f", samples,
                     NB_MAX_MAP_CELLS);
    } else {
        bool is_sound =
            samples > 0 && 8 * reading->row_bytes >= reading->block[0] * reading->stride * reading->type.bits;
        return is_sound && !*tiff->complaint ? NB_OK : refuse_damage(tiff->complaint, error);
    }
    nb_error_append(error, ". Convert it with");
    nb_tiff_advise(tiff->path, REWRITE, "plain", error);
    return NB_BAD_INPUT;
}

/* `bytes` is NULL for a block that the file omits. */
static void take_block(const Reading *reading, const size_t corner[2], const uint8_t *bytes) {
    const NbTiffWindow *window = &reading->window;
    size_t from[2], to[2];
    for (int axis = 0; axis < 2; axis++) {
        from[axis] = corner[axis] > window->start[axis] ? corner[axis] : window->start[axis];
        to[axis] = lesser(corner[axis] + reading->block[axis], window->start[axis] + window->size[axis]);
    }
    for (size_t y = from[1]; y < to[1]; y++) {
        double *row = reading->values + (y - window->start[1]) * window->size[0];
        for (size_t x = from[0]; x < to[0]; x++) {
            double value = bytes ? nb_sample_at(reading->type, bytes + (y - corner[1]) * reading->row_bytes,
                                                (x - corner[0]) * reading->stride + reading->offset)
                                 : reading->omitted;
            if (!reading->is_mask || value == 0) row[x - window->start[0]] = reading->is_mask ? NAN : value;
        }
    }
}

static NbStatus read_block(const NbTiff *tiff, const Reading *reading, const size_t corner[2], uint8_t *bytes,
                           NbError *error) {
    TIFF *file = tiff->file;
    uint32_t x = (uint32_t)corner[0], y = (uint32_t)corner[1],
             index = TIFFIsTiled(file) ? TIFFComputeTile(file, x, y, 0, reading->band)
                                       : TIFFComputeStrip(file, y, reading->band);
    uint64_t start = TIFFGetStrileOffset(file, index), length = TIFFGetStrileByteCount(file, index),
             end = TIFFGetSizeProc(file)(TIFFClientdata(file));
    if (start > end || length > end - start) return refuse_damage("its pixels go on past its end", error);
    tmsize_t size = (tmsize_t)(reading->row_bytes * reading->block[1]);
    bool failed = length > 0 && (TIFFIsTiled(file) ? TIFFReadEncodedTile(file, index, bytes, size)
                                                   : TIFFReadEncodedStrip(file, index, bytes, size)) < 0;
    if (failed || *tiff->complaint) return refuse_damage(tiff->complaint, error);
    take_block(reading, corner, length > 0 ? bytes : NULL);
    return NB_OK;
}

static NbStatus read_band(const NbTiff *tiff, Reading reading, NbError *error) {
    NB_TRY(find_layout(tiff, &reading, error));
    uint8_t *bytes = calloc(reading.block[1], reading.row_bytes);
    if (!bytes) return nb_fail_memory(error);
    const size_t *start = reading.window.start, *size = reading.window.size, *block = reading.block;
    NbStatus status = NB_OK;
    for (size_t y = start[1] - start[1] % block[1]; y < start[1] + size[1] && status == NB_OK;
         y += block[1]) {
        for (size_t x = start[0] - start[0] % block[0]; x < start[0] + size[0] && status == NB_OK;
             x += block[0])
            status = read_block(tiff, &reading, (size_t[]){x, y}, bytes, error);
    }
    free(bytes);
    return status;
}

/* Of the images after the first, those of another size are overviews. */
static NbStatus read_masks(const NbTiff *tiff, Reading mask, NbError *error) {
    NbTiffImage first = describe(tiff);
    while (TIFFReadDirectory(tiff->file)) {
        if (memcmp(describe(tiff).size, first.size, sizeof first.size) != 0) continue;
        uint32_t kind = long_of(tiff, TIFFTAG_SUBFILETYPE, 0);
        if (kind & FILETYPE_REDUCEDIMAGE) continue;
        if (!(kind & FILETYPE_MASK)) {
            nb_error_set(error, "it has several pages, and a map has one. Take the first with");
            nb_tiff_advise(tiff->path, "gdal_translate", "page", error);
            return NB_BAD_INPUT;
        }
        NB_TRY(read_band(tiff, mask, error));
    }
    return *tiff->complaint ? refuse_damage(tiff->complaint, error) : NB_OK;
}

// NOLINTNEXTLINE(readability-non-const-parameter): they are written through the struct
NbStatus nb_tiff_read(NbTiff *tiff, NbTiffWindow window, double omitted, double *values, NbError *error) {
    NB_TRY(read_band(tiff, (Reading){window, .omitted = omitted, .values = values}, error));
    uint16_t alpha = (uint16_t)describe(tiff).bands;
    if (has_alpha(tiff)) NB_TRY(read_band(tiff, (Reading){window, alpha, true, .values = values}, error));
    return read_masks(tiff, (Reading){window, 0, true, .values = values}, error);
}
