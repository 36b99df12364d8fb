/* What lines lie on: the solids that are not free, and the domain's reflecting faces. */
#pragma once

#include "solids/lines/line.h"

/* The time of the solids as they start, before their motions are ready to be asked. */
#define NB_BED_AT_START NAN

/* To a point in the domain's coordinates; negative inside. It gives `within` if the bed is farther. */
NbNearestItem nb_bed_nearest(const NbLine *line, double time, const double point[3], double within);

void nb_bed_normal(const NbLine *line, double time, const double point[3], double normal[3]);

/* How deep a node sinks in under its weight in air. */
double nb_bed_sinkage(const NbLine *line);

/* How far from a node the bed is looked for. It must not move farther in one step. */
double nb_bed_reach(const NbLine *line);

/* Brings each node's faces up to date. */
void nb_bed_follow(NbLine *line, double time);
