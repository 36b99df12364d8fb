#include "run/output/folder.h"

#include "io/snapshots/checkpoint.h"
#include "run/output/stats.h"
#include "run/output/summary.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statvfs.h>
#include <unistd.h>

static bool is_partial_run_file(const char *entry) {
    char name[NAME_MAX + 1];
    size_t length = (size_t)snprintf(name, sizeof name, "%s", entry), suffix = strlen(NB_PARTIAL_SUFFIX);
    if (length <= suffix || strcmp(name + length - suffix, NB_PARTIAL_SUFFIX) != 0) return false;
    name[length - suffix] = '\0';
    return nb_is_output_name(name);
}

typedef struct {
    NbFolderVisitor visit;
    void *context;
} FolderVisit;

static NbStatus visit_if_numbered(const char *name, const char *path, void *context, NbError *error) {
    const FolderVisit *folders = context;
    return !name[strspn(name, "0123456789")] && nb_is_folder(path)
               ? folders->visit(path, folders->context, error)
               : NB_OK;
}

NbStatus nb_visit_numbered_folders(const char *folder, const char *parent, NbFolderVisitor visit,
                                   void *context, NbError *error) {
    NbPath path;
    NB_TRY(nb_path_join(folder, parent, &path, error));
    return nb_is_folder(path.text)
               ? nb_visit_folder(path.text, visit_if_numbered, &(FolderVisit){visit, context}, error)
               : NB_OK;
}

NbStatus nb_refuse_changes(const char *folder, const NbProblems *changes, NbError *error) {
    if (changes->count == 0) return NB_OK;
    return nb_fail(error, changes->status,
                   "the run in '%s' cannot go on with a changed scenario:\n  %s%s\nUndo that; or start again "
                   "with --overwrite, or in another folder with --output",
                   folder, changes->lines.message, changes->full ? "\n  and more" : "");
}

/* ---- Opening ---- */

typedef struct {
    NbFolder *folder;
    const NbScenario *scenario;
    bool resumes;
    NbPath found; /* any file that the run would remove or replace */
    bool marked;
} Contents;

static NbStatus refuse_stranger(const char *path, NbError *error) {
    return nb_fail(
        error, NB_BAD_INPUT,
        "'%s' has a name that the run needs, and nbsim did not write it; move it, or choose another "
        "folder with --output",
        path);
}

static NbStatus count_file(const char *name, const char *path, void *context, NbError *error) {
    Contents *contents = context;
    NbFolder *folder = contents->folder;
    if (!nb_is_output_name(name) && !is_partial_run_file(name)) return NB_OK;
    bool is_needed = nb_scenario_claims(contents->scenario, name);
    if (nb_scenario_reads_file(contents->scenario, path) &&
        (is_needed || is_partial_run_file(name) || nb_wrote_file(folder->path, name))) {
        folder->keeps_scenario = contents->resumes && strcmp(name, NB_SCENARIO_FILE) == 0;
        if (folder->keeps_scenario) return NB_OK;
        return nb_fail(
            error, NB_BAD_INPUT,
            "'%s' is an input of this run, and its output would replace it; choose another folder with "
            "--output",
            path);
    }
    if (is_partial_run_file(name)) return NB_OK;
    /* A run that goes on sets a changed table aside, and need not open every snapshot that it keeps. */
    bool is_table = strstr(name, ".csv") && !contents->scenario->sweep && strcmp(name, NB_JOURNAL_FILE) != 0;
    if (contents->resumes && contents->marked && strchr(name, '_')) return NB_OK;
    if (!nb_wrote_file(folder->path, name)) {
        bool is_set_aside = contents->resumes && is_table &&
                            (nb_file_exists(folder->path, NB_CHECKPOINT_FILE) ||
                             nb_file_exists(folder->path, NB_PREVIOUS_CHECKPOINT_FILE));
        return is_needed && !is_set_aside ? refuse_stranger(path, error) : NB_OK;
    }
    folder->holds_sweep |= strcmp(name, NB_JOURNAL_FILE) == 0;
    contents->marked = contents->marked || nb_marks_folder(folder->path, name);
    return nb_path_join("", path, &contents->found, error);
}

static NbStatus note_shard(const char *path, void *folder, NbError *error) {
    (void)error;
    ((NbFolder *)folder)->holds_sweep |= nb_file_exists(path, NB_JOURNAL_FILE);
    return NB_OK;
}

static NbStatus check_contents(NbFolder *folder, const NbScenario *scenario, const NbRunOptions *options,
                               NbError *error) {
    Contents contents = {folder, scenario, options->resume};
    NB_TRY(nb_visit_folder(folder->path, count_file, &contents, error));
    NB_TRY(nb_visit_numbered_folders(folder->path, NB_SHARDS_FOLDER, note_shard, folder, error));
    if (!*contents.found.text && !folder->holds_sweep) return NB_OK;
    if (*contents.found.text && !contents.marked) return refuse_stranger(contents.found.text, error);
    if (options->overwrite || options->resume) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "'%s' already holds a run; add --resume to go on with it or --overwrite to replace it, or choose "
        "another folder with --output",
        folder->path);
}

