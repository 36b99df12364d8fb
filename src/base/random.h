/* Random numbers that depend only on (seed, id, purpose), so that no draw depends on another particle's. */
#pragma once

#include <stdint.h>

typedef enum {
    NB_RANDOM_POSITION = 1,
    NB_RANDOM_DIRECTION,
    NB_RANDOM_WAVE,
    NB_RANDOM_ORIGIN,
    NB_RANDOM_FIELD /* and one more for each field after the first */
} NbRandomPurpose;

typedef struct {
    uint64_t state;
} NbRandom;

NbRandom nb_random_stream(uint64_t seed, uint64_t id, NbRandomPurpose purpose);

/* In [0, 1). */
double nb_random_uniform(NbRandom *random);
double nb_random_normal(NbRandom *random);
void nb_random_direction(NbRandom *random, int dimensions, double direction[3]);
