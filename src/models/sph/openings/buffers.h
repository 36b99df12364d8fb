/* The first particles behind the inlets and outlets. */
#pragma once

#include "models/sph/openings/openings.h"

/* Takes the particles of both sets out of the way of the buffers and their casings. */
NbStatus nb_buffers_clear(NbScene *scene, NbError *error);

/* Comes last, so that no other stage meets their particles. */
NbStatus nb_buffers_fill(NbScene *scene, NbError *error);
