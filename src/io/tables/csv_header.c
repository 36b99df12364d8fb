/* The top of a CSV file: titles, the header and its units, and where the data start. */
#include "io/tables/csv.h"

#include <stdio.h>
#include <string.h>

/* The header or the data must start within this many lines that are not empty. */
enum { MOST_TOP_LINES = 200 };

/* ---- Lines ---- */

typedef struct {
    NbCsvPlace start, next;
    char separator;
    size_t cells, numbers, names;
    bool is_comment, starts_with_number, starts_with_name;
} Line;

/* Leaves the line's cells in csv->row. A separator of 0 is guessed. */
static Line look_at(NbCsv *csv, NbCsvPlace start, char separator) {
    size_t mark = nb_csv_comment_mark(start.at);
    Line line = {start, {start.at + mark, start.line}, separator, .is_comment = mark > 0};
    if (!separator) line.separator = nb_csv_guess_separator(line.next.at);
    nb_csv_split(&line.next, line.separator, &csv->row);
    line.cells = csv->row.count;
    for (size_t k = 0; k < line.cells && k < NB_MAX_CSV_COLUMNS; k++) {
        bool is_number = nb_cell_number(csv->row.cells[k], &(double){0});
        line.numbers += is_number;
        line.starts_with_number |= k == 0 && is_number;
        for (const NbCsvColumn *column = csv->wanted; column->name && !is_number; column++)
            line.names += nb_heading_names(csv->row.cells[k], column) >= NB_MATCH_BY_SYNONYM;
        line.starts_with_name |= k == 0 && line.names > 0;
    }
    return line;
}

static bool is_all_numbers(const Line *line) {
    return !line->is_comment && line->cells > 0 && line->numbers == line->cells;
}

/* The next line with a number in it, outside comments; or one with no cells. */
static Line next_with_numbers(NbCsv *csv, NbCsvPlace place) {
    for (int k = 0; k < MOST_TOP_LINES && nb_csv_seek_row(&place, true); k++) {
        Line line = look_at(csv, place, 0);
        if (line.numbers > 0) return line;
        place = line.next;
    }
    return (Line){0};
}

static bool spells(NbCell cell, size_t number) {
    char text[24];
    size_t length = (size_t)snprintf(text, sizeof text, "%zu", number);
    return cell.length == length && memcmp(cell.start, text, length) == 0;
}

/* R starts each row with its name, and leaves that column out of the header. The names are words, or are
 * quoted, or count from 1. */
static bool has_row_names(NbCsv *csv, const Line *header, const Line *data) {
    NbCsvPlace below = header->next;
    nb_csv_seek_row(&below, true);
    if (header->is_comment || data->cells != header->cells + 1 || data->start.at != below.at) return false;
    size_t count = 0;
    for (NbCsvPlace place = data->start; count < MOST_TOP_LINES && nb_csv_seek_row(&place, true);) {
        Line line = look_at(csv, place, data->separator);
        if (line.cells != data->cells) return false;
        bool is_quoted = *place.at == '"' && csv->row.cells[line.cells - 1].start[-1] != '"';
        if (count == 0 && (is_quoted || !line.starts_with_number)) return true;
        if (!spells(csv->row.cells[0], ++count)) return false;
        place = line.next;
    }
    return count > 2;
}

/* ---- Finding the header, or else the data ---- */

/* A title or a comment may mention a column too, but it does not fit the data. A row's label may be a name.
 */
static size_t merit_as_header(NbCsv *csv, const Line *line) {
    if (line->names == 0 || line->starts_with_number || (line->names == 1 && line->numbers > 0)) return 0;
    Line data = next_with_numbers(csv, line->next);
    bool fits = data.cells == line->cells || (line->names > 1 && has_row_names(csv, line, &data));
    bool is_sentence =
        line->is_comment && line->separator == ',' && line->names == 1 && !line->starts_with_name;
    if (is_sentence) return 0;
    if (!fits && (line->is_comment || line->cells == 1)) return 0;
    if (line->separator == ' ' && !fits && line->names < line->cells) return 0;
    return 4 * line->names + 2 * (size_t)fits + !line->is_comment;
}

/* Gives a line with no cells if there is none. */
static Line find_known_header(NbCsv *csv) {
    Line best = {0};
    size_t best_merit = 0;
    NbCsvPlace place = {csv->text, 1};
    for (int k = 0; k < MOST_TOP_LINES && nb_csv_seek_row(&place, false); k++) {
        Line line = look_at(csv, place, 0);
        if (best.names >= 2 && !line.is_comment && line.numbers >= best.names) break;
        size_t merit = merit_as_header(csv, &line);
        if (merit > 0 && merit >= best_merit) {
            best = line;
            best_merit = merit;
        }
        place = line.next;
    }
    return best;
}

