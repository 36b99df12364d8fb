/* Wall particles for a body of any shape.
 *
 * * They lie on a lattice. Where the surface cuts a cell, its particle stands for the solid part only: it
 * sits at that part's centroid, and has that part's volume. The water then feels the wall where it was drawn,
 * and no staircase. */
#pragma once

#include "engine/comm/ranks.h"
#include "geometry/shape.h"

typedef struct {
    const NbBody *body;
    bool moves; /* or else what lies beyond the domain's faces is left out */

    /* The distance to whatever has its own wall particles already. Several threads ask at once. */
    double (*taken)(const void *user, const double point[3]);
    const void *user;

    const NbRanks *ranks; /* each makes a stretch of the points */
    size_t turn;          /* says which of them get more, so that many small bodies are shared evenly too */
} NbWallFill;

NbStatus nb_wall_particles_add(const NbWallFill *fill, NbPoints *points, NbError *error);
