#include "base/names.h"

#include <string.h>

NbStatus nb_find_named(NbList list, size_t item_size, const char *noun, const char *key, const char *name,
                       size_t *index, NbError *error) {
    NbSuggestion suggestion = {.word = name};
    size_t found = 0;
    for (size_t k = 0; k < list.count; k++) {
        const char *own = *(const char *const *)((const char *)list.items + k * item_size);
        if (own && strcmp(own, name) == 0 && found++ == 0) *index = k;
    }
    if (found == 1) return NB_OK;
    if (found > 1)
        return nb_fail(error, NB_BAD_INPUT, "%s is \"%s\", and two %ss have that name; rename one", key,
                       nb_excerpt(name).text, noun);
    nb_error_set(error, "%s is \"%s\", but no %s has that name", key, nb_excerpt(name).text, noun);
    for (size_t k = 0; k < list.count; k++) {
        const char *own = *(const char *const *)((const char *)list.items + k * item_size);
        if (own) nb_suggest(&suggestion, own);
    }
    if (suggestion.best) nb_error_append(error, "; did you mean \"%s\"?", nb_excerpt(suggestion.best).text);
    return NB_BAD_INPUT;
}
