/* Flushes a written snapshot to the disk, names it and adds it to its series, on a thread of its own, while
 * the next is made. Files are published one at a time and in order, and none after one has failed. */
#pragma once

#include "io/snapshots/series.h"

#include <pthread.h>
#include <stdatomic.h>

/* Starts as {0}. */
typedef struct {
    NbSeries *series;
    NbPath path, partial;
    double time;

    pthread_t thread;
    bool running;
    atomic_bool failed;
    NbStatus status;
    NbError error;
} NbPublisher;

/* Takes the partial file of `path`, which is removed if it cannot be published. Waits for the file before
 * it, and gives that one's result. The series' entries are the publisher's until nb_publisher_wait. */
NbStatus nb_publisher_start(NbPublisher *publisher, NbSeries *series, const NbPath *path, double time,
                            NbError *error);
NbStatus nb_publisher_wait(NbPublisher *publisher, NbError *error);
