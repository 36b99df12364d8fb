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

/* Takes the row, which has no line end. */
NbStatus nb_rows_add(NbRowFile *file, NbText *row, NbError *error);

NbStatus nb_rows_sync(const NbRowFile *file, NbError *error);
void nb_rows_state(NbRowFile *file, NbState *state, const char *group);
void nb_rows_close(NbRowFile *file);
