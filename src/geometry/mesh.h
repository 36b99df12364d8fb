/* Meshes as users bring them: reading, and making sense of them without their normals. */
#pragma once

#include "base/arena.h"
#include "geometry/parts.h"

/* In spacings. Corners or faces this near are one. */
#define NB_MESH_TOLERANCE 1e-3

/* Binary or ASCII STL, or OBJ. Free the triangles whether or not this succeeds. */
NbStatus nb_mesh_read(const char *path, NbTriangles *triangles, NbError *error);

typedef struct {
    size_t holes;                      /* that were closed */
    uint32_t sheets;                   /* open parts */
    double hole_at[3], opening_at[3];  /* of the first, and of a sheet's rim */
    double closed_area, closed_volume; /* summed over the parts */
    NbParts parts;                     /* with no tree and no cavities yet */
} NbMeshReport;

/* Joins corners and seams, drops repeated triangles, closes small holes, numbers the closed parts and the
 * open sheets, and turns the triangles of each the same way. */
NbStatus nb_mesh_repair(NbTriangles *triangles, double spacing, NbMeshReport *report, NbArena *arena,
                        NbError *error);

/* Merges the detail of a large mesh that is far finer than the spacing. */
NbStatus nb_mesh_coarsen(NbTriangles *triangles, double spacing, NbError *error);
