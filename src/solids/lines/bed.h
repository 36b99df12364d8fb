/* What lines lie on: the solids that are not free, and the domain's reflecting faces. */
#pragma once

#include "solids/bodies/kinematics.h"
#include "solids/lines/line.h"

/* A solid with a motion, and its poses now and a moment later. */
typedef struct {
    size_t solid;
    NbTransform now, next;
} NbMovingBed;

/* A line's bed at one time. Without `moving`, all solids are where they start. */
typedef struct {
    const NbLine *line;
    const NbMovingBed *moving; /* only those that are near the line */
    size_t moving_count;
} NbBed;

/* `room` must hold every solid. */
NbBed nb_bed_at(const NbLine *line, const NbBodies *bodies, double time, NbMovingBed *room);

/* To a point in the domain's coordinates; negative inside. It gives `within` if the bed is farther. */
NbNearestItem nb_bed_nearest(const NbBed *bed, const double point[3], double within);

void nb_bed_normal(const NbBed *bed, const double point[3], double normal[3]);

/* How deep a node sinks in under its weight in air. */
double nb_bed_sinkage(const NbLine *line);

/* A node that moves no farther than this in a step cannot pass through the bed. */
double nb_bed_reach(const NbLine *line);

/* Brings each node's faces up to date. */
void nb_bed_follow(const NbBed *bed, NbLine *line);
