/* A mark is a copy of each particle's travel at some time, from which a probe measures displacements. It is
 * hidden state, so it follows its particle, and one that is born later lacks it. Reading a probe never sets
 * one. */
#pragma once

#include "probes/prober.h"

/* The first member of the keys of a kind whose instrument is nb_marks. */
typedef struct {
    NbProbe probe;
    double from; /* the mark is set once, at this time; or NaN */
    double lag;  /* or else again this long before each row, but not before the last */

    /* No keys: nb_marks_add sets these. */
    bool has_mark;
    size_t word; /* its place in the state */
} NbMarkedProbe;

extern const NbInstrument nb_marks;

/* For a kind's check. */
NbStatus nb_marks_add(NbScene *scene, NbMarkedProbe *probe, const char *path, NbError *error);

typedef struct {
    double time, dt, next_row;
} NbComingStep;

/* For any member. Both do nothing unless a probe has a mark. */
bool nb_marks_are_due(const NbProber *prober, NbComingStep step);
NbStatus nb_marks_set(NbProber *prober, NbComingStep step, NbError *error);

/* When a member's mark was last set, or NaN. */
double nb_mark_time(const void *instrument, size_t probe, size_t member);

/* But for rounding. */
bool nb_time_has_come(const NbScene *scene, double time, double now);
