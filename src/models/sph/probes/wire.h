/* A run-up gauge is a wire that follows the fixed solids, just above them, in an upright plane. */
#pragma once

#include "models/sph/probes/level.h"

typedef struct {
    double (*points)[3];
    size_t count;
    double step; /* the most between two */
    NbBox bounds;
} NbWire;

/* It starts beneath `from`, and `to` lacks the last axis. A message starts with the key at fault. */
NbStatus nb_wire_lay(NbWire *wire, NbScene *scene, const double from[3], const double to[3], NbError *error);

/* The highest point of the water that reaches on from its start, or NaN if that is dry. The column has the
 * wire's points as its bins. */
double nb_wire_level(const NbWire *wire, const NbGaugeColumn *column);
