#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for madvise
#include "base/scratch.h"

#include "base/parallel.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE ((size_t)2 << 20)

/* The advice covers whole pages, since a mapping that it split could no longer grow in place. */
void nb_prefer_huge_pages(void *memory, size_t bytes) {
#ifdef MADV_HUGEPAGE
    size_t before = (uintptr_t)memory % (size_t)sysconf(_SC_PAGESIZE);
    madvise((char *)memory - before, before + bytes, MADV_HUGEPAGE);
#else
    (void)memory, (void)bytes;
#endif
}

static void *allocate(size_t bytes) {
    if (bytes < HUGE_PAGE) return malloc(bytes);
    void *memory = NULL;
    if (posix_memalign(&memory, HUGE_PAGE, bytes) != 0) return NULL;
    nb_prefer_huge_pages(memory, bytes);
    return memory;
}

void *nb_scratch_reserve(NbScratch *scratch, size_t count, size_t size) {
    if (size != 0 && count > SIZE_MAX / 2 / size) return NULL;
    size_t bytes = count * size;
    if (scratch->data && bytes <= scratch->bytes) return scratch->data;
    /* What has grown once is likely to grow again. */
    size_t spare = scratch->data ? bytes / 8 : 1;
    nb_scratch_free(scratch);
    scratch->data = allocate(bytes + spare);
    if (scratch->data) scratch->bytes = bytes + spare;
    return scratch->data;
}

void nb_scratch_free(NbScratch *scratch) {
    free(scratch->data);
    *scratch = (NbScratch){0};
}

enum { SMALL_PAGE = 4096 };

static void touch_pages(void *memory, size_t first, size_t end) {
    for (size_t page = first; page < end; page++) ((char *)memory)[page * SMALL_PAGE] = 0;
}

void nb_scratch_fault_in(const NbScratch *scratch) {
    nb_parallel_for(scratch->bytes / SMALL_PAGE, 8 * HUGE_PAGE / SMALL_PAGE, touch_pages, scratch->data);
}
