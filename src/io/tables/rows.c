#include "io/tables/rows.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* A spreadsheet that splits at semicolons would start a cell after one, quotes or not. */
static bool starts_formula(const char *text, const char *at) {
    const char *before = at;
    while (before > text && strchr(" \"", before[-1])) before--;
    return strchr("=+-@", *at) && (before == text || before[-1] == ';');
}

bool nb_is_harmless_cell(const char *text) {
    for (const char *at = text; *at; at++) {
        if ((unsigned char)*at < ' ' || starts_formula(text, at)) return false;
    }
    return *text != ' ';
}

void nb_row_add_text(NbText *row, const char *text, const char *suffix) {
    const char *quote = strpbrk(text, ",\";") ? "\"" : "";
    nb_text_add(row, "%s%s", row->length ? "," : "", quote);
    for (const char *at = text; *at; at++)
        nb_text_add(row, "%s%c",
                    *at == '"'                 ? "\""
                    : starts_formula(text, at) ? "'"
                                               : "",
                    (unsigned char)*at < ' ' ? ' ' : *at);
    nb_text_add(row, "%s%s", suffix, quote);
}

static NbStatus start_afresh(NbRowFile *file, const char *header, NbError *error) {
    NbText text = {0};
    nb_text_add(&text, "%s\n", header);
    NbStatus status = nb_write_text_file("", file->path.text, &text, error);
    file->written = (NbChecksum){0};
    nb_checksum_add(&file->written, text.data, text.length);
    nb_text_free(&text);
    return status;
}

/* As "probes.1.csv", or the first such name that is free. */
static NbStatus set_aside(const NbRowFile *file, NbError *trouble, NbError *error) {
    const char *path = file->path.text, *extension = strrchr(path, '.');
    if (!nb_file_exists("", path)) {
        nb_error_set(trouble, "'%s' is gone, so it starts again at the checkpoint", path);
        return NB_OK;
    }
    char kept[sizeof file->path.text + 16];
    int number = 0;
    do snprintf(kept, sizeof kept, "%.*s.%d%s", (int)(extension - path), path, ++number, extension);
    while (access(kept, F_OK) == 0);
    nb_error_set(trouble, "'%s' has been changed, so it is kept as '%s', and starts again at the checkpoint",
                 path, kept);
    return rename(path, kept) == 0 ? NB_OK
                                   : nb_fail_os(error, NB_WRITE_FAILED, errno, "cannot write '%s'", kept);
}

/* Rows start with a digit, so anything else after the checkpoint is the user's. */
static bool has_notes_after(const char *path, uint64_t bytes) {
    FILE *file = bytes ? fopen(path, "rb") : NULL;
    bool found = false;
    int c = file && fseeko(file, (off_t)bytes, SEEK_SET) == 0 ? getc(file) : EOF;
    for (int before = '\n'; c != EOF && !found; before = c, c = getc(file))
        found = before == '\n' && c >= ' ' && (c < '0' || c > '9');
    if (file) fclose(file);
    return found;
}

NbStatus nb_rows_open(NbRowFile *file, const char *folder, const char *name, const char *header,
                      NbError *trouble, NbError *error) {
    NB_TRY(nb_path_join(folder, name, &file->path, error));
    NbChecksum found = nb_file_checksum(file->path.text, file->written.bytes);
    bool changed =
        memcmp(&found, &file->written, sizeof found) != 0 || has_notes_after(file->path.text, found.bytes);
    if (changed) NB_TRY(set_aside(file, trouble, error));
    if (changed || found.bytes == 0) NB_TRY(start_afresh(file, header, error));
    file->descriptor = open(file->path.text, O_WRONLY | O_APPEND | O_CLOEXEC);
    file->open = file->descriptor >= 0;
    if (file->open && ftruncate(file->descriptor, (off_t)file->written.bytes) == 0) return NB_OK;
    return nb_fail_os(error, NB_WRITE_FAILED, errno, "cannot write '%s'", file->path.text);
}

static NbStatus append(NbRowFile *file, const NbText *row, NbError *error) {
    for (size_t done = 0; done < row->length;) {
        ssize_t written = write(file->descriptor, row->data + done, row->length - done);
        if (written < 0 && errno != EINTR) {
            int reason = errno;
            bool whole = ftruncate(file->descriptor, (off_t)file->written.bytes) == 0;
            return nb_fail_os(error, NB_WRITE_FAILED, reason, "cannot write '%s'%s", file->path.text,
                              whole ? "" : ", whose last row is cut short");
        }
        if (written > 0) done += (size_t)written;
    }
    nb_checksum_add(&file->written, row->data, row->length);
    return NB_OK;
}

NbStatus nb_rows_add(NbRowFile *file, NbText *row, NbError *error) {
    nb_text_add(row, "\n");
    NbStatus status = row->failed ? nb_fail_memory(error) : append(file, row, error);
    nb_text_free(row);
    return status;
}

NbStatus nb_rows_sync(const NbRowFile *file, NbError *error) {
    int reason = file->open ? nb_sync(file->descriptor) : 0;
    return reason ? nb_fail_os(error, NB_WRITE_FAILED, reason, "cannot write '%s'", file->path.text) : NB_OK;
}

void nb_rows_state(NbRowFile *file, NbState *state, const char *group) {
    static const NbStateField fields[] = {
        NB_SAVED("file_bytes", NbChecksum, bytes), NB_SAVED("file_crc32", NbChecksum, crc32), {0}};
    nb_state_fields(state, group, fields, &file->written);
}

void nb_rows_close(NbRowFile *file) {
    if (file->open) close(file->descriptor);
    file->open = false;
}
