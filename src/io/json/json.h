/* JSON in and out, by way of key tables. */
#pragma once

#include "base/arena.h"
#include "base/keys.h"
#include "base/problems.h"
#include "base/text.h"

typedef struct cJSON NbJson;

/* Parses an object, which may have comments and trailing commas. A syntax error is named by line and column.
 * The second form spoils the text, and saves a copy. */
NbStatus nb_json_parse(const char *text, NbJson **json, NbError *error);
NbStatus nb_json_parse_in_place(char *text, NbJson **json, NbError *error);
void nb_json_destroy(NbJson *json);

/* Applies "dotted.path=value". A value that is not JSON is a string; null deletes the key. All that follows
 * "sweep." is one key. */
NbStatus nb_json_set(NbJson *json, const char *setting, NbError *error);

/* The table of an object that is a key's value, or an item of it; NULL if there is none. */
const NbTable *nb_json_table_of(const NbKey *key, const NbJson *json);

/* Before a setting that deletes a key: refuses one that is neither there nor in the table, as a misspelling.
 */
NbStatus nb_json_check_deletion(const NbJson *json, const NbTable *table, const char *setting,
                                NbError *error);

/* Like nb_json_set, but it adds no item to a list. */
NbStatus nb_json_replace(NbJson *json, const char *path, const char *value, NbError *error);

/* NULL when memory runs out. */
NbJson *nb_json_copy(const NbJson *json);

/* Of a key of the top level. What is detached is the caller's. */
bool nb_json_has(const NbJson *json, const char *key);
NbJson *nb_json_detach(NbJson *json, const char *key);

/* With every digit: on one line; the same for the value at a dotted path, or null; and with a line for each
 * key. */
void nb_json_print(NbText *text, const NbJson *json);
void nb_json_print_at(NbText *text, const NbJson *json, const char *path);
void nb_json_print_document(NbText *text, const NbJson *json);

typedef struct {
    const char *path;
    size_t count;
    const char **values, **labels; /* as JSON, and as text */
    size_t leader;                 /* the first of the paths that it varies together with, or itself */
    size_t stride;                 /* the members from one of its values to the next */
} NbJsonAxis;

/* The key of a sweep that is no path, but lists those that vary together. */
#define NB_TOGETHER "together"

/* Reads the value of "sweep" into a list of NbJsonAxis. */
NbStatus nb_json_axes(const NbJson *json, NbArena *arena, NbList *axes, NbError *error);

/* The text under a key of the top level, or NULL. */
const char *nb_json_text(const NbJson *json, const char *key);

/* Likewise, or NaN. */
double nb_json_number(const NbJson *json, const char *key);

/* The files that a document names. */
typedef struct NbNamedFile {
    const char *path;
    const struct NbNamedFile *next;
} NbNamedFile;

typedef struct {
    /* Given. */
    const char *folder; /* that relative paths start from */
    NbArena *arena;
    NbProblems *problems;

    /* Made. */
    const NbNamedFile *named;
    uint64_t faulty_keys; /* a bit for each row of the top table whose value is not to be used */
} NbJsonReading;

/* Checks an object against a table, fills its struct, and notes all that is wrong. The first vector read sets
 * the number of components, two or three, that all others must have. Paths are made absolute, in the document
 * too. */
void nb_json_read(const NbJson *json, const NbTable *table, void *values, NbJsonReading *reading);

/* Whether a key of the top table was read without a problem. */
bool nb_json_is_sound(const NbJsonReading *reading, const NbTable *table, const char *key);

/* Notes each key that differs, but for those that may change, and for where files are. Without a table, any
 * difference counts. */
void nb_json_compare(const NbJson *before, const NbJson *after, const NbTable *table, NbProblems *changes);

/* Visits each object at a dotted path, in which * stands for every index, with the one at the same place in
 * another document, or NULL. */
typedef NbStatus NbJsonVisitor(const char *path, NbJson *object, const NbJson *other, void *user,
                               NbError *error);
NbStatus nb_json_visit(NbJson *json, const NbJson *other, const char *pattern, NbJsonVisitor *visit,
                       void *user, NbError *error);

/* Writes a table's struct so that nb_json_read gives it back exactly. */
void nb_json_write(NbText *text, const NbTable *table, const void *values, int dimensions);

/* The JSON Schema of the documents that a table reads. It cannot say how keys bear on each other. */
NbStatus nb_json_schema(NbText *text, const NbTable *table, const char *title, NbError *error);
