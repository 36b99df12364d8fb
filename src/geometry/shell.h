/* The layers of points inside a piece, the first half a spacing behind its surface. */
#pragma once

#include "geometry/piece.h"

typedef struct {
    int dimensions, layers;
    double spacing;
} NbShell;

/* Cheap at any size. */
double nb_shell_count(const NbShell *shell, const NbPiece *piece);

/* Those from `first` up to `end`, which is at most their count. */
NbStatus nb_shell_add_points(const NbShell *shell, const NbPiece *piece, size_t first, size_t end,
                             NbPoints *points, NbError *error);