NbStatus nb_folder_name(NbFolder *folder, const NbRunOptions *options, NbError *error) {
    if (!*options->output_directory) return nb_fail(error, NB_BAD_INPUT, "the output folder's name is empty");
    if (options->overwrite && options->resume)
        return nb_fail(error, NB_BAD_INPUT, "--overwrite and --resume exclude each other; keep one");
    folder->path = strdup(options->output_directory);
    if (!folder->path) return nb_fail_memory(error);
    for (size_t end = strlen(folder->path); end > 1 && folder->path[end - 1] == '/';)
        folder->path[--end] = '\0';
    return NB_OK;
}

NbStatus nb_folder_open(NbFolder *folder, const NbScenario *scenario, const NbRunOptions *options,
                        NbError *error) {
    NB_TRY(nb_folder_name(folder, options, error));
    NB_TRY(nb_make_folders(folder->path, &folder->levels_made, error));
    NB_TRY(nb_lock_take(&folder->lock, folder->path, error));
    return check_contents(folder, scenario, options, error);
}

void nb_folder_close(NbFolder *folder) {
    nb_lock_release(&folder->lock);
    for (; folder->levels_made > 0 && rmdir(folder->path) == 0; folder->levels_made--) {
        char *slash = strrchr(folder->path, '/');
        if (slash) *slash = '\0';
    }
    free(folder->path);
}

/* ---- Starting a run in it ---- */

static NbStatus remove_partial(const char *name, const char *path, void *context, NbError *error) {
    (void)context;
    return is_partial_run_file(name) ? nb_remove_file("", path, error) : NB_OK;
}

static NbStatus remove_own(const char *folder, const char *name, NbError *error) {
    return nb_wrote_file(folder, name) ? nb_remove_file(folder, name, error) : NB_OK;
}

typedef struct {
    const char *folder, *suffix;
} Ending;

static NbStatus remove_of_series(const char *name, const char *path, void *context, NbError *error) {
    (void)path;
    const Ending *which = context;
    const char *dot = strrchr(name, '.');
    return dot && strcmp(dot, which->suffix) == 0 ? remove_own(which->folder, name, error) : NB_OK;
}

// NOLINTBEGIN(misc-no-recursion): a sweep has shards, which have members

static NbStatus remove_inner_run(const char *path, void *context, NbError *error) {
    (void)context;
    bool is_ours = nb_wrote_file(path, NB_STATS_FILE) || nb_wrote_file(path, NB_JOURNAL_FILE);
    return is_ours ? nb_folder_remove(path, true, error) : NB_OK;
}

NbStatus nb_folder_remove_ranks(const NbFolder *folder, NbError *error) {
    return nb_visit_numbered_folders(folder->path, NB_RANKS_FOLDER, remove_inner_run, NULL, error);
}

static NbStatus remove_run(const NbFolder *folder, NbError *error) {
    /* First, since a shard that is still running refuses to go. */
    if (folder->holds_sweep) {
        NB_TRY(nb_visit_numbered_folders(folder->path, NB_SHARDS_FOLDER, remove_inner_run, NULL, error));
        NB_TRY(nb_folder_remove_ranks(folder, error));
    }
    for (const char *const *name = nb_single_files; *name; name++) {
        if (!folder->keeps_scenario || strcmp(*name, NB_SCENARIO_FILE) != 0)
            NB_TRY(remove_own(folder->path, *name, error));
    }
    /* The indexes go first, so that none names a file that is gone. */
    NB_TRY(nb_visit_folder(folder->path, remove_of_series, &(Ending){folder->path, ".series"}, error));
    NB_TRY(nb_visit_folder(folder->path, remove_of_series, &(Ending){folder->path, ".hdf"}, error));
    if (folder->holds_sweep)
        NB_TRY(nb_visit_numbered_folders(folder->path, NB_MEMBERS_FOLDER, remove_inner_run, NULL, error));
    /* These go last, since they mark the folder. */
    NB_TRY(remove_own(folder->path, NB_JOURNAL_FILE, error));
    return remove_own(folder->path, NB_STATS_FILE, error);
}

NbStatus nb_folder_clear(NbFolder *folder, bool resumes, NbError *error) {
    folder->levels_made = 0;
    NB_TRY(nb_visit_folder(folder->path, remove_partial, NULL, error));
    return resumes ? nb_remove_file(folder->path, NB_SUMMARY_FILE, error) : remove_run(folder, error);
}

NbStatus nb_folder_remove(const char *path, bool parent_too, NbError *error) {
    NbFolder folder = {strdup(path), .holds_sweep = nb_file_exists(path, NB_JOURNAL_FILE)};
    NbStatus status = folder.path ? nb_lock_take(&folder.lock, path, error) : nb_fail_memory(error);
    if (status == NB_OK) status = nb_folder_clear(&folder, false, error);
    if (status == NB_OK) folder.levels_made = 1 + parent_too;
    nb_folder_close(&folder);
    return status;
}

// NOLINTEND(misc-no-recursion)

NbStatus nb_folder_write_scenario(const NbFolder *folder, const NbText *scenario, NbError *error) {
    return folder->keeps_scenario ? NB_OK
                                  : nb_write_text_file(folder->path, NB_SCENARIO_FILE, scenario, error);
}

double nb_folder_free_bytes(const NbFolder *folder) {
    struct statvfs found;
    if (statvfs(folder->path, &found) != 0 || found.f_blocks == 0) return INFINITY;
    return (double)found.f_bavail * (double)found.f_frsize;
}
