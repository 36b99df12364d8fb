#include "base/arena.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

struct NbArenaBlock {
    struct NbArenaBlock *older;
    max_align_t data[];
};

void *nb_arena_allocate(NbArena *arena, size_t count, size_t size) {
    if (size != 0 && count > SIZE_MAX / 2 / size) return NULL;
    struct NbArenaBlock *block = calloc(1, sizeof *block + count * size);
    if (!block) return NULL;
    block->older = arena->newest;
    arena->newest = block;
    return block->data;
}

char *nb_arena_copy(NbArena *arena, const char *text) {
    size_t size = strlen(text) + 1;
    char *copy = nb_arena_allocate(arena, size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

void nb_arena_free(NbArena *arena) {
    while (arena->newest) {
        struct NbArenaBlock *older = arena->newest->older;
        free(arena->newest);
        arena->newest = older;
    }
}
