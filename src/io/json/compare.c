/* The differences between two documents of one table. The tables and the parser bound the recursion. */
#include "io/json/json.h"

#include <cjson/cJSON.h>
#include <stdio.h>
#include <string.h>

// NOLINTBEGIN(misc-no-recursion)

typedef struct {
    char text[256];
} Path;

static Path path_to(const Path *parent, const char *name, size_t index) {
    Path path;
    const char *dot = *parent->text ? "." : "";
    if (name) snprintf(path.text, sizeof path.text, "%.180s%s%.60s", parent->text, dot, name);
    if (!name) snprintf(path.text, sizeof path.text, "%.180s%s%zu", parent->text, dot, index);
    return path;
}

static NbShortText describe(const cJSON *json) {
    if (!json) return (NbShortText){"absent"};
    NbShortText words = {"an object"};
    if (cJSON_IsNumber(json)) return nb_number(json->valuedouble);
    if (cJSON_IsBool(json)) snprintf(words.text, sizeof words.text, cJSON_IsTrue(json) ? "true" : "false");
    if (cJSON_IsArray(json))
        snprintf(words.text, sizeof words.text, "a list of %d", cJSON_GetArraySize(json));
    if (cJSON_IsString(json))
        snprintf(words.text, sizeof words.text, "\"%.70s\"", nb_excerpt(json->valuestring).text);
    return words;
}

static void note_change(const Path *path, const cJSON *before, const cJSON *after, NbProblems *changes) {
    NbError error;
    nb_error_set(&error, "%s was %s, and is now %s", path->text, describe(before).text, describe(after).text);
    nb_problems_note(changes, NB_BAD_INPUT, &error);
}

/* Not cJSON_Compare, which lets numbers differ by rounding. */
static bool is_same_scalar(const cJSON *a, const cJSON *b) {
    if (!a || !b) return a == b;
    if (cJSON_IsNumber(a) && cJSON_IsNumber(b)) return a->valuedouble == b->valuedouble;
    return cJSON_Compare(a, b, true);
}

static void compare_objects(const Path *path, const cJSON *before, const cJSON *after, const NbTable *table,
                            NbProblems *changes);

static void compare(const Path *path, const cJSON *before, const cJSON *after, const NbKey *key,
                    NbProblems *changes);

/* For objects whose keys are the user's own. */
static void compare_members(const Path *path, const cJSON *before, const cJSON *after, NbProblems *changes) {
    static const NbKey any = {0};
    const cJSON *member = NULL;
    cJSON_ArrayForEach (member, after) {
        Path place = path_to(path, member->string, 0);
        compare(&place, cJSON_GetObjectItemCaseSensitive(before, member->string), member, &any, changes);
    }
    cJSON_ArrayForEach (member, before) {
        Path place = path_to(path, member->string, 0);
        if (!cJSON_GetObjectItemCaseSensitive(after, member->string))
            note_change(&place, member, NULL, changes);
    }
    /* Their order is that of a rule's fields, or of a sweep's members. */
    for (before = before->child, after = after->child; before && after && changes->count == 0;
         before = before->next, after = after->next) {
        NbError error;
        if (*path->text && strcmp(before->string, after->string) != 0)
            nb_problems_note(changes,
                             nb_fail(&error, NB_BAD_INPUT, "%s has its keys in another order", path->text),
                             &error);
    }
}

static void compare(const Path *path, const cJSON *before, const cJSON *after, const NbKey *key,
                    NbProblems *changes) {
    if (cJSON_IsObject(before) && cJSON_IsObject(after)) {
        const NbTable *table = nb_json_table_of(key, after);
        Path type = path_to(path, "type", 0);
        if (table != nb_json_table_of(key, before)) {
            note_change(&type, cJSON_GetObjectItem(before, "type"), cJSON_GetObjectItem(after, "type"),
                        changes);
        } else if (table) {
            compare_objects(path, before, after, table, changes);
        } else {
            compare_members(path, before, after, changes);
        }
    } else if ((!before || cJSON_IsArray(before)) && (!after || cJSON_IsArray(after)) &&
               cJSON_GetArraySize(before) == cJSON_GetArraySize(after)) {
        const cJSON *old = before ? before->child : NULL, *item = NULL;
        size_t index = 0;
        cJSON_ArrayForEach (item, after) {
            Path place = path_to(path, NULL, index++);
            if (!old || changes->full) break;
            compare(&place, old, item, key, changes);
            old = old->next;
        }
    } else if (key->type == NB_KEY_PATH ? !before != !after : !is_same_scalar(before, after)) {
        note_change(path, before, after, changes);
    }
}

static void compare_objects(const Path *path, const cJSON *before, const cJSON *after, const NbTable *table,
                            NbProblems *changes) {
    for (const NbKey *key = table->keys; key->name; key++) {
        if (key->may_change) continue;
        const cJSON *old = cJSON_GetObjectItemCaseSensitive(before, key->name);
        /* A key that an earlier version did not have was in effect at its default. */
        cJSON *preset = !old && key->preset ? cJSON_Parse(key->preset) : NULL;
        Path member = path_to(path, key->name, 0);
        compare(&member, old ? old : preset, cJSON_GetObjectItemCaseSensitive(after, key->name), key,
                changes);
        cJSON_Delete(preset);
    }
}

// NOLINTEND(misc-no-recursion)

void nb_json_compare(const NbJson *before, const NbJson *after, const NbTable *table, NbProblems *changes) {
    compare(&(Path){""}, before, after, &(NbKey){.table = table}, changes);
}
