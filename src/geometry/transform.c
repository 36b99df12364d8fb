#include "geometry/transform.h"

#include <string.h>

/* Rodrigues' formula. */
NbTransform nb_transform_by_turn(const double center[3], const double turn[3], const double shift[3]) {
    double degrees = nb_length(turn), sine = sin(degrees * M_PI / 180), cosine = cos(degrees * M_PI / 180),
           axis[3];
    NbTransform transform;
    for (int k = 0; k < 3; k++) axis[k] = degrees > 0 ? turn[k] / degrees : 0;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            transform.rotation[row][column] = (1 - cosine) * axis[row] * axis[column];
        transform.rotation[row][row] += cosine;
        transform.rotation[row][(row + 1) % 3] -= sine * axis[(row + 2) % 3];
        transform.rotation[row][(row + 2) % 3] += sine * axis[(row + 1) % 3];
        transform.from[row] = center[row];
        transform.to[row] = center[row] + shift[row];
    }
    return transform;
}

NbTransform nb_transform_by_angles(const double center[3], const double angles[3], const double shift[3]) {
    NbTransform transform = nb_transform_by_turn(center, (double[]){angles[0], 0, 0}, shift);
    for (int axis = 1; axis < 3; axis++) {
        double turn[3] = {0}, product[3][3] = {{0}};
        turn[axis] = angles[axis];
        NbTransform next = nb_transform_by_turn(center, turn, shift);
        for (int k = 0; k < 27; k++)
            product[k / 9][k / 3 % 3] += next.rotation[k / 9][k % 3] * transform.rotation[k % 3][k / 3 % 3];
        memcpy(transform.rotation, product, sizeof product);
    }
    return transform;
}

NbTransform nb_transform_by_quaternion(const double from[3], const double quaternion[4], const double to[3]) {
    const double w = quaternion[0], *v = quaternion + 1;
    NbTransform transform;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++) transform.rotation[row][column] = 2 * v[row] * v[column];
        transform.rotation[row][row] += 1 - 2 * nb_dot(v, v);
        transform.rotation[row][(row + 1) % 3] -= 2 * w * v[(row + 2) % 3];
        transform.rotation[row][(row + 2) % 3] += 2 * w * v[(row + 1) % 3];
        transform.from[row] = from[row];
        transform.to[row] = to[row];
    }
    return transform;
}

/* The table holds four times the product of any two components. The row of the largest loses no digits. */
void nb_transform_quaternion(const NbTransform *transform, double quaternion[4]) {
    const double(*r)[3] = transform->rotation;
    double trace = r[0][0] + r[1][1] + r[2][2], products[4][4] = {{1 + trace}};
    int largest = 0;
    for (int a = 0; a < 3; a++) {
        int b = (a + 1) % 3, c = (a + 2) % 3;
        products[0][a + 1] = products[a + 1][0] = r[c][b] - r[b][c];
        products[b + 1][c + 1] = products[c + 1][b + 1] = r[b][c] + r[c][b];
        products[a + 1][a + 1] = 1 + 2 * r[a][a] - trace;
        if (products[a + 1][a + 1] > products[largest][largest]) largest = a + 1;
    }
    double scale = copysign(2 * sqrt(products[largest][largest]), products[largest][0]);
    for (int k = 0; k < 4; k++) quaternion[k] = products[largest][k] / scale;
}

void nb_transform_apply(const NbTransform *transform, const double point[3], double result[3]) {
    double arm[3];
    nb_subtract(point, transform->from, arm);
    for (int row = 0; row < 3; row++)
        result[row] = nb_dot(transform->rotation[row], arm) + transform->to[row];
}

void nb_transform_undo(const NbTransform *transform, const double point[3], double result[3]) {
    double arm[3];
    nb_subtract(point, transform->to, arm);
    const double(*r)[3] = transform->rotation;
    for (int k = 0; k < 3; k++)
        result[k] = r[0][k] * arm[0] + r[1][k] * arm[1] + r[2][k] * arm[2] + transform->from[k];
}

NbBox nb_transform_box(const NbTransform *transform, const NbBox *box) {
    double center[3], half[3];
    nb_box_center(box, center);
    nb_subtract(box->max, center, half);
    nb_transform_apply(transform, center, center);
    NbBox moved;
    for (int row = 0; row < 3; row++) {
        const double *r = transform->rotation[row];
        double reach = fabs(r[0]) * half[0] + fabs(r[1]) * half[1] + fabs(r[2]) * half[2];
        moved.min[row] = center[row] - reach;
        moved.max[row] = center[row] + reach;
    }
    return moved;
}
