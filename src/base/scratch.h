/* Large working memory, which is kept from one filling to the next, so that it is faulted in only once. */
#pragma once

#include <stddef.h>

/* Starts as {0}. */
typedef struct {
    void *data;
    size_t bytes;
} NbScratch;

/* Room for `count` items, with anything in it; NULL when memory runs out. */
void *nb_scratch_reserve(NbScratch *scratch, size_t count, size_t size);
void nb_scratch_free(NbScratch *scratch);
