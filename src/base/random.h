/* Random numbers that depend only on (seed, id, purpose), so that no draw depends on another particle's. */
#pragma once

#include <stdint.h>

typedef enum {
    NB_RANDOM_POSITION = 1,
    NB_RANDOM_DIRECTION,
    NB_RANDOM_WAVE,
    NB_RANDOM_ORIGIN
} NbRandomPurpose;

typedef struct {
    uint64_t state;
} NbRandom;

NbRandom nb_random_stream(uint64_t seed, uint64_t id, NbRandomPurpose purpose);

/* In [0, 1). */
double nb_random_uniform(NbRandom *random);
void nb_random_direction(NbRandom *random, int dimensions, double direction[3]);
