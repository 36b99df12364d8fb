#include "base/csv.h"

#include "base/files.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* A spreadsheet's errors, such as #N/A and #REF!, are cells. */
static bool is_comment(const char *line) {
    line += strspn(line, " \t");
    if (strncmp(line, "sep=", 4) == 0) return true;
    if (*line != '#') return false;
    size_t capitals = strspn(line + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ");
    return capitals == 0 || !line[1 + capitals] || !strchr("/!?", line[1 + capitals]);
}

/* The next line that is neither a comment nor empty of values, or NULL. */
static char *next_line(NbCsv *csv) {
    while (*csv->rest) {
        char *line = csv->rest;
        csv->rest = nb_cut_line(line);
        csv->line++;
        if (!is_comment(line) && line[strspn(line, " \t,;\"")] != '\0') return line;
    }
    return NULL;
}

/* Commas come last, since they may be decimal commas. */
static char guess_separator(const char *line) {
    if (strchr(line, ';')) return ';';
    if (strchr(line, '\t') && !strstr(line, ",\t")) return '\t';
    return strchr(line, ',') ? ',' : ' ';
}

static char *trim(char *cell) {
    cell += strspn(cell, " \t\"");
    size_t length = strlen(cell);
    while (length > 0 && strchr(" \t\"", cell[length - 1])) cell[--length] = '\0';
    return cell;
}

/* Returns the number of cells up to the last that is not empty, which may be more than are stored. */
static size_t split(NbCsv *csv, char *line) {
    size_t count = 0, filled = 0;
    for (bool more = true; more; line++) {
        if (csv->separator == ' ') line += strspn(line, " ");
        char *cell = line;
        for (bool quoted = false; *line && (quoted || *line != csv->separator); line++)
            quoted ^= *line == '"';
        more = *line != '\0';
        *line = '\0';
        cell = trim(cell);
        if (count < NB_CSV_MAX_COLUMNS) csv->cells[count] = cell;
        count++;
        if (*cell) filled = count;
    }
    for (; count < NB_CSV_MAX_COLUMNS && count < csv->columns; count++) csv->cells[count] = line - 1;
    return filled;
}

static bool parse_cell(const NbCsv *csv, char *cell, double *value) {
    char *comma = csv->separator == ',' ? NULL : strchr(cell, ',');
    if (comma) *comma = '.';
    bool parsed = nb_parse_number(cell, value);
    if (comma) *comma = ',';
    return parsed;
}

/* A unit in brackets may follow the name. */
static bool names(const char *cell, const char *name) {
    if (strncasecmp(cell, name, strlen(name)) != 0) return false;
    const char *rest = cell + strlen(name);
    return strchr("[(", rest[strspn(rest, " ")]) != NULL;
}

static NbStatus match_header(NbCsv *csv, NbError *error) {
    for (size_t w = 0; csv->wanted[w]; w++) {
        for (size_t column = 0; column < csv->columns; column++) {
            if (!names(csv->cells[column], csv->wanted[w])) continue;
            if (csv->column_of[w] >= 0) {
                return nb_fail(error, NB_BAD_INPUT, "'%s' has two columns named %s; keep one", csv->path,
                               csv->wanted[w]);
            }
            csv->column_of[w] = (int)column;
        }
    }
    return NB_OK;
}

NbStatus nb_csv_open(NbCsv *csv, const char *path, const char *const *wanted, NbError *error) {
    *csv = (NbCsv){.path = path, .wanted = wanted};
    for (size_t w = 0; w < NB_CSV_MAX_WANTED; w++) csv->column_of[w] = -1;
    NB_TRY(nb_read_text_file(path, &csv->text, error));
    csv->rest = csv->text;
    char *line = next_line(csv);
    if (!line) return nb_fail(error, NB_BAD_INPUT, "'%s' is empty", path);
    csv->separator = guess_separator(line);
    csv->columns = split(csv, line);
    if (csv->columns > NB_CSV_MAX_COLUMNS) {
        return nb_fail(error, NB_BAD_INPUT, "'%s' has %zu columns; the limit is %d", path, csv->columns,
                       NB_CSV_MAX_COLUMNS);
    }

    double number = 0;
    csv->has_header = true;
    for (size_t k = 0; k < csv->columns; k++) csv->has_header &= !parse_cell(csv, csv->cells[k], &number);
    if (csv->has_header) return match_header(csv, error);
    for (size_t w = 0; wanted[w] && w < csv->columns; w++) csv->column_of[w] = (int)w;
    csv->holds_row = true;
    return NB_OK;
}

void nb_csv_close(NbCsv *csv) {
    free(csv->text);
    csv->text = NULL;
}

NbStatus nb_csv_next(NbCsv *csv, double *values, bool *found, NbError *error) {
    char *line = csv->holds_row ? NULL : next_line(csv);
    *found = csv->holds_row || line;
    csv->holds_row = false;
    if (!*found) return NB_OK;
    size_t filled = line ? split(csv, line) : csv->columns;
    if (filled > csv->columns) {
        return nb_fail(
            error, NB_BAD_INPUT,
            "'%s', line %zu, has %zu values; expected %zu, as in the first row. Decimal commas need "
            "semicolons or tabs between the values",
            csv->path, csv->line, filled, csv->columns);
    }
    for (size_t w = 0; csv->wanted[w]; w++) {
        values[w] = 0;
        if (csv->column_of[w] < 0) continue;
        char *cell = csv->cells[csv->column_of[w]];
        if (parse_cell(csv, cell, &values[w]) && isfinite(values[w])) continue;
        return nb_fail(error, NB_BAD_INPUT, "'%s', line %zu: %s is \"%.40s\"; expected a finite number",
                       csv->path, csv->line, csv->wanted[w], cell);
    }
    return NB_OK;
}
