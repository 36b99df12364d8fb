/* Cutting a face of a mesh into triangles, by clipping ears. */
#pragma once

#include "geometry/triangles.h"

/* Adds count - 2 triangles that have the face's own corners and edges. It may be concave or warped, and may
 * run in to a hole and out again along one edge. Fails if it is concave and has too many corners. */
NbStatus nb_triangles_add_face(NbTriangles *triangles, const double (*corners)[3], size_t count,
                               NbError *error);
