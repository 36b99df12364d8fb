/* Arrays that grow. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Makes room for `count` items in an array that starts as NULL and is freed with free(). When memory runs out
 * it gives false, and leaves the array as it was. */
#define NB_RESERVE(items, capacity, count)                                                                   \
    ((count) <= (capacity) || nb_grow_array((void *)&(items), &(capacity), count, sizeof *(items)))

bool nb_grow_array(void *address_of_items, size_t *capacity, size_t count, size_t item_bytes);
