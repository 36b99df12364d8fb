/* Many allocations with one owner, freed together. */
#pragma once

#include <stddef.h>

/* Starts as {0}. */
typedef struct {
    struct NbArenaBlock *newest;
} NbArena;

/* Zero-filled; NULL when memory runs out. */
void *nb_arena_allocate(NbArena *arena, size_t count, size_t size);
char *nb_arena_copy(NbArena *arena, const char *text);
void nb_arena_free(NbArena *arena);
