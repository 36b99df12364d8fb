#define _DEFAULT_SOURCE // NOLINT(bugprone-reserved-identifier): for madvise
#include "base/scratch.h"

#include <stdint.h>
#include <stdlib.h>
#include <sys/mman.h>

#define HUGE_PAGE ((size_t)2 << 20)

/* Huge pages are quicker to fault in and to jump about in. */
static void *allocate(size_t bytes) {
    if (bytes < HUGE_PAGE) return malloc(bytes);
    void *memory = NULL;
    if (posix_memalign(&memory, HUGE_PAGE, bytes) != 0) return NULL;
#ifdef MADV_HUGEPAGE
    madvise(memory, bytes, MADV_HUGEPAGE);
#endif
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
