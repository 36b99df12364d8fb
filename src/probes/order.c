/* Probes of the particles as a whole: their number, order and motion, and the mean of a field. */
#include "probes/prober.h"

#define SAMPLED(name) .kernel_file = "probes/order.cl", .sample = (name)

static void finish_count(const NbReading *reading, double *values) {
    values[0] = nb_sample_count(reading);
}

const NbProbeKind nb_count_probe = {
    {"count", nb_species_probe_keys, sizeof(NbProbe)}, SAMPLED("count"), .finish = finish_count};

/* ---- Order: the length of a mean of unit vectors ---- */

static void finish_order(const NbReading *reading, double *values) {
    const int64_t *sums = reading->sums;
    double length = nb_length((double[]){(double)sums[1], (double)sums[2], (double)sums[3]});
    values[0] = sums[0] ? fmin(length / NB_PROBE_UNIT / nb_sample_count(reading), 1) : NAN;
}

const NbProbeKind nb_polarization_probe = {
    {"polarization", nb_species_probe_keys, sizeof(NbProbe)}, SAMPLED("heading"), .finish = finish_order};

/* On a periodic axis the circular mean finds the flock, and the mean offset from there its center. */
static NbStatus measure_milling(NbProber *prober, size_t probe, NbError *error) {
    size_t members = prober->stepper->member_count;
    NB_TRY(nb_prober_sample_now(prober, probe, "phase", error));
    for (size_t m = 0; m < members; m++) {
        const NbSpace *space = &prober->runs[m].scene->space;
        const int64_t *sums = nb_prober_sums(prober, probe, m);
        for (int axis = 0; axis < space->dimensions; axis++) {
            double turns = atan2((double)sums[4 + axis], (double)sums[1 + axis]) / (2 * M_PI);
            if (nb_space_periodic(space, axis))
                prober->rows[m].center[axis] = llrint(turns * (double)space->size[axis]);
        }
    }
    NB_TRY(nb_prober_sample_now(prober, probe, "offset", error));
    for (size_t m = 0; m < members; m++) {
        const int64_t *sums = nb_prober_sums(prober, probe, m);
        for (int axis = 0; axis < 3 && sums[0] > 0; axis++)
            prober->rows[m].center[axis] +=
                llrint((ldexp((double)sums[1 + axis], 30) + (double)sums[4 + axis]) / (double)sums[0]);
    }
    return nb_prober_sample(prober, probe, "spin", error);
}

const NbProbeKind nb_milling_probe = {{"milling", nb_species_probe_keys, sizeof(NbProbe)},
                                      .kernel_file = "probes/order.cl",
                                      .measure = measure_milling,
                                      .finish = finish_order};

/* ---- Means ---- */

static void finish_mean(const NbReading *reading, double *values) {
    values[0] = nb_sample_mean(reading, 0);
}

const NbProbeKind nb_mean_speed_probe = {{"mean_speed", nb_species_probe_keys, sizeof(NbProbe)},
                                         SAMPLED("speed"),
                                         .values = 1,
                                         .finish = finish_mean};

typedef struct {
    NbProbe probe;
    const char *field;
} Mean;

static const NbKey mean_keys[] = {
    NB_PROBE_NAME_KEY,
    NB_PROBE_SPECIES_KEY,
    {NB_KEY(Mean, field, TEXT), .required = true, .help = "one of a rule's fields"},
    {0}};

static NbStatus check_field(NbScene *scene, void *keys, const char *path, NbError *error) {
    const char *name = ((const Mean *)keys)->field;
    const NbField *field = nb_fields_find(&scene->fields, name);
    if (field && field->role == NB_STATE && field->width == 1 && !field->is_hidden) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "%s.field is \"%s\", but model.fields has no such name", path,
                   nb_excerpt(name).text);
}

static void aim_at_field(const NbScene *scene, const void *keys, NbDeviceProbe *device) {
    device->integer = (uint32_t)nb_fields_find(&scene->fields, ((const Mean *)keys)->field)->word;
}

const NbProbeKind nb_mean_probe = {{"mean", mean_keys, sizeof(Mean)},
                                   .check = check_field,
                                   SAMPLED("field"),
                                   .values = 1,
                                   .aim = aim_at_field,
                                   .finish = finish_mean};
