/* What the host and the kernels both know of water. */
#ifndef NB_MODELS_SPH_ABI_H
#define NB_MODELS_SPH_ABI_H

#include "engine/abi.h"

/* The smoothing kernel, of u = 1 - r^2 and t = 1 - r with r in radii; and its slope, which is -W' / (20 r).
 *
 * Under pressure, particles resist shear in proportion to the kernel's Fourier transform at their own
 * spacing. The polynomial in u is as wide as Wendland's C2 kernel, and has the least transform past 13
 * radians a radius. The share of Wendland's own keeps the transform positive, so that particles do not pair
 * up. */
#define NB_QUARTIC(u, a, b, c, d, e) NB_MAD(u, NB_MAD(u, NB_MAD(u, NB_MAD(u, e, d), c), b), a)
#define NB_KERNEL_WEIGHT(u, t)                                                                               \
    NB_MAD((u) * (u) * (u), NB_QUARTIC(u, 0.20518f, -0.76137f, 2.21367f, -2.20454f, 1.34705f),               \
           (t) * (t) * ((t) * (t)) * NB_MAD(-0.6f, t, 0.75f))

/* It takes r, since one operation then gives t times the cube root of 0.15. */
#define NB_SCALED_T(r) NB_MAD(-0.53132928f, r, 0.53132928f)
#define NB_KERNEL_SLOPE(u, r)                                                                                \
    NB_MAD(NB_SCALED_T(r) * NB_SCALED_T(r), NB_SCALED_T(r),                                                  \
           (u) * (u)*NB_QUARTIC(u, 0.061554f, -0.304548f, 1.106835f, -1.322724f, 0.942935f))

/* Its integral over a disc and a ball; and the largest value of the slope times r. */
#define NB_KERNEL_AREA 0.4487499
#define NB_KERNEL_VOLUME 0.3000125
#define NB_PEAK_SLOPE 0.105f

/* Of a gas's density, over that at the start. A thinner one has too few neighbors. */
#define NB_LEAST_GAS_COMPRESSION 0.4f
#define NB_MOST_GAS_COMPRESSION 20.0f
#define NB_SWELLING_UNIT 0x1p30f

typedef struct {
    NbU32 first_sum; /* of the first solid's, in the buffer that it adds to */
    NbU32 free_only; /* it moves the free and the elastic solids, and skips the others */
} NbLoadOrder;

/* Particles are counted beyond so many limits of strain, each twice the last. */
enum { NB_STRAIN_LEVELS = 5 };

/* For each free solid: sums over the rims of the patches where it lies on others. */
enum { NB_RIM_WET, NB_RIM_WEIGHT, NB_RIM_SCALAR, NB_RIM_SUMS };

/* Of a free solid with joints: the surface at its hinge that it dips into, if it has one. In radii. */
typedef struct {
    float hinge[3];  /* from its center, as it is drawn */
    float normal[3]; /* as the base is drawn; zero if there is none */
    float height;    /* of the hinge over that surface */
    NbU32 base;
} NbDeviceRecess;

#endif
