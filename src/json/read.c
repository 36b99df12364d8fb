/* Checking a document against key tables, and filling their structs. The tables bound the recursion. */
#include "json/json.h"

#include "base/files.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(misc-no-recursion)

typedef struct {
    NbJsonFiles *files;
    NbArena *arena;
    NbError *error;
    int dimensions;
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
        nb_error_append(error, "%.80s", path->name);
    } else {
        nb_error_append(error, "%zu", path->index);
    }
}

static void start_message(NbError *error, const char *opening, const Path *path) {
    nb_error_set(error, "%s", opening);
    append_path(error, path);
}

/* Starts the message "<path> is <value>; expected <what>". */
static NbStatus fail_value(Reader *reader, const Path *path, const cJSON *json, const char *expected) {
    NbError *error = reader->error;
    start_message(error, "", path);
    if (cJSON_IsNumber(json)) {
        nb_error_append(error, " is %s", nb_number(json->valuedouble).text);
    } else if (cJSON_IsString(json)) {
        nb_error_append(error, " is \"%.80s\"", json->valuestring);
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
    bool in_range = (key->above_min ? number > key->min : number >= key->min) && number <= key->max;
    if (in_range && (!whole || number == floor(number))) {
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
    Path item = {path, NULL, 0};
    const cJSON *child = NULL;
    cJSON_ArrayForEach (child, json) {
        NB_TRY(read_number(reader, &item, child, key, &vector[item.index]));
        item.index++;
    }
    return NB_OK;
}

static NbStatus read_angles(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                            NbVector *angles) {
    angles->components = reader->dimensions;
    return reader->dimensions == 2 ? read_number(reader, path, json, key, &angles->at[2])
                                   : read_vector(reader, path, json, key, angles->at);
}

static NbStatus read_plan(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                          NbVector *place) {
    place->components = reader->dimensions - 1;
    if (place->components == 1 && cJSON_IsNumber(json))
        return read_number(reader, path, json, key, place->at);
    if (!cJSON_IsArray(json) || cJSON_GetArraySize(json) != place->components) {
        return fail_value(reader, path, json,
                          place->components == 1 ? "[x], without the height" : "[x, y], without the height");
    }
    for (int axis = 0; axis < place->components; axis++) {
        NB_TRY(read_number(reader, &(Path){path, NULL, (size_t)axis}, cJSON_GetArrayItem(json, axis), key,
                           &place->at[axis]));
    }
    return NB_OK;
}

static NbStatus read_path(Reader *reader, const Path *path, const cJSON *json, const char **file) {
    if (!cJSON_IsString(json)) return fail_value(reader, path, json, "a file's name, in double quotes");
    NbPath joined, absolute;
    NB_TRY(nb_path_join(reader->files->folder, json->valuestring, &joined, reader->error));
    if (!realpath(joined.text, absolute.text)) {
        int reason = errno;
        start_message(reader->error, "", path);
        nb_error_append(reader->error, ", which is relative to the scenario: cannot open '%s'", joined.text);
        nb_error_add_reason(reader->error, reason);
        return NB_BAD_INPUT;
    }
    NbNamedFile *named = nb_arena_allocate(reader->arena, 1, sizeof *named);
    *file = nb_arena_copy(reader->arena, absolute.text);
    if (!named || !*file) return nb_fail_memory(reader->error);
    *named = (NbNamedFile){*file, reader->files->named};
    reader->files->named = named;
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

static NbStatus read_variant(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                             NbVariant *variant);

static NbStatus read_list(Reader *reader, const Path *path, const cJSON *json, const NbKey *key,
                          NbList *list) {
    if (!cJSON_IsArray(json)) return fail_value(reader, path, json, "a list, in [ ]");
    size_t size = key->table ? key->table->size : key->variants ? sizeof(NbVariant) : sizeof(double[3]);
    list->count = (size_t)cJSON_GetArraySize(json);
    list->items = nb_arena_allocate(reader->arena, list->count, size);
    if (!list->items) return nb_fail_memory(reader->error);
    Path item = {path, NULL, 0};
    const cJSON *child = NULL;
    cJSON_ArrayForEach (child, json) {
        void *target = (char *)list->items + item.index * size;
        NB_TRY(key->table      ? read_object(reader, &item, child, key->table, target)
               : key->variants ? read_variant(reader, &item, child, key, target)
                               : read_vector(reader, &item, child, key, target));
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
        start_message(reader->error, "", &type_path);
        nb_error_append(reader->error, " is missing; give one of:");
        append_choices(reader->error, key);
        return NB_BAD_INPUT;
    }
    NB_TRY(read_choice(reader, &type_path, type, key, &variant->kind));
    const NbTable *table = key->variants[variant->kind];
    variant->values = nb_arena_allocate(reader->arena, 1, table->size);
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
    case NB_KEY_TEXT:
        if (!cJSON_IsString(json)) return fail_value(reader, path, json, "text, in double quotes");
        *(const char **)target = nb_arena_copy(reader->arena, json->valuestring);
        return *(const char **)target ? NB_OK : nb_fail_memory(reader->error);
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
    case NB_KEY_VARIANT: return read_variant(reader, path, json, key, target);
    }
    return NB_OK;
}

/* The target starts as zeros, so only the other marks of absence are set. */
static NbStatus read_absent(Reader *reader, const Path *path, const NbKey *key, void *target) {
    if (key->required) {
        start_message(reader->error, "", path);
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

static NbStatus check_name(Reader *reader, const Path *path, const NbTable *table) {
    if (table->name && strcmp(path->name, "type") == 0) return NB_OK;
    for (const NbKey *key = table->keys; key->name; key++) {
        if (strcmp(key->name, path->name) == 0) return NB_OK;
    }
    NbSuggestion suggestion = {.word = path->name};
    for (const NbKey *key = table->keys; key->name; key++) nb_suggest(&suggestion, key->name);
    start_message(reader->error, "unknown key ", path);
    if (suggestion.best) {
        nb_error_append(reader->error, "; did you mean \"%s\"?", suggestion.best);
        return NB_BAD_INPUT;
    }
    nb_error_append(reader->error, "; the keys here are:");
    for (const NbKey *key = table->keys; key->name; key++) {
        nb_error_append(reader->error, "%s %s", key == table->keys ? "" : ",", key->name);
    }
    return NB_BAD_INPUT;
}

static NbStatus read_object(Reader *reader, const Path *path, const cJSON *json, const NbTable *table,
                            void *values) {
    if (path && !cJSON_IsObject(json)) return fail_value(reader, path, json, "an object, in { }");
    const cJSON *child = NULL;
    cJSON_ArrayForEach (child, json) {
        Path member = {path, child->string, 0};
        NB_TRY(check_name(reader, &member, table));
        if (cJSON_GetObjectItemCaseSensitive(json, child->string) != child) {
            start_message(reader->error, "", &member);
            nb_error_append(reader->error, " is given twice; keep one");
            return NB_BAD_INPUT;
        }
    }
    for (const NbKey *key = table->keys; key->name; key++) {
        Path member = {path, key->name, 0};
        void *target = (char *)values + key->offset;
        child = cJSON_GetObjectItemCaseSensitive(json, key->name);
        NB_TRY(child ? read_value(reader, &member, child, key, target)
                     : read_absent(reader, &member, key, target));
    }
    return NB_OK;
}

// NOLINTEND(misc-no-recursion)

NbStatus nb_json_read(const NbJson *json, const NbTable *table, void *values, NbJsonFiles *files,
                      NbArena *arena, NbError *error) {
    Reader reader = {files, arena, error, 0};
    memset(values, 0, table->size);
    return read_object(&reader, NULL, json, table, values);
}
