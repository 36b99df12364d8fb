#include "geometry/shell.h"

/* Rows are spread evenly over a side, so that no face moves when the side is no multiple of the spacing. */
static double rows_along(const NbShell *shell, const NbPiece *box, int axis) {
    return fmax(1, round(nb_piece_side(box, axis) / shell->spacing));
}

static double hollow_rows_along(const NbShell *shell, const NbPiece *box, int axis) {
    return fmax(0, rows_along(shell, box, axis) - (box->endless[axis] ? 0 : 2 * shell->layers));
}

static bool is_deep(const NbShell *shell, const NbPiece *box, int axis, int64_t row, int64_t rows) {
    return box->endless[axis] || (row >= shell->layers && row < rows - shell->layers);
}

static NbStatus line_box(const NbShell *shell, const NbPiece *box, NbPoints *points, NbError *error) {
    int64_t rows[3], at[3];
    for (int axis = 0; axis < 3; axis++) rows[axis] = (int64_t)rows_along(shell, box, axis);
    for (at[2] = 0; at[2] < rows[2]; at[2]++) {
        for (at[1] = 0; at[1] < rows[1]; at[1]++) {
            bool hollow = is_deep(shell, box, 1, at[1], rows[1]) && is_deep(shell, box, 2, at[2], rows[2]);
            for (at[0] = 0; at[0] < rows[0]; at[0]++) {
                if (hollow && is_deep(shell, box, 0, at[0], rows[0])) {
                    at[0] += (int64_t)hollow_rows_along(shell, box, 0) - 1;
                    continue;
                }
                double point[3];
                for (int axis = 0; axis < 3; axis++) {
                    double pitch = nb_piece_side(box, axis) / (double)rows[axis];
                    point[axis] = box->box.min[axis] + ((double)at[axis] + 0.5) * pitch;
                }
                NB_TRY(nb_points_add(points, point, NULL, error));
            }
        }
    }
    return NB_OK;
}

static double layer_radius(const NbShell *shell, const NbPiece *sphere, int layer) {
    return nb_piece_side(sphere, 0) / 2 - (layer + 0.5) * shell->spacing;
}

/* As many points as the layer's volume holds, and at least one in the outermost. */
static double layer_count(const NbShell *shell, const NbPiece *sphere, int layer) {
    double middle = layer_radius(shell, sphere, layer) / shell->spacing;
    double volume = nb_ball_volume(fmax(middle + 0.5, 0), shell->dimensions) -
                    nb_ball_volume(fmax(middle - 0.5, 0), shell->dimensions);
    return fmax(round(volume), layer == 0);
}

/* Even steps round a circle in 2D; a Fibonacci spiral in 3D. */
static NbStatus line_sphere(const NbShell *shell, const NbPiece *sphere, NbPoints *points, NbError *error) {
    double center[3];
    nb_box_center(&sphere->box, center);
    for (int layer = 0; layer < shell->layers; layer++) {
        double count = layer_count(shell, sphere, layer);
        double radius = count > 1 ? fmax(layer_radius(shell, sphere, layer), 0.4 * shell->spacing) : 0;
        double turn = shell->dimensions == 2 ? 2 * M_PI / count : M_PI * (3 - sqrt(5));
        for (int64_t k = 0; k < (int64_t)count; k++) {
            double height = shell->dimensions == 2 ? 0 : 1 - (2 * (double)k + 1) / count;
            double ring = radius * sqrt(1 - height * height), angle = turn * (double)k;
            double point[3] = {center[0] + ring * sin(angle), center[1] + ring * cos(angle),
                               center[2] + radius * height};
            NB_TRY(nb_points_add(points, point, NULL, error));
        }
    }
    return NB_OK;
}

double nb_shell_count(const NbShell *shell, const NbPiece *piece) {
    double count = 0;
    if (piece->round) {
        for (int layer = 0; layer < shell->layers; layer++) count += layer_count(shell, piece, layer);
        return count;
    }
    /* The whole less the hollow, built up an axis at a time so that no large terms cancel. */
    double hollow = 1;
    for (int axis = 0; axis < 3; axis++) {
        double rows = rows_along(shell, piece, axis), hollow_rows = hollow_rows_along(shell, piece, axis);
        count = count * rows + hollow * (rows - hollow_rows);
        hollow *= hollow_rows;
    }
    return count;
}

NbStatus nb_shell_add_points(const NbShell *shell, const NbPiece *piece, NbPoints *points, NbError *error) {
    return piece->round ? line_sphere(shell, piece, points, error) : line_box(shell, piece, points, error);
}
