/* Joining a mesh's triangles along their edges into parts, whatever their order and the way that they face.
 */
#pragma once

#include "geometry/welding.h"

/* In the mesh's arena. A part is known by one of its triangles. */
typedef struct {
    /* Union-find over 2 * triangle + whether it is flipped, which joins those that face the same way. */
    uint32_t *facings;
    bool *is_twisted;    /* for each part: its triangles cannot all face one way */
    uint32_t *rim_sides; /* that no other side pairs with */
    size_t rim_side_count;
} NbJoined;

/* Faces that are within `flush` lie on each other. Returns false when memory runs out. */
bool nb_join_triangles(NbWelded *mesh, double flush, NbJoined *joined);

static inline uint32_t nb_joined_part(NbJoined *joined, size_t triangle) {
    return nb_root_of(joined->facings, 2 * (uint32_t)triangle) / 2;
}

static inline bool nb_joined_is_flipped(NbJoined *joined, size_t triangle) {
    return nb_root_of(joined->facings, 2 * (uint32_t)triangle) % 2;
}
