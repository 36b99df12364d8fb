#include "run/sweep/results.h"

#include "run/output/folder.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define FINISHED "finished"
#define FAILED "failed"

NbStatus nb_results_create(NbResults *results, NbError *error) {
    results->inputs = nb_sweep_inputs_checksum(results->scenario->sweep);
    results->rows =
        nb_arena_allocate(&results->arena, results->scenario->sweep->members, sizeof *results->rows);
    return results->rows ? NB_OK : nb_fail_memory(error);
}

void nb_results_destroy(NbResults *results) {
    nb_rows_close(&results->journal);
    nb_arena_free(&results->arena);
}

bool nb_results_failed(const NbResults *results, size_t member) {
    return results->rows[member] && strncmp(results->rows[member], FAILED, strlen(FAILED)) == 0;
}

static void add_value_names(NbText *header, const NbScenario *scenario) {
    for (size_t k = 0; k < scenario->columns.count; k++) {
        nb_row_add_text(header, scenario->columns.names[k], "_mean");
        nb_row_add_text(header, scenario->columns.names[k], "_error");
    }
}

/* ---- The journal. A row is the member, the inputs' checksum, its own checksum, and then what `rows` holds.
 * ---- */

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
    add_value_names(&header, results->scenario);
    nb_text_add(&header, ",message,warnings");
    NbError trouble;
    NbStatus status = header.failed ? nb_fail_memory(error)
                                    : nb_rows_open(&results->journal, folder, NB_JOURNAL_FILE, header.data,
                                                   &trouble, error);
    nb_text_free(&header);
    return status;
}

static void add_number(NbText *row, double value) {
    nb_text_add(row, ",%s", isnan(value) ? "nan" : nb_number(value).text);
}

NbStatus nb_results_add(NbResults *results, size_t member, const NbAverage *averages, const char *failure,
                        const NbWarnings *warnings, NbError *error) {
    NbText row = {0}, line = {0}, joined = {0};
    nb_text_add(&row, failure ? FAILED : FINISHED);
    for (size_t k = 0; k < results->scenario->columns.count; k++) {
        add_number(&row, failure ? NAN : nb_average_mean(&averages[k]));
        add_number(&row, failure ? NAN : nb_average_error(&averages[k]));
    }
    nb_row_add_text(&row, failure ? failure : "", "");
    for (size_t k = 0; k < warnings->count; k++)
        nb_text_add(&joined, "%s%s", k ? " | " : "", warnings->messages[k]);
    nb_row_add_text(&row, nb_text_string(&joined), "");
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

/* Up to the comma before the message. */
static int values_length(const NbResults *results, const char *row) {
    const char *end = row + strcspn(row, ",");
    for (size_t k = 0; k < 2 * results->scenario->columns.count && *end; k++)
        end += 1 + strcspn(end + 1, ",");
    return (int)(end - row);
}

/* From the comma before them. A row may lack them. */
static const char *warnings_of(const NbResults *results, const char *row) {
    const char *end = row + values_length(results, row);
    end += *end != '\0';
    for (bool quoted = false; *end && (quoted || *end != ','); end++) quoted ^= *end == '"';
    return end;
}

void nb_results_warn(const NbResults *results, size_t first, size_t stride, NbWarnings *warnings) {
    enum { MOST_LISTED = 100 };
    size_t count = 0;
    for (size_t member = first; member < results->scenario->sweep->members; member += stride) {
        const char *cell = results->rows[member] ? warnings_of(results, results->rows[member]) : "";
        if (strlen(cell) <= 1 || count++ >= MOST_LISTED) continue;
        NbText text = {0};
        for (const char *at = cell + 1; *at && (*at != '"' || *++at); at++) nb_text_add(&text, "%c", *at);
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
    const char *known = results->rows[member];
    nb_text_add(table, "%s,%.*s", nb_text_string(&row), known ? values_length(results, known) : -1,
                known ? known : "pending");
    for (size_t k = 0; !known && k < 2 * results->scenario->columns.count; k++) add_number(table, NAN);
    const char *warnings = known ? warnings_of(results, known) : "";
    nb_text_add(table, "%s\n", *warnings ? warnings : ",");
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
    add_value_names(&table, results->scenario);
    nb_text_add(&table, ",warnings\n");
    for (size_t member = first; member < sweep->members; member += stride) {
        add_row(&table, results, member);
        if (!nb_results_failed(results, member)) continue;
        const char *row = results->rows[member];
        const char *message = row + values_length(results, row);
        nb_text_add(&failures, "%s%zu%.*s\n", failures.length ? "" : NB_FAILURES_HEADER, member,
                    (int)(warnings_of(results, row) - message), message);
    }
    NbStatus status = nb_write_text_file(folder, NB_SWEEP_FILE, &table, error);
    if (status == NB_OK && (failures.length || failures.failed))
        status = nb_write_text_file(folder, NB_FAILURES_FILE, &failures, error);
    nb_text_free(&table);
    nb_text_free(&failures);
    return status;
}
