/* A CSV file that grows while a run goes on. It only ever holds whole rows. */
#pragma once

#include "base/checksum.h"
#include "base/files.h"
#include "base/state.h"

/* Starts as {0}, or as restored. */
typedef struct {
    NbPath path;
    bool open;
    int descriptor;
    NbChecksum written;
} NbRowFile;

/* Replaces any file of this name, or if its state was restored goes on from there. A file that is then no
 * longer as it was written is set aside, and `trouble` tells of it. `header` has no line end. */
NbStatus nb_rows_open(NbRowFile *file, const char *folder, const char *name, const char *header,
                      NbError *trouble, NbError *error);

/* Whether a spreadsheet would take the text as text, on one line. */
bool nb_is_harmless_cell(const char *text);

/* Adds a cell to a row, quoted if need be. Text that is not harmless gets an apostrophe before it. */
void nb_row_add_text(NbText *row, const char *text, const char *suffix);

/* Takes the row, which has no line end. */
NbStatus nb_rows_add(NbRowFile *file, NbText *row, NbError *error);

NbStatus nb_rows_sync(const NbRowFile *file, NbError *error);
void nb_rows_state(NbRowFile *file, NbState *state, const char *group);
void nb_rows_close(NbRowFile *file);
