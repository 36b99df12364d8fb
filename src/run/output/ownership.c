#include "run/output/ownership.h"

#include "base/limits.h"
#include "base/text_file.h"
#include "io/snapshots/checkpoint.h"
#include "io/snapshots/series.h"
#include "run/output/captures.h"
#include "run/output/recorder.h"
#include "run/output/stats.h"
#include "run/output/summary.h"
#include "solids/solid.h"

#include <stdlib.h>
#include <string.h>

const char *const nb_series_stems[NB_SERIES_COUNT] = {
    [NB_SOLID] = "solids", [NB_MOBILE] = "particles", [NB_HEAT_MAPS] = "heat_map",
    [NB_GRIDS] = "grid",   [NB_LINES] = "lines",      [NB_ELASTIC] = "elastic"};

/* A run that is half removed must not be taken for one to resume, and a file goes before that which vouches
 * for it. */
const char *const nb_single_files[] = {NB_SUMMARY_FILE,
                                       NB_PREVIOUS_CHECKPOINT_FILE,
                                       NB_CHECKPOINT_FILE,
                                       NB_PROBES_FILE,
                                       NB_CAPTURES_FILE,
                                       NB_SWEEP_FILE,
                                       NB_FAILURES_FILE,
                                       NB_SCENARIO_FILE,
                                       NULL};

static bool is(const char *name, const char *other) {
    return strcmp(name, other) == 0;
}

/* Or -1. */
static int series_of(const char *name) {
    int k = NB_SERIES_COUNT - 1;
    while (k >= 0 && !nb_series_owns(nb_series_stems[k], name)) k--;
    return k;
}

bool nb_is_output_name(const char *name) {
    for (const char *const *single = nb_single_files; *single; single++) {
        if (is(name, *single)) return true;
    }
    return is(name, NB_STATS_FILE) || is(name, NB_JOURNAL_FILE) || series_of(name) >= 0;
}

bool nb_scenario_claims(const NbScenario *scenario, const char *name) {
    const NbOutputOptions *output = &scenario->config.output;
    int series = series_of(name);
    if (is(name, NB_SWEEP_FILE) || is(name, NB_FAILURES_FILE)) return scenario->sweep != NULL;
    if (series < 0) return nb_is_output_name(name);
    if (series == NB_HEAT_MAPS && !output->heat_map) return false;
    if (series == NB_GRIDS && !output->grid && scenario->scene.shown_grid_bytes == 0) return false;
    if (series == NB_LINES && scenario->config.lines.count == 0) return false;
    if (series == NB_ELASTIC && !nb_solids_of(&scenario->scene)->are_elastic) return false;
    return (double)nb_series_number(nb_series_stems[series], name) <= nb_scenario_snapshots(scenario);
}

/* Anyone's table may start with "time", so the folder's own scenario must have had probes. */
static bool had_probes(const char *folder) {
    NbError ignored;
    NbPath path;
    char *text = NULL;
    bool found = nb_path_join(folder, NB_SCENARIO_FILE, &path, &ignored) == NB_OK &&
                 nb_read_text_file(path.text, SIZE_MAX, &text, &ignored) == NB_OK &&
                 strstr(text, "\"probes\"") != NULL;
    free(text);
    return found;
}

/* One that does not open is a damaged one. */
static bool is_checkpoint(const char *path) {
    NbH5File *file = NULL;
    if (nb_file_has_words(path, "nbsim_version", true)) return true;
    if (nb_h5_open(path, &file, &(NbError){0}) != NB_OK) return nb_is_plain_file(path);
    bool found = nb_h5_integer(file, "/", "format_version", 0) > 0;
    nb_h5_close(file);
    return found;
}

bool nb_wrote_file(const char *folder, const char *name) {
    NbPath path;
    if (nb_path_join(folder, name, &path, &(NbError){0}) != NB_OK) return false;
    int series = series_of(name);
    if (series >= 0) return nb_series_wrote(nb_series_stems[series], name, path.text);
    if (is(name, NB_SUMMARY_FILE)) return nb_file_has_words(path.text, "nbsim_version", true);
    if (is(name, NB_STATS_FILE)) return nb_file_has_words(path.text, NB_STATS_MARK, true);
    if (is(name, NB_JOURNAL_FILE)) return nb_file_has_words(path.text, NB_JOURNAL_MARK, true);
    if (is(name, NB_PROBES_FILE)) return nb_file_has_words(path.text, "time,", false) && had_probes(folder);
    if (is(name, NB_CAPTURES_FILE)) return nb_file_has_words(path.text, "time,prey,prey_species,", false);
    if (is(name, NB_FAILURES_FILE)) return nb_file_has_words(path.text, NB_FAILURES_HEADER, false);
    if (is(name, NB_SWEEP_FILE))
        return nb_file_exists(folder, NB_JOURNAL_FILE) && nb_file_has_words(path.text, ",status", true);
    if (is(name, NB_SCENARIO_FILE)) return nb_is_plain_file(path.text);
    return (is(name, NB_CHECKPOINT_FILE) || is(name, NB_PREVIOUS_CHECKPOINT_FILE)) &&
           is_checkpoint(path.text);
}

bool nb_marks_folder(const char *folder, const char *name) {
    NbPath path;
    if (is(name, NB_CHECKPOINT_FILE) || is(name, NB_PREVIOUS_CHECKPOINT_FILE))
        return nb_path_join(folder, name, &path, &(NbError){0}) == NB_OK &&
               nb_file_has_words(path.text, "nbsim_version", true);
    bool is_distinct = is(name, NB_SUMMARY_FILE) || is(name, NB_STATS_FILE) || is(name, NB_JOURNAL_FILE) ||
                       series_of(name) >= 0;
    return is_distinct && nb_wrote_file(folder, name);
}
