#include "base/random.h"

#include <math.h>

/* SplitMix64 (Steele, Lea and Flood 2014). */
static uint64_t next_bits(uint64_t *state) {
    uint64_t z = *state += 0x9e3779b97f4a7c15U;
    z = (z ^ (z >> 30)) * 0xbf58476d1ce4e5b9U;
    z = (z ^ (z >> 27)) * 0x94d049bb133111ebU;
    return z ^ (z >> 31);
}

NbRandom nb_random_stream(uint64_t seed, uint64_t id, NbRandomPurpose purpose) {
    uint64_t state = next_bits(&seed) ^ id;
    state = next_bits(&state) ^ (uint64_t)purpose;
    return (NbRandom){next_bits(&state)};
}

double nb_random_uniform(NbRandom *random) {
    return (double)(next_bits(&random->state) >> 11) * 0x1p-53;
}

/* Box and Muller (1958). */
double nb_random_normal(NbRandom *random) {
    double size = sqrt(-2 * log(1 - nb_random_uniform(random)));
    return size * cos(2 * M_PI * nb_random_uniform(random));
}

void nb_random_direction(NbRandom *random, int dimensions, double direction[3]) {
    double angle = 2 * M_PI * nb_random_uniform(random);
    double height = dimensions == 3 ? 2 * nb_random_uniform(random) - 1 : 0;
    double ring = sqrt(1 - height * height);
    direction[0] = ring * cos(angle);
    direction[1] = ring * sin(angle);
    direction[2] = height;
}
