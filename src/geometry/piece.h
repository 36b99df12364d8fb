/* Convex pieces, of which every shape is made. */
#pragma once

#include "base/points.h"
#include "base/space.h"

/* A box, or the sphere inside it. */
typedef struct {
    NbBox box;
    bool round;
    bool endless[3]; /* no faces on this axis: the piece spans a period, or the axis is z in 2D */
} NbPiece;

typedef struct {
    NbPiece *items;
    size_t count;
} NbPieces;

/* A box that is a period long or more is cut to one period. */
NbPiece nb_piece_box(const NbSpace *space, NbBox box);
NbPiece nb_piece_sphere(const NbSpace *space, const double center[3], double radius);

static inline double nb_piece_side(const NbPiece *piece, int axis) {
    return piece->box.max[axis] - piece->box.min[axis];
}

/* Along an endless axis it is far longer than any domain, but finite, so that it can be turned. */
NbBox nb_piece_bounds(const NbPiece *piece);

/* From the surface of the nearest periodic image; negative inside. */
double nb_piece_distance(const NbPiece *piece, const NbSpace *space, const double point[3]);

/* The way in which that distance grows; zero at the center of a sphere. */
void nb_piece_normal(const NbPiece *piece, const NbSpace *space, const double point[3], double normal[3]);

/* To the nearest piece; infinite if there is none. */
double nb_pieces_distance(NbPieces pieces, const NbSpace *space, const double point[3]);
