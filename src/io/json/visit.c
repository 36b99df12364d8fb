/* Walking two documents in step, along a path with wildcards. The path bounds the recursion. */
#include "io/json/json.h"

#include <cjson/cJSON.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    NbJsonVisitor *visit;
    void *user;
} Visitor;

/* Each part of `path` has a dot before it. */
// NOLINTNEXTLINE(misc-no-recursion)
static NbStatus walk(const Visitor *visitor, const char *path, cJSON *json, const cJSON *other,
                     const char *pattern, NbError *error) {
    if (!*pattern)
        return cJSON_IsObject(json) ? visitor->visit(path + (*path == '.'), json, other, visitor->user, error)
                                    : NB_OK;
    size_t length = strcspn(pattern, "."), index = 0;
    const char *rest = pattern + length + (pattern[length] == '.');
    NbShortText place;
    if (*pattern != '*') {
        snprintf(place.text, sizeof place.text, "%s.%.*s", path, (int)length, pattern);
        const char *name = strrchr(place.text, '.') + 1;
        return walk(visitor, place.text, cJSON_GetObjectItemCaseSensitive(json, name),
                    cJSON_GetObjectItemCaseSensitive(other, name), rest, error);
    }
    other = other && cJSON_IsArray(other) ? other->child : NULL;
    for (cJSON *item = cJSON_IsArray(json) ? json->child : NULL; item; item = item->next) {
        snprintf(place.text, sizeof place.text, "%s.%zu", path, index++);
        NB_TRY(walk(visitor, place.text, item, other, rest, error));
        other = other ? other->next : NULL;
    }
    return NB_OK;
}

NbStatus nb_json_visit(NbJson *json, const NbJson *other, const char *pattern, NbJsonVisitor *visit,
                       void *user, NbError *error) {
    return walk(&(Visitor){visit, user}, "", json, other, pattern, error);
}
