#include "run/sweep/results.h"

#include "run/output/folder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FINISHED "finished"
#define FAILED "failed"
#define PENDING "pending"

NbStatus nb_results_create(NbResults *results, NbError *error) {
    results->inputs = nb_sweep_inputs_checksum(results->scenario->sweep);
    results->rows =
        nb_arena_allocate(&results->arena, results->scenario->sweep->members, sizeof *results->rows);
    if (!results->rows) return nb_fail_memory(error);
    return nb_observables_find(&results->observables, results->scenario, &results->arena, error);
}

void nb_results_destroy(NbResults *results) {
    nb_rows_close(&results->journal);
    nb_arena_free(&results->arena);
}

bool nb_results_failed(const NbResults *results, size_t member) {
    return results->rows[member] && strncmp(results->rows[member], FAILED, strlen(FAILED)) == 0;
}

static size_t statistics_of(const NbResults *results, size_t column) {
    return results->observables.by_column[column] == SIZE_MAX ? NB_COMMON_STATISTICS : NB_ALL_STATISTICS;
}

/* Of each column's statistics from `first` up to `end`. */
static void add_names(NbText *header, const NbResults *results, size_t first, size_t end) {
    const NbColumnNames *columns = &results->scenario->columns;
    for (size_t column = 0; column < columns->count; column++) {
        for (size_t k = first; k < end && k < statistics_of(results, column); k++) {
            NbShortText suffix;
            snprintf(suffix.text, sizeof suffix.text, "_%s", nb_statistic_name(k));
            nb_row_add_text(header, columns->names[column], suffix.text);
        }
    }
}

/* ---- The journal. A row is the member, the inputs' checksum, its own checksum, and then what `rows` holds:
 * the status, each column's mean and error, why it failed, its warnings, and each column's other statistics.
 * New cells go last, so that a row of an earlier version merely ends sooner. ---- */

static uint64_t row_checksum(size_t member, const char *row) {
    NbChecksum sum = {.crc32 = member};
    nb_checksum_add(&sum, row, strlen(row));
    return sum.crc32;
}

/* A row that is damaged is passed over, and its member is run again. */
static NbStatus take_line(NbResults *results, const char *line, const char *path, NbError *error) {
    const char *whole = line;
    uint64_t numbers[3];
    for (size_t k = 0; k < NB_COUNT(numbers); k++) {
        char *end = NULL;
        numbers[k] = strtoull(line, &end, 10);
        if (end == line || *end != ',') return NB_OK;
        line = end + 1;
    }
    if (numbers[0] >= results->scenario->sweep->members || numbers[2] != row_checksum(numbers[0], line))
        return NB_OK;
    if (numbers[1] != results->inputs) {
        return nb_fail(error, NB_BAD_INPUT,
                       "an input file has changed since the members in '%s' were run; undo that, or start "
                       "again with --overwrite",
                       path);
    }
    bool is_new = !results->rows[numbers[0]];
    results->rows[numbers[0]] = nb_arena_copy(&results->arena, line);
    if (!results->rows[numbers[0]]) return nb_fail_memory(error);
    if (!is_new || !results->journal.open) return NB_OK;
    NbText row = {0};
    nb_text_add(&row, "%s", whole);
    return nb_rows_add(&results->journal, &row, error);
}

NbStatus nb_results_read(NbResults *results, const char *folder, bool own, NbError *error) {
    if (!nb_file_exists(folder, NB_JOURNAL_FILE)) return NB_OK;
    NbPath path;
    NB_TRY(nb_path_join(folder, NB_JOURNAL_FILE, &path, error));
    FILE *file = fopen(path.text, "rb");
    if (!file) return nb_fail_os(error, NB_BAD_INPUT, errno, "cannot open '%s'", path.text);
    NbStatus status = NB_OK;
    char *line = NULL;
    size_t room = 0;
    for (ssize_t length = 0;
         status == NB_OK && (length = getline(&line, &room, file)) > 0 && line[length - 1] == '\n';) {
        if (own) nb_checksum_add(&results->journal.written, line, (size_t)length);
        nb_cut_line(line);
        status = take_line(results, line, path.text, error);
    }
    if (status == NB_OK && ferror(file))
        status = nb_fail_os(error, NB_BAD_INPUT, errno, "cannot read '%s'", path.text);
    free(line);
    fclose(file);
    return status;
}

NbStatus nb_results_open(NbResults *results, const char *folder, NbError *error) {
    NbText header = {0};
    nb_text_add(&header, NB_JOURNAL_MARK);
    add_names(&header, results, 0, NB_MEAN_STATISTICS);
    nb_text_add(&header, ",message,warnings");
    add_names(&header, results, NB_MEAN_STATISTICS, NB_ALL_STATISTICS);
    NbError trouble;
    NbStatus status = header.failed ? nb_fail_memory(error)
                                    : nb_rows_open(&results->journal, folder, NB_JOURNAL_FILE, header.data,
                                                   &trouble, error);
    nb_text_free(&header);
    return status;
}

static void add_statistics(NbText *row, const NbResults *results, const NbStatistics *all, size_t first,
                           size_t end) {
    for (size_t column = 0; column < results->scenario->columns.count; column++) {
        for (size_t k = first; k < end && k < statistics_of(results, column); k++) {
            double value = all ? nb_statistic(&all[column], k) : NAN;
            nb_text_add(row, ",%s", isnan(value) ? "nan" : nb_number(value).text);
        }
    }
}

