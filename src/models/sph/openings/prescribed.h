/* What an opening is told to do over time: by its keys, and by its table. */
#pragma once

#include "io/tables/record.h"
#include "scene/scene.h"

/* An inlet or an outlet. */
typedef struct {
    const char *name, *group, *table;
    NbList columns;
    NbVector min, max, velocity, direction;
    double discharge, level, ramp;
    int profile;
    bool round;
} NbOpeningKeys;

/* The first three are also places in a table's row. */
enum { NB_GIVEN_DISCHARGE, NB_GIVEN_VELOCITY, NB_GIVEN_LEVEL, NB_GIVEN_NOTHING };

/* A rate is a discharge or a speed, and is positive inward. */
typedef struct {
    NbRecord record;
    int tabled;         /* what the table gives */
    int rate_kind;      /* a discharge, a velocity, or nothing */
    double sense;       /* 1 for an inlet and -1 for an outlet */
    double rate, level; /* where the table does not give them; the level is NaN if there is none */
    double ramp;

    /* From time 0 on. */
    double least_rate, most_rate, lowest_level, highest_level;
    double usual_rise; /* the rate at which the level moves, while it does */
} NbPrescribed;

/* A message starts with the key at fault. */
NbStatus nb_prescribed_read(NbPrescribed *given, const NbOpeningKeys *keys, bool is_inlet, NbScene *scene,
                            NbError *error);

/* Without the ramp. */
double nb_prescribed_rate(const NbPrescribed *given, double time);

/* Of the rate, with the ramp, over a short time. */
double nb_prescribed_integral(const NbPrescribed *given, double from, double to);

double nb_prescribed_level(const NbPrescribed *given, double time);

static inline bool nb_prescribes_flow(const NbPrescribed *given) {
    return given->rate_kind != NB_GIVEN_NOTHING;
}

static inline bool nb_prescribes_level(const NbPrescribed *given) {
    return !isnan(given->highest_level);
}

static inline double nb_prescribed_peak(const NbPrescribed *given) {
    return fmax(given->most_rate, -given->least_rate);
}
