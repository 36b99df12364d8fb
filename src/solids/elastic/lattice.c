#include "solids/elastic/lattice.h"

#include <stdlib.h>
#include <string.h>

/* In spacings. A plane that would need finer cells is left out, since they would shorten the substeps. */
#define FINEST_PITCH 0.5
#define SAME_PLANE 1e-4

/* A stretch may be this much of a spacing over a whole number of them. */
#define STRETCH_SLACK 0.02

enum { MOST_PLANES = 64 };

/* Flat parts of a surface that lie across an axis. */
typedef struct {
    double at, area;
} Face;

/* In order. */
typedef struct {
    double at[MOST_PLANES];
    size_t count;
} Planes;

static double rows_in(double length, double spacing) {
    return fmax(ceil(length / spacing - STRETCH_SLACK), 1);
}

static bool has_room(double length, double spacing) {
    return length / rows_in(length, spacing) >= FINEST_PITCH * spacing;
}

static void try_plane(Planes *planes, double at, double spacing) {
    size_t next = 1;
    while (next + 1 < planes->count && planes->at[next] < at) next++;
    if (planes->count == MOST_PLANES || !has_room(at - planes->at[next - 1], spacing) ||
        !has_room(planes->at[next] - at, spacing))
        return;
    memmove(planes->at + next + 1, planes->at + next, (planes->count++ - next) * sizeof at);
    planes->at[next] = at;
}

static int by_place(const void *a, const void *b) {
    const Face *first = a, *second = b;
    return first->at != second->at ? (first->at > second->at) - (first->at < second->at)
                                   : (first->area > second->area) - (first->area < second->area);
}

static int largest_first(const void *a, const void *b) {
    const Face *first = a, *second = b;
    return first->area != second->area ? (first->area < second->area) - (first->area > second->area)
                                       : by_place(a, b);
}

/* Gives their number, with those in one plane joined. */
static size_t list_faces(const NbLattice *lattice, const NbTriangles *surface, int axis, double spacing,
                         Face *faces) {
    size_t count = 0, joined = 0;
    for (const NbTriangle *triangle = surface->items; triangle < surface->items + surface->count;
         triangle++) {
        double normal[3], own[3], area = nb_triangle_normal(triangle, lattice->dimensions, normal);
        nb_lattice_turn_in(lattice, normal, own);
        if (!(fabs(own[axis]) > 1 - 1e-9)) continue;
        nb_transform_undo(&lattice->frame, triangle->corner[0], own);
        faces[count++] = (Face){own[axis], area};
    }
    qsort(faces, count, sizeof *faces, by_place);
    for (size_t k = 0; k < count; k++) {
        if (joined > 0 && faces[k].at - faces[joined - 1].at < SAME_PLANE * spacing)
            faces[joined - 1].area += faces[k].area;
        else
            faces[joined++] = faces[k];
    }
    return joined;
}

static NbStatus add_planes(const NbLattice *lattice, const NbBody *body, Planes planes[3], NbError *error) {
    double spacing = body->shell.spacing;
    NbTriangles surface = {0};
    nb_body_add_surface(body, &surface);
    Face *faces = surface.failed ? NULL : malloc((surface.count + 1) * sizeof *faces);
    for (int axis = 0; faces && axis < lattice->dimensions; axis++) {
        size_t count = list_faces(lattice, &surface, axis, spacing, faces);
        qsort(faces, count, sizeof *faces, largest_first);
        for (size_t k = 0; k < count && faces[k].area > pow(spacing, lattice->dimensions - 1); k++)
            try_plane(&planes[axis], faces[k].at, spacing);
    }
    NbStatus status = faces ? NB_OK : nb_fail_memory(error);
    free(faces);
    nb_triangles_free(&surface);
    return status;
}

/* In the shape's own frame. Walls reach beyond a body's bounds. */
static NbStatus find_bounds(NbLattice *lattice, const NbBody *body, NbBox *bounds, NbError *error) {
    *bounds = body->bounds;
    if (body->placed || body->kind->walls) {
        NbTriangles surface = {0};
        body->kind->add_surface(body, &surface);
        *bounds = nb_triangles_bounds(&surface);
        bool failed = surface.failed;
        nb_triangles_free(&surface);
        if (failed) return nb_fail_memory(error);
    }
    double low[3];
    nb_transform_undo(&lattice->frame, body->bounds.min, low);
    for (int axis = 0; axis < lattice->dimensions; axis++) {
        double period = nb_space_side(body->space, axis);
        lattice->wraps[axis] = nb_space_periodic(body->space, axis) &&
                               lattice->frame.rotation[axis][axis] > 1 - 1e-9 &&
                               body->bounds.max[axis] - body->bounds.min[axis] > (1 - 1e-6) * period;
        if (!lattice->wraps[axis]) continue;
        bounds->min[axis] = low[axis];
        bounds->max[axis] = low[axis] + period;
    }
    return NB_OK;
}

