#include "geometry/piece.h"

NbPiece nb_piece_box(const NbSpace *space, NbBox box) {
    NbPiece piece = {.box = box, .endless[2] = space->dimensions == 2};
    for (int axis = 0; axis < space->dimensions; axis++) {
        double period = nb_space_side(space, axis);
        if (!nb_space_periodic(space, axis) || nb_piece_side(&piece, axis) < period * (1 - 1e-7)) continue;
        piece.box.max[axis] = box.min[axis] + period;
        piece.endless[axis] = true;
    }
    return piece;
}

NbPiece nb_piece_sphere(const NbSpace *space, const double center[3], double radius) {
    NbPiece piece = {.round = true, .endless[2] = space->dimensions == 2};
    for (int axis = 0; axis < space->dimensions; axis++) {
        piece.box.min[axis] = center[axis] - radius;
        piece.box.max[axis] = center[axis] + radius;
    }
    return piece;
}

NbBox nb_piece_bounds(const NbPiece *piece) {
    const double endless = 1e100;
    NbBox box = piece->box;
    for (int axis = 0; axis < 3; axis++) {
        if (!piece->endless[axis]) continue;
        box.min[axis] = -endless;
        box.max[axis] = endless;
    }
    return box;
}

double nb_piece_distance(const NbPiece *piece, const NbSpace *space, const double point[3]) {
    double center[3], offset[3];
    nb_box_center(&piece->box, center);
    nb_space_offset(space, center, point, offset);
    if (piece->round) return nb_length(offset) - nb_piece_side(piece, 0) / 2;

    double outside[3] = {0}, farthest = -INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        if (piece->endless[axis]) continue;
        double beyond = fabs(offset[axis]) - nb_piece_side(piece, axis) / 2;
        if (beyond > 0) outside[axis] = beyond;
        if (beyond > farthest) farthest = beyond;
    }
    return farthest > 0 ? nb_length(outside) : farthest;
}

void nb_piece_normal(const NbPiece *piece, const NbSpace *space, const double point[3], double normal[3]) {
    double center[3], farthest = -INFINITY, beyond[3];
    nb_box_center(&piece->box, center);
    nb_space_offset(space, center, point, normal);
    for (int axis = 0; axis < 3; axis++) {
        beyond[axis] = piece->endless[axis] ? -INFINITY : fabs(normal[axis]) - nb_piece_side(piece, axis) / 2;
        farthest = fmax(farthest, beyond[axis]);
    }
    for (int axis = 0; axis < 3 && !piece->round; axis++)
        normal[axis] =
            copysign(farthest > 0 ? fmax(beyond[axis], 0) : beyond[axis] == farthest, normal[axis]);
    nb_normalize(normal);
}

double nb_pieces_distance(NbPieces pieces, const NbSpace *space, const double point[3]) {
    double nearest = INFINITY;
    for (size_t k = 0; k < pieces.count; k++) {
        nearest = fmin(nearest, nb_piece_distance(&pieces.items[k], space, point));
    }
    return nearest;
}
