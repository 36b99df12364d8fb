#include "run/scenario/identity.h"

#include "run/scenario/building.h"
#include "run/scenario/derived.h"

#include <stdlib.h>
#include <string.h>

static NbStatus resolve(NbIdentity *identity, const NbScenario *scenario, NbError *error) {
    identity->scenario = scenario;
    nb_text_free(&identity->resolved);
    nb_json_write(&identity->resolved, &nb_config_table, &scenario->config, scenario->scene.space.dimensions);
    return identity->resolved.failed ? nb_fail_memory(error) : NB_OK;
}

static NbStatus set_given_keys(NbIdentity *identity, const char *paths, NbError *error) {
    nb_text_free(&identity->given_keys);
    nb_text_add(&identity->given_keys, "%s", paths);
    return identity->given_keys.failed ? nb_fail_memory(error) : NB_OK;
}

NbStatus nb_identity_create(NbIdentity *identity, const NbScenario *scenario, NbError *error) {
    *identity = (NbIdentity){0};
    NB_TRY(resolve(identity, scenario, error));
    NB_TRY(set_given_keys(identity, scenario->given_keys, error));
    for (const NbNamedFile *input = scenario->inputs; input; input = input->next) identity->input_count++;
    identity->inputs = calloc(identity->input_count + 1, sizeof *identity->inputs);
    if (!identity->inputs) return nb_fail_memory(error);
    NbChecksum *sum = identity->inputs;
    for (const NbNamedFile *input = scenario->inputs; input; input = input->next)
        *sum++ = nb_file_checksum(input->path, UINT64_MAX);
    return NB_OK;
}

void nb_identity_free(NbIdentity *identity) {
    nb_text_free(&identity->resolved);
    nb_text_free(&identity->given_keys);
    nb_text_free(&identity->notes);
    nbsim_scenario_destroy(identity->restored);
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

static NbStatus load_again(NbIdentity *identity, NbJson *json, NbError *error) {
    const NbScenario *first = identity->scenario;
    NbScenarioSource source = {first->path, .device = first->scene.device, .ranks = first->scene.ranks};
    NbStatus status = nb_scenario_from_json(json, &source, first->path ? first->path : "scenario",
                                            &identity->restored, error);
    if (status != NB_OK) nb_error_prefix(error, "with the values that the run began with");
    return status == NB_OK ? resolve(identity, identity->restored, error) : status;
}

NbStatus nb_identity_restore_derived(NbIdentity *identity, NbState *state, NbProblems *changes,
                                     NbError *error) {
    NbResolution now = {.given = identity->scenario->given_keys}, earlier = {.given = ""};
    if (nb_state_holds(state, "scenario", "given")) {
        earlier.given = nb_state_text(state, "scenario", "given", NULL);
        NB_TRY(set_given_keys(identity, earlier.given, error));
    }
    const char *saved = nb_state_text(state, "scenario", "json", NULL),
               *resolved = nb_text_string(&identity->resolved);
    /* One that cannot be read is for the comparison to report. */
    if (strcmp(saved, resolved) == 0 || nb_json_parse(saved, &earlier.resolved, error) != NB_OK) return NB_OK;
    NbStatus status = nb_json_parse(resolved, &now.resolved, error);
    if (status == NB_OK) status = nb_derived_restore(now, earlier, &identity->notes, error);
    if (status == NB_OK && *nb_text_string(&identity->notes)) {
        nb_json_compare(earlier.resolved, now.resolved, &nb_config_table, changes);
        if (changes->count == 0) status = load_again(identity, now.resolved, error);
    }
    nb_json_destroy(now.resolved);
    nb_json_destroy(earlier.resolved);
    return status;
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
        nb_state_text(state, "scenario", "given", nb_text_string(&identity->given_keys));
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
