/* Meshes as users bring them: reading, and making sense of them without their normals. */
#pragma once

#include "geometry/triangles.h"

/* Binary or ASCII STL, or OBJ. Free the triangles whether or not this succeeds. */
NbStatus nb_mesh_read(const char *path, NbTriangles *triangles, NbError *error);

typedef struct {
    size_t holes;                     /* that were closed */
    uint32_t sheets;                  /* open parts */
    double hole_at[3], opening_at[3]; /* of the first, and of a sheet's rim */
    double closed_area, closed_volume;
} NbMeshReport;

/* Joins corners, drops repeated triangles, closes small holes, numbers the open sheets, turns each part's
 * triangles the same way, and merges detail that is far finer than the spacing. */
NbStatus nb_mesh_repair(NbTriangles *triangles, double spacing, NbMeshReport *report, NbError *error);
