#include "geometry/terrain/height_rows.h"

#include "base/keys.h"
#include "base/reserve.h"
#include "io/tables/csv_row.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t"
#define LINE_ENDS "\r\n"

/* Until it is known whether it is a gap in a table, or padding after it. */
#define BLANK_CELL INFINITY

/* ---- Rows ---- */

typedef struct {
    NbCsvPlace place;
    char separator; /* a space stands for any run of blanks */
    double no_data;
    NbMarks marks;
    double *values;
    size_t count, capacity;
    size_t lines, width;        /* that is expected of each */
    size_t odd_line, odd_width; /* the first that has another */
} Rows;

static NbStatus add_height(Rows *rows, NbCell cell, size_t column, NbError *error) {
    double height = NAN;
    bool is_nothing = nb_cell_is_nothing(cell) && (cell.length > 0 || rows->separator != ' ');
    bool is_known = is_nothing || nb_cell_number(cell, &height);
    /* Many files have single precision in their cells, but not in their header. */
    if (nb_means_no_data(height) || fabs(height - rows->no_data) <= 1e-7 * fabs(height)) height = NAN;
    if (!is_known || fabs(height) > NB_LARGEST)
        return nb_fail(error, NB_BAD_INPUT, "line %zu, value %zu, is \"%s\"; expected a number",
                       rows->place.line, column, nb_cell_excerpt(cell).text);
    if (nb_cell_has_ambiguous_comma(cell, rows->separator))
        return nb_fail(error, NB_BAD_INPUT, "line %zu, value %zu, is \"%s\", " NB_AMBIGUOUS_COMMA,
                       rows->place.line, column, nb_cell_excerpt(cell).text);
    if (!isnan(height)) nb_marks_note(&rows->marks, cell, rows->place.line);
    if ((double)rows->count >= NB_MAX_MAP_CELLS)
        return nb_fail(error, NB_BAD_INPUT, "it has over %.0f cells, the limit; crop it", NB_MAX_MAP_CELLS);
    if (!NB_RESERVE(rows->values, rows->capacity, rows->count + 1)) return nb_fail_memory(error);
    rows->values[rows->count++] = cell.length ? height : BLANK_CELL;
    return NB_OK;
}

static bool seek_line(NbCsvPlace *place) {
    while (*place->at &&
           (strchr(LINE_ENDS, place->at[strspn(place->at, BLANKS "\x1a")]) || nb_csv_comment_mark(place->at)))
        nb_csv_skip_line(place);
    return *place->at;
}

static NbStatus read_rows(Rows *rows, NbError *error) {
    for (; seek_line(&rows->place); nb_csv_skip_line(&rows->place), rows->lines++) {
        size_t width = 0;
        for (bool more = true; more;) {
            NbCell cell;
            more = nb_csv_take_cell(&rows->place, rows->separator, &cell);
            NB_TRY(add_height(rows, cell, ++width, error));
        }
        if (rows->width == 0) rows->width = width;
        if (width == rows->width || rows->odd_line) continue;
        rows->odd_line = rows->place.line;
        rows->odd_width = width;
    }
    return nb_marks_check(&rows->marks, rows->separator, error);
}

static void take_rows(NbHeightMap *map, Rows *rows, size_t height) {
    map->cells[0] = rows->width;
    map->cells[1] = height;
    map->heights = rows->values;
    rows->values = NULL;
    nb_height_map_flip(map, 1);
}

/* ---- A plain table ---- */

static bool counts_up(const double *values, size_t count, size_t stride) {
    bool counts = count > 2;
    for (size_t k = 0; k < count; k++) counts &= values[k * stride] == values[0] + (double)k;
    return counts && (values[0] == 0 || values[0] == 1);
}

