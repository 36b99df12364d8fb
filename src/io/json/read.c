/* Checking a document against key tables, and filling their structs. The tables bound the recursion. */
#include "io/json/json.h"

#include "base/files.h"
#include "base/limits.h"
#include "io/json/scan.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(misc-no-recursion)

typedef struct {
    NbJsonReading *reading;
    NbError *error; /* the problem in hand */
    int dimensions;
    size_t faults;
} Reader;

/* A value's dotted path, as a chain back to the top, so that it is spelled out only for a message. */
typedef struct Path {
    const struct Path *parent;
    const char *name; /* NULL for an item of a list */
    size_t index;
} Path;

static void append_path(NbError *error, const Path *path) {
    if (path->parent) {
        append_path(error, path->parent);
        nb_error_append(error, ".");
    }
    if (path->name) {
        nb_error_append(error, "%s", nb_excerpt(path->name).text);
    } else {
        nb_error_append(error, "%zu", path->index);
    }
}

/* `json` is where the problem lies, or NULL. */
static void start_message(NbError *error, const cJSON *json, const char *opening, const Path *path) {
    nb_error_set(error, "%s", opening);
    append_path(error, path);
    if (json && NB_JSON_LINE(json)) nb_error_prefix(error, "line %d", NB_JSON_LINE(json));
}

/* Objects and lists note their members' problems, and go on. */
static void note(Reader *reader, NbStatus status) {
    reader->faults += !nb_problems_note(reader->reading->problems, status, reader->error);
}

/* Starts the message "<path> is <value>; expected <what>". */
static NbStatus fail_value(Reader *reader, const Path *path, const cJSON *json, const char *expected) {
    NbError *error = reader->error;
    start_message(error, json, "", path);
    if (cJSON_IsNumber(json) && !isfinite(json->valuedouble)) {
        nb_error_append(error, " overflows: it is too large for any number");
    } else if (cJSON_IsNumber(json) && fabs(json->valuedouble) > NB_LARGEST_INTEGER) {
        nb_error_append(error, " is about %s", nb_rounded(json->valuedouble, 6).text);
    } else if (cJSON_IsNumber(json)) {
        nb_error_append(error, " is %s", nb_number(json->valuedouble).text);
    } else if (cJSON_IsString(json)) {
        nb_error_append(error, " is \"%s\"", nb_excerpt(json->valuestring).text);
    } else if (cJSON_IsArray(json)) {
        nb_error_append(error, " is a list of %d", cJSON_GetArraySize(json));
    } else if (cJSON_IsBool(json)) {
        nb_error_append(error, " is %s", cJSON_IsTrue(json) ? "true" : "false");
    } else {
        nb_error_append(error, " is %s", cJSON_IsObject(json) ? "an object" : "null");
    }
    nb_error_append(error, "; expected %s", expected);
    return NB_BAD_INPUT;
}

static NbStatus read_number(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                            double *value) {
    if (key->allows_auto && cJSON_IsString(json) && strcmp(json->valuestring, "auto") == 0) {
        *value = NAN;
        return NB_OK;
    }
    bool whole = key->type == NB_KEY_INTEGER;
    double number = cJSON_GetNumberValue(json);
    if (nb_key_allows(key, number) && (!whole || number == floor(number))) {
        *value = number;
        return NB_OK;
    }
    NbStatus status = fail_value(reader, path, json, whole ? "a whole number" : "a number");
    nb_error_append(reader->error, key->above_min ? " above %s, up to %s" : " from %s to %s",
                    nb_number(key->min).text, nb_number(key->max).text);
    if (key->unit) nb_error_append(reader->error, " (%s)", key->unit);
    if (key->allows_auto) nb_error_append(reader->error, ", or \"auto\"");
    return status;
}

static NbStatus read_row(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                         double *values) {
    Path item = {path, NULL, 0};
    const cJSON *child = NULL;
    cJSON_ArrayForEach (child, json) {
        NB_TRY(read_number(reader, &item, child, key, &values[item.index]));
        item.index++;
    }
    return NB_OK;
}

static NbStatus read_vector(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                            double vector[3]) {
    int count = cJSON_IsArray(json) ? cJSON_GetArraySize(json) : 0;
    if (reader->dimensions == 0) {
        if (count != 2 && count != 3) return fail_value(reader, path, json, "a list of 2 or 3 numbers");
        reader->dimensions = count;
    }
    if (count != reader->dimensions) {
        return fail_value(reader, path, json,
                          reader->dimensions == 2 ? "a list of 2 numbers, as the domain is 2D"
                                                  : "a list of 3 numbers, as the domain is 3D");
    }
    return read_row(reader, path, json, key, vector);
}

