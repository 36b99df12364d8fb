/* Cholesky's factors of a sparse symmetric matrix of small blocks. It may be singular: a row that depends on
 * earlier ones is left out. A chain or a tree of blocks costs in proportion to its length. */
#pragma once

#include "base/arena.h"

#include <stdbool.h>

enum { NB_BLOCK = 7 };

typedef struct {
    double at[NB_BLOCK][NB_BLOCK];
} NbBlock;

/* The blocks of a column that are not zero, from the diagonal down. */
typedef struct {
    size_t own;   /* the block row that it stands for */
    size_t *rows; /* rising places in the order, of which the first is its own */
    size_t first; /* its first among all blocks */
    size_t length;
} NbBlockColumn;

typedef struct {
    size_t count, block_count;
    const int *sizes;       /* of each block row */
    size_t *places;         /* of each in the order of elimination */
    NbBlockColumn *columns; /* in that order */
} NbPattern;

/* `links` is a symmetric table of count by count, which says what blocks are not zero, and is used up. Gives
 * false when memory runs out. */
bool nb_pattern_create(NbPattern *pattern, size_t count, const int *sizes, bool *links, NbArena *arena);

typedef struct {
    double scales[NB_BLOCK]; /* the diagonal as it was given */
    int order[NB_BLOCK], rank;
    unsigned kept; /* a bit for each row */
} NbPivots;

typedef struct {
    const NbPattern *pattern;
    NbBlock *blocks;
    NbPivots *pivots; /* for each block row */
} NbFactors;

bool nb_factors_create(NbFactors *factors, const NbPattern *pattern, NbArena *arena);
void nb_factors_clear(NbFactors *factors);

/* To fill in. Of two blocks that mirror each other, one is NULL. */
NbBlock *nb_factors_block(const NbFactors *factors, size_t row, size_t column);

/* Turns the matrix into its factors. A row whose diagonal is 0 is left out. */
void nb_factors_find(NbFactors *factors);

/* In place. Rows that are left out give 0. */
void nb_factors_solve(const NbFactors *factors, double (*values)[NB_BLOCK]);
