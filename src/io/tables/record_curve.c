/* A record's values between its rows. */
#include "io/tables/record.h"

#include <math.h>

/* A shorter record is a list of waypoints. */
enum { FEWEST_SAMPLES = 16 };

/* On a curve, the slope changes at a row by at most this share of the steepest, as with ten rows to a period;
 * and by at most this many times what it does at a row beside. */
#define SHARPEST_BEND 0.6
#define MOST_UNEVEN_BEND 3

/* From row k to the next. */
static double slope_after(const NbRecord *record, size_t k, int v) {
    const NbRecordRow *row = &record->rows[k];
    return k < record->count - 1 ? (row[1].values[v] - row[0].values[v]) / (row[1].time - row[0].time) : NAN;
}

/* NaN at the ends. */
static double bend_at(const NbRecord *record, size_t k, int v) {
    return k > 0 ? fabs(slope_after(record, k, v) - slope_after(record, k - 1, v)) : NAN;
}

/* Two equal rows are a pause, unless they lie on either side of a rounded peak. */
static bool pauses_after(const NbRecord *record, size_t k, int v) {
    if (slope_after(record, k, v) != 0) return false;
    if (k < 2) return true;
    double before = slope_after(record, k - 1, v);
    return !(before * slope_after(record, k + 1, v) < 0 && slope_after(record, k - 2, v) / before > 1.5);
}

/* That of the parabola through a row and the two beside it, or NaN at a corner. */
static double tangent_at(const NbRecord *record, size_t k, int v, double steepest) {
    const NbRecordRow *row = &record->rows[k];
    double before = row[0].time - row[-1].time, after = row[1].time - row[0].time,
           bend = bend_at(record, k, v);
    if (fmax(before, after) > 3 * fmin(before, after) || bend > SHARPEST_BEND * steepest ||
        bend > MOST_UNEVEN_BEND * fmax(bend_at(record, k - 1, v), bend_at(record, k + 1, v)))
        return NAN;
    if (pauses_after(record, k - 1, v) || pauses_after(record, k, v)) return 0;
    return (after * slope_after(record, k - 1, v) + before * slope_after(record, k, v)) / (before + after);
}

NbStatus nb_record_smooth(NbRecord *record, NbArena *arena, NbError *error) {
    if (record->count < FEWEST_SAMPLES) return NB_OK;
    record->tangents = nb_arena_allocate(arena, record->count, sizeof *record->tangents);
    if (!record->tangents) return nb_fail_memory(error);
    for (int v = 0; v < NB_RECORD_VALUES; v++) {
        double steepest = 0;
        for (size_t k = 0; k < record->count; k++) steepest = fmax(steepest, fabs(slope_after(record, k, v)));
        for (size_t k = 0; k < record->count; k++)
            record->tangents[k][v] =
                k > 0 && k + 1 < record->count ? tangent_at(record, k, v, steepest) : NAN;
    }
    return NB_OK;
}

const NbRecordRow *nb_record_find(const NbRecord *record, double time) {
    size_t before = 0, after = record->count - 1;
    while (after - before > 1) {
        size_t middle = (before + after) / 2;
        *(record->rows[middle].time <= time ? &before : &after) = middle;
    }
    return &record->rows[before];
}

/* Hermite's cubic; with one corner a parabola, and with two a line. */
void nb_record_at(const NbRecord *record, double time, double values[NB_RECORD_VALUES]) {
    const NbRecordRow *a = nb_record_find(record, time), *b = a + 1;
    double length = b->time - a->time, share = time <= a->time   ? 0
                                               : time >= b->time ? 1
                                                                 : (time - a->time) / length;
    for (int v = 0; v < NB_RECORD_VALUES; v++) {
        double rise = b->values[v] - a->values[v];
        values[v] = a->values[v] + share * rise;
        if (!record->tangents) continue;
        double early = length * record->tangents[a - record->rows][v] - rise;
        double late = rise - length * record->tangents[b - record->rows][v];
        if (isnan(early)) early = late;
        if (isnan(late)) late = early;
        if (!isnan(early)) values[v] += share * (1 - share) * ((1 - share) * early + share * late);
    }
}
