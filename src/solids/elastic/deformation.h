/* What follows from the displacements of a mesh's nodes, on the host. */
#pragma once

#include "io/snapshots/context.h"
#include "solids/elastic/mesh.h"

typedef struct {
    double density, shear, lame, poisson;
} NbMaterial;

typedef struct {
    const NbCellMesh *mesh;
    const NbNodeState *nodes;
} NbDeformed;

NbNodeState nb_deformed_point(NbDeformed solid, NbMaterialPoint point);
void nb_deformed_position(NbDeformed solid, NbMaterialPoint point, double position[3]);

/* Of the deformation, at the cell's center. */
NbMatrix nb_deformed_gradient(NbDeformed solid, size_t cell);

/* Of a surface in this cell that had this normal at rest. */
void nb_deformed_normal(NbDeformed solid, size_t cell, const double rest[3], double normal[3]);

/* Cauchy's, at the cell's center. */
NbMatrix nb_deformed_stress(NbDeformed solid, const NbMaterial *material, size_t cell);

/* It takes the center of mass to where that is, and turns as the solid has on average. */
NbTransform nb_deformed_pose(NbDeformed solid);
