/* Reads all the probes of a run, or of every member of a batch, by one exact reduction. */
#pragma once

#include "engine/partition/queries.h"
#include "probes/probe.h"

/* Members have probes of the same kinds, in the same order, and with as many columns. */
typedef struct {
    const NbScene *scene;
    NbList probes;
    NbRange among; /* in a batch's store */
} NbProbedRun;

/* Where a probe's sums and values are. The sums of its members follow each other. */
typedef struct {
    const NbProbeKind *kind;
    size_t first_sum, sum_count, first_column;
    void *instrument;
    bool is_instruments_first;
} NbProbeSlot;

/* A batch's members start this many particles apart, or a multiple of it. */
enum { NB_PROBE_SHARE = 32 };

struct NbProber {
    /* Given. There is a run for each of the stepper's members. */
    NbStepper *stepper;
    const NbProbedRun *runs;
    uint32_t member_stride; /* in the store; 0 for a run of its own */

    double time; /* of the reading in hand */
    bool peeks;  /* that reading is no row, so instruments must not remember it */
    NbProbeSlot *slots;
    size_t column_count;
    int64_t *sums;
    size_t sum_count;
    NbBuffer *device_sums;

    /* For the probe in hand: a row for each member. */
    NbDeviceProbe *rows, *uploaded;
    NbBuffer *device_rows;

    NbProgram *program;
    NbFar far;
    NbQueries queries;                 /* to other ranks */
    NbBuffer *parents, *sizes, *links; /* of clusters; the sizes serve boxes too */
    NbArena arena;
};

/* Destroy it whether or not this succeeds. */
NbStatus nb_prober_create(NbProber *prober, NbError *error);
void nb_prober_destroy(NbProber *prober);
void nb_prober_state(NbProber *prober, NbState *state);

/* Gives a row of columns for each member. The flow is not changed. */
NbStatus nb_prober_read(NbProber *prober, double time, double *values, NbError *error);

/* ---- For instruments, and for kinds that measure in several steps ---- */

/* While an instrument is created: sets so many sums aside, and gives the index of the first. */
size_t nb_prober_claim_sums(NbProber *prober, size_t count);

/* Sets the rows for a probe. That has been done when a kind's `measure` is called. */
void nb_prober_aim(NbProber *prober, size_t probe);

/* For a kernel with PROBE_ARGUMENTS. On a GPU, each work-item takes `gpu_share` particles. */
NbStatus nb_prober_launch(NbProber *prober, size_t probe, const char *kernel, uint32_t gpu_share,
                          NbError *error);

/* The same, over other items than the mobile particles. */
NbStatus nb_prober_launch_over(NbProber *prober, size_t probe, const char *kernel, NbRange items,
                               uint32_t gpu_share, NbError *error);

/* Both run a SAMPLE. The second also brings the probe's sums of all ranks to the host, and clears them on the
 * device. */
NbStatus nb_prober_sample(NbProber *prober, size_t probe, const char *sample, NbError *error);
NbStatus nb_prober_sample_now(NbProber *prober, size_t probe, const char *sample, NbError *error);

static inline const int64_t *nb_prober_sums(const NbProber *prober, size_t probe, size_t member) {
    return prober->sums + prober->slots[probe].first_sum + member * prober->slots[probe].sum_count;
}
