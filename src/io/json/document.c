/* Parsing a document, and changing it with settings from the command line. */
#include "io/json/json.h"

#include "io/json/scan.h"

#include <cjson/cJSON.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_utf8(const char *text) {
    while (*text && nb_utf8_length(text)) text += nb_utf8_length(text);
    return !*text;
}

static char previous_mark(const char *text, const char *at) {
    while (at > text && strchr(" \t\r\n", at[-1])) at--;
    return (char)(at > text ? at[-1] : '\0');
}

static NbStatus explain_syntax(const char *text, const char *at, NbError *error) {
    /* Where it wanted a key, cJSON points one byte past the trouble. */
    if (at > text && !strchr(" \t\r\n{[,:\"", at[-1]) && strchr("{,", previous_mark(text, at - 1))) at--;
    char before = previous_mark(text, at);
    const char *problem = "this is not valid JSON";
    if (*at == '\0') {
        problem = before ? "the text ends too soon; a closing bracket is missing" : "the scenario is empty";
    } else if (strncmp(at, "\xe2\x80", 2) == 0) {
        problem = "this is a word processor's quote or dash; type a plain \" or -";
    } else if (strncmp(at, "NaN", 3) == 0 || strncmp(at + (*at == '-'), "Infinity", 8) == 0) {
        problem = "numbers must be finite";
    } else if (before && strchr("{,:[", before)) {
        problem = "expected a key or value; keys and text need double quotes, and a number a leading digit";
    } else if (before) {
        problem = "expected a comma, a colon or a closing bracket here, or the end of the text";
    }
    return nb_json_fail_at(text, at, problem, error);
}

/* Gives each value its line, if there are any, and each key its American spelling. The parser bounds the
 * nesting. */
static void annotate(cJSON *json, const int **lines) { // NOLINT(misc-no-recursion)
    NB_JSON_LINE(json) = *lines ? *(*lines)++ : 0;
    if (json->string) nb_americanize(json->string);
    cJSON *child = NULL;
    cJSON_ArrayForEach (child, json) annotate(child, lines);
}

static NbStatus parse_scanned(const char *text, const int *lines, NbJson **json, NbError *error) {
    const char *end = text;
    cJSON *parsed = cJSON_ParseWithLengthOpts(text, strlen(text) + 1, &end, true);
    if (!parsed) return explain_syntax(text, end ? end : text, error);
    if (!cJSON_IsObject(parsed)) {
        cJSON_Delete(parsed);
        return nb_fail(error, NB_BAD_INPUT, "a scenario is a JSON object, in { }");
    }
    annotate(parsed, &lines);
    *json = parsed;
    return NB_OK;
}

NbStatus nb_json_parse_in_place(char *text, NbJson **json, NbError *error) {
    NbValueLines lines;
    NbStatus status = nb_json_scan(text, &lines, error);
    if (status == NB_OK) status = parse_scanned(text, lines.items, json, error);
    free(lines.items);
    return status;
}

NbStatus nb_json_parse(const char *text, NbJson **json, NbError *error) {
    char *copy = strdup(text);
    NbStatus status = copy ? nb_json_parse_in_place(copy, json, error) : nb_fail_memory(error);
    free(copy);
    return status;
}

void nb_json_destroy(NbJson *json) {
    cJSON_Delete(json);
}

NbJson *nb_json_copy(const NbJson *json) {
    return cJSON_Duplicate(json, true);
}

bool nb_json_has(const NbJson *json, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(json, key) != NULL;
}

NbJson *nb_json_detach(NbJson *json, const char *key) {
    return cJSON_DetachItemFromObjectCaseSensitive(json, key);
}

const char *nb_json_text(const NbJson *json, const char *key) {
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(json, key));
}

double nb_json_number(const NbJson *json, const char *key) {
    return cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(json, key));
}

/* Finds `name` in an object or a list. With `extends`, a list may be indexed one past its end, to add an
 * item. */
static NbStatus find_child(const cJSON *parent, const char *name, bool extends, cJSON **child,
                           NbError *error) {
    if (!*name) return nb_fail(error, NB_BAD_INPUT, "the path has an empty part");
    if (cJSON_IsObject(parent)) {
        *child = cJSON_GetObjectItemCaseSensitive(parent, name);
        return NB_OK;
    }
    if (!cJSON_IsArray(parent)) {
        return nb_fail(error, NB_BAD_INPUT, "'%s' follows a single value, which has no parts", name);
    }
    int count = cJSON_GetArraySize(parent);
    long index = name[strspn(name, "0123456789")] == '\0' ? strtol(name, NULL, 10) : -1;
    if (index < 0 || index > count - !extends) {
        return nb_fail(error, NB_BAD_INPUT, "'%s' is no index into a list of %d, counted from 0", name,
                       count);
    }
    *child = cJSON_GetArrayItem(parent, (int)index);
    return NB_OK;
}

/* Takes ownership of `value`. */
static NbStatus put_child(cJSON *parent, const char *name, cJSON *old, cJSON *value, NbError *error) {
    bool done = false;
    if (cJSON_IsArray(parent)) {
        done = old ? cJSON_ReplaceItemViaPointer(parent, old, value) : cJSON_AddItemToArray(parent, value);
    } else {
        done = old ? cJSON_ReplaceItemInObjectCaseSensitive(parent, name, value)
                   : cJSON_AddItemToObject(parent, name, value);
    }
    if (done) return NB_OK;
    cJSON_Delete(value);
    return nb_fail_memory(error);
}

