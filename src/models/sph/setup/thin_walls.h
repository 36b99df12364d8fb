/* Walls that water would feel through. kernels/models/sph/thin_walls.cl keeps their two sides apart. */
#pragma once

#include "models/sph/water.h"

/* Finds them, gathers their particles in their middle, and tells the fluid which side it is on. */
NbStatus nb_thin_walls_mark(NbScene *scene, NbError *error);

/* For fluid that is by one; of about unit length. */
void nb_way_from_thin_wall(const NbPoint *point, double way[3]);

/* Gives the offsets at which fluid by a thin wall feels a neighbor, and their number: none if the wall is
 * between them, and a row of images if the neighbor is of the wall. Each has the same share of a volume. */
enum { NB_MOST_IMAGES = 8 };
int nb_thin_wall_images(const NbScene *scene, const NbPoint *own, const NbPoint *other,
                        double offsets[NB_MOST_IMAGES][3], double *volume);
