/* The keys of a solid's `elastic`. */
#pragma once

#include "base/keys.h"

typedef struct {
    double youngs_modulus, poisson_ratio;
    NbList clamp; /* of NbVariant */
} NbElasticKeys;
