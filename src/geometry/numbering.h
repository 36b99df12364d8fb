/* Numbers things from 0, in the order in which they are first seen, by a key of three words. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>
#include <stdint.h>

typedef struct {
    int64_t (*keys)[3];
    uint32_t *slots; /* a number plus one */
    size_t mask, count;
} NbNumbering;

/* For up to `most` different keys. Returns false when memory runs out. */
bool nb_numbering_start(NbNumbering *numbering, size_t most, NbArena *arena);
uint32_t nb_number_of(NbNumbering *numbering, const int64_t key[3]);
