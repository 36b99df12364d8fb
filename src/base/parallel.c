#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for sched_getaffinity
#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdbool.h>
#include <unistd.h>

/* These loops wait on memory, and other runs may share the host. */
enum { MOST_THREADS = 8 };

typedef struct {
    NbLoopPart part;
    void *context;
    size_t first, end;
    pthread_t thread;
    bool has_thread;
} Share;

/* A cluster's job may have only a few of its node's cores. */
static size_t usable_cores(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return (size_t)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

static size_t count_threads(size_t worthwhile) {
    if (worthwhile <= 1) return 1;
    size_t cores = usable_cores(), most = cores < MOST_THREADS ? cores : MOST_THREADS;
    return worthwhile < most ? worthwhile : most;
}

static void *do_share(void *argument) {
    const Share *share = argument;
    share->part(share->context, share->first, share->end);
    return NULL;
}

void nb_parallel_for(size_t count, size_t least, NbLoopPart part, void *context) {
    Share shares[MOST_THREADS];
    size_t threads = count_threads(count / least);
    for (size_t k = 0; k < threads; k++) {
        shares[k] = (Share){part, context, count * k / threads, count * (k + 1) / threads};
        shares[k].has_thread = k > 0 && pthread_create(&shares[k].thread, NULL, do_share, &shares[k]) == 0;
    }
    for (size_t k = 0; k < threads; k++) {
        if (shares[k].has_thread) {
            pthread_join(shares[k].thread, NULL);
        } else {
            do_share(&shares[k]);
        }
    }
}
