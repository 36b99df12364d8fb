#include "io/tables/csv_row.h"

#include <stdio.h>
#include <string.h>
#include <strings.h>

#define BLANKS " \t"
#define NO_BREAK_SPACE "\xc2\xa0"
#define MINUS_SIGN "\xe2\x88\x92"

static bool is_digit(char c) {
    return c >= '0' && c <= '9';
}

static bool is_blank(char c) {
    return c == ' ' || c == '\t';
}

static bool ends_row(char c) {
    return c == '\0' || c == '\r' || c == '\n';
}

void nb_csv_skip_line(NbCsvPlace *place) {
    const char *end = place->at + strcspn(place->at, "\r\n");
    place->at = end + (end[0] == '\r' && end[1] == '\n' ? 2 : end[0] != '\0');
    place->line++;
}

/* A spreadsheet's errors, such as #N/A and #REF!, are cells. */
size_t nb_csv_comment_mark(const char *line) {
    size_t indent = strspn(line, BLANKS);
    line += indent;
    if (strncmp(line, "sep=", 4) == 0) return indent + 4;
    if (strncmp(line, "//", 2) == 0) return indent + strspn(line, "/");
    if (*line != '#' && *line != '%') return 0;
    size_t capitals = strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    bool is_error = *line == '#' && capitals > 0 && line[1 + capitals] && strchr("/!?", line[1 + capitals]);
    return is_error ? 0 : indent + strspn(line, "#%");
}

bool nb_csv_seek_row(NbCsvPlace *place, bool skips_comments) {
    for (; *place->at; nb_csv_skip_line(place)) {
        bool empty = ends_row(place->at[strspn(place->at, BLANKS ",;\"\x1a")]);
        if (!empty && !(skips_comments && nb_csv_comment_mark(place->at))) return true;
    }
    return false;
}

/* Commas come last, since they may be decimal commas. */
char nb_csv_guess_separator(const char *line) {
    line += strspn(line, BLANKS);
    size_t length = strcspn(line, "\r\n");
    while (length > 0 && strchr(BLANKS ";", line[length - 1])) length--;
    bool quoted = false, tab = false, comma = false, blank_between_numbers = false;
    char last = '\0'; /* that is no blank */
    for (size_t k = 0; k < length; k++) {
        quoted ^= line[k] == '"';
        if (quoted) continue;
        if (line[k] == ';') return ';';
        tab |= line[k] == '\t' && last != ',';
        comma |= line[k] == ',';
        if (is_blank(line[k])) continue;
        blank_between_numbers |= is_digit(last) && is_blank(line[k - 1]) && strchr("0123456789+-", line[k]);
        last = line[k];
    }
    if (tab) return '\t';
    bool has_clock_time = memchr(line, ':', length);
    return comma && (!blank_between_numbers || has_clock_time) ? ',' : ' ';
}

static bool separates(char c, char separator) {
    return c == separator || (separator == ' ' && c == '\t');
}

static const char *skip_padding(const char *at, char separator) {
    while (*at == ' ' || (*at == '\t' && separator != '\t')) at++;
    return at;
}

/* The quote that closes a cell, which may hold line ends; or NULL if the opening one is only a character. */
static const char *closing_quote(const char *opening, char separator) {
    const char *at = strchr(opening + 1, '"');
    while (at && at[1] == '"') at = strchr(at + 2, '"');
    if (!at) return NULL;
    const char *after = separator == ' ' ? at + 1 : skip_padding(at + 1, separator);
    return ends_row(*after) || separates(*after, separator) ? at : NULL;
}

static NbCell trimmed(const char *start, const char *end) {
    for (;;) {
        if (start < end && is_blank(*start)) {
            start++;
        } else if (start < end && is_blank(end[-1])) {
            end--;
        } else if (end - start >= 2 && memcmp(start, NO_BREAK_SPACE, 2) == 0) {
            start += 2;
        } else if (end - start >= 2 && memcmp(end - 2, NO_BREAK_SPACE, 2) == 0) {
            end -= 2;
        } else {
            return (NbCell){start, (size_t)(end - start)};
        }
    }
}

static const char *plain_cell_end(const char *at, char separator) {
    while (!ends_row(*at) && !separates(*at, separator)) at++;
    if (separator != ' ') return at;
    /* Between blanks, a unit in brackets belongs to the name before it. */
    const char *next = skip_padding(at, separator);
    if ((*next != '[' && *next != '(') || at[-1] == ']' || at[-1] == ')') return at;
    const char *closing = next + strcspn(next, "])\r\n");
    return ends_row(*closing) ? at : closing + 1;
}

