#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static NbStatus make_path(NbPath *path, const char *a, const char *b, const char *c, NbError *error) {
    int length = snprintf(path->text, sizeof path->text, "%s%s%s", a, b, c);
    if (length >= 0 && (size_t)length < sizeof path->text) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "the path '%.80s...' is over %d bytes long", path->text,
                   PATH_MAX - 1);
}

NbStatus nb_path_join(const char *folder, const char *name, NbPath *path, NbError *error) {
    if (name[0] == '/' || folder[0] == '\0' || strcmp(folder, ".") == 0) {
        return make_path(path, name, "", "", error);
    }
    return make_path(path, folder, folder[strlen(folder) - 1] == '/' ? "" : "/", name, error);
}

NbPath nb_path_folder(const char *path) {
    NbPath folder = {"."};
    const char *slash = strrchr(path, '/');
    if (slash)
        snprintf(folder.text, sizeof folder.text, "%.*s", slash == path ? 1 : (int)(slash - path), path);
    return folder;
}

bool nb_same_file(const char *a, const char *b) {
    struct stat first, second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool nb_is_plain_file(const char *path) {
    struct stat found;
    return stat(path, &found) == 0 && S_ISREG(found.st_mode);
}

bool nb_file_has_words(const char *path, const char *words, bool anywhere) {
    char start[4096] = "";
    FILE *file = nb_is_plain_file(path) ? fopen(path, "rb") : NULL;
    size_t length = file ? fread(start, 1, sizeof start - 1, file) : 0;
    if (file) fclose(file);
    for (size_t k = 0; k < length; k++) start[k] = (char)(start[k] ? start[k] : ' ');
    return anywhere ? strstr(start, words) != NULL : strncmp(start, words, strlen(words)) == 0;
}

bool nb_is_folder(const char *path) {
    struct stat found;
    return stat(path, &found) == 0 && S_ISDIR(found.st_mode);
}

bool nb_file_exists(const char *folder, const char *name) {
    NbPath path;
    NbError ignored;
    struct stat found;
    /* When in doubt it is there, so that nothing is thrown away for want of it. */
    return nb_path_join(folder, name, &path, &ignored) != NB_OK || lstat(path.text, &found) == 0 ||
           errno != ENOENT;
}

bool nb_is_newer(const char *path, const char *than) {
    struct stat a, b;
    if (stat(path, &a) != 0 || stat(than, &b) != 0 || !S_ISREG(a.st_mode)) return false;
    return a.st_mtim.tv_sec != b.st_mtim.tv_sec ? a.st_mtim.tv_sec > b.st_mtim.tv_sec
                                                : a.st_mtim.tv_nsec > b.st_mtim.tv_nsec;
}

NbStatus nb_require_readable(const char *path, NbError *error) {
    return access(path, R_OK) == 0 ? NB_OK : nb_fail_os(error, NB_BAD_INPUT, errno, "cannot open '%s'", path);
}

NbStatus nb_remove_file(const char *folder, const char *name, NbError *error) {
    NbPath path;
    NB_TRY(nb_path_join(folder, name, &path, error));
    if (unlink(path.text) == 0 || errno == ENOENT) return NB_OK;
    return nb_fail_os(error, NB_WRITE_FAILED, errno, "cannot remove '%s'", path.text);
}

NbStatus nb_visit_folder(const char *folder, NbFileVisitor visit, void *context, NbError *error) {
    DIR *listing = opendir(folder);
    if (!listing) return nb_fail_os(error, NB_WRITE_FAILED, errno, "cannot list '%s'", folder);
    NbStatus status = NB_OK;
    for (const struct dirent *entry = NULL; status == NB_OK && (entry = readdir(listing));) {
        NbPath path;
        status = nb_path_join(folder, entry->d_name, &path, error);
        if (status == NB_OK) status = visit(entry->d_name, path.text, context, error);
    }
    closedir(listing);
    return status;
}

NbStatus nb_make_folders(const char *path, int *made, NbError *error) {
    NbPath prefix;
    NB_TRY(make_path(&prefix, path, "/", "", error));
    for (char *slash = strchr(prefix.text + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        int reason = mkdir(prefix.text, 0777) == 0 ? 0 : errno;
        *made += reason == 0;
        if (!nb_is_folder(prefix.text)) {
            return nb_fail_os(error, NB_WRITE_FAILED, reason == EEXIST ? ENOTDIR : reason,
                              "cannot make the folder '%s'", prefix.text);
        }
        *slash = '/';
    }
    return NB_OK;
}

NbStatus nb_partial_path(const char *path, NbPath *partial, NbError *error) {
    return make_path(partial, path, NB_PARTIAL_SUFFIX, "", error);
}

/* Some file systems cannot sync, which is no reason to fail. */
int nb_sync(int descriptor) {
    return fsync(descriptor) == 0 || errno == EINVAL ? 0 : errno;
}

static int sync_path(const char *path) {
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) return errno;
    int reason = nb_sync(descriptor);
    close(descriptor);
    return reason;
}

NbStatus nb_publish(const NbPath *partial, const char *path, const char *backup, NbError *error) {
    int reason = sync_path(partial->text);
    if (reason == 0 && backup && rename(path, backup) != 0 && errno != ENOENT) reason = errno;
    if (reason == 0 && rename(partial->text, path) != 0) reason = errno;
    if (reason == 0) {
        NbPath folder = nb_path_folder(path);
        reason = sync_path(folder.text);
    }
    if (reason == 0) return NB_OK;
    unlink(partial->text);
    return nb_fail_os(error, NB_WRITE_FAILED, reason, "cannot write '%s'", path);
}

NbStatus nb_write_file(const char *path, void (*put)(FILE *file, const void *content), const void *content,
                       NbError *error) {
    NbPath partial;
    NB_TRY(nb_partial_path(path, &partial, error));
    FILE *file = fopen(partial.text, "wb");
    if (!file) return nb_fail_os(error, NB_WRITE_FAILED, errno, "cannot write '%s'", path);
    put(file, content);
    int reason = !ferror(file) ? 0 : errno ? errno : EIO;
    if (fclose(file) != 0 && reason == 0) reason = errno;
    if (reason == 0) return nb_publish(&partial, path, NULL, error);
    unlink(partial.text);
    return nb_fail_os(error, NB_WRITE_FAILED, reason, "cannot write '%s'", path);
}

static void put_text(FILE *file, const void *text) {
    fputs(nb_text_string(text), file);
}

NbStatus nb_write_text_file(const char *folder, const char *name, const NbText *text, NbError *error) {
    if (text->failed) return nb_fail_memory(error);
    NbPath path;
    NB_TRY(nb_path_join(folder, name, &path, error));
    return nb_write_file(path.text, put_text, text, error);
}
