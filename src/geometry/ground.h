/* What the shapes of land share. */
#pragma once

#include "geometry/shape.h"

/* The domain in the body's own frame. It is endless along an axis where particles can be anywhere. */
NbBox nb_ground_domain(const NbBody *body);

/* The part of that in which a surface can matter to a particle. */
NbBox nb_ground_in_play(const NbBody *body);

/* Refuses a 2D run, and land whose bounds miss the domain. */
NbStatus nb_ground_require_3d(const NbBody *body, NbError *error);
NbStatus nb_ground_require_in_play(const NbBody *body, const char *advice, NbError *error);

/* Once it is placed: against the domain's periodic and open axes. */
NbStatus nb_ground_check_faces(const NbBody *body, const NbBuildContext *build, NbError *error);

/* Land that reaches a face of the domain goes on beyond it, so that it needs no wall particles there. */
void nb_ground_find_endless(const NbBody *body, bool endless[3][2]);

/* Through the depth of the wall particles. */
static inline double nb_ground_exact_to(const NbBody *body) {
    return (body->shell.layers + 0.5) * body->shell.spacing;
}