static NbStatus set_path(cJSON *parent, char *path, const char *text, bool extends, NbError *error) {
    bool deleting = strcmp(text, "null") == 0;
    for (const char *sweep = strncmp(path, "sweep.", 6) == 0 ? path + 6 : NULL;;) {
        char *rest = path == sweep ? NULL : strchr(path, '.');
        if (rest) *rest++ = '\0';
        nb_americanize(path);
        cJSON *child = NULL;
        NB_TRY(find_child(parent, path, extends, &child, error));
        if (deleting && (!rest || !child)) {
            cJSON_Delete(cJSON_DetachItemViaPointer(parent, child));
            return NB_OK;
        }
        if (!rest) {
            cJSON *value = cJSON_ParseWithOpts(text, NULL, true);
            if (value) annotate(value, &(const int *){NULL});
            return put_child(parent, path, child, value ? value : cJSON_CreateString(text), error);
        }
        if (!child) {
            child = rest[0] >= '0' && rest[0] <= '9' ? cJSON_CreateArray() : cJSON_CreateObject();
            NB_TRY(put_child(parent, path, NULL, child, error));
        }
        parent = child;
        path = rest;
    }
}

enum { LONGEST_PATH = 255 };

NbStatus nb_json_replace(NbJson *json, const char *path, const char *value, NbError *error) {
    char parts[LONGEST_PATH + 1];
    snprintf(parts, sizeof parts, "%s", path);
    return set_path(json, parts, value, false, error);
}

void nb_json_print_at(NbText *text, const NbJson *json, const char *path) {
    char parts[LONGEST_PATH + 1], *rest = NULL;
    snprintf(parts, sizeof parts, "%s", path);
    NbError ignored;
    for (char *name = strtok_r(parts, ".", &rest); name && json; name = strtok_r(NULL, ".", &rest)) {
        cJSON *child = NULL;
        nb_americanize(name);
        json = find_child(json, name, false, &child, &ignored) == NB_OK ? child : NULL;
    }
    nb_json_print(text, json);
}

const NbTable *nb_json_table_of(const NbKey *key, const NbJson *json) {
    const char *type = nb_json_text(json, "type");
    for (const NbTable *const *variant = key->variants; type && variant && *variant; variant++) {
        if (strcmp((*variant)->name, type) == 0) return *variant;
    }
    return key->table;
}

static NbStatus refuse_deletion(const char *setting, const char *name, const NbTable *table, NbError *error) {
    NbSuggestion suggestion = {.word = name};
    for (const NbKey *key = table ? table->keys : NULL; key && key->name; key++)
        nb_suggest(&suggestion, key->name);
    nb_error_set(error, "--set %s: there is no key \"%s\" to remove", nb_excerpt(setting).text,
                 nb_excerpt(name).text);
    if (suggestion.best) nb_error_append(error, "; did you mean \"%s\"?", suggestion.best);
    return NB_BAD_INPUT;
}

NbStatus nb_json_check_deletion(const NbJson *json, const NbTable *table, const char *setting,
                                NbError *error) {
    const char *equals = strchr(setting, '=');
    if (!equals || strcmp(equals, "=null") != 0 || equals - setting > LONGEST_PATH) return NB_OK;
    char path[LONGEST_PATH + 1] = "", *rest = path;
    memcpy(path, setting, (size_t)(equals - setting));
    const NbKey *key = &(NbKey){.type = NB_KEY_OBJECT, .table = table};
    while (rest) {
        char *name = rest;
        rest = key->is_free_form ? NULL : strchr(name, '.');
        if (rest) *rest++ = '\0';
        nb_americanize(name);
        cJSON *child = NULL;
        if (json && find_child(json, name, true, &child, error) != NB_OK)
            return NB_OK; /* nb_json_set will tell */
        bool is_index = *name >= '0' && *name <= '9';
        if (!is_index) {
            table = nb_json_table_of(key, json);
            if (!table) return child || !json ? NB_OK : refuse_deletion(setting, name, NULL, error);
            for (key = table->keys; key->name && strcmp(key->name, name) != 0;) key++;
            if (!key->name) return child ? NB_OK : refuse_deletion(setting, name, table, error);
        }
        json = child;
    }
    return NB_OK;
}

NbStatus nb_json_set(NbJson *json, const char *setting, NbError *error) {
    const char *equals = strchr(setting, '=');
    NbStatus status = NB_OK;
    if (!equals || equals - setting > LONGEST_PATH) {
        status = nb_fail(error, NB_BAD_INPUT, "expected KEY=VALUE, such as model.spacing=0.005");
    } else if (!is_utf8(setting)) {
        status = nb_fail(error, NB_BAD_INPUT, "this is not UTF-8");
    } else {
        char path[LONGEST_PATH + 1] = "";
        memcpy(path, setting, (size_t)(equals - setting));
        status = set_path(json, path, equals + 1, true, error);
    }
    if (status != NB_OK) nb_error_prefix(error, "--set %.200s", setting);
    return status;
}
