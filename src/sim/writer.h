/* Writes snapshots, grids and checkpoints from a copy of the particles, on a thread of its own, while the
 * run steps on. */
#pragma once

#include "scenario/scenario.h"
#include "sim/clock.h"
#include "sim/folder.h"
#include "snapshot/checkpoint.h"
#include "snapshot/series.h"

#include <pthread.h>
#include <stdatomic.h>

/* A checkpoint, if that has anything in it; else a snapshot of one set. */
typedef struct {
    NbState checkpoint;
    int set;
    NbFrame frame;
    int32_t *neighbors; /* in the frame's order; written if not NULL, for the mobile set */
    NbMoment moment;
} NbWriterJob;

typedef struct {
    const NbScenario *scenario;
    bool writes_particles;
    NbSeries series[NB_SERIES_COUNT];
    NbWriterJob job; /* the caller's to fill, between nb_writer_wait and nb_writer_start */

    pthread_t thread;
    bool running;
    atomic_bool failed;
    NbStatus status;
    NbError error;
} NbWriter;

/* The folder's name must outlive the writer. */
void nb_writer_create(NbWriter *writer, const NbScenario *scenario, const char *folder,
                      bool writes_particles);
void nb_writer_destroy(NbWriter *writer);
void nb_writer_state(NbWriter *writer, NbState *state);

/* Removes the numbered files that it does not know of. */
NbStatus nb_writer_open(NbWriter *writer, NbError *error);

void nb_writer_start(NbWriter *writer, const NbClock *clock);

/* Waits for the job in hand, and gives its result. The second form also brings the indexes up to date. */
NbStatus nb_writer_wait(NbWriter *writer, NbError *error);
NbStatus nb_writer_finish(NbWriter *writer, NbError *error);
