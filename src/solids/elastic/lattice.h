/* The lattice that an elastic solid is cut into cells by. It lies in the shape's own frame, and has planes on
 * the flat faces of the shape and of its clamps, so that those are exact. */
#pragma once

#include "geometry/shape.h"

#define NB_MAX_LATTICE_SITES 0x1p26

typedef struct {
    int dimensions;
    NbTransform frame; /* to the domain; `from` is the lattice's middle */
    uint32_t rows[3];
    double *planes[3]; /* one more than the rows */
    bool wraps[3];     /* it spans a period, so its last plane is its first */
} NbLattice;

/* A message starts with the key at fault. */
NbStatus nb_lattice_fit(NbLattice *lattice, const NbBody *body, const NbBody *clamps, size_t clamp_count,
                        NbArena *arena, NbError *error);

static inline size_t nb_lattice_sites(const NbLattice *lattice) {
    return (size_t)lattice->rows[0] * lattice->rows[1] * lattice->rows[2];
}

static inline size_t nb_lattice_index(const NbLattice *lattice, const uint32_t site[3]) {
    return ((size_t)site[2] * lattice->rows[1] + site[1]) * lattice->rows[0] + site[0];
}

static inline void nb_lattice_site(const NbLattice *lattice, size_t index, uint32_t site[3]) {
    for (int axis = 0; axis < 3; index /= lattice->rows[axis++])
        site[axis] = (uint32_t)(index % lattice->rows[axis]);
}

static inline double nb_lattice_pitch(const NbLattice *lattice, const uint32_t site[3], int axis) {
    return lattice->planes[axis][site[axis] + 1] - lattice->planes[axis][site[axis]];
}

double nb_lattice_volume(const NbLattice *lattice, const uint32_t site[3]);

/* Between a point in the domain, and its place in a site: from -1 to 1 along each axis, if it is inside. */
void nb_lattice_point(const NbLattice *lattice, const uint32_t site[3], const double in_site[3],
                      double point[3]);
void nb_lattice_place(const NbLattice *lattice, const uint32_t site[3], const double point[3],
                      double in_site[3]);

/* The site that is nearest to a point. */
void nb_lattice_find(const NbLattice *lattice, const double point[3], uint32_t site[3]);

/* Between a vector in the domain and one along the lattice's axes. The result may not be the vector itself.
 */
void nb_lattice_turn_in(const NbLattice *lattice, const double vector[3], double result[3]);
void nb_lattice_turn_out(const NbLattice *lattice, const double vector[3], double result[3]);
