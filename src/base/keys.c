#include "base/keys.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NOLINTBEGIN(misc-no-recursion): the tables bound it

NbShortText nb_key_path(const char *list, size_t index, const char *member) {
    NbShortText path;
    snprintf(path.text, sizeof path.text, "%s.%zu%s%s", list, index, member ? "." : "", member ? member : "");
    return path;
}

bool nb_path_lies_within(const char *path, const char *other) {
    size_t length = strlen(other);
    return strncmp(path, other, length) == 0 && (path[length] == '\0' || path[length] == '.');
}

/* Moves past a part of the path, if it is this one. */
static bool take_name(const char **path, const char *name) {
    size_t length = strcspn(*path, ".");
    if (strlen(name) != length || strncmp(*path, name, length) != 0) return false;
    *path += length + ((*path)[length] == '.');
    return true;
}

static bool take_index(const char **path, size_t count, size_t *index) {
    size_t length = strspn(*path, "0123456789");
    *index = strtoul(*path, NULL, 10);
    if (length == 0 || *index >= count || ((*path)[length] && (*path)[length] != '.')) return false;
    *path += length + ((*path)[length] == '.');
    return true;
}

static double *find_in_numbers(const NbNumbers *numbers, const char *path) {
    size_t row = 0, column = 0, columns = numbers->columns ? numbers->columns : 1;
    if (!numbers->values) return NULL;
    if (numbers->is_list && !take_index(&path, numbers->count / columns, &row)) return NULL;
    if (numbers->columns && !take_index(&path, columns, &column)) return NULL;
    return *path ? NULL : &numbers->values[row * columns + column];
}

static double *find_in_value(const NbKey *key, void *value, const char *path, const NbKey **found) {
    const NbList *list = value;
    size_t index = 0;
    *found = key;
    switch (key->type) {
    case NB_KEY_NUMBER: return *path ? NULL : value;
    case NB_KEY_VECTOR:
        return take_index(&path, (size_t)((NbVector *)value)->components, &index) && !*path
                   ? &((NbVector *)value)->at[index]
                   : NULL;
    case NB_KEY_VARIANT:
        return nb_key_find_number(key->variants[((NbVariant *)value)->kind], ((NbVariant *)value)->values,
                                  path, found);
    case NB_KEY_OBJECTS:
        if (!take_index(&path, list->count, &index)) return NULL;
        return nb_key_find_number(key->table, (char *)list->items + index * key->table->size, path, found);
    case NB_KEY_NAMED_NUMBERS:
        for (const NbNamedNumbers *items = list->items; index < list->count; index++) {
            if (take_name(&path, items[index].name)) return find_in_numbers(&items[index].numbers, path);
        }
        return NULL;
    default: return NULL;
    }
}

double *nb_key_find_number(const NbTable *table, void *values, const char *path, const NbKey **found) {
    for (const NbKey *key = table->keys; values && key->name; key++) {
        if (take_name(&path, key->name)) return find_in_value(key, (char *)values + key->offset, path, found);
    }
    return NULL;
}

// NOLINTEND(misc-no-recursion)
