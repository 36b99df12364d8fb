#include "solids/waves/linear.h"

#include <math.h>

/* Deeper than this many radians of a wave, the floor makes no difference, and its cosh would overflow. */
#define DEEP 30

/* Solves frequency^2 = g k tanh(k depth) by Newton's method. */
double nb_wavenumber(const NbFlume *flume, double frequency) {
    double deep = frequency * frequency * flume->depth / flume->gravity, x = deep / sqrt(tanh(deep));
    for (int round = 0; round < 8; round++)
        x -= (x * tanh(x) - deep) / (tanh(x) + x * (1 - tanh(x) * tanh(x)));
    return x / flume->depth;
}

double nb_wave_frequency(const NbFlume *flume, double wavenumber) {
    return sqrt(flume->gravity * wavenumber * tanh(wavenumber * flume->depth));
}

double nb_group_speed(const NbFlume *flume, double frequency) {
    double k = nb_wavenumber(flume, frequency), kd = fmin(k * flume->depth, DEEP);
    return frequency / k * (0.5 + kd / sinh(2 * kd));
}

double nb_wavelength(const NbFlume *flume, double period) {
    return 2 * M_PI / nb_wavenumber(flume, 2 * M_PI / period);
}

/* By Miche's limit, unless the water is shallow. */
double nb_breaking_height(const NbFlume *flume, double period) {
    double length = nb_wavelength(flume, period);
    return fmin(0.142 * length * tanh(2 * M_PI * flume->depth / length), NB_HIGHEST_LONG_WAVE * flume->depth);
}

double nb_paddle_gain(const NbFlume *flume, double wavenumber) {
    double kd = fmin(wavenumber * flume->depth, DEEP), fixed = fmax(kd - wavenumber * flume->draft, 0);
    double swept = sinh(kd) - (1 - flume->draft / flume->lever) * sinh(fixed) -
                   (cosh(kd) - cosh(fixed)) / (wavenumber * flume->lever);
    return 4 * sinh(kd) * swept / (sinh(2 * kd) + 2 * kd);
}
