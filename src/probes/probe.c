#include "probes/probe.h"

#include <stdio.h>

const NbKey nb_plain_probe_keys[] = {NB_PROBE_NAME_KEY, {0}};
const NbKey nb_species_probe_keys[] = {NB_PROBE_NAME_KEY, NB_PROBE_SPECIES_KEY, {0}};

NbProbeColumns nb_vector_columns(const void *keys, int dimensions) {
    static const char *const axes[] = {"x", "y", "z"};
    (void)keys;
    return (NbProbeColumns){(size_t)dimensions, axes};
}

double nb_sample_count(const NbReading *reading) {
    return (double)reading->sums[0];
}

double nb_sample_total(const NbReading *reading, size_t k) {
    const int64_t *bins = reading->sums + NB_FIRST_FLOAT_BIN + k * NB_FLOAT_BINS;
    double total = 0;
    for (int bin = 0; bin < NB_FLOAT_BINS; bin++) {
        if (bins[bin]) total += ldexp((double)bins[bin], bin * NB_FLOAT_BIN_EXPONENTS - NB_FLOAT_BIN_BIAS);
    }
    return total;
}

double nb_sample_mean(const NbReading *reading, size_t k) {
    return reading->sums[0] ? nb_sample_total(reading, k) / nb_sample_count(reading) : NAN;
}

NbShortText nb_probe_key(const char *path, const char *key) {
    NbShortText text;
    snprintf(text.text, sizeof text.text, "%s.%s", path, key);
    return text;
}

NbStatus nb_probe_check_range(const NbSpace *space, double range, const char *path, NbError *error) {
    for (int axis = 0; axis < space->dimensions; axis++) {
        double most = nb_space_side(space, axis) / 2;
        if (!nb_space_periodic(space, axis) || range <= most) continue;
        return nb_fail(error, NB_BAD_INPUT,
                       "%s.range is %g; expected at most %g, half the periodic side along %c", path, range,
                       most, nb_axis_name(axis));
    }
    return NB_OK;
}

void nb_probe_center(NbDeviceProbe *device, const NbSpace *space, const double point[3]) {
    for (int axis = 0; axis < 3; axis++) device->center[axis] = nb_space_to_fixed(space, axis, point[axis]);
}
