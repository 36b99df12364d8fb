/* The scenarios of configs/, which are built in. */
#include "base/embedded.h"
#include "io/json/json.h"

#include <stdio.h>
#include <string.h>

bool nbsim_example_at(size_t index, NbExample *example) {
    const NbEmbeddedFile *file = nb_example_files;
    for (; file->name && index > 0; index--) file++;
    if (!file->name) return false;

    *example = (NbExample){.json = file->text};
    snprintf(example->name, sizeof example->name, "%.*s", (int)strcspn(file->name, "."), file->name);
    NbJson *json = NULL;
    NbError error;
    const char *description =
        nb_json_parse(file->text, &json, &error) == NB_OK ? nb_json_text(json, "description") : NULL;
    if (description) snprintf(example->description, sizeof example->description, "%s", description);
    nb_json_destroy(json);
    return true;
}

NbStatus nbsim_find_example(const char *name, NbExample *example, NbError *error) {
    nb_error_set(error, "there is no example named '%s'; the examples are:", name);
    NbExample candidate;
    for (size_t k = 0; nbsim_example_at(k, &candidate); k++) {
        if (strcmp(candidate.name, name) == 0) {
            *example = candidate;
            return NB_OK;
        }
        nb_error_append(error, "%s %s", k ? "," : "", candidate.name);
    }
    return NB_BAD_INPUT;
}
