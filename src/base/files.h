/* Paths, and writing files so that they appear whole or not at all. */
#pragma once

#include "base/text.h"

#include <limits.h>
#include <stdio.h>

#define NB_PARTIAL_SUFFIX ".partial"

typedef struct {
    char text[PATH_MAX];
} NbPath;

/* `name` as seen from `folder`; an absolute name stands as it is. */
NbStatus nb_path_join(const char *folder, const char *name, NbPath *path, NbError *error);
NbPath nb_path_folder(const char *path);
bool nb_same_file(const char *a, const char *b);

bool nb_is_plain_file(const char *path);
bool nb_is_folder(const char *path);
bool nb_file_exists(const char *folder, const char *name);
bool nb_is_newer(const char *path, const char *than);
NbStatus nb_require_readable(const char *path, NbError *error);

/* `anywhere` near its start, or else at its very start. */
bool nb_file_has_words(const char *path, const char *words, bool anywhere);

/* It need not be there. */
NbStatus nb_remove_file(const char *folder, const char *name, NbError *error);

typedef NbStatus (*NbFileVisitor)(const char *name, const char *path, void *context, NbError *error);
NbStatus nb_visit_folder(const char *folder, NbFileVisitor visit, void *context, NbError *error);

/* Adds to `made` the number of folders that were missing. */
NbStatus nb_make_folders(const char *path, int *made, NbError *error);

/* Flushes an open file to disk. Returns an errno value. */
int nb_sync(int descriptor);

/* Where to write a file that nb_publish will then move to `path`. */
NbStatus nb_partial_path(const char *path, NbPath *partial, NbError *error);

/* Flushes a partial file to disk and renames it. What it replaces moves to `backup`, unless that is NULL. On
 * failure the partial file is removed. */
NbStatus nb_publish(const NbPath *partial, const char *path, const char *backup, NbError *error);

/* `put` need not check its writes. */
NbStatus nb_write_file(const char *path, void (*put)(FILE *file, const void *content), const void *content,
                       NbError *error);
NbStatus nb_write_text_file(const char *folder, const char *name, const NbText *text, NbError *error);
