#include "base/space.h"

enum { RADIUS_BITS = 24, LOW_WORD_BITS = 32, LARGEST_SIZE_BITS = 60 };

NbStatus nb_space_choose_units(NbSpace *space, NbError *error) {
    for (int axis = 0; axis < 3; axis++) {
        space->unit[axis] = ldexp(1, ilogb(space->radius) - RADIUS_BITS);
        space->size[axis] = 0;
    }
    for (int axis = 0; axis < space->dimensions; axis++) {
        double side = nb_space_side(space, axis), radii = side / space->radius;
        char name = nb_axis_name(axis);
        if (!(side >= space->unit[axis])) {
            return nb_fail(error, NB_BAD_INPUT,
                           "domain.max must be above domain.min along %c: %.15g and %.15g", name,
                           space->box.max[axis], space->box.min[axis]);
        }
        if (radii >= ldexp(1, LARGEST_SIZE_BITS - RADIUS_BITS - 1)) {
            return nb_fail(error, NB_BAD_INPUT,
                           "the domain is %.3g interaction radii long along %c; the limit is %.3g", radii,
                           name, ldexp(1, LARGEST_SIZE_BITS - RADIUS_BITS - 1));
        }
        if (!nb_space_periodic(space, axis)) {
            space->size[axis] = nb_space_units(space, axis, side);
            continue;
        }
        if (radii < 2 - 1e-6) {
            return nb_fail(
                error, NB_BAD_INPUT,
                "the domain's periodic side along %c (axis %d) is %g; it must be at least %g, twice "
                "the interaction radius, or a particle would meet two images of one neighbor",
                name, axis, side, 2 * space->radius);
        }
        int bits = (int)fmax(LOW_WORD_BITS, ilogb(radii) + 1 + RADIUS_BITS);
        space->unit[axis] = ldexp(side, -bits);
        space->size[axis] = (int64_t)1 << bits;
    }
    return NB_OK;
}

int nb_space_axis_outside(const NbSpace *space, const double point[3]) {
    for (int axis = 0; axis < space->dimensions; axis++) {
        if (nb_space_periodic(space, axis)) continue;
        double from_min = point[axis] - space->box.min[axis];
        bool outside = space->boundary[axis] == NB_OPEN ? fabs(from_min) > nb_space_farthest(space, axis)
                                                        : from_min < 0 || point[axis] > space->box.max[axis];
        if (outside) return axis;
    }
    return -1;
}

void nb_space_offset(const NbSpace *space, const double from[3], const double to[3], double offset[3]) {
    for (int axis = 0; axis < 3; axis++) {
        offset[axis] = to[axis] - from[axis];
        if (!nb_space_periodic(space, axis)) continue;
        double side = nb_space_side(space, axis);
        offset[axis] -= side * rint(offset[axis] / side);
    }
}

int64_t nb_space_units(const NbSpace *space, int axis, double length) {
    const double limit = 2.0 * NB_FARTHEST;
    return llrint(nb_clamp(length / space->unit[axis], -limit, limit));
}

int64_t nb_space_to_fixed(const NbSpace *space, int axis, double coordinate) {
    double from_min = coordinate - space->box.min[axis];
    if (!nb_space_periodic(space, axis)) return nb_space_units(space, axis, from_min);
    double side = nb_space_side(space, axis);
    return nb_space_units(space, axis, fabs(from_min) < side ? from_min : fmod(from_min, side)) &
           (space->size[axis] - 1);
}

double nb_space_to_world(const NbSpace *space, int axis, int64_t fixed) {
    double min = space->box.min[axis], max = space->box.max[axis];
    double coordinate = min + (double)fixed * space->unit[axis];
    if (coordinate < max || fixed > space->size[axis]) return coordinate;
    return nb_space_periodic(space, axis) ? nextafter(max, min) : max;
}

NbDeviceSpace nb_space_for_device(const NbSpace *space) {
    NbDeviceSpace device = {.radii_per_length = (float)(1 / space->radius)};
    for (int axis = 0; axis < 3; axis++) {
        device.size[axis] = space->size[axis];
        device.wrap[axis] = nb_space_periodic(space, axis) ? space->size[axis] - 1 : -1;
        device.slack[axis] = nb_space_units(space, axis, space->slack);
        device.radii_per_unit[axis] = (float)(space->unit[axis] / space->radius);
        device.units_per_radius[axis] = (float)(space->radius / space->unit[axis]);
        device.boundary[axis] = axis < space->dimensions ? space->boundary[axis] : NB_REFLECT;
    }
    return device;
}
