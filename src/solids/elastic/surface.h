/* The surface of an elastic solid, as discs with rounded rims that ride in its outermost cells. They keep the
 * water out, and touch other solids. */
#pragma once

#include "solids/elastic/deformation.h"

/* It is all that is within `radius` of a flat disc that reaches `spread` from its center. */
typedef struct {
    NbMaterialPoint center;
    double normal[3];      /* outward; zero in the middle of a thin part */
    double radius, spread; /* the second is 0 at an edge */
    double contact_radius; /* less what it overlaps another solid by at the start; or 0 to meet none */
    bool slides;           /* without friction */
} NbDisc;

typedef struct {
    NbDisc *items;
    size_t count;
} NbDiscs;

/* A cell has at most one. */
NbStatus nb_discs_lay(NbDiscs *discs, const NbCellMesh *mesh, NbDistanceField shape, double spacing,
                      NbArena *arena, NbError *error);

/* The discs where they are at some time. */
typedef struct {
    const NbDiscs *discs;
    double (*centers)[3], (*normals)[3];
    NbBox bounds;
    NbBoxTree tree;
} NbSurface;

NbStatus nb_surface_create(NbSurface *surface, const NbDiscs *discs, NbDeformed solid, const NbSpace *space,
                           NbArena *arena, NbError *error);

/* Negative inside. */
double nb_surface_distance(const NbSurface *surface, const double point[3]);
