/* The stroke of a paddle that makes given waves. docs/waves.md has the methods. */
#pragma once

#include "base/arena.h"
#include "base/error.h"
#include "solids/waves/linear.h"

#include <stdbool.h>

enum { NB_REGULAR_WAVES, NB_JONSWAP, NB_FOCUSED_GROUP, NB_SOLITARY_WAVE };

typedef struct {
    NbFlume flume;
    int kind;
    double height, period; /* as their keys give them; a solitary wave has nb_solitary_period */
    double gamma;
    uint64_t seed;
    bool is_second_order;
    double focus_distance, focus_time; /* from the paddle, and from its start */
} NbSea;

/* Whether it passes once, and so needs no ramp. */
static inline bool nb_sea_is_event(const NbSea *sea) {
    return sea->kind >= NB_FOCUSED_GROUP;
}

/* The time that the wave takes to pass. */
double nb_solitary_period(const NbFlume *flume, double height);

/* The soonest, and the usual, time of a focus; and how far away it may be. */
double nb_soonest_focus(const NbSea *sea);
double nb_usual_focus(const NbSea *sea);
double nb_farthest_focus(const NbSea *sea);

/* The share of the second order that its theory holds for: up to 1. */
double nb_second_order_share(const NbSea *sea);

typedef struct NbStroke NbStroke;

/* At the still surface. */
typedef struct {
    double first, second; /* its two orders */
} NbStrokeParts;

/* The stroke is a spline, whose knots are costly. A run keeps the last few. Starts as {0}. */
enum { NB_KEPT_KNOTS = 64 };
typedef struct {
    double numbers[NB_KEPT_KNOTS];
    NbStrokeParts values[NB_KEPT_KNOTS];
    bool is_kept[NB_KEPT_KNOTS];
} NbKnots;

NbStatus nb_stroke_create(const NbSea *sea, NbArena *arena, const NbStroke **stroke, NbError *error);

/* `knots` may be NULL. */
NbStrokeParts nb_stroke_at(const NbStroke *stroke, NbKnots *knots, double time);

/* At time 0. */
NbStrokeParts nb_stroke_start(const NbStroke *stroke);

/* The most that it is likely to reach. */
typedef struct {
    double back, forth, speed;
} NbStrokeReach;

NbStrokeReach nb_stroke_reach(const NbStroke *stroke);
