/* Maxima, and sums of integers, which do not depend on how the ranks share the particles. */
#pragma once

#include <stdint.h>

enum { NB_REDUCTION_SIZE = 8 };

typedef struct {
    double most[NB_REDUCTION_SIZE];
    int64_t sum[NB_REDUCTION_SIZE];
} NbReduction;
