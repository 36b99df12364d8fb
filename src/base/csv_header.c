/* The top of a CSV file: titles, the header and its units, and where the data start. */
#include "base/csv.h"

#include <stdio.h>
#include <string.h>

/* The header or the data must start within this many lines that are not empty. */
enum { MOST_TOP_LINES = 200 };

/* ---- A header's cells ---- */

/* Not with tolower, which follows the locale. */
static char lower(char c) {
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* In lower case, without the characters of `dropped`. Empty if it is too long to mean anything. */
static NbShortText folded(const char *start, const char *end, const char *dropped) {
    NbShortText word = {""};
    if (end - start >= (ptrdiff_t)sizeof word.text / 2) return word;
    for (char *to = word.text; start < end; start++) {
        if (!strchr(dropped, *start)) *to++ = lower(*start);
    }
    return word;
}

static NbShortText unit_between(const char *start, const char *end) {
    return folded(start, end, " []()");
}

static bool is_name(const NbCsvColumn *column, const char *start, const char *end) {
    NbShortText word = folded(start, end, " _.:'\"");
    return strcmp(word.text, column->name) == 0 ||
           (column->aliases && nb_is_among(word.text, column->aliases));
}

/* A unit may follow the name: any in brackets, or a known one after a mark, as in "x_mm", "t/s" or "x in mm".
 */
static bool heads(NbCell cell, const NbCsvColumn *column, NbShortText *unit) {
    const char *end = cell.start + cell.length;
    if (cell.length >= sizeof unit->text / 2) return false;
    for (const char *cut = end; cut > cell.start; cut--) {
        if ((cut < end && !strchr("[(_ /,", *cut)) || !is_name(column, cell.start, cut)) continue;
        size_t mark = cut == end ? 0 : end - cut > 4 && strncmp(cut, " in ", 4) == 0 ? 4 : 1;
        *unit = unit_between(cut + mark, end);
        if (cut == end || *cut == '[' || *cut == '(' ||
            nb_find_unit(unit->text, column->quantity, &(NbUnit){0}))
            return true;
    }
    return false;
}

/* ---- Finding the header, or else the data ---- */

typedef struct {
    NbCsvPlace start, next;
    char separator;
    size_t cells, numbers, names;
    bool is_comment, starts_with_number;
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
            line.names += heads(csv->row.cells[k], column, &(NbShortText){""});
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

/* A title or a comment may mention a column too, but it does not fit the data, or names only one. */
static size_t merit_as_header(NbCsv *csv, const Line *line) {
    if (line->names == 0 || line->starts_with_number) return 0;
    bool fits = next_with_numbers(csv, line->next).cells == line->cells;
    if (line->is_comment && (!fits || line->names < 2)) return 0;
    if (line->separator == ' ' && !fits && line->names < line->cells) return 0;
    return 4 * line->names + 2 * (size_t)fits + !line->is_comment;
}

/* Gives a line with no cells if there is none. */
static Line find_header(NbCsv *csv) {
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
        if (line.starts_with_number || line.cells == data.cells) return line;
        place = line.next;
    }
    return (Line){0};
}

/* ---- What was passed over ---- */

typedef struct {
    size_t names, units; /* those that would change a value; one in brackets counts twice */
    bool in_order;
} Mentions;

static Mentions mentions_in(const NbCsv *csv, const char *at) {
    static const char marks[] = " \t,;:#%\"[]()\r\n";
    Mentions found = {.in_order = true};
    for (size_t length = 0; *at && *at != '\r' && *at != '\n'; at += length ? length : 1) {
        length = strcspn(at, marks);
        bool bracketed = at[length] == ']' || at[length] == ')', is_unit = false;
        NbShortText word = unit_between(at, at + length);
        for (const NbCsvColumn *column = csv->wanted; column->name && length > 0; column++) {
            NbUnit unit;
            is_unit |= nb_find_unit(word.text, column->quantity, &unit) && unit.times != unit.over;
            if (is_name(column, at, at + length)) found.in_order &= column == csv->wanted + found.names++;
        }
        if (is_unit && csv->in_si_units) found.units += bracketed ? 2 : !nb_is_among(word.text, "in min h g");
    }
    return found;
}

/* A title or a comment that names columns or units could be meant as the header. */
static NbStatus check_passed_over(const NbCsv *csv, const Line *header, bool has_units, NbError *error) {
    NbCsvPlace data = csv->place, place = {csv->text, 1};
    nb_csv_seek_row(&data, true);
    for (; nb_csv_seek_row(&place, false) && place.at < data.at; nb_csv_skip_line(&place)) {
        Mentions found = mentions_in(csv, place.at);
        bool misleads = !header && found.names >= 2 && !(found.in_order && found.names == csv->columns);
        if (!misleads && (has_units || found.units < 2)) continue;
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s', line %zu, is ambiguous: it mentions %s, but is no header that fits the data. "
                       "Give one name "
                       "for each column, with any unit after it, as in \"x [mm]\"; or remove that line",
                       csv->path, place.line, misleads ? "columns" : "units");
    }
    return NB_OK;
}

/* ---- Columns and their units ---- */

