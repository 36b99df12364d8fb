#include "geometry/numbering.h"

#include <string.h>

bool nb_numbering_start(NbNumbering *numbering, size_t most, NbArena *arena) {
    *numbering = (NbNumbering){.mask = 1};
    while (numbering->mask < most + most / 2) numbering->mask = 2 * numbering->mask + 1;
    numbering->keys = nb_arena_allocate(arena, most, sizeof *numbering->keys);
    numbering->slots = nb_arena_allocate(arena, numbering->mask + 1, sizeof *numbering->slots);
    return numbering->keys && numbering->slots;
}

uint32_t nb_number_of(NbNumbering *numbering, const int64_t key[3]) {
    uint64_t hash = 0;
    for (int k = 0; k < 3; k++) hash = (hash ^ hash >> 29 ^ (uint64_t)key[k]) * 0x9e3779b97f4a7c15U;
    for (size_t slot = hash >> 32 & numbering->mask;; slot = (slot + 1) & numbering->mask) {
        uint32_t *held = &numbering->slots[slot];
        if (!*held) {
            memcpy(numbering->keys[numbering->count], key, sizeof *numbering->keys);
            *held = (uint32_t)++numbering->count;
        }
        if (memcmp(numbering->keys[*held - 1], key, sizeof *numbering->keys) == 0) return *held - 1;
    }
}
