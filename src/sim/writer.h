/* Turns a copy of the particles into a snapshot and a heat map, on a thread of its own, while the run steps
 * on. */
#pragma once

#include "scenario/scenario.h"
#include "snapshot/series.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    int set;
    double time;
    int64_t step;
    NbFrame frame;
    int32_t *neighbors; /* in the frame's order; written if not NULL, for the mobile set */
} NbWriterJob;

typedef struct {
    const NbScenario *scenario;
    bool writes_particles;
    NbSeries series[NB_SET_COUNT], heat_maps;
    NbWriterJob job; /* the caller's to fill, between nb_writer_wait and nb_writer_start */

    pthread_t thread;
    bool running;
    atomic_bool failed;
    NbStatus status;
    NbError error;
} NbWriter;

/* The folder's name must outlive the writer. */
NbStatus nb_writer_create(NbWriter *writer, const NbScenario *scenario, const char *folder,
                          bool writes_particles, NbError *error);
void nb_writer_destroy(NbWriter *writer);

void nb_writer_start(NbWriter *writer);

/* Waits for the job in hand, and gives its result. */
NbStatus nb_writer_wait(NbWriter *writer, NbError *error);
