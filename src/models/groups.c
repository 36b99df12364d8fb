/* Finding the group of particles that a key names. */
#include "models/model.h"

#include <stdlib.h>
#include <string.h>

static NbStatus find_group(const NbSceneFacts *facts, const char *name, size_t *index, NbError *error) {
    NbSuggestion suggestion = {.word = name};
    size_t found = 0;
    for (size_t k = 0; k < facts->group_count; k++) {
        if (!facts->groups[k].name) continue;
        nb_suggest(&suggestion, facts->groups[k].name);
        if (strcmp(facts->groups[k].name, name) == 0 && found++ == 0) *index = k;
    }
    if (found == 0 && *name && !name[strspn(name, "0123456789")]) {
        *index = strtoul(name, NULL, 10);
        found = *index < facts->group_count;
    }
    if (found == 1) return NB_OK;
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
