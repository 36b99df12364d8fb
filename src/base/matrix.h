/* Three-by-three matrices. */
#pragma once

#include "base/vector.h"

typedef struct {
    double at[3][3];
} NbMatrix;

/* The result may not be the vector itself. */
static inline void nb_matrix_times(const NbMatrix *matrix, const double vector[3], double result[3]) {
    for (int row = 0; row < 3; row++) result[row] = nb_dot(matrix->at[row], vector);
}

/* R M R^T: a tensor that has turned with its body. */
static inline NbMatrix nb_matrix_turned(const NbMatrix *tensor, const NbMatrix *rotation) {
    NbMatrix turned;
    for (int column = 0; column < 3; column++) {
        double image[3];
        nb_matrix_times(tensor, rotation->at[column], image);
        for (int row = 0; row < 3; row++) turned.at[row][column] = nb_dot(rotation->at[row], image);
    }
    return turned;
}

/* Of a symmetric matrix, without the rows and columns whose bits are in `left_out`. Those are zero in the
 * result. */
static inline NbMatrix nb_matrix_inverse(NbMatrix matrix, unsigned left_out) {
    for (int k = 0; k < 9; k++) {
        if ((left_out >> k / 3 | left_out >> k % 3) & 1) matrix.at[k / 3][k % 3] = k / 3 == k % 3;
    }
    NbMatrix inverse;
    for (int row = 0; row < 3; row++)
        nb_cross(matrix.at[(row + 1) % 3], matrix.at[(row + 2) % 3], inverse.at[row]);
    double determinant = nb_dot(matrix.at[0], inverse.at[0]);
    for (int k = 0; k < 9; k++) inverse.at[k / 3][k % 3] *= left_out >> k / 3 & 1 ? 0 : 1 / determinant;
    return inverse;
}

static inline double nb_matrix_trace(const NbMatrix *matrix) {
    return matrix->at[0][0] + matrix->at[1][1] + matrix->at[2][2];
}

/* Adds the inertia of a point about the origin. */
static inline void nb_inertia_add(NbMatrix *inertia, double mass, const double arm[3]) {
    for (int k = 0; k < 9; k++)
        inertia->at[k / 3][k % 3] +=
            mass * ((k / 3 == k % 3 ? nb_dot(arm, arm) : 0) - arm[k / 3] * arm[k % 3]);
}
