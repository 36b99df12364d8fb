/* Sorts the fluid's points into upright columns. */
#pragma once

#include "base/scratch.h"
#include "scene/scene.h"

/* Columns run along the axis nearest to gravity. Gravity along a periodic axis builds no pressure. */
typedef struct {
    int axis;
    double up;        /* 1 or -1 */
    double slope;     /* the share of gravity along the axis */
    double origin[3]; /* of the columns: the first particle */
} NbVertical;

typedef struct {
    int64_t column[2];
    double height;
    uint16_t group; /* with the point, it orders as the ids do */
    bool is_top, is_roofed;
    uint32_t point;
} NbColumnEntry;

/* Of 32 bits, and the same for all the points of a column. */
size_t nb_column_hash(const NbScene *scene, const NbVertical *vertical, const NbPoint *point);

/* Gets whole columns, one after another and each from the top down. Several threads call it at once. */
typedef void (*NbColumnsVisitor)(void *context, NbColumnEntry *entries, size_t count);

/* Visits every column, and leaves all the entries in `entries`, one for each point. */
NbStatus nb_columns_visit(const NbScene *scene, const NbVertical *vertical, const NbPoints *points,
                          NbColumnsVisitor visit, void *context, NbScratch *entries, NbError *error);
