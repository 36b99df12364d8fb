#include "geometry/hull.h"

#include "geometry/numbering.h"

#include <stdlib.h>
#include <string.h>

/* In spacings. Balls with a radius keep clear of a face that the body lies flush on, so that the way to it is
 * never in doubt. */
#define BALL_RADIUS 0.05
static const double pitches[] = {[2] = 0.5, [3] = 1};

enum { SINKING_ROUNDS = 12 };

/* Along each side of a cell: how many samples may stand ready, in case the first does not sink. */
enum { SAMPLES_ACROSS = 4 };

typedef struct {
    int64_t cell[3];
    double remoteness, at[3];
} Sample;

typedef struct {
    const NbBody *body;
    double pitch, middle[3];
    Sample *items; /* NULL while they are only counted */
    size_t count;
    NbNumbering places;
} Samples;

/* A fine mesh has many samples in one place, of which the remotest stays. */
static void add_sample(Samples *samples, const double at[3]) {
    Sample sample = {.remoteness = nb_distance(at, samples->middle), {at[0], at[1], at[2]}};
    int64_t place[3];
    for (int axis = 0; axis < 3; axis++) {
        double cells = (at[axis] - samples->middle[axis]) / samples->pitch;
        sample.cell[axis] = (int64_t)rint(cells);
        place[axis] = (SAMPLES_ACROSS + 1) * sample.cell[axis] +
                      (int64_t)((cells - rint(cells) + 0.5) * SAMPLES_ACROSS);
    }
    size_t number = nb_number_of(&samples->places, place);
    if (number == samples->count || sample.remoteness > samples->items[number].remoteness)
        samples->items[number] = sample;
    samples->count = samples->places.count;
}

static void sample_line(Samples *samples, const double from[3], const double to[3]) {
    size_t parts = (size_t)ceil(nb_distance(from, to) / samples->pitch + 1e-9);
    double along[3], at[3];
    nb_subtract(to, from, along);
    for (size_t k = 0; samples->items && k <= parts; k++) {
        nb_add_scaled(from, (double)k / (double)parts, along, at);
        add_sample(samples, at);
    }
    if (!samples->items) samples->count += parts + 1;
}

/* Its edges, and rows along the longest of them. */
static void sample_triangle(Samples *samples, const NbTriangle *triangle) {
    const double(*corner)[3] = triangle->corner;
    sample_line(samples, corner[0], corner[1]);
    if (samples->body->space->dimensions == 2) return;
    sample_line(samples, corner[1], corner[2]);
    sample_line(samples, corner[2], corner[0]);
    int apex = 0;
    double longest = 1e-300, normal[3];
    for (int k = 0; k < 3; k++) {
        double length = nb_distance(corner[(k + 1) % 3], corner[(k + 2) % 3]);
        if (length > longest) apex = k;
        longest = fmax(longest, length);
    }
    size_t rows = (size_t)ceil(2 * nb_triangle_normal(triangle, 3, normal) / longest / samples->pitch);
    for (size_t row = 1; row < rows; row++) {
        double ends[2][3];
        for (int end = 0; end < 2; end++) {
            nb_subtract(corner[(apex + 1 + end) % 3], corner[apex], ends[end]);
            nb_add_scaled(corner[apex], (double)row / (double)rows, ends[end], ends[end]);
        }
        sample_line(samples, ends[0], ends[1]);
    }
}

static int compare_numbers(double a, double b) {
    return (a > b) - (a < b);
}

static int compare_places(const double a[3], const double b[3], int first_axis) {
    int order = 0;
    for (int k = 0; k < 3 && !order; k++)
        order = compare_numbers(a[(first_axis + k) % 3], b[(first_axis + k) % 3]);
    return order;
}

/* By cell, and the remotest first, since that keeps the corners. */
static int compare_samples(const void *first, const void *second) {
    const Sample *a = first, *b = second;
    for (int axis = 0; axis < 3; axis++) {
        if (a->cell[axis] != b->cell[axis]) return a->cell[axis] < b->cell[axis] ? -1 : 1;
    }
    return a->remoteness != b->remoteness ? compare_numbers(b->remoteness, a->remoteness)
                                          : compare_places(a->at, b->at, 0);
}

/* Moves a point of the surface to a radius below it. Fails for a face that is inside the body. */
static bool sink(const NbBody *body, double point[3], double radius) {
    double distance = nb_body_distance(body, point), normal[3];
    if (distance < -0.25 * body->shell.spacing) return false;
    for (int round = 0; round < SINKING_ROUNDS && fabs(distance + radius) > 1e-6 * radius; round++) {
        nb_body_normal(body, point, normal);
        nb_add_scaled(point, -(distance + radius), normal, point);
        distance = nb_body_distance(body, point);
    }
    return fabs(distance + radius) < 0.1 * radius;
}

static void thin_out(Samples *samples, double radius) {
    qsort(samples->items, samples->count, sizeof *samples->items, compare_samples);
    size_t kept = 0;
    for (size_t k = 0; k < samples->count; k++) {
        Sample sample = samples->items[k];
        if (kept > 0 && memcmp(sample.cell, samples->items[kept - 1].cell, sizeof sample.cell) == 0) continue;
        if (sink(samples->body, sample.at, radius)) samples->items[kept++] = sample;
    }
    samples->count = kept;
}