static NbStatus match_names(NbCsv *csv, NbShortText *units, NbError *error) {
    for (size_t w = 0; csv->wanted[w].name; w++) {
        for (size_t column = 0; column < csv->columns; column++) {
            NbShortText unit;
            if (!heads(csv->row.cells[column], &csv->wanted[w], &unit)) continue;
            if (csv->column_of[w] >= 0) {
                return nb_fail(error, NB_BAD_INPUT, "'%s' has two columns named %s; keep one", csv->path,
                               csv->wanted[w].name);
            }
            csv->column_of[w] = (int)column;
            units[w] = unit;
        }
    }
    return NB_OK;
}

static void list_unused(NbCsv *csv) {
    for (size_t column = 0; column < csv->columns; column++) {
        size_t w = 0, used = strlen(csv->unused.text), room = sizeof csv->unused.text - used;
        while (csv->wanted[w].name && csv->column_of[w] != (int)column) w++;
        NbShortText name = nb_cell_excerpt(csv->row.cells[column]);
        if (!csv->wanted[w].name && *name.text && strlen(name.text) + 4 < room)
            snprintf(csv->unused.text + used, room, "%s\"%.70s\"", used ? ", " : "", name.text);
    }
}

/* Takes the row under the header, if it gives units and no numbers. */
static void take_unit_row(NbCsv *csv, NbShortText *units) {
    NbCsvPlace place = csv->place;
    if (!nb_csv_seek_row(&place, true)) return;
    Line line = look_at(csv, place, 0);
    NbShortText given[NB_CSV_MAX_WANTED] = {0};
    bool any = false;
    for (size_t w = 0; csv->wanted[w].name; w++) {
        NbCell cell = nb_csv_cell(&csv->row, (size_t)csv->column_of[w]);
        given[w] = unit_between(cell.start, cell.start + cell.length);
        any |= cell.length > 0 && (strchr("[(", *cell.start) || strcmp(given[w].text, "-") == 0 ||
                                   nb_find_unit(given[w].text, csv->wanted[w].quantity, &(NbUnit){0}));
    }
    if (!any || line.numbers > 0) return;
    csv->place = line.next;
    for (size_t w = 0; csv->wanted[w].name; w++) {
        if (*given[w].text) units[w] = given[w];
    }
}

static bool is_stated(const NbShortText *unit) {
    return *unit->text && strcmp(unit->text, "-") != 0;
}

static NbStatus apply_units(NbCsv *csv, const NbShortText *units, NbError *error) {
    const NbCsvColumn *wanted = csv->wanted;
    for (size_t w = 0; wanted[w].name; w++) {
        if (!is_stated(&units[w])) continue;
        if (csv->in_si_units && !nb_find_unit(units[w].text, wanted[w].quantity, &csv->unit_of[w])) {
            return nb_fail(error, NB_BAD_INPUT, "'%s' gives %s in the unit \"%s\"; expected one such as %s",
                           csv->path, wanted[w].name, nb_excerpt(units[w].text).text,
                           nb_unit_examples(wanted[w].quantity));
        }
        for (size_t other = 0; other < w && !csv->in_si_units; other++) {
            if (wanted[other].quantity != wanted[w].quantity || !is_stated(&units[other]) ||
                strcmp(units[other].text, units[w].text) == 0)
                continue;
            return nb_fail(error, NB_BAD_INPUT,
                           "'%s' gives %s in \"%s\" but %s in \"%s\"; convert them to one unit", csv->path,
                           wanted[other].name, nb_excerpt(units[other].text).text, wanted[w].name,
                           nb_excerpt(units[w].text).text);
        }
    }
    return NB_OK;
}

static NbStatus take_header(NbCsv *csv, const Line *header, NbError *error) {
    NbShortText units[NB_CSV_MAX_WANTED] = {0};
    NB_TRY(refuse_data_above(csv, header, error));
    look_at(csv, header->start, header->separator);
    NB_TRY(match_names(csv, units, error));
    list_unused(csv);
    csv->place = header->next;
    take_unit_row(csv, units);
    /* A header that was typed above the data may not be separated as they are. */
    Line data = next_with_numbers(csv, csv->place);
    if ((header->is_comment || header->separator == ' ') && data.cells == header->cells)
        csv->separator = data.separator;
    look_at(csv, header->start, header->separator);
    bool has_units = false;
    for (size_t w = 0; csv->wanted[w].name; w++) has_units |= is_stated(&units[w]);
    NB_TRY(check_passed_over(csv, header, has_units, error));
    return apply_units(csv, units, error);
}

NbStatus nb_csv_find_columns(NbCsv *csv, NbError *error) {
    Line first = find_header(csv);
    if (first.cells == 0) first = find_first_row(csv);
    if (first.cells == 0) return nb_fail(error, NB_BAD_INPUT, "'%s' is empty", csv->path);
    if (first.cells > NB_MAX_CSV_COLUMNS) {
        return nb_fail(error, NB_BAD_INPUT, "'%s', line %zu, has %zu columns; the limit is %d", csv->path,
                       first.start.line, first.cells, NB_MAX_CSV_COLUMNS);
    }
    csv->separator = first.separator;
    csv->columns = first.cells;
    csv->has_header = first.names > 0 || first.numbers == 0;
    for (size_t w = 0; w < NB_CSV_MAX_WANTED; w++) {
        csv->column_of[w] = !csv->has_header && w < csv->columns ? (int)w : -1;
        csv->unit_of[w] = (NbUnit){1, 1};
    }
    csv->place = first.start;
    return csv->has_header ? take_header(csv, &first, error) : check_passed_over(csv, NULL, false, error);
}