static double count_rows(const Planes *planes, double spacing) {
    double rows = 0;
    for (size_t k = 1; k < planes->count; k++) rows += rows_in(planes->at[k] - planes->at[k - 1], spacing);
    return rows;
}

static void spread_rows(const Planes *planes, double spacing, double *all) {
    for (size_t k = 1; k < planes->count; k++) {
        double length = planes->at[k] - planes->at[k - 1];
        size_t rows = (size_t)rows_in(length, spacing);
        for (size_t row = 0; row < rows; row++)
            *all++ = planes->at[k - 1] + length * (double)row / (double)rows;
    }
    *all = planes->at[planes->count - 1];
}

NbStatus nb_lattice_fit(NbLattice *lattice, const NbBody *body, const NbBody *clamps, size_t clamp_count,
                        NbArena *arena, NbError *error) {
    *lattice = (NbLattice){body->space->dimensions, body->placement};
    NbBox bounds;
    NB_TRY(find_bounds(lattice, body, &bounds, error));
    double middle[3], placed[3], spacing = body->shell.spacing, sites = 1;
    nb_box_center(&bounds, middle);
    nb_transform_apply(&lattice->frame, middle, placed);
    memcpy(lattice->frame.from, middle, sizeof middle);
    memcpy(lattice->frame.to, placed, sizeof placed);

    Planes planes[3];
    for (int axis = 0; axis < 3; axis++) planes[axis] = (Planes){{bounds.min[axis], bounds.max[axis]}, 2};
    NB_TRY(add_planes(lattice, body, planes, error));
    for (size_t k = 0; k < clamp_count; k++) NB_TRY(add_planes(lattice, &clamps[k], planes, error));
    for (int axis = 0; axis < 3; axis++) sites *= count_rows(&planes[axis], spacing);
    if (sites > NB_MAX_LATTICE_SITES)
        return nb_fail(
            error, NB_BAD_INPUT,
            "shape spans %.3g cells, and the limit for an elastic solid is %.3g; raise model.spacing", sites,
            NB_MAX_LATTICE_SITES);
    for (int axis = 0; axis < 3; axis++) {
        lattice->rows[axis] = (uint32_t)count_rows(&planes[axis], spacing);
        lattice->planes[axis] = nb_arena_allocate(arena, lattice->rows[axis] + 1, sizeof(double));
        if (!lattice->planes[axis]) return nb_fail_memory(error);
        spread_rows(&planes[axis], spacing, lattice->planes[axis]);
    }
    return NB_OK;
}

/* ---- Places ---- */

double nb_lattice_volume(const NbLattice *lattice, const uint32_t site[3]) {
    double volume = 1;
    for (int axis = 0; axis < lattice->dimensions; axis++) volume *= nb_lattice_pitch(lattice, site, axis);
    return volume;
}

void nb_lattice_point(const NbLattice *lattice, const uint32_t site[3], const double in_site[3],
                      double point[3]) {
    double own[3];
    for (int axis = 0; axis < 3; axis++)
        own[axis] = lattice->planes[axis][site[axis]] +
                    (1 + in_site[axis]) / 2 * nb_lattice_pitch(lattice, site, axis);
    nb_transform_apply(&lattice->frame, own, point);
}

void nb_lattice_place(const NbLattice *lattice, const uint32_t site[3], const double point[3],
                      double in_site[3]) {
    nb_transform_undo(&lattice->frame, point, in_site);
    for (int axis = 0; axis < 3; axis++) {
        double beyond = in_site[axis] - lattice->planes[axis][site[axis]];
        in_site[axis] =
            axis < lattice->dimensions ? 2 * beyond / nb_lattice_pitch(lattice, site, axis) - 1 : 0;
    }
}

void nb_lattice_find(const NbLattice *lattice, const double point[3], uint32_t site[3]) {
    double own[3];
    nb_transform_undo(&lattice->frame, point, own);
    for (int axis = 0; axis < 3; axis++) {
        site[axis] = 0;
        for (uint32_t end = lattice->rows[axis]; site[axis] + 1 < end;) {
            uint32_t middle = (site[axis] + end) / 2;
            *(own[axis] < lattice->planes[axis][middle] ? &end : &site[axis]) = middle;
        }
    }
}

void nb_lattice_turn_in(const NbLattice *lattice, const double vector[3], double result[3]) {
    memset(result, 0, sizeof(double[3]));
    for (int row = 0; row < 3; row++)
        nb_add_scaled(result, vector[row], lattice->frame.rotation[row], result);
}

void nb_lattice_turn_out(const NbLattice *lattice, const double vector[3], double result[3]) {
    for (int row = 0; row < 3; row++) result[row] = nb_dot(lattice->frame.rotation[row], vector);
}
