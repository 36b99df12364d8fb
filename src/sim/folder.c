#include "sim/folder.h"

#include "base/files.h"
#include "base/version.h"
#include "sim/gauges.h"
#include "sim/heat_map.h"
#include "sim/stats.h"
#include "snapshot/series.h"
#include "json/json.h"

#include <dirent.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define SCENARIO_FILE "scenario.json"
#define SUMMARY_FILE "summary.json"

const char *const nb_set_stems[NB_SET_COUNT] = {[NB_SOLID] = "solids", [NB_MOBILE] = "particles"};

static bool belongs_to_a_run(const char *entry) {
    char name[NAME_MAX + 1];
    size_t length = (size_t)snprintf(name, sizeof name, "%s", entry), suffix = strlen(NB_PARTIAL_SUFFIX);
    if (length > suffix && strcmp(name + length - suffix, NB_PARTIAL_SUFFIX) == 0)
        name[length - suffix] = '\0';
    return strcmp(name, SCENARIO_FILE) == 0 || strcmp(name, SUMMARY_FILE) == 0 ||
           strcmp(name, NB_STATS_FILE) == 0 || strcmp(name, NB_PROBES_FILE) == 0 ||
           nb_series_owns(NB_HEAT_MAP_STEM, name) || nb_series_owns(nb_set_stems[NB_SOLID], name) ||
           nb_series_owns(nb_set_stems[NB_MOBILE], name);
}

typedef NbStatus (*Visitor)(const char *path, const void *context, NbError *error);

/* A folder that cannot be listed has no files here; writing to it will say why. */
static NbStatus visit_run_files(const char *folder, Visitor visit, const void *context, NbError *error) {
    DIR *listing = opendir(folder);
    if (!listing) return NB_OK;
    NbStatus status = NB_OK;
    for (const struct dirent *entry = NULL; status == NB_OK && (entry = readdir(listing));) {
        if (!belongs_to_a_run(entry->d_name)) continue;
        NbPath path;
        status = nb_path_join(folder, entry->d_name, &path, error);
        if (status == NB_OK) status = visit(path.text, context, error);
    }
    closedir(listing);
    return status;
}

static NbStatus refuse_input(const char *path, const void *scenario, NbError *error) {
    if (!nb_scenario_reads_file(scenario, path)) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "'%s' is an input of this run, and its output would replace it; choose another folder with "
        "--output",
        path);
}

static NbStatus refuse_run(const char *path, const void *folder, NbError *error) {
    (void)path;
    return nb_fail(error, NB_BAD_INPUT,
                   "'%s' already holds a run; add --overwrite to replace it, or choose another folder with "
                   "--output",
                   (const char *)folder);
}

static NbStatus remove_file(const char *path, const void *context, NbError *error) {
    (void)context;
    return unlink(path) == 0 ? NB_OK : nb_fail_os(error, NB_WRITE_FAILED, errno, "cannot remove '%s'", path);
}

NbStatus nb_folder_check(const char *folder, const NbScenario *scenario, bool overwrite, NbError *error) {
    if (!*folder) return nb_fail(error, NB_BAD_INPUT, "the output folder's name is empty");
    NB_TRY(visit_run_files(folder, refuse_input, scenario, error));
    return overwrite ? NB_OK : visit_run_files(folder, refuse_run, folder, error);
}

static NbStatus write_json(const char *folder, const char *name, const NbTable *table, const void *values,
                           int dimensions, NbError *error) {
    NbText text = {0};
    nb_json_write(&text, table, values, dimensions);
    NbStatus status = nb_write_text_file(folder, name, &text, error);
    nb_text_free(&text);
    return status;
}

NbStatus nb_folder_start(const char *folder, const NbScenario *scenario, NbError *error) {
    NB_TRY(nb_make_folders(folder, error));
    NB_TRY(visit_run_files(folder, remove_file, NULL, error));
    return write_json(folder, SCENARIO_FILE, &nb_config_table, &scenario->config,
                      scenario->scene.space.dimensions, error);
}

typedef struct {
    int64_t format_version;
    const char *nbsim_version, *status, *error, *device;
    int64_t steps, particles, solid_particles, removed, rebuilds, snapshots, device_bytes, verified;
    double time, step_seconds;
} Summary;

static const NbKey summary_keys[] = {{NB_KEY(Summary, format_version, INTEGER)},
                                     {NB_KEY(Summary, nbsim_version, TEXT)},
                                     {NB_KEY(Summary, status, TEXT)},
                                     {NB_KEY(Summary, error, TEXT)},
                                     {NB_KEY(Summary, steps, INTEGER)},
                                     {NB_KEY(Summary, time, NUMBER)},
                                     {NB_KEY(Summary, particles, INTEGER)},
                                     {NB_KEY(Summary, solid_particles, INTEGER)},
                                     {NB_KEY(Summary, removed, INTEGER)},
                                     {NB_KEY(Summary, rebuilds, INTEGER)},
                                     {NB_KEY(Summary, verified, INTEGER)},
                                     {NB_KEY(Summary, snapshots, INTEGER)},
                                     {NB_KEY(Summary, device, TEXT)},
                                     {NB_KEY(Summary, device_bytes, INTEGER)},
                                     {NB_KEY(Summary, step_seconds, NUMBER)},
                                     {0}};

NbStatus nb_folder_write_summary(const char *folder, const NbScenario *scenario, const NbProgress *progress,
                                 const char *device, const char *failure, NbError *error) {
    static const NbTable table = {NULL, summary_keys, sizeof(Summary)};
    const char *outcome = progress->finished ? "finished" : "stopped";
    Summary summary = {.format_version = NB_FORMAT_VERSION,
                       .nbsim_version = nbsim_version(),
                       .status = failure ? "failed" : outcome,
                       .error = failure,
                       .device = device,
                       .steps = progress->steps,
                       .particles = (int64_t)progress->particles,
                       .solid_particles = (int64_t)scenario->scene.points[NB_SOLID].count,
                       .removed = (int64_t)progress->removed,
                       .rebuilds = (int64_t)progress->rebuilds,
                       .verified = (int64_t)progress->verified,
                       .snapshots = (int64_t)progress->snapshots,
                       .device_bytes = (int64_t)progress->device_bytes,
                       .time = progress->time,
                       .step_seconds = progress->step_seconds};
    return write_json(folder, SUMMARY_FILE, &table, &summary, 0, error);
}
