#include "base/scratch.h"

#include <stdint.h>
#include <stdlib.h>

void *nb_scratch_reserve(NbScratch *scratch, size_t count, size_t size) {
    if (size != 0 && count > SIZE_MAX / 2 / size) return NULL;
    size_t bytes = count * size;
    if (scratch->data && bytes <= scratch->bytes) return scratch->data;
    /* What has grown once is likely to grow again. */
    size_t spare = scratch->data ? bytes / 8 : 1;
    nb_scratch_free(scratch);
    scratch->data = malloc(bytes + spare);
    if (scratch->data) scratch->bytes = bytes + spare;
    return scratch->data;
}

void nb_scratch_free(NbScratch *scratch) {
    free(scratch->data);
    *scratch = (NbScratch){0};
}
