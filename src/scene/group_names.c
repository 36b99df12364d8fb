#include "scene/group_names.h"

#include <stdlib.h>
#include <string.h>

typedef const NbGroup *Named;

static int compare_names(const void *a, const void *b) {
    return strcmp((*(const Named *)a)->name, (*(const Named *)b)->name);
}

NbStatus nb_sort_groups(NbScene *scene, NbError *error) {
    Named *named = nb_arena_allocate(&scene->arena, scene->groups.count, sizeof(Named));
    if (!named) return nb_fail_memory(error);
    size_t count = 0;
    for (size_t k = 0; k < scene->groups.count; k++) {
        if (nb_scene_group(scene, k)->name) named[count++] = nb_scene_group(scene, k);
    }
    qsort(named, count, sizeof(Named), compare_names);
    scene->named_groups = (NbList){named, count};
    return NB_OK;
}

/* Gives 0, 1, or 2 for any more. */
static size_t count_named(const NbScene *scene, const char *name, size_t *index) {
    if (scene->named_groups.count == 0) return 0;
    const Named *first = scene->named_groups.items, wanted = &(NbGroup){name};
    const Named *at = bsearch(&wanted, first, scene->named_groups.count, sizeof(Named), compare_names);
    if (!at) return 0;
    *index = (size_t)(*at - nb_scene_group(scene, 0));
    bool repeats = (at > first && compare_names(at - 1, at) == 0) ||
                   (at + 1 < first + scene->named_groups.count && compare_names(at + 1, at) == 0);
    return repeats ? 2 : 1;
}

static NbStatus find_group(const NbScene *scene, const char *name, size_t *index, NbError *error) {
    size_t found = count_named(scene, name, index);
    if (found == 0 && *name && !name[strspn(name, "0123456789")]) {
        *index = strtoul(name, NULL, 10);
        found = *index < scene->groups.count;
    }
    if (found == 1) return NB_OK;
    NbSuggestion suggestion = {.word = name};
    for (size_t k = 0; k < scene->groups.count; k++) {
        if (nb_scene_group(scene, k)->name) nb_suggest(&suggestion, nb_scene_group(scene, k)->name);
    }
    nb_error_set(error, found ? "two groups have that name; rename one"
                              : "no group in particles has that name or index");
    if (!found && suggestion.best)
        nb_error_append(error, "; did you mean \"%s\"?", nb_excerpt(suggestion.best).text);
    return NB_BAD_INPUT;
}

NbStatus nb_find_group(const NbScene *scene, const char *key, const char *name, NbText *warnings,
                       size_t *index, NbError *error) {
    NbError reason;
    if (find_group(scene, name, index, &reason) != NB_OK)
        return nb_fail(error, NB_BAD_INPUT, "%s is \"%s\", but %s", key, nb_excerpt(name).text,
                       reason.message);
    const NbGroup *group = nb_scene_group(scene, *index);
    if (warnings && !scene->scale.species_change &&
        (group->count == 0 || (group->positions.items && group->positions.count == 0)))
        nb_text_add(warnings, "%s is \"%s\", which is empty: that group has no particles\n", key,
                    nb_excerpt(name).text);
    return NB_OK;
}