static NbStatus read_angles(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                            NbVector *angles) {
    if (reader->dimensions == 0) return NB_OK; /* the domain is at fault, and this cannot be judged */
    angles->components = reader->dimensions;
    return reader->dimensions == 2 ? read_number(reader, path, json, key, &angles->at[2])
                                   : read_vector(reader, path, json, key, angles->at);
}

static NbStatus read_plan(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                          NbVector *place) {
    if (reader->dimensions == 0) return NB_OK;
    place->components = reader->dimensions - 1;
    if (place->components == 1 && cJSON_IsNumber(json))
        return read_number(reader, path, json, key, place->at);
    if (!cJSON_IsArray(json) || cJSON_GetArraySize(json) != place->components) {
        return fail_value(reader, path, json,
                          place->components == 1 ? "[x], without the height" : "[x, y], without the height");
    }
    return read_row(reader, path, json, key, place->at);
}

static NbStatus read_numbers(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                             NbNumbers *numbers) {
    bool is_list = cJSON_IsArray(json), is_table = is_list && cJSON_IsArray(json->child);
    size_t rows = is_list ? (size_t)cJSON_GetArraySize(json) : 1,
           columns = is_table ? (size_t)cJSON_GetArraySize(json->child) : 0;
    if (rows == 0) return fail_value(reader, path, json, "a number, or a list with some");
    Path item = {path, NULL, 0};
    for (const cJSON *row = is_table ? json->child : NULL; row; row = row->next, item.index++) {
        if (!cJSON_IsArray(row) || columns == 0 || (size_t)cJSON_GetArraySize(row) != columns)
            return fail_value(reader, &item, row, "a list of numbers, as long as every other row");
    }
    size_t count = is_table ? rows * columns : rows;
    *numbers = (NbNumbers){nb_arena_allocate(reader->reading->arena, count, sizeof(double)), count, columns,
                           is_list};
    if (!numbers->values) return nb_fail_memory(reader->error);
    if (!is_table) return (is_list ? read_row : read_number)(reader, path, json, key, numbers->values);
    item.index = 0;
    for (const cJSON *row = json->child; row; row = row->next, item.index++)
        NB_TRY(read_row(reader, &item, row, key, numbers->values + item.index * columns));
    return NB_OK;
}

static NbStatus check_once(Reader *reader, const Path *path, const cJSON *object, const cJSON *member) {
    const cJSON *first = cJSON_GetObjectItemCaseSensitive(object, path->name);
    if (first == member) return NB_OK;
    start_message(reader->error, member, "", path);
    nb_error_append(reader->error, " is given twice");
    if (NB_JSON_LINE(first)) nb_error_append(reader->error, ", first on line %d", NB_JSON_LINE(first));
    nb_error_append(reader->error, "; keep one");
    return NB_BAD_INPUT;
}

static NbStatus check_length(Reader *reader, const Path *path, const cJSON *json, const NbKey *key) {
    if (!key->most_items || (size_t)cJSON_GetArraySize(json) <= key->most_items) return NB_OK;
    NbStatus status = fail_value(reader, path, json, "at most");
    nb_error_append(reader->error, " %zu items, the limit", key->most_items);
    return status;
}

static NbStatus read_variant(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                             NbVariant *variant);

static NbStatus read_named_numbers(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                                   NbList *list) {
    if (!cJSON_IsObject(json))
        return fail_value(reader, path, json, "an object, in { }, with a value for each name");
    NB_TRY(check_length(reader, path, json, key));
    NbNamedNumbers *items =
        nb_arena_allocate(reader->reading->arena, (size_t)cJSON_GetArraySize(json), sizeof *items);
    *list = (NbList){items};
    const cJSON *child = NULL;
    cJSON_ArrayForEach (child, json) {
        Path member = {path, child->string, 0};
        const char *name = items ? nb_arena_copy(reader->reading->arena, child->string) : NULL;
        if (!name) return nb_fail_memory(reader->error);
        NbNamedNumbers *item = &items[list->count++];
        item->name = name;
        note(reader, check_once(reader, &member, json, child));
        note(reader, key->variants && cJSON_IsObject(child)
                         ? read_variant(reader, &member, child, key, &item->variant)
                         : read_numbers(reader, &member, child, key, &item->numbers));
    }
    return NB_OK;
}