NbStatus nb_results_add(NbResults *results, size_t member, const NbOutcome *outcome,
                        const NbWarnings *warnings, NbError *error) {
    const char *failure = outcome->failure;
    size_t columns = results->scenario->columns.count;
    NbStatistics *all = failure ? NULL : calloc(columns + 1, sizeof *all);
    if (!failure && !all) return nb_fail_memory(error);
    for (size_t k = 0; all && k < columns; k++)
        all[k] = nb_recorder_statistics(outcome->recorder, outcome->member, k);
    NbText row = {0}, line = {0}, joined = {0};
    nb_text_add(&row, failure ? FAILED : FINISHED);
    add_statistics(&row, results, all, 0, NB_MEAN_STATISTICS);
    nb_row_add_text(&row, failure ? failure : "", "");
    for (size_t k = 0; k < warnings->count; k++)
        nb_text_add(&joined, "%s%s", k ? " | " : "", warnings->messages[k]);
    nb_row_add_text(&row, nb_text_string(&joined), "");
    add_statistics(&row, results, all, NB_MEAN_STATISTICS, NB_ALL_STATISTICS);
    free(all);
    row.failed |= joined.failed;
    nb_text_free(&joined);
    const char *kept = row.failed ? NULL : nb_arena_copy(&results->arena, row.data);
    nb_text_free(&row);
    if (!kept) return nb_fail_memory(error);
    nb_text_add(&line, "%zu,%" PRIu64 ",%" PRIu64 ",%s", member, results->inputs, row_checksum(member, kept),
                kept);
    results->rows[member] = kept;
    return nb_rows_add(&results->journal, &line, error);
}

/* ---- The tables ---- */

/* With its quotes. */
typedef struct {
    const char *text;
    int length;
} Cell;

/* Past the end of the row, cells are empty. */
static Cell take_cell(const char **rest) {
    const char *start = *rest, *end = start;
    for (bool quoted = false; *end && (quoted || *end != ','); end++) quoted ^= *end == '"';
    *rest = end + (*end == ',');
    return (Cell){start, (int)(end - start)};
}

typedef struct {
    Cell status, message, warnings;
    const char *means, *others; /* where those statistics start */
} Parts;

/* The row is NULL if its member has not ended. */
static Parts parts_of(const NbResults *results, const char *row) {
    const char *rest = row ? row : PENDING;
    Parts parts = {take_cell(&rest)};
    parts.means = rest;
    for (size_t k = 0; k < NB_MEAN_STATISTICS * results->scenario->columns.count; k++) take_cell(&rest);
    parts.message = take_cell(&rest);
    parts.warnings = take_cell(&rest);
    parts.others = rest;
    return parts;
}

void nb_results_warn(const NbResults *results, size_t first, size_t stride, NbWarnings *warnings) {
    enum { MOST_LISTED = 100 };
    size_t count = 0;
    for (size_t member = first; member < results->scenario->sweep->members; member += stride) {
        Cell cell = parts_of(results, results->rows[member]).warnings;
        if (cell.length == 0 || count++ >= MOST_LISTED) continue;
        NbText text = {0};
        for (int k = 0; k < cell.length && (cell.text[k] != '"' || ++k < cell.length); k++)
            nb_text_add(&text, "%c", cell.text[k]);
        nb_warn(warnings, "member %zu: %s", member, nb_text_string(&text));
        nb_text_free(&text);
    }
    if (count > MOST_LISTED)
        nb_warn(warnings, "%zu more members have warnings, which are in " NB_SWEEP_FILE, count - MOST_LISTED);
}

static void add_row(NbText *table, const NbResults *results, size_t member) {
    const NbSweep *sweep = results->scenario->sweep;
    NbText row = {0};
    for (size_t axis = 0; axis < sweep->axes.count; axis++) {
        const char *label = nb_sweep_label(sweep, member, axis);
        if (nb_parse_number(label, &(double){0}) || !*label) {
            nb_text_add(&row, "%s%s", axis ? "," : "", *label ? label : "\"\"");
        } else {
            nb_row_add_text(&row, label, "");
        }
    }
    Parts parts = parts_of(results, results->rows[member]);
    nb_text_add(table, "%s,%.*s", nb_text_string(&row), parts.status.length, parts.status.text);
    for (size_t column = 0; column < results->scenario->columns.count; column++) {
        for (size_t k = 0; k < statistics_of(results, column); k++) {
            Cell cell = take_cell(k < NB_MEAN_STATISTICS ? &parts.means : &parts.others);
            nb_text_add(table, ",%.*s%s", cell.length, cell.text, cell.length ? "" : "nan");
        }
    }
    nb_text_add(table, ",%.*s\n", parts.warnings.length, parts.warnings.text);
    table->failed |= row.failed;
    nb_text_free(&row);
}

NbStatus nb_results_write(const NbResults *results, const char *folder, size_t first, size_t stride,
                          NbError *error) {
    const NbSweep *sweep = results->scenario->sweep;
    NbText table = {0}, failures = {0};
    for (size_t axis = 0; axis < sweep->axes.count; axis++)
        nb_row_add_text(&table, ((const NbJsonAxis *)sweep->axes.items)[axis].path, "");
    nb_text_add(&table, ",status");
    add_names(&table, results, 0, NB_ALL_STATISTICS);
    nb_text_add(&table, ",warnings\n");
    for (size_t member = first; member < sweep->members; member += stride) {
        add_row(&table, results, member);
        if (!nb_results_failed(results, member)) continue;
        Cell message = parts_of(results, results->rows[member]).message;
        nb_text_add(&failures, "%s%zu,%.*s\n", failures.length ? "" : NB_FAILURES_HEADER, member,
                    message.length, message.text);
    }
    NbStatus status = nb_write_text_file(folder, NB_SWEEP_FILE, &table, error);
    if (status == NB_OK && (failures.length || failures.failed))
        status = nb_write_text_file(folder, NB_FAILURES_FILE, &failures, error);
    nb_text_free(&table);
    nb_text_free(&failures);
    return status;
}