bool nb_csv_take_cell(NbCsvPlace *place, char separator, NbCell *cell) {
    const char *at = skip_padding(place->at, separator);
    const char *closing = *at == '"' ? closing_quote(at, separator) : NULL;
    const char *end = closing ? closing : plain_cell_end(at, separator);
    *cell = trimmed(at + (closing != NULL), end);
    for (; closing && at < closing; at++) place->line += *at == '\n';
    at = closing ? plain_cell_end(closing, separator) : end;
    /* Blanks at the end of a row start no cell. */
    if (separator == ' ') at = skip_padding(at, separator);
    place->at = at + separates(*at, separator);
    return !ends_row(*at);
}

void nb_csv_split(NbCsvPlace *place, char separator, NbCsvRow *row) {
    row->count = 0;
    row->line = place->line;
    bool more = true;
    for (size_t column = 0; more; column++) {
        NbCell cell;
        more = nb_csv_take_cell(place, separator, &cell);
        if (column < NB_MAX_CSV_COLUMNS) row->cells[column] = cell;
        if (cell.length > 0) row->count = column + 1;
    }
    nb_csv_skip_line(place);
}

NbCell nb_csv_cell(const NbCsvRow *row, size_t column) {
    return column < row->count && column < NB_MAX_CSV_COLUMNS ? row->cells[column] : (NbCell){"", 0};
}

bool nb_cell_number(NbCell cell, double *value) {
    char text[400]; /* room for any double, written out in full */
    if (cell.length >= sizeof text) return false;
    size_t length = 0;
    for (size_t k = 0; k < cell.length; k++) {
        char c = cell.start[k];
        if (c == MINUS_SIGN[0] && strncmp(cell.start + k, MINUS_SIGN, 3) == 0) {
            c = '-';
            k += 2;
        }
        bool fortran_exponent =
            (c == 'D' || c == 'd') && (cell.start[k + 1] == '+' || cell.start[k + 1] == '-');
        text[length++] = (char)(c == ',' ? '.' : fortran_exponent ? 'e' : c);
    }
    text[length] = '\0';
    return nb_parse_number(text, value);
}

bool nb_cell_is_word(NbCell cell, const char *word) {
    return cell.length == strlen(word) && strncasecmp(cell.start, word, cell.length) == 0;
}

bool nb_cell_is_nothing(NbCell cell) {
    static const char *const words[] = {"", "nan", "-nan", "na", "n/a", "#n/a", "null", "none", "*"};
    bool found = false;
    for (size_t k = 0; k < NB_COUNT(words) && !found; k++) found = nb_cell_is_word(cell, words[k]);
    return found;
}

NbShortText nb_cell_excerpt(NbCell cell) {
    NbShortText start;
    snprintf(start.text, sizeof start.text, "%.*s",
             (int)(cell.length < sizeof start.text ? cell.length : sizeof start.text), cell.start);
    return nb_excerpt(start.text);
}

/* Such as 1,500 or -12.000. */
static bool could_be_thousands(NbCell cell) {
    const char *digits = cell.start + (*cell.start == '-');
    size_t leading = strspn(digits, "0123456789");
    return leading >= 1 && leading <= 3 && *digits != '0' &&
           (digits[leading] == ',' || digits[leading] == '.') &&
           digits + leading + 4 == cell.start + cell.length &&
           strspn(digits + leading + 1, "0123456789") >= 3;
}

bool nb_cell_has_ambiguous_comma(NbCell number, char separator) {
    return separator == ',' && memchr(number.start, ',', number.length) && could_be_thousands(number);
}

void nb_marks_note(NbMarks *marks, NbCell number, size_t line) {
    bool comma = memchr(number.start, ',', number.length);
    bool point = memchr(number.start, '.', number.length);
    if (comma && !marks->comma_line) marks->comma_line = line;
    if (point && !marks->point_line) marks->point_line = line;
    if (comma || point) marks->has_sure_decimal = marks->has_sure_decimal || !could_be_thousands(number);
    marks->has_hundreds |= !comma && !point && number.length == 3 && strspn(number.start, "0123456789") >= 3;
}

NbStatus nb_marks_check(const NbMarks *marks, char separator, NbError *error) {
    if (marks->comma_line && marks->point_line) {
        return nb_fail(error, NB_BAD_INPUT,
                       "it is ambiguous: a number on line %zu has a point, and one on line %zu a comma; use "
                       "one decimal mark, and no thousands separator",
                       marks->point_line, marks->comma_line);
    }
    /* As in a column of 900 and 1,500, where the mark is not the usual decimal one for this separator. */
    size_t line = separator == ';' ? marks->point_line : marks->comma_line;
    if (!line || marks->has_sure_decimal || !marks->has_hundreds) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "line %zu is ambiguous: the mark in its number may be a thousands separator; save the file "
        "without those, or with decimal points and commas between the values",
        line);
}
