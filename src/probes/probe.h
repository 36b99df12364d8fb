/* A kind of probe: its keys, its columns, what it adds up on the device, and how those sums become values.
 * docs/architecture.md shows how to add one. */
#pragma once

#include "probes/abi.h"
#include "scene/module.h"

typedef struct NbProbeKind NbProbeKind;
typedef struct NbProber NbProber;

/* The first member of every kind's keys. */
typedef struct {
    const char *name, *species;

    /* No keys: these are set before the kind's own check. */
    const NbProbeKind *kind;
    int species_index; /* or -1 for all */
} NbProbe;

#define NB_PROBE_NAME_KEY                                                                                    \
    { NB_KEY(NbProbe, name, TEXT), .required = true, .help = "the name of its column" }
#define NB_PROBE_SPECIES_KEY                                                                                 \
    {                                                                                                        \
        NB_KEY(NbProbe, species, TEXT), .allows_index = true,                                                \
                                        .help = "the one group to observe; by default all"                   \
    }

/* For a kind that has only a name, and for one that has a species too. */
extern const NbKey nb_plain_probe_keys[], nb_species_probe_keys[];

/* A column has the probe's name, and then an underscore and its suffix if it has one. */
typedef struct {
    size_t count;
    const char *const *suffixes;
    size_t numbered; /* the last so many have numbers from 0, in place of suffixes */
} NbProbeColumns;

/* A column for each axis. */
NbProbeColumns nb_vector_columns(const void *keys, int dimensions);

/* One probe of one run, once the sums of all ranks are in. */
typedef struct {
    const NbScene *scene;
    const void *keys;
    const int64_t *sums; /* with a species and one column, the first must count the particles observed */
    double time;
    const NbStepper *stepper;
    const void *instrument; /* its state, if the kind has one */
    size_t index;           /* among the scenario's probes */
    size_t member;          /* of a batch */
} NbReading;

/* For a kind with a `sample`: the particles that it took, the exact total of their value[k], and its mean.
 * The mean of no particles is NaN. */
double nb_sample_count(const NbReading *reading);
double nb_sample_total(const NbReading *reading, size_t k);
double nb_sample_mean(const NbReading *reading, size_t k);

/* Measures for several probes at once, where that is quicker or they share state. Only `create` is needed. */
typedef struct {
    size_t size; /* of its state, which starts as zeros */
    NbStatus (*create)(void *self, NbProber *prober, NbError *error);
    NbStatus (*measure)(void *self, NbProber *prober, double time, NbError *error);
    void (*state)(void *self, NbState *state); /* saves it, or restores it */
    bool (*remembers)(const void *keys);       /* whether a probe's value depends on the past */
} NbInstrument;

/* Only the table and `finish` are needed. */
struct NbProbeKind {
    NbTable table;          /* first, so that a variant's table is also its kind */
    const NbFamily *family; /* whose models it needs; NULL for any */

    /* Checks its keys against the scene, and fills their defaults. `path` is as in "probes.2". */
    NbStatus (*check)(NbScene *scene, void *keys, const char *path, NbError *error);
    NbProbeColumns (*columns)(const void *keys, int dimensions); /* by default one */
    int digits;                                                  /* in probes.csv; by default 8 */

    /* Most kinds add up what a SAMPLE in their kernel file gives for each particle. */
    const char *kernel_file, *sample;
    size_t values; /* that it gives, up to NB_SAMPLE_FLOATS */
    void (*aim)(const NbScene *scene, const void *keys, NbDeviceProbe *device); /* passes its keys on */

    /* Others launch their own kernels, or leave that to an instrument. */
    NbStatus (*measure)(NbProber *prober, size_t probe, NbError *error);
    size_t (*count_sums)(const void *keys);
    bool searches; /* its kernels use the tree, which has this rank's particles of its species */
    const NbInstrument *instrument;
    unsigned needs; /* of that */

    void (*finish)(const NbReading *reading, double *values);
};

static inline const NbProbe *nb_probe_at(NbList probes, size_t index) {
    return ((const NbVariant *)probes.items)[index].values;
}

static inline NbProbeColumns nb_probe_columns(const NbProbe *probe, int dimensions) {
    return probe->kind->columns ? probe->kind->columns(probe, dimensions) : (NbProbeColumns){1};
}

/* "probes.2.solid", for a message. */
NbShortText nb_probe_key(const char *path, const char *key);

/* For a probe of pairs, each of which may be in its range only once. */
NbStatus nb_probe_check_range(const NbSpace *space, double range, const char *path, NbError *error);

/* For an `aim`: a sample's offsets are from this point. */
void nb_probe_center(NbDeviceProbe *device, const NbSpace *space, const double point[3]);
