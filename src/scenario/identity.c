#include "scenario/identity.h"

#include <stdlib.h>
#include <string.h>

NbStatus nb_identity_create(NbIdentity *identity, const NbScenario *scenario, NbError *error) {
    *identity = (NbIdentity){scenario};
    nb_json_write(&identity->resolved, &nb_config_table, &scenario->config, scenario->scene.space.dimensions);
    for (const NbNamedFile *input = scenario->inputs; input; input = input->next) identity->input_count++;
    identity->inputs = calloc(identity->input_count + 1, sizeof *identity->inputs);
    if (!identity->inputs || identity->resolved.failed) return nb_fail_memory(error);
    NbChecksum *sum = identity->inputs;
    for (const NbNamedFile *input = scenario->inputs; input; input = input->next)
        *sum++ = nb_file_checksum(input->path, UINT64_MAX);
    return NB_OK;
}

void nb_identity_free(NbIdentity *identity) {
    nb_text_free(&identity->resolved);
    free(identity->inputs);
}

void nb_identity_compare(const NbIdentity *identity, const char *earlier, NbProblems *changes) {
    const char *resolved = nb_text_string(&identity->resolved);
    if (strcmp(earlier, resolved) == 0) return;
    NbError error;
    NbJson *before = NULL, *after = NULL;
    NbStatus status = nb_json_parse(earlier, &before, &error);
    if (status != NB_OK) nb_error_prefix(&error, "its scenario cannot be read");
    if (status == NB_OK) status = nb_json_parse(resolved, &after, &error);
    if (nb_problems_note(changes, status, &error)) nb_json_compare(before, after, &nb_config_table, changes);
    nb_json_destroy(before);
    nb_json_destroy(after);
}

/* They follow from the scenario, but positions mean nothing without them. */
static bool has_same_units(const NbSpace *space, NbState *state) {
    static const NbStateField fields[] = {
        NB_SAVED_ARRAY("origin", NbSpace, box.min), NB_SAVED_ARRAY("unit", NbSpace, unit), {0}};
    NbSpace saved = *space;
    nb_state_fields(state, "space", fields, &saved);
    return nb_distance(saved.unit, space->unit) == 0;
}

void nb_identity_state(const NbIdentity *identity, NbState *state, NbProblems *changes) {
    bool same_units = has_same_units(&identity->scenario->scene.space, state);
    const char *earlier = nb_state_text(state, "scenario", "json", nb_text_string(&identity->resolved));
    NbArray shape = {"inputs", NB_U64, identity->input_count, sizeof(NbChecksum) / sizeof(uint64_t)};
    NbChecksum *sums = nb_state_array(state, "scenario", &shape);
    if (!sums) return;
    if (!state->restoring) {
        memcpy(sums, identity->inputs, shape.rows * sizeof *sums);
        return;
    }
    nb_identity_compare(identity, earlier, changes);
    NbError error;
    if (changes->count == 0 && !same_units)
        nb_problems_note(changes, nb_fail(&error, NB_BAD_INPUT, "its positions are in another unit"), &error);
    /* If the keys do not tell why the counts differ, it is in the included files, which come last. */
    if (shape.rows != identity->input_count && changes->count > 0) return;
    size_t k = 0;
    for (const NbNamedFile *input = identity->scenario->inputs; input && k < shape.rows;
         input = input->next, k++) {
        if (memcmp(&sums[k], &identity->inputs[k], sizeof *sums) == 0) continue;
        nb_problems_note(
            changes, nb_fail(&error, NB_BAD_INPUT, "the contents of '%s' have changed", input->path), &error);
    }
}
