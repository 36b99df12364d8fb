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
