#include "run/scenario/idle_keys.h"

#include <stdio.h>
#include <string.h>

/* The last setting of this key or of a part of it, or NULL. */
static const char *find_setting(const NbScenarioSource *source, const char *key, bool removals_too) {
    for (size_t k = source->setting_count; k-- > 0;) {
        const char *setting = source->settings[k];
        size_t length = strcspn(setting, "=");
        NbShortText path;
        snprintf(path.text, sizeof path.text, "%.*s", (int)length, setting);
        nb_americanize(path.text);
        if (nb_path_lies_within(path.text, key))
            return removals_too || strcmp(setting + length, "=null") != 0 ? setting : NULL;
    }
    return NULL;
}

NbStatus nb_check_overruled_keys(NbScenario *scenario, const NbScenarioSource *source, NbError *error) {
    bool sets_ramps = find_setting(source, "ramps", true) != NULL;
    for (const NbOverruledKey *key = scenario->setup.overruled; key; key = key->next) {
        const char *setting = find_setting(source, key->path, false);
        if (setting && !(key->is_ramped && sets_ramps))
            return nb_fail(error, NB_BAD_INPUT, "--set %s would do nothing: %s", nb_excerpt(setting).text,
                           key->reason);
        if (key->misleads)
            nb_text_add(&scenario->scene.warnings, "%s does nothing: %s\n", nb_excerpt(key->path).text,
                        key->reason);
    }
    return NB_OK;
}

/* These change no result, so they are only warned of; and not if a setting has just turned their feature off.
 */
void nb_warn_of_idle_options(NbScenario *scenario, const NbScenarioSource *source) {
    const NbConfig *config = &scenario->config;
    const NbOutputOptions *output = &config->output;
    const NbSearchOptions *search = &config->neighbors;
    bool no_probes = config->probes.count == 0,
         no_frames = !output->snapshots && !nb_output_has_grids(output);
    const struct {
        const char *key, *cause, *reason;
        bool is_idle;
    } options[] = {
        {"output.probe_interval", "probes", "there are no probes",
         no_probes && !isnan(output->probe_interval)},
        {"output.average_from", "probes", "there are no probes", no_probes && !isnan(output->average_from)},
        {"output.every", "output.snapshots", "output.snapshots is false",
         no_frames && output->every != NB_UNSET},
        {"output.interval", "output.snapshots", "output.snapshots is false",
         no_frames && !isnan(output->interval) && !isnan(config->time.dt)},
        {"output.compress", "output.snapshots", "output.snapshots is false", no_frames && output->compress},
        {"output.fields", "output.snapshots", "output.snapshots is false",
         !output->snapshots && output->fields},
        {"output.checkpoint_every", "output.checkpoints", "output.checkpoints is false",
         !output->checkpoints && output->checkpoint_every != NB_UNSET},
        {"output.members", "sweep", "there is no sweep", output->members},
        {"neighbors.skin", "model.nearest", "with model.nearest there are no lists",
         scenario->scene.scale.nearest && search->skin > 0},
        {"neighbors.update", "neighbors.search", "a hashed grid is always sorted in full",
         search->search == NB_SEARCH_HASH && search->update == NB_UPDATE_INCREMENTAL}};
    for (size_t k = 0; k < NB_COUNT(options); k++) {
        if (options[k].is_idle &&
            (find_setting(source, options[k].key, false) || !find_setting(source, options[k].cause, true)))
            nb_text_add(&scenario->scene.warnings, "%s does nothing: %s\n", options[k].key,
                        options[k].reason);
    }
}

NbStatus nb_check_swept_keys(const NbScenario *first_member, NbList axes, const NbScenarioSource *source,
                             NbError *error) {
    for (const NbJsonAxis *axis = axes.items; axis < (const NbJsonAxis *)axes.items + axes.count; axis++) {
        const char *setting = find_setting(source, axis->path, false);
        if (setting)
            return nb_fail(error, NB_BAD_INPUT,
                           "--set %s: that key is swept; give its values with --set sweep.%s=[...]",
                           nb_excerpt(setting).text, nb_excerpt(axis->path).text);
        for (const NbOverruledKey *key = first_member->setup.overruled; key; key = key->next) {
            if (nb_path_lies_within(axis->path, key->path))
                return nb_fail(error, NB_BAD_INPUT, "sweep: %s would do nothing: %s",
                               nb_excerpt(axis->path).text, key->reason);
        }
    }
    return NB_OK;
}
