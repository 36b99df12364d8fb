/* Values over time, from rows at rising times: a solid's motion, a force, or a model's key. */
#pragma once

#include "base/arena.h"
#include "base/error.h"

/* Starts as {0}. It is read only once it has two rows. */
typedef struct {
    size_t count, width;
    double *times;
    double *values;   /* `width` for each row */
    double *tangents; /* likewise, and NaN at a corner; NULL if all are corners */
} NbTrack;

/* With room for so many rows, and none yet. */
NbStatus nb_track_create(NbTrack *track, size_t most_rows, size_t width, NbArena *arena, NbError *error);

/* Where the rows are samples of a smooth curve, makes the track follow that. Corners and pauses stay. */
NbStatus nb_track_smooth(NbTrack *track, NbArena *arena, NbError *error);

/* The first of the two rows that this time lies between, or is nearest to. */
size_t nb_track_find(const NbTrack *track, double time);

/* Linear between the rows unless it was smoothed, and constant beyond them. */
void nb_track_at(const NbTrack *track, double time, double *values);

/* Of one value, as if the track had not been smoothed. It costs in proportion to the rows between the times.
 */
double nb_track_integral(const NbTrack *track, size_t value, double from, double to);

static inline double *nb_track_row(const NbTrack *track, size_t row) {
    return track->values + row * track->width;
}

static inline double nb_track_end(const NbTrack *track) {
    return track->times[track->count - 1];
}

static inline bool nb_track_covers(const NbTrack *track, double time) {
    return time >= track->times[0] && time <= nb_track_end(track);
}
