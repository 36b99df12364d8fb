/* A CSV file that grows while a run goes on. It only ever holds whole rows. */
#pragma once

#include "base/files.h"

/* Starts as {0}. */
typedef struct {
    NbPath path;
    bool open;
    int descriptor;
    size_t length;
} NbRowFile;

/* Replaces any file of this name. `header` has no line end. */
NbStatus nb_rows_create(NbRowFile *file, const char *folder, const char *name, const char *header,
                        NbError *error);

/* Takes the row, which has no line end. */
NbStatus nb_rows_add(NbRowFile *file, NbText *row, NbError *error);

void nb_rows_close(NbRowFile *file);
