#include "geometry/shell.h"

/* Rows are spread evenly over a side, so that no face moves when the side is no multiple of the spacing. */
static double rows_along(const NbShell *shell, const NbPiece *box, int axis) {
    return fmax(1, round(nb_piece_side(box, axis) / shell->spacing));
}

static double hollow_rows_along(const NbShell *shell, const NbPiece *box, int axis) {
    return fmax(0, rows_along(shell, box, axis) - (box->endless[axis] ? 0 : 2 * shell->layers));
}

/* A box's points are numbered along x first, with its hollow left out. */
typedef struct {
    size_t layers, hollow_rows; /* the first are before the hollow, and as many come after it */
    size_t in_full_row, in_hollow_row;
    double pitch;
} Axis;

static void number_box(const NbShell *shell, const NbPiece *box, Axis axes[3]) {
    size_t full = 1, hollow = 0;
    for (int axis = 0; axis < 3; axis++) {
        size_t rows = (size_t)rows_along(shell, box, axis),
               hollow_rows = (size_t)hollow_rows_along(shell, box, axis);
        axes[axis] = (Axis){(rows - hollow_rows) / 2, hollow_rows, full, hollow,
                            nb_piece_side(box, axis) / (double)rows};
        hollow = (rows - hollow_rows) * full + hollow_rows * hollow;
        full *= rows;
    }
}

/* Leaves the point's number within its row, and whether that row still passes through the hollow. */
static size_t find_row(const Axis *axis, size_t *number, bool *is_hollow) {
    size_t before = axis->layers * axis->in_full_row, within = axis->hollow_rows * axis->in_hollow_row,
           skipped = 0;
    if (*is_hollow && *number >= before) {
        *is_hollow = *number < before + within;
        *number -= *is_hollow ? before : before + within;
        skipped = *is_hollow ? axis->layers : axis->layers + axis->hollow_rows;
    } else {
        *is_hollow = false;
    }
    size_t in_row = *is_hollow ? axis->in_hollow_row : axis->in_full_row, row = skipped + *number / in_row;
    *number %= in_row;
    return row;
}

static NbStatus line_box(const NbShell *shell, const NbPiece *box, size_t first, size_t end, NbPoints *points,
                         NbError *error) {
    Axis axes[3];
    number_box(shell, box, axes);
    for (size_t k = first; k < end; k++) {
        size_t number = k;
        bool is_hollow = true;
        double point[3];
        for (int axis = 2; axis >= 0; axis--)
            point[axis] = box->box.min[axis] +
                          ((double)find_row(&axes[axis], &number, &is_hollow) + 0.5) * axes[axis].pitch;
        NB_TRY(nb_points_add(points, point, NULL, error));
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
static NbStatus line_sphere(const NbShell *shell, const NbPiece *sphere, size_t first, size_t end,
                            NbPoints *points, NbError *error) {
    size_t before = 0;
    double center[3];
    nb_box_center(&sphere->box, center);
    for (int layer = 0; layer < shell->layers; layer++) {
        double count = layer_count(shell, sphere, layer);
        double radius = count > 1 ? fmax(layer_radius(shell, sphere, layer), 0.4 * shell->spacing) : 0;
        double turn = shell->dimensions == 2 ? 2 * M_PI / count : M_PI * (3 - sqrt(5));
        for (size_t k = first > before ? first - before : 0; k < (size_t)count && before + k < end; k++) {
            double height = shell->dimensions == 2 ? 0 : 1 - (2 * (double)k + 1) / count;
            double ring = radius * sqrt(1 - height * height), angle = turn * (double)k;
            double point[3] = {center[0] + ring * sin(angle), center[1] + ring * cos(angle),
                               center[2] + radius * height};
            NB_TRY(nb_points_add(points, point, NULL, error));
        }
        before += (size_t)count;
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

NbStatus nb_shell_add_points(const NbShell *shell, const NbPiece *piece, size_t first, size_t end,
                             NbPoints *points, NbError *error) {
    return (piece->round ? line_sphere : line_box)(shell, piece, first, end, points, error);
}
