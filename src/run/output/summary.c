#include "run/output/summary.h"

#include "base/files.h"
#include "base/limits.h"
#include "base/text_file.h"
#include "base/version.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    int64_t format_version;
    const char *nbsim_version, *status, *error, *device;
    int64_t steps, particles, solid_particles, removed, rebuilds, snapshots, device_bytes, verified;
    double time, step_seconds, viscosity, numerical_viscosity;
    int64_t born, captured, entered, exited, members, members_ended, members_failed;
    int64_t ranks, sent_bytes, sent_messages, collectives;
    double imbalance, worst_imbalance;
    NbList warnings, averages;
} Summary;

static const NbKey summary_keys[] = {{NB_KEY(Summary, format_version, INTEGER)},
                                     {NB_KEY(Summary, nbsim_version, TEXT)},
                                     {NB_KEY(Summary, status, TEXT)},
                                     {NB_KEY(Summary, error, TEXT)},
                                     {NB_KEY(Summary, warnings, TEXTS)},
                                     {NB_KEY(Summary, steps, INTEGER)},
                                     {NB_KEY(Summary, time, NUMBER)},
                                     {NB_KEY(Summary, particles, INTEGER)},
                                     {NB_KEY(Summary, solid_particles, INTEGER)},
                                     {NB_KEY(Summary, removed, INTEGER)},
                                     {NB_KEY(Summary, born, INTEGER)},
                                     {NB_KEY(Summary, captured, INTEGER)},
                                     {NB_KEY(Summary, entered, INTEGER)},
                                     {NB_KEY(Summary, exited, INTEGER)},
                                     {NB_KEY(Summary, members, INTEGER)},
                                     {NB_KEY(Summary, members_ended, INTEGER)},
                                     {NB_KEY(Summary, members_failed, INTEGER)},
                                     {NB_KEY(Summary, viscosity, NUMBER)},
                                     {NB_KEY(Summary, numerical_viscosity, NUMBER)},
                                     {NB_KEY(Summary, rebuilds, INTEGER)},
                                     {NB_KEY(Summary, verified, INTEGER)},
                                     {NB_KEY(Summary, snapshots, INTEGER)},
                                     {NB_KEY(Summary, device, TEXT)},
                                     {NB_KEY(Summary, device_bytes, INTEGER)},
                                     {NB_KEY(Summary, ranks, INTEGER)},
                                     {NB_KEY(Summary, imbalance, NUMBER)},
                                     {NB_KEY(Summary, worst_imbalance, NUMBER)},
                                     {NB_KEY(Summary, sent_bytes, INTEGER)},
                                     {NB_KEY(Summary, sent_messages, INTEGER)},
                                     {NB_KEY(Summary, collectives, INTEGER)},
                                     {NB_KEY(Summary, step_seconds, NUMBER)},
                                     {NB_KEY(Summary, averages, OBJECTS), .table = &nb_statistics_table},
                                     {0}};

void nb_summary_read(const char *folder, NbProgress *reached) {
    NbError ignored;
    NbPath path;
    char *text = NULL;
    NbJson *json = NULL;
    if (nb_path_join(folder, NB_SUMMARY_FILE, &path, &ignored) == NB_OK &&
        nb_read_text_file(path.text, NB_MAX_SCENARIO_BYTES, &text, &ignored) == NB_OK &&
        nb_json_parse_in_place(text, &json, &ignored) == NB_OK &&
        fabs(nb_json_number(json, "steps")) <= NB_LARGEST_INTEGER) {
        const char *status = nb_json_text(json, "status");
        reached->steps = (int64_t)nb_json_number(json, "steps");
        reached->time = nb_json_number(json, "time");
        reached->finished = status && strcmp(status, "finished") == 0;
    }
    nb_json_destroy(json);
    free(text);
}

NbStatus nb_summary_write(const char *folder, const NbScenario *scenario, const NbOutcome *outcome,
                          NbError *error) {
    const NbProgress *progress = outcome->progress;
    bool averages = outcome->recorder && outcome->recorder->averages;
    static const NbTable table = {NULL, summary_keys, sizeof(Summary)};
    Summary summary = {.format_version = NB_FORMAT_VERSION,
                       .nbsim_version = nbsim_version(),
                       .status = outcome->failure     ? "failed"
                                 : progress->finished ? "finished"
                                                      : "stopped",
                       .error = outcome->failure,
                       .device = outcome->device,
                       .steps = progress->steps,
                       .particles = (int64_t)progress->particles,
                       .solid_particles = (int64_t)scenario->scene.wall_count,
                       .removed = (int64_t)progress->removed,
                       .born =
                           scenario->setup.plan.breeds || progress->born ? (int64_t)progress->born : NB_UNSET,
                       .captured = scenario->setup.plan.captures ? (int64_t)progress->captured : NB_UNSET,
                       .entered = scenario->setup.plan.holds ? (int64_t)progress->entered : NB_UNSET,
                       .exited = scenario->setup.plan.holds ? (int64_t)progress->exited : NB_UNSET,
                       .rebuilds = (int64_t)progress->rebuilds,
                       .verified = (int64_t)progress->verified,
                       .snapshots = (int64_t)progress->snapshots,
                       .device_bytes = (int64_t)progress->device_bytes,
                       .time = progress->time,
                       .step_seconds = progress->step_seconds};
    bool is_shared = scenario->scene.ranks != NULL;
    summary.ranks = nb_rank_count(scenario->ranks);
    summary.imbalance = is_shared ? progress->imbalance : NAN;
    summary.worst_imbalance = is_shared ? progress->worst_imbalance : NAN;
    summary.sent_bytes = is_shared ? (int64_t)progress->sent_bytes : NB_UNSET;
    summary.sent_messages = is_shared ? (int64_t)progress->sent_messages : NB_UNSET;
    summary.collectives = is_shared ? (int64_t)progress->collectives : NB_UNSET;
    bool is_sweep = progress->members > 0;
    bool is_fluid = !is_sweep && scenario->scene.masses[0] > 0;
    summary.viscosity = is_fluid ? scenario->scene.viscosity : NAN;
    summary.numerical_viscosity = is_fluid ? scenario->scene.numerical_viscosity : NAN;
    summary.members = is_sweep ? (int64_t)progress->members : NB_UNSET;
    summary.members_ended = is_sweep ? (int64_t)progress->members_ended : NB_UNSET;
    summary.members_failed = is_sweep ? (int64_t)progress->members_failed : NB_UNSET;
    NbStatistics *rows = averages ? calloc(scenario->columns.count, sizeof *rows) : NULL;
    if (averages && !rows) return nb_fail_memory(error);
    summary.averages = (NbList){rows, scenario->columns.count};
    for (size_t k = 0; rows && k < scenario->columns.count; k++)
        rows[k] = nb_recorder_statistics(outcome->recorder, outcome->member, k);
    NbWarnings all = {0};
    nb_warnings_gather(&all, scenario, outcome->warnings);
    summary.warnings = (NbList){all.count ? (void *)all.messages : &all, all.count};
    NbText text = {0};
    nb_json_write(&text, &table, &summary, 0);
    NbStatus status = nb_write_text_file(folder, NB_SUMMARY_FILE, &text, error);
    nb_text_free(&text);
    nb_warnings_free(&all);
    free(rows);
    return status;
}
