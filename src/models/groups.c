/* Finding the group of particles that a key names. */
#include "models/model.h"

#include <stdlib.h>
#include <string.h>

typedef const NbGroupFacts *Named;

static int compare_names(const void *a, const void *b) {
    return strcmp((*(const Named *)a)->name, (*(const Named *)b)->name);
}

NbStatus nb_sort_groups(NbSceneFacts *facts, NbArena *arena, NbError *error) {
    facts->named_groups = nb_arena_allocate(arena, facts->group_count, sizeof(Named));
    if (!facts->named_groups) return nb_fail_memory(error);
    facts->named_group_count = 0;
    for (size_t k = 0; k < facts->group_count; k++) {
        if (facts->groups[k].name) facts->named_groups[facts->named_group_count++] = &facts->groups[k];
    }
    qsort(facts->named_groups, facts->named_group_count, sizeof(Named), compare_names);
    return NB_OK;
}

/* Gives 0, 1, or 2 for any more. */
static size_t count_named(const NbSceneFacts *facts, const char *name, size_t *index) {
    if (facts->named_group_count == 0) return 0;
    const Named *first = facts->named_groups, wanted = &(NbGroupFacts){name};
    const Named *at = bsearch(&wanted, first, facts->named_group_count, sizeof(Named), compare_names);
    if (!at) return 0;
    *index = (size_t)(*at - facts->groups);
    bool repeats = (at > first && compare_names(at - 1, at) == 0) ||
                   (at + 1 < first + facts->named_group_count && compare_names(at + 1, at) == 0);
    return repeats ? 2 : 1;
}

static NbStatus find_group(const NbSceneFacts *facts, const char *name, size_t *index, NbError *error) {
    size_t found = count_named(facts, name, index);
    if (found == 0 && *name && !name[strspn(name, "0123456789")]) {
        *index = strtoul(name, NULL, 10);
        found = *index < facts->group_count;
    }
    if (found == 1) return NB_OK;
    NbSuggestion suggestion = {.word = name};
    for (size_t k = 0; k < facts->group_count; k++) {
        if (facts->groups[k].name) nb_suggest(&suggestion, facts->groups[k].name);
    }
    nb_error_set(error, found ? "two groups have that name; rename one"
                              : "no group in particles has that name or index");
    if (!found && suggestion.best)
        nb_error_append(error, "; did you mean \"%s\"?", nb_excerpt(suggestion.best).text);
    return NB_BAD_INPUT;
}

NbStatus nb_find_group(const NbSceneFacts *facts, const char *key, const char *name, size_t *index,
                       NbError *error) {
    NbError reason;
    if (find_group(facts, name, index, &reason) != NB_OK)
        return nb_fail(error, NB_BAD_INPUT, "%s is \"%s\", but %s", key, nb_excerpt(name).text,
                       reason.message);
    if (facts->warnings && facts->groups[*index].is_empty)
        nb_text_add(facts->warnings, "%s is \"%s\", which is empty: that group has no particles\n", key,
                    nb_excerpt(name).text);
    return NB_OK;
}
