#include "engine/tracks/track.h"

#include <math.h>

/* A shorter track is a list of waypoints. */
enum { FEWEST_SAMPLES = 16 };

/* On a curve, the slope changes at a row by at most this share of the steepest, as with ten rows to a period;
 * and by at most this many times what it does at a row beside. */
#define SHARPEST_BEND 0.6
#define MOST_UNEVEN_BEND 3

NbStatus nb_track_create(NbTrack *track, size_t most_rows, size_t width, NbArena *arena, NbError *error) {
    *track = (NbTrack){0, width, nb_arena_allocate(arena, most_rows, sizeof(double)),
                       nb_arena_allocate(arena, most_rows, width * sizeof(double))};
    return track->times && track->values ? NB_OK : nb_fail_memory(error);
}

/* From row k to the next. */
static double slope_after(const NbTrack *track, size_t k, size_t v) {
    if (k >= track->count - 1) return NAN;
    return (nb_track_row(track, k + 1)[v] - nb_track_row(track, k)[v]) /
           (track->times[k + 1] - track->times[k]);
}

/* NaN at the ends. */
static double bend_at(const NbTrack *track, size_t k, size_t v) {
    return k > 0 ? fabs(slope_after(track, k, v) - slope_after(track, k - 1, v)) : NAN;
}

/* Two equal rows are a pause, unless they lie on either side of a rounded peak. */
static bool pauses_after(const NbTrack *track, size_t k, size_t v) {
    if (slope_after(track, k, v) != 0) return false;
    if (k < 2) return true;
    double before = slope_after(track, k - 1, v);
    return !(before * slope_after(track, k + 1, v) < 0 && slope_after(track, k - 2, v) / before > 1.5);
}

/* That of the parabola through a row and the two beside it, or NaN at a corner. */
static double tangent_at(const NbTrack *track, size_t k, size_t v, double steepest) {
    const double *time = &track->times[k];
    double before = time[0] - time[-1], after = time[1] - time[0], bend = bend_at(track, k, v);
    if (fmax(before, after) > 3 * fmin(before, after) || bend > SHARPEST_BEND * steepest ||
        bend > MOST_UNEVEN_BEND * fmax(bend_at(track, k - 1, v), bend_at(track, k + 1, v)))
        return NAN;
    if (pauses_after(track, k - 1, v) || pauses_after(track, k, v)) return 0;
    return (after * slope_after(track, k - 1, v) + before * slope_after(track, k, v)) / (before + after);
}

NbStatus nb_track_smooth(NbTrack *track, NbArena *arena, NbError *error) {
    if (track->count < FEWEST_SAMPLES) return NB_OK;
    track->tangents = nb_arena_allocate(arena, track->count, track->width * sizeof(double));
    if (!track->tangents) return nb_fail_memory(error);
    for (size_t v = 0; v < track->width; v++) {
        double steepest = 0;
        for (size_t k = 0; k < track->count; k++) steepest = fmax(steepest, fabs(slope_after(track, k, v)));
        for (size_t k = 0; k < track->count; k++)
            track->tangents[k * track->width + v] =
                k > 0 && k + 1 < track->count ? tangent_at(track, k, v, steepest) : NAN;
    }
    return NB_OK;
}

size_t nb_track_find(const NbTrack *track, double time) {
    size_t before = 0, after = track->count - 1;
    while (after - before > 1) {
        size_t middle = (before + after) / 2;
        *(track->times[middle] <= time ? &before : &after) = middle;
    }
    return before;
}

/* Hermite's cubic; with one corner a parabola, and with two a line. */
void nb_track_at(const NbTrack *track, double time, double *values) {
    size_t row = nb_track_find(track, time);
    const double *a = nb_track_row(track, row), *b = nb_track_row(track, row + 1);
    double start = track->times[row], end = track->times[row + 1], length = end - start;
    double share = time <= start ? 0 : time >= end ? 1 : (time - start) / length;
    for (size_t v = 0; v < track->width; v++) {
        double rise = b[v] - a[v];
        values[v] = a[v] + share * rise;
        if (!track->tangents) continue;
        double early = length * track->tangents[row * track->width + v] - rise;
        double late = rise - length * track->tangents[(row + 1) * track->width + v];
        if (isnan(early)) early = late;
        if (isnan(late)) late = early;
        if (!isnan(early)) values[v] += share * (1 - share) * ((1 - share) * early + share * late);
    }
}

double nb_track_integral(const NbTrack *track, size_t value, double from, double to) {
    double sum = nb_track_row(track, 0)[value] * fmax(fmin(to, track->times[0]) - from, 0) +
                 nb_track_row(track, track->count - 1)[value] * fmax(to - fmax(from, nb_track_end(track)), 0);
    for (size_t k = nb_track_find(track, from); k + 1 < track->count && track->times[k] < to; k++) {
        double start = fmax(from, track->times[k]), length = fmax(fmin(to, track->times[k + 1]) - start, 0);
        sum += length * (nb_track_row(track, k)[value] +
                         slope_after(track, k, value) * (start + length / 2 - track->times[k]));
    }
    return sum;
}