/* With no known name in sight: the first row of data, or a header of other names. A line is passed over as a
 * title only if it cannot be a row with a mistake in it. */
static Line find_first_row(NbCsv *csv) {
    NbCsvPlace top = {csv->text, 1}, place = top;
    Line data = {0};
    for (int k = 0; k < MOST_TOP_LINES && !is_all_numbers(&data) && nb_csv_seek_row(&place, true); k++) {
        data = look_at(csv, place, 0);
        place = data.next;
    }
    for (place = top; nb_csv_seek_row(&place, true);) {
        if (!is_all_numbers(&data)) return look_at(csv, place, 0);
        Line line = look_at(csv, place, data.separator);
        bool lacks_one = line.numbers == 0 && line.cells > 1 && has_row_names(csv, &line, &data);
        if (line.starts_with_number || line.cells == data.cells || lacks_one) return line;
        place = line.next;
    }
    return (Line){0};
}

/* Whether the words in csv->row are set apart as names are, and not as in a sentence or a ruled line. */
static bool lists_names(const NbCsv *csv, const Line *line) {
    size_t with_units = 0, phrases = 0;
    for (size_t k = 0; k < line->cells; k++) {
        NbCell cell = nb_csv_cell(&csv->row, k);
        if (strspn(cell.start, "-=_*#~") >= cell.length) return false;
        with_units += strchr("])", cell.start[cell.length - 1]) != NULL;
        phrases += memchr(cell.start, ' ', cell.length) != NULL;
    }
    return with_units > 1 || (line->separator != ' ' && (line->separator != ',' || phrases == 0));
}

/* Above the data, the first comment or title that has a name for each column, though none is known. */
static Line find_unknown_header(NbCsv *csv, const Line *data) {
    for (NbCsvPlace place = {csv->text, 1}; nb_csv_seek_row(&place, false) && place.at < data->start.at;) {
        Line line = look_at(csv, place, 0);
        if (line.cells == data->cells && line.numbers == 0 && lists_names(csv, &line)) return line;
        place = line.next;
    }
    return (Line){0};
}

static NbStatus refuse_data_above(NbCsv *csv, const Line *header, NbError *error) {
    for (NbCsvPlace place = {csv->text, 1}; nb_csv_seek_row(&place, true) && place.at < header->start.at;) {
        Line line = look_at(csv, place, 0);
        place = line.next;
        if (!is_all_numbers(&line) || line.cells != header->cells) continue;
        return nb_fail(
            error, NB_BAD_INPUT,
            "'%s', line %zu, looks like data, but the header is on line %zu; move the header to the top",
            csv->path, line.start.line, header->start.line);
    }
    return NB_OK;
}

/* ---- Taking them ---- */

/* The row under the header, if it gives units and no numbers. A comment must have one for each column. */
static void take_unit_row(NbCsv *csv, NbCsvRow *units) {
    NbCsvPlace place = csv->place;
    for (int k = 0; k < MOST_TOP_LINES && nb_csv_seek_row(&place, false); k++) {
        Line line = look_at(csv, place, 0);
        size_t known = 0;
        for (size_t column = 0; column < line.cells && column < NB_MAX_CSV_COLUMNS; column++) {
            NbCell cell = csv->row.cells[column];
            bool is_unit = cell.length > 0 && (strchr("[(", *cell.start) || !*nb_cell_unit(cell).text);
            for (const NbCsvColumn *wanted = csv->wanted; wanted->name; wanted++)
                is_unit |= nb_cell_is_unit(cell, wanted->quantity);
            known += is_unit;
        }
        if (line.numbers == 0 &&
            (line.is_comment ? known == csv->columns && known == line.cells : known > 0)) {
            *units = csv->row;
            csv->place = line.next;
            return;
        }
        if (!line.is_comment) return;
        place = line.next;
    }
}

static void take_header(NbCsv *csv, const Line *header, NbCsvRow *units) {
    look_at(csv, header->start, header->separator);
    NbCsvRow *names = &csv->header;
    *names = csv->row;
    csv->place = header->next;
    take_unit_row(csv, units);
    /* A header that was typed above the data may not be separated as they are. */
    Line data = next_with_numbers(csv, csv->place);
    if (data.cells == header->cells && (header->is_comment || header->separator == ' ' || header->names == 0))
        csv->separator = data.separator;
    if (units->count == 0 && names->count < NB_MAX_CSV_COLUMNS && data.separator == csv->separator &&
        has_row_names(csv, header, &data)) {
        memmove(names->cells + 1, names->cells, names->count * sizeof *names->cells);
        names->cells[0] = (NbCell){"", 0};
        csv->columns = ++names->count;
    }
    csv->labels = names->cells[0].length == 0;
}