/* As pandas and R write them, unless they are told not to. */
static bool has_labels(const Rows *rows) {
    bool has_fractions = false;
    for (size_t k = 0; k < rows->count; k++) has_fractions |= rows->values[k] > floor(rows->values[k]);
    if (isnan(rows->values[0])) return counts_up(rows->values + 1, rows->width - 1, 1);
    return has_fractions &&
           (counts_up(rows->values, rows->width, 1) || counts_up(rows->values, rows->lines, rows->width));
}

/* One of the first two columns starts with a run of one value, and the other repeats after that run. */
static bool has_coordinates(const Rows *rows) {
    const double *values = rows->values;
    if (rows->width != 3 || rows->lines < 9) return false;
    size_t slow = values[1] == values[4], run = 1;
    while (run < rows->lines && values[3 * run + slow] == values[slow]) run++;
    return run > 2 && run < rows->lines && values[3 * run + 1 - slow] == values[1 - slow] &&
           values[4 - slow] != values[1 - slow];
}

static bool are_blank(const double *first, size_t count, size_t stride) {
    bool blank = count > 0;
    for (size_t k = 0; k < count && blank; k++) blank = isinf(first[k * stride]);
    return blank;
}

/* Spreadsheets pad a table with empty columns, and scripts end a row with a separator. */
static void settle_blanks(Rows *rows) {
    size_t stride = rows->width, lines = rows->lines;

    while (are_blank(rows->values + rows->width - 1, lines, stride)) rows->width--;
    rows->count = lines * rows->width;
    for (size_t k = 0; k < rows->count; k++) {
        double height = rows->values[k / rows->width * stride + k % rows->width];
        rows->values[k] = isinf(height) ? NAN : height;
    }
}

static NbStatus check_table(Rows *rows, const char *points_advice, NbError *error) {
    if (rows->odd_line)
        return nb_fail(error, NB_BAD_INPUT, "it is ragged: line %zu has %zu values, and the first row %zu",
                       rows->odd_line, rows->odd_width, rows->width);
    if (rows->count == 0) return nb_fail(error, NB_BAD_INPUT, "it has no values");
    if (are_blank(rows->values + rows->count - rows->width, rows->width, 1))
        return nb_fail(error, NB_BAD_INPUT,
                       "its last row is empty, which is ambiguous: padding, or cells without data? Remove "
                       "it, or write nan there");
    settle_blanks(rows);
    if (has_coordinates(rows))
        return nb_fail(error, NB_BAD_INPUT, "its columns look like x, y and z; %s", points_advice);
    if (!has_labels(rows)) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "it has numbered rows or columns; save the values alone, without a header or an index");
}

NbStatus nb_read_height_table(NbHeightMap *map, const char *text, const char *points_advice, NbError *error) {
    Rows rows = {{text, 1}, .no_data = NAN};
    seek_line(&rows.place);
    rows.separator = nb_csv_guess_separator(rows.place.at);
    NbStatus status = read_rows(&rows, error);
    if (status == NB_BAD_INPUT && rows.lines == 0)
        nb_error_append(error, ". If its columns are x, y and z, %s", points_advice);
    if (status == NB_OK) status = check_table(&rows, points_advice, error);
    if (status == NB_OK) take_rows(map, &rows, rows.lines);
    free(rows.values);
    return status;
}

/* ---- ESRI's ASCII grid ---- */

enum { COLUMNS, ROWS, X_CORNER, Y_CORNER, X_CENTER, Y_CENTER, CELL_X, CELL_Y, CELL, NO_DATA, HEADER_KEYS };

static int header_key(NbCsvPlace *place) {
    static const char *const names[HEADER_KEYS] = {"ncols",     "nrows",       "xllcorner", "yllcorner",
                                                   "xllcenter", "yllcenter",   "dx",        "dy",
                                                   "cellsize",  "nodata_value"};
    NbCell word;
    nb_csv_take_cell(place, ' ', &word);
    int key = 0;
    while (key < HEADER_KEYS && !nb_cell_is_word(word, names[key])) key++;
    return key;
}