static NbStatus read_text(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                          const char **text) {
    bool is_index = key->allows_index && cJSON_IsNumber(json);
    if (!is_index && !cJSON_IsString(json)) return fail_value(reader, path, json, "text, in double quotes");
    *text = nb_arena_copy(reader->reading->arena,
                          is_index ? nb_number(json->valuedouble).text : json->valuestring);
    return *text ? NB_OK : nb_fail_memory(reader->error);
}

static NbStatus read_texts(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                           NbList *list) {
    if (!cJSON_IsArray(json) || !json->child)
        return fail_value(reader, path, json, "a list, in [ ], of texts in double quotes");
    NB_TRY(check_length(reader, path, json, key));
    const char **texts =
        nb_arena_allocate(reader->reading->arena, (size_t)cJSON_GetArraySize(json), sizeof *texts);
    if (!texts) return nb_fail_memory(reader->error);
    *list = (NbList){texts};
    for (const cJSON *child = json->child; child; child = child->next, list->count++)
        NB_TRY(read_text(reader, &(Path){path, NULL, list->count}, child, key, &texts[list->count]));
    return NB_OK;
}

static NbStatus read_path(Reader *reader, const Path *path, const cJSON *json, const char **file) {
    if (!cJSON_IsString(json)) return fail_value(reader, path, json, "a file's name, in double quotes");
    NbPath joined, absolute;
    NB_TRY(nb_path_join(reader->reading->folder, json->valuestring, &joined, reader->error));
    if (!realpath(joined.text, absolute.text)) {
        int reason = errno;
        start_message(reader->error, json, "", path);
        nb_error_append(reader->error, ", which is relative to the scenario: cannot open '%s'", joined.text);
        nb_error_add_reason(reader->error, reason);
        if (strpbrk(json->valuestring, "\\\b\f\n\r\t"))
            nb_error_append(reader->error, "; write / between folders");
        return NB_BAD_INPUT;
    }
    NbNamedFile *named = nb_arena_allocate(reader->reading->arena, 1, sizeof *named);
    *file = nb_arena_copy(reader->reading->arena, absolute.text);
    if (!named || !*file) return nb_fail_memory(reader->error);
    if (!cJSON_SetValuestring((cJSON *)json, *file)) return nb_fail_memory(reader->error);
    *named = (NbNamedFile){*file, reader->reading->named};
    reader->reading->named = named;
    return NB_OK;
}

static const char *choice_name(const NbKey *key, int index) {
    if (key->choices) return key->choices[index];
    return key->variants[index] ? key->variants[index]->name : NULL;
}

static void append_choices(NbError *error, const NbKey *key) {
    for (int k = 0; choice_name(key, k); k++)
        nb_error_append(error, "%s %s", k ? "," : "", choice_name(key, k));
}

static NbStatus read_choice(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                            int *value) {
    char word[64] = "";
    if (cJSON_IsString(json)) snprintf(word, sizeof word, "%s", json->valuestring);
    nb_americanize(word);
    NbSuggestion suggestion = {.word = word};
    for (int k = 0; choice_name(key, k); k++) {
        if (strcmp(word, choice_name(key, k)) == 0) {
            *value = k;
            return NB_OK;
        }
        nb_suggest(&suggestion, choice_name(key, k));
    }
    NbStatus status = fail_value(reader, path, json, "one of:");
    append_choices(reader->error, key);
    if (suggestion.best) nb_error_append(reader->error, ". Did you mean \"%s\"?", suggestion.best);
    return status;
}

static NbStatus read_axis_choices(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                                  int values[3]) {
    if (reader->dimensions == 0) return NB_OK;
    bool each = cJSON_IsArray(json);
    if (each && cJSON_GetArraySize(json) != reader->dimensions) {
        return fail_value(reader, path, json, "one word, or a list with a word for each axis");
    }
    for (int axis = 0; axis < reader->dimensions; axis++) {
        Path item = {path, NULL, (size_t)axis};
        NB_TRY(read_choice(reader, each ? &item : path, each ? cJSON_GetArrayItem(json, axis) : json, key,
                           &values[axis]));
    }
    return NB_OK;
}

static NbStatus read_choice_set(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                                unsigned *bits) {
    if (!cJSON_IsArray(json)) {
        NbStatus status = fail_value(reader, path, json, "a list, in [ ], of any of:");
        append_choices(reader->error, key);
        return status;
    }
    Path item = {path, NULL, 0};
    const cJSON *child = NULL;
    cJSON_ArrayForEach (child, json) {
        int choice = 0;
        NB_TRY(read_choice(reader, &item, child, key, &choice));
        *bits |= 1U << choice;
        item.index++;
    }
    return NB_OK;
}

