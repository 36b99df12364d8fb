#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for flock
#include "base/lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

static NbStatus refuse(int descriptor, const char *folder, NbError *error) {
    char holder[96] = "";
    bool named = pread(descriptor, holder, sizeof holder - 1, 0) > 0;
    close(descriptor);
    return nb_fail(
        error, NB_BAD_INPUT,
        "'%s' is in use by another run, which has locked it%s%s; wait for that to end, or choose another "
        "folder with --output",
        folder, named ? ": " : "", nb_excerpt(holder).text);
}

/* Only for the message above, so a failure does no harm. */
static bool sign(int descriptor) {
    char host[64] = "";
    gethostname(host, sizeof host - 1);
    return ftruncate(descriptor, 0) == 0 &&
           dprintf(descriptor, "process %ld on %s", (long)getpid(), host) > 0;
}

/* Whoever held the lock before has removed its file. */
static bool is_stale(int descriptor, const char *path) {
    struct stat held, named;
    return fstat(descriptor, &held) == 0 && (stat(path, &named) != 0 || held.st_ino != named.st_ino);
}

/* A file of its own, since network file systems do not share locks on folders. */
NbStatus nb_lock_take(NbLock *lock, const char *folder, NbError *error) {
    NB_TRY(nb_path_join(folder, NB_LOCK_FILE, &lock->path, error));
    for (;;) {
        int descriptor = open(lock->path.text, O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
        if (descriptor < 0) return nb_fail_os(error, NB_WRITE_FAILED, errno, "cannot write in '%s'", folder);
        lock->unsupported = flock(descriptor, LOCK_EX | LOCK_NB) != 0;
        if (lock->unsupported && errno == EWOULDBLOCK) return refuse(descriptor, folder, error);
        if (lock->unsupported || !is_stale(descriptor, lock->path.text)) {
            sign(descriptor);
            lock->descriptor = descriptor;
            lock->open = true;
            return NB_OK;
        }
        close(descriptor);
    }
}

void nb_lock_release(NbLock *lock) {
    if (!lock->open) return;
    unlink(lock->path.text);
    close(lock->descriptor);
    lock->open = false;
}