bool nb_is_esri_grid(const char *text) {
    NbCsvPlace place = {text, 1};
    return seek_line(&place) && header_key(&place) < HEADER_KEYS;
}

static NbStatus read_header(NbCsvPlace *place, double header[HEADER_KEYS], NbError *error) {
    for (int key = 0; key < HEADER_KEYS; key++) header[key] = NAN;
    for (; seek_line(place); nb_csv_skip_line(place)) {
        NbCsvPlace rest = *place;
        int key = header_key(&rest);
        if (key == HEADER_KEYS) break;
        NbCell cell;
        nb_csv_take_cell(&rest, ' ', &cell);
        bool is_number = nb_cell_number(cell, &header[key]);
        if (key == NO_DATA || (is_number && fabs(header[key]) <= NB_LARGEST)) continue;
        return nb_fail(error, NB_BAD_INPUT, "line %zu has \"%s\"; expected a number", place->line,
                       nb_cell_excerpt(cell).text);
    }
    return NB_OK;
}

static NbStatus place_grid(NbHeightMap *map, const double header[HEADER_KEYS], NbError *error) {
    for (int axis = 0; axis < 2; axis++) {
        double count = header[COLUMNS + axis],
               cell = map->cell[axis] = isnan(header[CELL]) ? header[CELL_X + axis] : header[CELL];
        map->first[axis] =
            isnan(header[X_CENTER + axis]) ? header[X_CORNER + axis] + cell / 2 : header[X_CENTER + axis];
        const char *lacks = !(count >= 1 && count == floor(count))
                                ? (axis ? "nrows, a whole number above 0" : "ncols, a whole number above 0")
                            : !(cell > 0) ? "cellsize, above 0"
                            : isnan(map->first[axis])
                                ? (axis ? "yllcorner or yllcenter" : "xllcorner or xllcenter")
                                : NULL;
        if (lacks) return nb_fail(error, NB_BAD_INPUT, "its header needs %s", lacks);
    }
    map->is_placed = true;
    if (header[COLUMNS] * header[ROWS] <= NB_MAX_MAP_CELLS) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "it has %.15g x %.15g cells; the limit is %.0f in all, so crop it",
                   header[COLUMNS], header[ROWS], NB_MAX_MAP_CELLS);
}

/* The format lets a row run over several lines. */
static NbStatus check_grid(const Rows *rows, size_t height, NbError *error) {
    bool is_whole = rows->count == height * rows->width;
    if (is_whole && rows->odd_width == height && rows->lines == rows->width)
        return nb_fail(error, NB_BAD_INPUT,
                       "it has %zu rows of %zu values; ncols and nrows seem to be swapped", rows->lines,
                       height);
    if (is_whole && (!rows->odd_line || rows->lines != height)) return NB_OK;
    if (rows->odd_line && rows->lines <= height)
        return nb_fail(error, NB_BAD_INPUT, "it is ragged: line %zu has %zu values, and ncols is %zu",
                       rows->odd_line, rows->odd_width, rows->width);
    return nb_fail(error, NB_BAD_INPUT,
                   "it has %zu values in %zu rows, but nrows is %zu and ncols %zu; export it again",
                   rows->count, rows->lines, height, rows->width);
}

NbStatus nb_read_esri_grid(NbHeightMap *map, const char *text, NbError *error) {
    Rows rows = {{text, 1}, ' '};
    double header[HEADER_KEYS];
    NB_TRY(read_header(&rows.place, header, error));
    NB_TRY(place_grid(map, header, error));
    rows.no_data = header[NO_DATA];
    rows.width = (size_t)header[COLUMNS];
    NbStatus status = read_rows(&rows, error);
    if (status == NB_OK) status = check_grid(&rows, (size_t)header[ROWS], error);
    if (status == NB_OK) take_rows(map, &rows, (size_t)header[ROWS]);
    free(rows.values);
    return status;
}
