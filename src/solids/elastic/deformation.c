#include "solids/elastic/deformation.h"

#include <string.h>

enum { POLAR_ROUNDS = 24 };

static const NbMatrix identity = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

/* Returns the determinant. */
static double find_cofactor(const NbMatrix *matrix, NbMatrix *cofactor) {
    for (int row = 0; row < 3; row++)
        nb_cross(matrix->at[(row + 1) % 3], matrix->at[(row + 2) % 3], cofactor->at[row]);
    return nb_dot(matrix->at[0], cofactor->at[0]);
}

NbNodeState nb_deformed_point(NbDeformed solid, NbMaterialPoint point) {
    NbNodeState state = {0};
    for (int corner = 0; corner < nb_corner_count(solid.mesh); corner++) {
        const NbNodeState *node = &solid.nodes[solid.mesh->cells[point.cell].nodes[corner]];
        double weight = nb_corner_weight(solid.mesh, point.in_cell, corner);
        nb_add_scaled(state.displacement, weight, node->displacement, state.displacement);
        nb_add_scaled(state.velocity, weight, node->velocity, state.velocity);
    }
    return state;
}

void nb_deformed_position(NbDeformed solid, NbMaterialPoint point, double position[3]) {
    NbNodeState state = nb_deformed_point(solid, point);
    nb_rest_position(solid.mesh, point, position);
    nb_add_scaled(position, 1, state.displacement, position);
}

NbMatrix nb_deformed_gradient(NbDeformed solid, size_t cell) {
    const NbLattice *lattice = &solid.mesh->lattice;
    const NbMeshCell *own = &solid.mesh->cells[cell];
    NbMatrix gradient = identity;
    for (int corner = 0; corner < nb_corner_count(solid.mesh); corner++) {
        double slope[3] = {0}, turned[3];
        for (int axis = 0; axis < lattice->dimensions; axis++)
            slope[axis] = 2 * nb_corner_side(corner, axis) /
                          (nb_corner_count(solid.mesh) * nb_lattice_pitch(lattice, own->site, axis));
        nb_lattice_turn_out(lattice, slope, turned);
        for (int row = 0; row < 3; row++)
            nb_add_scaled(gradient.at[row], solid.nodes[own->nodes[corner]].displacement[row], turned,
                          gradient.at[row]);
    }
    return gradient;
}

void nb_deformed_normal(NbDeformed solid, size_t cell, const double rest[3], double normal[3]) {
    NbMatrix gradient = nb_deformed_gradient(solid, cell), cofactor;
    find_cofactor(&gradient, &cofactor);
    nb_matrix_times(&cofactor, rest, normal);
    nb_normalize(normal);
}

NbMatrix nb_deformed_stress(NbDeformed solid, const NbMaterial *material, size_t cell) {
    NbMatrix gradient = nb_deformed_gradient(solid, cell), stress;
    double volume = find_cofactor(&gradient, &stress);
    for (int k = 0; k < 9; k++) {
        double unit = identity.at[k / 3][k % 3], stretch = nb_dot(gradient.at[k / 3], gradient.at[k % 3]);
        stress.at[k / 3][k % 3] =
            material->shear * (stretch - unit) / volume + material->lame * (volume - 1) * unit;
    }
    return stress;
}

/* Higham's iteration. A ring's mean gradient may have no rotation to it. */
static NbMatrix rotation_of(NbMatrix matrix) {
    for (int round = 0; round < POLAR_ROUNDS; round++) {
        NbMatrix cofactor;
        double determinant = find_cofactor(&matrix, &cofactor);
        if (!(determinant > 1e-12)) return identity;
        for (int k = 0; k < 9; k++)
            matrix.at[k / 3][k % 3] = (matrix.at[k / 3][k % 3] + cofactor.at[k / 3][k % 3] / determinant) / 2;
    }
    return matrix;
}

NbTransform nb_deformed_pose(NbDeformed solid) {
    const NbCellMesh *mesh = solid.mesh;
    NbTransform pose = {0};
    NbMatrix mean = {0};
    double shift[3] = {0};
    for (size_t k = 0; k < mesh->cell_count; k++) {
        double share = nb_cell_volume(mesh, &mesh->cells[k]) / mesh->volume, rest[3];
        NbMaterialPoint center = {(uint32_t)k};
        NbNodeState state = nb_deformed_point(solid, center);
        NbMatrix gradient = nb_deformed_gradient(solid, k);
        nb_rest_position(mesh, center, rest);
        nb_subtract(rest, mesh->lattice.frame.to, rest);
        nb_add_scaled(pose.from, share, rest, pose.from);
        nb_add_scaled(shift, share, state.displacement, shift);
        for (int row = 0; row < 3; row++) nb_add_scaled(mean.at[row], share, gradient.at[row], mean.at[row]);
    }
    mean = rotation_of(mean);
    memcpy(pose.rotation, mean.at, sizeof pose.rotation);
    nb_add_scaled(pose.from, 1, mesh->lattice.frame.to, pose.from);
    nb_add_scaled(pose.from, 1, shift, pose.to);
    return pose;
}
