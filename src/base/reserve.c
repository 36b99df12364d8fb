#include "base/reserve.h"

#include "base/scratch.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { SPARE_ITEMS = 64, BYTES_WORTH_HUGE_PAGES = 32 << 20 };

/* The pointer is copied as bytes, since it may be of any type. */
bool nb_grow_array(void *address_of_items, size_t *capacity, size_t count, size_t item_bytes) {
    size_t wanted = count + *capacity / 2 + SPARE_ITEMS;
    if (wanted < count || wanted > SIZE_MAX / item_bytes) return false;
    void *items = NULL;
    memcpy(&items, address_of_items, sizeof items);
    items = realloc(items, wanted * item_bytes);
    if (!items) return false;
    if (wanted * item_bytes >= BYTES_WORTH_HUGE_PAGES) nb_prefer_huge_pages(items, wanted * item_bytes);
    memcpy(address_of_items, &items, sizeof items);
    *capacity = wanted;
    return true;
}