#define COMPARE_ALONG(axis)                                                                                  \
    static int compare_along_##axis(const void *a, const void *b) {                                          \
        return compare_places(((const Sample *)a)->at, ((const Sample *)b)->at, axis);                       \
    }
COMPARE_ALONG(0)
COMPARE_ALONG(1)
COMPARE_ALONG(2)

// NOLINTNEXTLINE(misc-no-recursion): it halves the samples each time
static void add_balls(NbHull *hull, Sample *samples, size_t count, double radius) {
    static int (*const compare_along[])(const void *, const void *) = {compare_along_0, compare_along_1,
                                                                       compare_along_2};
    NbBall *ball = &hull->balls[hull->count++];
    NbBox box = NB_EMPTY_BOX;
    for (size_t k = 0; k < count; k++) nb_box_include(&box, samples[k].at);
    nb_box_center(&box, ball->center);
    for (size_t k = 0; k < count; k++)
        ball->radius = fmax(ball->radius, nb_distance(samples[k].at, ball->center) + radius);
    if (count > 1) {
        int widest = 0;
        for (int axis = 1; axis < 3; axis++) {
            if (box.max[axis] - box.min[axis] > box.max[widest] - box.min[widest]) widest = axis;
        }
        qsort(samples, count, sizeof *samples, compare_along[widest]);
        add_balls(hull, samples, count / 2, radius);
        add_balls(hull, samples + count / 2, count - count / 2, radius);
    }
    ball->after = hull->count;
}

static NbProminence prominence_in(const NbBody *box, const NbBall *ball) {
    int faces = box->space->dimensions == 2;
    for (int axis = 0; axis < box->space->dimensions; axis++)
        faces += fmin(ball->center[axis] - box->bounds.min[axis],
                      box->bounds.max[axis] - ball->center[axis]) < 2 * ball->radius;
    return faces == 3 ? NB_ON_CORNER : faces == 2 ? NB_ON_EDGE : NB_ON_FACE;
}

/* A box that spans a period, or is very thin, lacks some of its corners. */
static void find_prominences(NbHull *hull, const NbBody *body) {
    hull->is_box = nb_body_is_primitive(body) && body->kind == &nb_box_kind;
    int corners = 0;
    for (size_t k = 0; hull->is_box && k < hull->count; k++)
        corners += nb_hull_is_leaf(hull, k) && prominence_in(body, &hull->balls[k]) == NB_ON_CORNER;
    hull->is_box &= corners == 1 << body->space->dimensions;
    for (size_t k = hull->count; k-- > 0;) {
        NbBall *ball = &hull->balls[k];
        if (nb_hull_is_leaf(hull, k)) {
            ball->prominence = hull->is_box ? prominence_in(body, ball) : NB_ON_CORNER;
        } else {
            NbProminence first = ball[1].prominence, second = hull->balls[ball[1].after].prominence;
            ball->prominence = first > second ? first : second;
        }
    }
}

static NbStatus cover_surface(NbHull *hull, const NbBody *body, const NbTriangles *surface, NbArena *arena,
                              NbArena *scratch, NbError *error) {
    int dimensions = body->space->dimensions;
    double radius = BALL_RADIUS * body->shell.spacing, normal[3];
    Samples samples = {body, pitches[dimensions] * body->shell.spacing};
    nb_box_center(&body->bounds, samples.middle);
    for (size_t k = 0; k < surface->count; k++) {
        hull->area += nb_triangle_normal(&surface->items[k], dimensions, normal);
        sample_triangle(&samples, &surface->items[k]);
    }
    samples.items = nb_arena_allocate(scratch, samples.count + 1, sizeof *samples.items);
    if (!samples.items || !nb_numbering_start(&samples.places, samples.count, scratch))
        return nb_fail_memory(error);
    if (nb_body_is_primitive(body) && body->kind == &nb_sphere_kind) {
        memcpy(samples.items[0].at, samples.middle, sizeof samples.middle);
        samples.count = 1;
        radius = body->thickness / 2;
    } else {
        samples.count = 0;
        for (size_t k = 0; k < surface->count; k++) sample_triangle(&samples, &surface->items[k]);
        thin_out(&samples, radius);
    }
    hull->balls = nb_arena_allocate(arena, 2 * samples.count, sizeof *hull->balls);
    if (!hull->balls) return nb_fail_memory(error);
    if (samples.count > 0) add_balls(hull, samples.items, samples.count, radius);
    find_prominences(hull, body);
    return NB_OK;
}

NbStatus nb_hull_create(NbHull *hull, const NbBody *body, NbArena *arena, NbError *error) {
    *hull = (NbHull){0};
    NbTriangles surface = {0};
    NbArena scratch = {0};
    nb_body_add_surface(body, &surface);
    NbStatus status =
        surface.failed ? nb_fail_memory(error) : cover_surface(hull, body, &surface, arena, &scratch, error);
    nb_arena_free(&scratch);
    nb_triangles_free(&surface);
    return status;
}
