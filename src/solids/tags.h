/* What a particle's tag says of walls; solids/abi.h has the layout. */
#pragma once

#include "base/points.h"
#include "engine/fields/frame.h"

NbParticle nb_point_particle(const NbPoint *point);

/* For an NbPointSource of NbPoints. */
NbParticle nb_points_particle_at(const void *points, size_t index);

/* The share of a whole particle's volume that a wall particle has. */
float nb_tag_volume(int32_t tag);
