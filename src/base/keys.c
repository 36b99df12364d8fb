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

static double *find_in_value(const NbKey *key, void *value, const char *path, int components,
                             const NbKey **found) {
    const NbList *list = value;
    size_t index = 0;
    *found = key;
    switch (key->type) {
    case NB_KEY_NUMBER: return *path ? NULL : value;
    case NB_KEY_VECTOR:
        if (((NbVector *)value)->components == 0) *(NbVector *)value = (NbVector){.components = components};
        return take_index(&path, (size_t)((NbVector *)value)->components, &index) && !*path
                   ? &((NbVector *)value)->at[index]
                   : NULL;
    case NB_KEY_VARIANT:
        return nb_key_give_number(key->variants[((NbVariant *)value)->kind], ((NbVariant *)value)->values,
                                  path, components, found);
    case NB_KEY_OBJECTS:
        if (!take_index(&path, list->count, &index)) return NULL;
        return nb_key_give_number(key->table, (char *)list->items + index * key->table->size, path,
                                  components, found);
    case NB_KEY_NAMED_NUMBERS:
        for (const NbNamedNumbers *items = list->items; index < list->count; index++) {
            if (take_name(&path, items[index].name)) return find_in_numbers(&items[index].numbers, path);
        }
        return NULL;
    default: return NULL;
    }
}

double *nb_key_give_number(const NbTable *table, void *values, const char *path, int components,
                           const NbKey **found) {
    for (const NbKey *key = table->keys; values && key->name; key++) {
        if (take_name(&path, key->name))
            return find_in_value(key, (char *)values + key->offset, path, components, found);
    }
    return NULL;
}

/* ---- Copying. Each of these makes what a value points to its own, and is false if memory runs out. ---- */

static bool own_items(void **items, size_t count, size_t size, NbArena *arena) {
    if (!*items) return true;
    void *copy = nb_arena_allocate(arena, count, size);
    *items = copy ? memcpy(copy, *items, count * size) : NULL;
    return copy != NULL;
}

static bool own_numbers(NbNumbers *numbers, NbArena *arena) {
    void *values = numbers->values;
    bool whole = own_items(&values, numbers->count, sizeof(double), arena);
    numbers->values = values;
    return whole;
}

static bool own_members(const NbTable *table, void *values, NbArena *arena);

static bool own_objects(const NbTable *table, void **items, size_t count, NbArena *arena) {
    bool whole = own_items(items, count, table->size, arena);
    for (size_t k = 0; whole && *items && k < count; k++)
        whole = own_members(table, (char *)*items + k * table->size, arena);
    return whole;
}

static bool own_variant(const NbKey *key, NbVariant *variant, NbArena *arena) {
    return !variant->values || own_objects(key->variants[variant->kind], &variant->values, 1, arena);
}

static bool own_value(const NbKey *key, void *value, NbArena *arena) {
    NbList *list = value;
    bool whole = true;
    switch (key->type) {
    case NB_KEY_NUMBERS: return own_numbers(value, arena);
    case NB_KEY_OBJECT: return own_members(key->table, value, arena);
    case NB_KEY_OPTIONAL_OBJECT: return own_objects(key->table, (void **)value, 1, arena);
    case NB_KEY_OBJECTS: return own_objects(key->table, &list->items, list->count, arena);
    case NB_KEY_VARIANT: return own_variant(key, value, arena);
    case NB_KEY_VARIANTS:
        whole = own_items(&list->items, list->count, sizeof(NbVariant), arena);
        for (size_t k = 0; whole && list->items && k < list->count; k++)
            whole = own_variant(key, (NbVariant *)list->items + k, arena);
        return whole;
    case NB_KEY_NAMED_NUMBERS:
        whole = own_items(&list->items, list->count, sizeof(NbNamedNumbers), arena);
        for (size_t k = 0; whole && list->items && k < list->count; k++)
            whole = own_numbers(&((NbNamedNumbers *)list->items)[k].numbers, arena);
        return whole;
    default: return true;
    }
}

static bool own_members(const NbTable *table, void *values, NbArena *arena) {
    bool whole = true;
    for (const NbKey *key = table->keys; whole && key->name; key++)
        whole = key->is_free_form || own_value(key, (char *)values + key->offset, arena);
    return whole;
}

void *nb_keys_copy(const NbTable *table, const void *values, NbArena *arena) {
    void *copy = (void *)values;
    return own_objects(table, &copy, 1, arena) ? copy : NULL;
}

// NOLINTEND(misc-no-recursion)
