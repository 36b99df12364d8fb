/* Parsing a document, and changing it with settings from the command line. */
#include "json/json.h"

#include <cjson/cJSON.h>
#include <stdlib.h>
#include <string.h>

/* The first byte that is not valid UTF-8, or NULL. cJSON would pass it on into the output files. */
static const char *find_bad_utf8(const char *text) {
    for (const unsigned char *at = (const unsigned char *)text; *at; at++) {
        if (*at < 0x80) continue;
        const char *start = (const char *)at;
        if (*at < 0xc2 || *at > 0xf4) return start;
        for (int more = *at >= 0xf0 ? 3 : *at >= 0xe0 ? 2 : 1; more > 0; more--) {
            if ((*++at & 0xc0) != 0x80) return start;
        }
    }
    return NULL;
}

static NbStatus fail_at(const char *text, const char *at, const char *problem, NbError *error) {
    size_t line = 1, column = 1;
    for (; text < at; text++) {
        if (*text == '\n') {
            line++;
            column = 1;
        } else if ((*text & 0xc0) != 0x80) {
            column++;
        }
    }
    return nb_fail(error, NB_BAD_INPUT, "line %zu, column %zu: %s", line, column, problem);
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
    } else if (*at == '/' || *at == '#') {
        problem = "JSON has no comments; remove this one, or use the \"description\" key";
    } else if (before == ',' && strchr("}]", *at)) {
        problem = "remove the comma before this closing bracket";
    } else if (strncmp(at, "NaN", 3) == 0 || strncmp(at + (*at == '-'), "Infinity", 8) == 0) {
        problem = "numbers must be finite";
    } else if (before && strchr("{,:[", before)) {
        problem = "expected a key or value; keys and text need double quotes, and a number a leading digit";
    } else if (before) {
        problem = "expected a comma, a colon or a closing bracket here, or the end of the text";
    }
    return fail_at(text, at, problem, error);
}

/* Bounded by cJSON's own limit on nesting. */
static void americanize_keys(cJSON *json) { // NOLINT(misc-no-recursion)
    if (json->string) nb_americanize(json->string);
    cJSON *child = NULL;
    cJSON_ArrayForEach (child, json) americanize_keys(child);
}

static cJSON *parse_whole(const char *text, const char **end) {
    cJSON *json = cJSON_ParseWithLengthOpts(text, strlen(text) + 1, end, true);
    if (json) americanize_keys(json);
    return json;
}

NbStatus nb_json_parse(const char *text, NbJson **json, NbError *error) {
    const char *end = find_bad_utf8(text);
    if (end) return fail_at(text, end, "this character is not UTF-8; save the file as UTF-8", error);
    cJSON *parsed = parse_whole(text, &end);
    if (!parsed) return explain_syntax(text, end ? end : text, error);
    if (!cJSON_IsObject(parsed)) {
        cJSON_Delete(parsed);
        return nb_fail(error, NB_BAD_INPUT, "a scenario is a JSON object, in { }");
    }
    *json = parsed;
    return NB_OK;
}

void nb_json_destroy(NbJson *json) {
    cJSON_Delete(json);
}

const char *nb_json_text(const NbJson *json, const char *key) {
    return cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(json, key));
}

/* Finds `name` in an object or a list. A list may be indexed one past its end, to add an item. */
static NbStatus find_child(cJSON *parent, const char *name, cJSON **child, NbError *error) {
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
    if (index < 0 || index > count) {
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

static NbStatus set_path(cJSON *parent, char *path, const char *text, NbError *error) {
    bool deleting = strcmp(text, "null") == 0;
    for (;;) {
        char *rest = strchr(path, '.');
        if (rest) *rest++ = '\0';
        nb_americanize(path);
        cJSON *child = NULL;
        NB_TRY(find_child(parent, path, &child, error));
        if (deleting && (!rest || !child)) {
            cJSON_Delete(cJSON_DetachItemViaPointer(parent, child));
            return NB_OK;
        }
        if (!rest) {
            cJSON *value = parse_whole(text, NULL);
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

NbStatus nb_json_set(NbJson *json, const char *setting, NbError *error) {
    enum { LONGEST_PATH = 255 };
    const char *equals = strchr(setting, '=');
    NbStatus status = NB_OK;
    if (!equals || equals - setting > LONGEST_PATH) {
        status = nb_fail(error, NB_BAD_INPUT, "expected KEY=VALUE, such as model.spacing=0.005");
    } else if (find_bad_utf8(setting)) {
        status = nb_fail(error, NB_BAD_INPUT, "this is not UTF-8");
    } else {
        char path[LONGEST_PATH + 1] = "";
        memcpy(path, setting, (size_t)(equals - setting));
        status = set_path(json, path, equals + 1, error);
    }
    if (status != NB_OK) nb_error_prefix(error, "--set %.200s", setting);
    return status;
}
