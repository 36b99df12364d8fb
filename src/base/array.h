/* A named array of numbers, on its way into or out of a file. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum { NB_U8, NB_I32, NB_I64, NB_F32, NB_F64, NB_U64, NB_ELEMENT_COUNT } NbElement;

/* Of the values that a pointer or an array leads to. */
// clang-format off
#define NB_ELEMENT_OF(values)                                                                                \
    _Generic(*(values), char: NB_U8, uint8_t: NB_U8, int32_t: NB_I32, int64_t: NB_I64, uint64_t: NB_U64,     \
             float: NB_F32, double: NB_F64)
// clang-format on

typedef struct NbRowFeed NbRowFeed;

/* The members are in the order that initializers give them in. */
typedef struct { // NOLINT(clang-analyzer-optin.performance.Padding)
    const char *name;
    NbElement element;
    size_t rows, columns; /* no columns: one dimension */
    const void *data;
    const char *units; /* may be NULL */
    bool compressed;
    size_t layers;   /* if any, a third dimension, which comes first */
    NbRowFeed *feed; /* if not NULL, the rows come from here */
} NbArray;

/* Gives the rows of an array that is not all at hand, a piece at a time. */
struct NbRowFeed {
    size_t piece_count;
    bool (*give)(NbRowFeed *feed, const NbArray *whole, size_t index,
                 NbArray *piece); /* false if it cannot */
};

static inline size_t nb_element_bytes(NbElement element) {
    return element == NB_U8 ? 1 : element == NB_I32 || element == NB_F32 ? 4 : 8;
}

static inline size_t nb_array_row_bytes(const NbArray *array) {
    return (array->columns ? array->columns : 1) * nb_element_bytes(array->element);
}
