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

/* On all cores, and spoils the contents. Threads that write all over fresh memory would otherwise fault on
 * the same pages at once, and each clear one. */
void nb_scratch_fault_in(const NbScratch *scratch);

/* They are quicker to fault in and to jump about in. */
void nb_prefer_huge_pages(void *memory, size_t bytes);
