#define _GNU_SOURCE // NOLINT(bugprone-reserved-identifier): for sched_getaffinity
#include "base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <unistd.h>

/* There are more parts than threads, so that one with slow turns or a busy core does not hold up the rest. */
enum { MOST_THREADS = 64, BACKGROUND_THREADS = 8, MOST_PARTS = 256 };

typedef struct {
    NbLoopPart part;
    void *context;
    size_t count, parts;
    atomic_size_t next;
} Loop;

/* A cluster's job may have only a few of its node's cores. */
static size_t usable_cores(void) {
#ifdef CPU_COUNT
    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return (size_t)CPU_COUNT(&allowed);
#endif
    long online = sysconf(_SC_NPROCESSORS_ONLN);
    return online > 0 ? (size_t)online : 1;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

size_t nb_parallel_threads(void) {
    return smaller(usable_cores(), MOST_THREADS);
}

static size_t count_parts(size_t count, size_t least) {
    return count < least ? 1 : smaller(count / least, MOST_PARTS);
}

static void *take_parts(void *argument) {
    Loop *loop = argument;
    for (size_t k = loop->next++; k < loop->parts; k = loop->next++)
        loop->part(loop->context, loop->count * k / loop->parts, loop->count * (k + 1) / loop->parts);
    return NULL;
}

static void run_loop(Loop *loop, size_t most_threads) {
    pthread_t helpers[MOST_THREADS];
    size_t threads = loop->parts > 1 ? smaller(smaller(loop->parts, most_threads), usable_cores()) : 1;
    size_t started = 0;
    while (started + 1 < threads && pthread_create(&helpers[started], NULL, take_parts, loop) == 0) started++;
    take_parts(loop);
    while (started > 0) pthread_join(helpers[--started], NULL);
}

void nb_parallel_for(size_t count, size_t least, NbLoopPart part, void *context) {
    if (count > 0) run_loop(&(Loop){part, context, count, count_parts(count, least)}, MOST_THREADS);
}

void nb_parallel_in_background(size_t count, size_t least, NbLoopPart part, void *context) {
    if (count > 0) run_loop(&(Loop){part, context, count, count_parts(count, least)}, BACKGROUND_THREADS);
}

/* ---- Totals ---- */

typedef struct {
    NbTotalsPart part;
    const void *context;
    size_t first, count, parts;
    NbTotals *found;
} Totaling;

static void total_parts(void *context, size_t first, size_t end) {
    const Totaling *all = context;
    for (size_t k = first; k < end; k++)
        all->found[k] = all->part(all->context, all->first + all->count * k / all->parts,
                                  all->first + all->count * (k + 1) / all->parts);
}

NbTotals nb_parallel_totals(size_t first, size_t end, size_t least, NbTotalsPart part, const void *context) {
    NbTotals found[MOST_PARTS] = {0}, totals = NB_NO_TOTALS;
    Totaling all = {part, context, first, end - first, count_parts(end - first, least), found};
    nb_parallel_for(all.parts, 1, total_parts, &all);
    for (size_t k = 0; k < all.parts; k++) {
        nb_box_join(&totals.box, &found[k].box);
        totals.most = fmax(totals.most, found[k].most);
        totals.sum += found[k].sum;
    }
    return totals;
}
