/* Writes snapshots, grids and checkpoints from a copy of the particles, on a thread of its own, while the
 * run steps on. Ranks write together, and so on the run's own thread. */
#pragma once

#include "engine/fields/mirror.h"
#include "io/snapshots/checkpoint.h"
#include "io/snapshots/snapshot.h"
#include "run/output/by_id.h"
#include "run/output/folder.h"
#include "run/output/publisher.h"
#include "run/output/table.h"
#include "run/scenario/clock.h"

#include <pthread.h>
#include <stdatomic.h>

/* A checkpoint, if that has anything in it; else a snapshot of the mobile set, and perhaps of the solids. */
typedef struct {
    NbState checkpoint;
    bool has_solids;
    NbMirror particles[NB_SET_COUNT];
    NbMoment moment;
    NbSnapshotContext context;
    NbArena context_memory;
} NbWriterJob;

typedef struct {
    const NbScenario *scenario;
    bool writes_particles;
    NbSeries series[NB_SERIES_COUNT];
    NbWriterJob job; /* the caller's to fill, between one of the two nb_writer_prepare and nb_writer_start */
    NbById by_id;
    NbSnapshotTable table;
    NbVtkCells cells[NB_SET_COUNT];
    NbPublisher publisher;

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

/* Each waits until the job is free. Before a checkpoint, all earlier files are on the disk too. */
NbStatus nb_writer_prepare_snapshot(NbWriter *writer, NbError *error);
NbStatus nb_writer_prepare_checkpoint(NbWriter *writer, NbError *error);

NbStatus nb_writer_start(NbWriter *writer, const NbClock *clock, NbError *error);

/* Gives any failure so far, and does not wait if there has been none. */
NbStatus nb_writer_check(NbWriter *writer, NbError *error);

/* Waits until all files are on the disk, and brings the indexes up to date. */
NbStatus nb_writer_finish(NbWriter *writer, NbError *error);
