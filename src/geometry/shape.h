/* The shapes of a scenario. */
#pragma once

#include "base/keys.h"
#include "geometry/shell.h"

enum { NB_MAX_SHAPE_PIECES = 6 };

typedef struct {
    NbTable table; /* first, so that a variant's table is also its kind */

    /* The message starts with the key at fault, for the caller to complete its path. May be NULL. */
    NbStatus (*check)(const void *keys, int dimensions, NbError *error);

    /* The space that the shape encloses. */
    NbPiece (*region)(const void *keys, const NbSpace *space);

    /* For a vessel: its walls, which lie outside the region. Returns their number. */
    size_t (*walls)(const void *keys, const NbSpace *space, const NbShell *shell, NbPiece *pieces);
} NbShapeKind;

/* The variants of a "shape" key. */
extern const NbTable *const nb_shape_tables[];

static inline const NbShapeKind *nb_shape_kind(const NbVariant *shape) {
    return (const NbShapeKind *)nb_shape_tables[shape->kind];
}

NbStatus nb_shape_check(const NbVariant *shape, int dimensions, NbError *error);
NbPiece nb_shape_region(const NbVariant *shape, const NbSpace *space);

/* The pieces that a solid of this shape consists of. Returns their number. */
size_t nb_shape_solid_pieces(const NbVariant *shape, const NbSpace *space, const NbShell *shell,
                             NbPiece pieces[NB_MAX_SHAPE_PIECES]);
