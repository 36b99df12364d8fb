/* Surfaces as loose triangles. In 2D a "triangle" is a segment: its last two corners are the same. */
#pragma once

#include "base/error.h"
#include "base/vector.h"

typedef struct {
    double corner[3][3];
    uint32_t sheet; /* 0 if it is part of a closed surface; else which open sheet, from 1 */
    uint32_t part;  /* which closed surface */
} NbTriangle;

#define NB_NO_PART UINT32_MAX

typedef void (*NbTriangleVisitor)(void *user, const NbTriangle *triangle);

/* Starts as {0}. Running out of memory sets `failed`, so that a caller need check only once. */
typedef struct {
    NbTriangle *items;
    size_t count, capacity;
    bool failed;
} NbTriangles;

void nb_triangles_add(NbTriangles *triangles, const double a[3], const double b[3], const double c[3]);
void nb_triangles_copy(NbTriangles *triangles, const NbTriangle *triangle);
void nb_triangles_add_quad(NbTriangles *triangles, const double a[3], const double b[3], const double c[3],
                           const double d[3]);
void nb_triangles_add_box(NbTriangles *triangles, const NbBox *box, int dimensions);
void nb_triangles_free(NbTriangles *triangles);

NbBox nb_triangles_bounds(const NbTriangles *triangles);
void nb_triangle_center(const NbTriangle *triangle, double center[3]);

/* Gives the unit normal, and returns the area; or a segment's length. */
double nb_triangle_normal(const NbTriangle *triangle, int dimensions, double normal[3]);

/* From the nearest point of a segment or a triangle to the point. */
void nb_segment_offset(const double a[3], const double b[3], const double point[3], double offset[3]);
void nb_triangle_offset(const NbTriangle *triangle, const double point[3], double offset[3]);