/* pandas heads columns that have no names with 0, 1, 2. Only the gap above its index tells that from a row.
 */
static NbStatus take_numbered_header(NbCsv *csv, const Line *first, NbError *error) {
    look_at(csv, first->start, first->separator);
    size_t labels = csv->row.cells[0].length == 0;
    bool counts = first->cells > labels + 1;
    for (size_t k = labels; k < first->cells; k++) counts &= spells(csv->row.cells[k], k - labels);
    NbCsvPlace below = first->next;
    if (!counts || !nb_csv_seek_row(&below, true)) return NB_OK;
    if (labels && look_at(csv, below, first->separator).starts_with_number) {
        csv->labels = 1;
        csv->place = below;
        return NB_OK;
    }
    return nb_fail(error, NB_BAD_INPUT,
                   "'%s', line %zu, is ambiguous: column numbers, as pandas writes them, or a row? Put the "
                   "columns' names in its place; or if it is a row, above it",
                   csv->path, first->start.line);
}

NbStatus nb_csv_find_header(NbCsv *csv, NbCsvRow *units, NbError *error) {
    Line header = find_known_header(csv), first = header.cells ? header : find_first_row(csv);
    if (first.cells == 0) return nb_fail(error, NB_BAD_INPUT, "'%s' is empty", csv->path);
    if (first.cells > NB_MAX_CSV_COLUMNS) {
        return nb_fail(error, NB_BAD_INPUT, "'%s', line %zu, has %zu columns; the limit is %d", csv->path,
                       first.start.line, first.cells, NB_MAX_CSV_COLUMNS);
    }
    if (header.cells == 0) header = first.numbers == 0 ? first : find_unknown_header(csv, &first);
    csv->separator = first.separator;
    csv->columns = first.cells;
    csv->place = first.start;
    NB_TRY(header.cells ? refuse_data_above(csv, &header, error) : take_numbered_header(csv, &first, error));
    if (header.cells) take_header(csv, &header, units);
    csv->first_line = csv->place.line;
    return NB_OK;
}

/* ---- What was passed over ---- */

typedef struct {
    size_t names, units; /* those that would change a value; one that is plainly a unit counts twice */
    bool in_order;
} Mentions;

static Mentions mentions_in(const NbCsv *csv, const char *at) {
    static const char marks[] = " \t,;:=#%\"[]()\r\n";
    Mentions found = {.in_order = true};
    bool announced = false;
    for (size_t length = 0; *at && *at != '\r' && *at != '\n'; at += length ? length : 1) {
        length = strcspn(at, marks);
        if (length == 0) continue;
        bool bracketed = at[length] == ']' || at[length] == ')', is_unit = false;
        NbShortText word = nb_cell_unit((NbCell){at, length - (at[length - 1] == '.')});
        for (const NbCsvColumn *column = csv->wanted; column->name; column++) {
            NbUnit unit;
            is_unit |= nb_find_unit(word.text, column->quantity, &unit) && unit.times != unit.over;
            if (nb_word_names((NbCell){at, length}, column) >=
                (length > 1 ? NB_MATCH_BY_SYNONYM : NB_MATCH_BY_NAME))
                found.in_order &= column == csv->wanted + found.names++;
        }
        if (is_unit && csv->in_si_units)
            found.units += bracketed || announced ? 2 : !nb_is_among(word.text, "in min h g");
        announced = nb_is_among(word.text, "in unit units");
    }
    return found;
}

NbStatus nb_csv_check_titles(const NbCsv *csv, NbError *error) {
    bool has_units = false;
    for (size_t w = 0; csv->wanted[w].name; w++) has_units |= *csv->sources[w].unit_name.text != '\0';
    NbCsvPlace data = csv->place, place = {csv->text, 1};
    nb_csv_seek_row(&data, true);
    for (; nb_csv_seek_row(&place, false) && place.at < data.at; nb_csv_skip_line(&place)) {
        if (csv->header.count > 0 && place.line == csv->header.line) continue;
        Mentions found = mentions_in(csv, place.at);
        bool misleads = csv->in_order && found.names >= 2 && !(found.in_order && found.names == csv->columns);
        if (!misleads && (has_units || found.units < 2)) continue;
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s', line %zu, is ambiguous: it mentions %s, but is no header that fits the data. "
                       "Give one name for each column, there or in columns, with any unit after it, as in "
                       "\"x [mm]\"; or remove that line",
                       csv->path, place.line, misleads ? "columns" : "units");
    }
    return NB_OK;
}
