/* The closed parts of a mesh, and what they enclose: their union, less those that are cavities. */
#pragma once

#include "geometry/tree.h"

typedef struct {
    bool is_cavity;
    bool is_oriented; /* its triangles face one way, so it may overlap itself */
    int facing;       /* as drawn: 1 if all its triangles face out, -1 if all face in, else 0 */
    double volume;
    uint32_t *holders; /* the parts that it is wholly inside, and shares no face with */
    size_t holder_count;
} NbPart;

typedef struct {
    const NbTree *tree; /* whose triangles name their parts */
    NbPart *items;
    size_t count;
    double flush; /* faces that are nearer than this are one */
} NbParts;

/* The parts that enclose a point. */
typedef struct {
    size_t count;
    struct {
        uint32_t part;
        int turns;
    } items[256];
} NbEnclosers;

void nb_parts_around(const NbParts *parts, const double point[3], NbEnclosers *found);

/* For the two sides of a triangle's center: the back, and then the front. */
void nb_parts_beside(const NbParts *parts, const NbTriangle *triangle, NbEnclosers found[2]);

bool nb_enclosers_have(const NbEnclosers *found, uint32_t part);
bool nb_part_is_held_by(const NbPart *part, uint32_t holder);

/* A cavity hollows only the parts that hold it. */
bool nb_enclosers_are_solid(const NbParts *parts, const NbEnclosers *found);

/* Gives the surface of the union, and the sheets: no face that is buried, and none twice. `surface` stays
 * empty if that is all of the tree's triangles. The volume and area are 0 if there was nothing to unite. */
NbStatus nb_parts_unite(const NbParts *parts, NbTriangles *surface, double *volume, double *area,
                        NbError *error);
