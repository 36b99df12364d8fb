/* Loading a scenario or a sweep of them from a file or a text. */
#include "base/checksum.h"
#include "base/limits.h"
#include "base/text_file.h"
#include "run/scenario/building.h"
#include "run/scenario/idle_keys.h"
#include "run/scenario/sweep.h"
#include "scene/phases.h"

#include <stdlib.h>
#include <string.h>

/* Ranks with different scenarios would not make the same calls. */
static NbStatus check_same_on_all_ranks(const char *text, const NbScenarioSource *source, NbError *error) {
    if (!source->ranks) return NB_OK;
    NbChecksum sum = {0};
    nb_checksum_add(&sum, text, strlen(text));
    for (size_t k = 0; k < source->setting_count; k++)
        nb_checksum_add(&sum, source->settings[k], strlen(source->settings[k]) + 1);
    NbReduction all = {{(double)sum.crc32, -(double)sum.crc32}};
    NB_TRY(nb_ranks_reduce(source->ranks, &all, error));
    if (all.most[0] == -all.most[1]) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "the ranks do not all have the same scenario and settings; give them one file on a shared "
                   "file system, or set NBSIM_MPI=off for separate runs");
}

static NbStatus load_text(char *text, const NbScenarioSource *source, const char *path, NbScenario **scenario,
                          NbError *error) {
    NbJson *json = NULL;
    NB_TRY(check_same_on_all_ranks(text, source, error));
    NB_TRY(nb_json_parse_in_place(text, &json, error));
    NbProblems problems = {0};
    for (size_t k = 0; k < source->setting_count; k++) {
        const char *setting = source->settings[k];
        if (nb_problems_note(&problems, nb_json_check_deletion(json, &nb_config_table, setting, error),
                             error))
            nb_problems_note(&problems, nb_json_set(json, setting, error), error);
    }
    NbStatus status = nb_problems_report(&problems, error);
    if (status == NB_OK && nb_json_has(json, "sweep")) {
        NB_TRY(nb_sweep_load(json, source, path, scenario, error));
        return nb_check_swept_keys(*scenario, (*scenario)->sweep->axes, source, error);
    }
    if (status == NB_OK) status = nb_scenario_from_json(json, source, path, scenario, error);
    if (status == NB_OK) nb_warn_of_idle_options(*scenario, source);
    nb_json_destroy(json);
    return status;
}

static NbStatus load(const NbScenarioSource *source, NbScenario **scenario, NbError *error) {
    const char *path = source->path ? source->path : "scenario";
    char *text = source->json ? strdup(source->json) : NULL;
    if (!source->json) NB_TRY(nb_read_text_file(path, NB_MAX_SCENARIO_BYTES, &text, error));
    NbStatus status = text ? load_text(text, source, path, scenario, error) : nb_fail_memory(error);
    if (status != NB_OK) nb_error_prefix(error, "%s", path);
    free(text);
    return status;
}

NbStatus nbsim_scenario_load(const NbScenarioSource *source, NbScenario **scenario, NbError *error) {
    NbScenario *loaded = NULL;
    NbStatus status = nb_ranks_agree(source->ranks, load(source, &loaded, error), error);
    if (status == NB_OK) {
        *scenario = loaded;
    } else {
        nbsim_scenario_destroy(loaded);
    }
    return status;
}

void nbsim_scenario_destroy(NbScenario *scenario) {
    if (!scenario) return;
    nb_sweep_destroy(scenario->sweep);
    nb_scene_free(&scenario->scene);
    nb_arena_free(&scenario->arena);
    free(scenario);
}
