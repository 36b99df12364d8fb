/* JSON in and out, by way of key tables. */
#pragma once

#include "base/arena.h"
#include "base/keys.h"
#include "base/text.h"

typedef struct cJSON NbJson;

/* Parses an object. A syntax error is named by line and column. */
NbStatus nb_json_parse(const char *text, NbJson **json, NbError *error);
void nb_json_destroy(NbJson *json);

/* Applies "dotted.path=value". A value that is not JSON is a string; null deletes the key. */
NbStatus nb_json_set(NbJson *json, const char *setting, NbError *error);

/* The text under a key of the top level, or NULL. */
const char *nb_json_text(const NbJson *json, const char *key);

/* The files that a document names. */
typedef struct NbNamedFile {
    const char *path;
    const struct NbNamedFile *next;
} NbNamedFile;

typedef struct {
    const char *folder; /* that relative paths start from */
    const NbNamedFile *named;
} NbJsonFiles;

/* Checks an object against a table and fills its struct. The first vector read sets the number of components,
 * two or three, that all others must have. */
NbStatus nb_json_read(const NbJson *json, const NbTable *table, void *values, NbJsonFiles *files,
                      NbArena *arena, NbError *error);

/* Writes a table's struct so that nb_json_read gives it back exactly. */
void nb_json_write(NbText *text, const NbTable *table, const void *values, int dimensions);
