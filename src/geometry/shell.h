/* The layers of points inside a piece, the first half a spacing behind its surface. */
#pragma once

#include "geometry/piece.h"

typedef struct {
    int dimensions, layers;
    double spacing;
} NbShell;

/* Cheap at any size. */
double nb_shell_count(const NbShell *shell, const NbPiece *piece);

NbStatus nb_shell_add_points(const NbShell *shell, const NbPiece *piece, NbPoints *points, NbError *error);