static NbStatus read_object(Reader *reader, const Path *path, const cJSON *json, const NbTable *table,
                            void *values);

static NbStatus read_optional(Reader *reader, const Path *path, const cJSON *json, const NbTable *table,
                              void **values) {
    *values = nb_arena_allocate(reader->reading->arena, 1, table->size);
    return *values ? read_object(reader, path, json, table, *values) : nb_fail_memory(reader->error);
}

static NbStatus read_list(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                          NbList *list) {
    if (!cJSON_IsArray(json)) return fail_value(reader, path, json, "a list, in [ ]");
    size_t size = key->table ? key->table->size : key->variants ? sizeof(NbVariant) : sizeof(double[3]);
    list->count = (size_t)cJSON_GetArraySize(json);
    NB_TRY(check_length(reader, path, json, key));
    if ((key->table || key->variants) && list->count > NB_MAX_LISTED_OBJECTS)
        return fail_value(reader, path, json, "far fewer, each an object in { }");
    list->items = nb_arena_allocate(reader->reading->arena, list->count, size);
    if (!list->items) return nb_fail_memory(reader->error);
    size_t faults = reader->faults;
    Path item = {path, NULL, 0};
    const cJSON *child = NULL;
    cJSON_ArrayForEach (child, json) {
        void *target = (char *)list->items + item.index * size;
        note(reader, key->table      ? read_object(reader, &item, child, key->table, target)
                     : key->variants ? read_variant(reader, &item, child, key, target)
                                     : read_vector(reader, &item, child, key, target));
        if (reader->faults > faults && reader->reading->problems->full) break;
        item.index++;
    }
    return NB_OK;
}

static NbStatus read_variant(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                             NbVariant *variant) {
    if (!cJSON_IsObject(json)) return fail_value(reader, path, json, "an object, in { }, with a \"type\"");
    Path type_path = {path, "type", 0};
    const cJSON *type = cJSON_GetObjectItemCaseSensitive(json, "type");
    if (!type) {
        start_message(reader->error, json, "", &type_path);
        nb_error_append(reader->error, " is missing; give one of:");
        append_choices(reader->error, key);
        return NB_BAD_INPUT;
    }
    NB_TRY(read_choice(reader, &type_path, type, key, &variant->kind));
    const NbTable *table = key->variants[variant->kind];
    variant->values = nb_arena_allocate(reader->reading->arena, 1, table->size);
    if (!variant->values) return nb_fail_memory(reader->error);
    return read_object(reader, path, json, table, variant->values);
}

static NbStatus read_value(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                           void *target) {
    double number = 0;
    switch (key->type) {
    case NB_KEY_NUMBER: return read_number(reader, path, json, key, target);
    case NB_KEY_INTEGER:
        NB_TRY(read_number(reader, path, json, key, &number));
        *(int64_t *)target = (int64_t)number;
        return NB_OK;
    case NB_KEY_FLAG:
        *(bool *)target = cJSON_IsTrue(json);
        return cJSON_IsBool(json) ? NB_OK : fail_value(reader, path, json, "true or false");
    case NB_KEY_TEXT: return read_text(reader, path, json, key, target);
    case NB_KEY_TEXTS: return read_texts(reader, path, json, key, target);
    case NB_KEY_NUMBERS: return read_numbers(reader, path, json, key, target);
    case NB_KEY_NAMED_NUMBERS: return read_named_numbers(reader, path, json, key, target);
    case NB_KEY_PATH: return read_path(reader, path, json, target);
    case NB_KEY_CHOICE: return read_choice(reader, path, json, key, target);
    case NB_KEY_AXIS_CHOICES: return read_axis_choices(reader, path, json, key, target);
    case NB_KEY_CHOICE_SET: return read_choice_set(reader, path, json, key, target);
    case NB_KEY_VECTOR:
        NB_TRY(read_vector(reader, path, json, key, ((NbVector *)target)->at));
        ((NbVector *)target)->components = reader->dimensions;
        return NB_OK;
    case NB_KEY_PLAN: return read_plan(reader, path, json, key, target);
    case NB_KEY_ANGLES: return read_angles(reader, path, json, key, target);
    case NB_KEY_VECTORS:
    case NB_KEY_VARIANTS:
    case NB_KEY_OBJECTS: return read_list(reader, path, json, key, target);
    case NB_KEY_OBJECT: return read_object(reader, path, json, key->table, target);
    case NB_KEY_OPTIONAL_OBJECT: return read_optional(reader, path, json, key->table, target);
    case NB_KEY_VARIANT: return read_variant(reader, path, json, key, target);
    }
    return NB_OK;
}

