/* Three-component arithmetic on plain arrays. In 2D the third component is zero. */
#pragma once

#include <math.h>

typedef struct {
    double min[3], max[3];
} NbBox;

static inline double nb_dot(const double a[3], const double b[3]) {
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static inline double nb_length(const double a[3]) {
    return sqrt(nb_dot(a, a));
}

/* From 0 to 1 over the ramp, with no jump in its first two derivatives. */
static inline double nb_eased(double way, double ramp) {
    double share = way < ramp ? way / ramp : 1;
    return share * share * share * (10 - 15 * share + 6 * share * share);
}

/* In these, the result may be one of the inputs, but not for a cross product. */
static inline void nb_add_scaled(const double a[3], double factor, const double b[3], double result[3]) {
    for (int axis = 0; axis < 3; axis++) result[axis] = a[axis] + factor * b[axis];
}

static inline void nb_subtract(const double a[3], const double b[3], double result[3]) {
    nb_add_scaled(a, -1, b, result);
}

static inline void nb_cross(const double a[3], const double b[3], double result[3]) {
    result[0] = a[1] * b[2] - a[2] * b[1];
    result[1] = a[2] * b[0] - a[0] * b[2];
    result[2] = a[0] * b[1] - a[1] * b[0];
}

static inline double nb_distance(const double a[3], const double b[3]) {
    double offset[3];
    nb_subtract(a, b, offset);
    return nb_length(offset);
}

/* Returns the length that it had. A zero vector stays zero. */
static inline double nb_normalize(double a[3]) {
    double length = nb_length(a);
    for (int axis = 0; axis < 3 && length > 0; axis++) a[axis] /= length;
    return length;
}

/* Two unit vectors at right angles to a third, and to each other. */
static inline void nb_find_across(const double unit[3], double first[3], double second[3]) {
    nb_cross(unit, fabs(unit[2]) < 0.7 ? (double[]){0, 0, 1} : (double[]){1, 0, 0}, first);
    nb_normalize(first);
    nb_cross(unit, first, second);
}

#define NB_EMPTY_BOX ((NbBox){{INFINITY, INFINITY, INFINITY}, {-INFINITY, -INFINITY, -INFINITY}})

static inline void nb_box_include(NbBox *box, const double point[3]) {
    for (int axis = 0; axis < 3; axis++) {
        if (point[axis] < box->min[axis]) box->min[axis] = point[axis];
        if (point[axis] > box->max[axis]) box->max[axis] = point[axis];
    }
}

static inline void nb_box_join(NbBox *box, const NbBox *other) {
    for (int axis = 0; axis < 3; axis++) {
        box->min[axis] = fmin(box->min[axis], other->min[axis]);
        box->max[axis] = fmax(box->max[axis], other->max[axis]);
    }
}

static inline NbBox nb_box_grown(NbBox box, double margin) {
    for (int axis = 0; axis < 3; axis++) {
        box.min[axis] -= margin;
        box.max[axis] += margin;
    }
    return box;
}

static inline int nb_box_longest_axis(const NbBox *box) {
    double sides[3];
    nb_subtract(box->max, box->min, sides);
    int longest = sides[1] > sides[0];
    return sides[2] > sides[longest] ? 2 : longest;
}

/* Each of the number's three bits picks the high side of an axis. */
static inline void nb_box_corner(const NbBox *box, int number, double corner[3]) {
    for (int axis = 0; axis < 3; axis++) corner[axis] = number >> axis & 1 ? box->max[axis] : box->min[axis];
}

static inline void nb_box_center(const NbBox *box, double center[3]) {
    for (int axis = 0; axis < 3; axis++) center[axis] = (box->min[axis] + box->max[axis]) / 2;
}

static inline double nb_box_diagonal(const NbBox *box) {
    return nb_distance(box->min, box->max);
}

/* Zero inside. */
static inline double nb_box_gap_squared(const NbBox *box, const double point[3]) {
    double squares = 0;
    for (int axis = 0; axis < 3; axis++) {
        double below = box->min[axis] - point[axis], above = point[axis] - box->max[axis];
        squares += below > 0 ? below * below : above > 0 ? above * above : 0;
    }
    return squares;
}

static inline double nb_clamp(double value, double low, double high) {
    return value < low ? low : value > high ? high : value;
}

/* Of a disc in 2D. */
static inline double nb_ball_volume(double radius, int dimensions) {
    return M_PI * radius * radius * (dimensions == 3 ? 4 * radius / 3 : 1);
}

static inline char nb_axis_name(int axis) {
    return "xyz"[axis];
}
