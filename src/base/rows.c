#include "base/rows.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

NbStatus nb_rows_create(NbRowFile *file, const char *folder, const char *name, const char *header,
                        NbError *error) {
    NB_TRY(nb_path_join(folder, name, &file->path, error));
    NbText text = {0};
    nb_text_add(&text, "%s\n", header);
    NbStatus status = nb_write_text_file(folder, name, &text, error);
    file->length = text.length;
    nb_text_free(&text);
    NB_TRY(status);
    file->descriptor = open(file->path.text, O_WRONLY | O_APPEND | O_CLOEXEC);
    file->open = file->descriptor >= 0;
    return file->open ? NB_OK
                      : nb_fail_os(error, NB_WRITE_FAILED, errno, "cannot write '%s'", file->path.text);
}

static NbStatus append(NbRowFile *file, const NbText *row, NbError *error) {
    for (size_t done = 0; done < row->length;) {
        ssize_t written = write(file->descriptor, row->data + done, row->length - done);
        if (written < 0 && errno != EINTR) {
            int reason = errno;
            bool whole = ftruncate(file->descriptor, (off_t)file->length) == 0;
            return nb_fail_os(error, NB_WRITE_FAILED, reason, "cannot write '%s'%s", file->path.text,
                              whole ? "" : ", whose last row is cut short");
        }
        if (written > 0) done += (size_t)written;
    }
    file->length += row->length;
    return NB_OK;
}

NbStatus nb_rows_add(NbRowFile *file, NbText *row, NbError *error) {
    nb_text_add(row, "\n");
    NbStatus status = row->failed ? nb_fail_memory(error) : append(file, row, error);
    nb_text_free(row);
    return status;
}

void nb_rows_close(NbRowFile *file) {
    if (file->open) close(file->descriptor);
    file->open = false;
}