/* The target starts as zeros, so only the other marks of absence are set. */
static NbStatus read_absent(Reader *reader, const Path *path, const cJSON *parent, const NbKey *key,
                            void *target) {
    if (key->required) {
        start_message(reader->error, path->parent ? parent : NULL, "", path);
        nb_error_append(reader->error, " is missing: %s", key->help);
        return NB_BAD_INPUT;
    }
    if (key->preset || key->type == NB_KEY_OBJECT) {
        cJSON *preset = cJSON_Parse(key->preset ? key->preset : "{}");
        NbStatus status =
            preset ? read_value(reader, path, preset, key, target) : nb_fail_memory(reader->error);
        cJSON_Delete(preset);
        return status;
    }
    if (key->type == NB_KEY_NUMBER) *(double *)target = NAN;
    if (key->type == NB_KEY_INTEGER) *(int64_t *)target = NB_UNSET;
    if (key->type == NB_KEY_CHOICE || key->type == NB_KEY_AXIS_CHOICES) *(int *)target = NB_UNSET;
    return NB_OK;
}

/* The row of the table, or -1. */
static int row_named(const NbTable *table, const char *name) {
    for (const NbKey *key = table->keys; key->name; key++) {
        if (strcmp(key->name, name) == 0) return (int)(key - table->keys);
    }
    return -1;
}

/* `meant` gets the bit of the row that an unknown key was probably meant for. */
static NbStatus refuse_name(Reader *reader, const Path *path, const cJSON *member, const NbTable *table,
                            uint64_t *meant) {
    NbSuggestion suggestion = {.word = path->name};
    for (const NbKey *key = table->keys; key->name; key++) nb_suggest(&suggestion, key->name);
    start_message(reader->error, member, "unknown key ", path);
    if (suggestion.best) {
        *meant |= (uint64_t)1 << (row_named(table, suggestion.best) & 63);
        nb_error_append(reader->error, "; did you mean \"%s\"?", suggestion.best);
        return NB_BAD_INPUT;
    }
    nb_error_append(reader->error, "; the keys here are:");
    for (const NbKey *key = table->keys; key->name; key++) {
        nb_error_append(reader->error, "%s %s", key == table->keys ? "" : ",", key->name);
    }
    return NB_BAD_INPUT;
}

static NbStatus check_member(Reader *reader, const Path *path, const cJSON *object, const cJSON *member,
                             const NbTable *table, uint64_t *meant) {
    bool is_type = table->name && strcmp(path->name, "type") == 0;
    if (!is_type && row_named(table, path->name) < 0) return refuse_name(reader, path, member, table, meant);
    return check_once(reader, path, object, member);
}

static NbStatus read_object(Reader *reader, const Path *path, const cJSON *json, const NbTable *table,
                            void *values) {
    if (path && !cJSON_IsObject(json)) return fail_value(reader, path, json, "an object, in { }");
    uint64_t meant = 0;
    size_t faults = reader->faults;
    const cJSON *child = NULL;
    cJSON_ArrayForEach (child, json) {
        note(reader, check_member(reader, &(Path){path, child->string, 0}, json, child, table, &meant));
        if (reader->faults > faults && reader->reading->problems->full) break;
    }
    for (const NbKey *key = table->keys; key->name; key++) {
        Path member = {path, key->name, 0};
        void *target = (char *)values + key->offset;
        uint64_t bit = (uint64_t)1 << (key - table->keys);
        child = cJSON_GetObjectItemCaseSensitive(json, key->name);
        bool misspelled = !child && meant & bit;
        faults = reader->faults;
        if (child) note(reader, read_value(reader, &member, child, key, target));
        if (!child && !misspelled) note(reader, read_absent(reader, &member, json, key, target));
        if (!path && (misspelled || reader->faults > faults)) reader->reading->faulty_keys |= bit;
    }
    return NB_OK;
}

// NOLINTEND(misc-no-recursion)

void nb_json_read(const NbJson *json, const NbTable *table, void *values, NbJsonReading *reading) {
    NbError error;
    memset(values, 0, table->size);
    read_object(&(Reader){reading, &error}, NULL, json, table, values);
}

bool nb_json_is_sound(const NbJsonReading *reading, const NbTable *table, const char *key) {
    int row = row_named(table, key);
    return row >= 0 && !(reading->faulty_keys >> row & 1);
}
