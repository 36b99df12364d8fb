/* One shape by itself and as it was drawn, for programs that show a scene. */
#include "base/parallel.h"
#include "geometry/shape.h"
#include "io/json/json.h"
#include "run/scenario/config.h"

#include <stdlib.h>
#include <string.h>

enum { POINTS_WORTH_A_THREAD = 20000 };

/* In spacings: how far beside a face the solid is looked for. */
#define BESIDE 0.05

typedef struct {
    NbDomain domain;
    NbVariant shape;
    double spacing, radius;
} Keys;

struct NbShape {
    Keys keys;
    NbSpace space;
    NbBody body;
    NbText notes;
    NbArena arena;
};

static const NbKey keys[] = {{NB_KEY(Keys, domain, OBJECT), .required = true, .table = &nb_domain_table},
                             {NB_KEY(Keys, shape, VARIANT), .required = true, .variants = nb_shape_tables},
                             {NB_KEY(Keys, spacing, NUMBER), .required = true, NB_POSITIVE},
                             {NB_KEY(Keys, radius, NUMBER), .required = true, NB_POSITIVE},
                             {0}};

static NbStatus read_keys(NbShape *shape, const char *text, NbError *error) {
    NbJson *json = NULL;
    NbProblems problems = {0};
    NB_TRY(nb_json_parse(text, &json, error));
    nb_json_read(json, &(NbTable){NULL, keys, sizeof(Keys)}, &shape->keys,
                 &(NbJsonReading){".", &shape->arena, &problems});
    nb_json_destroy(json);
    return nb_problems_report(&problems, error);
}

static NbStatus make_space(NbShape *shape, NbError *error) {
    const NbDomain *domain = &shape->keys.domain;
    NbSpace *space = &shape->space;
    *space = (NbSpace){.dimensions = domain->min.components, .radius = shape->keys.radius};
    for (int axis = 0; axis < space->dimensions; axis++) {
        space->box.min[axis] = domain->min.at[axis];
        space->box.max[axis] = domain->max.at[axis];
        space->boundary[axis] = domain->boundary[0] == NB_UNSET ? NB_OPEN : domain->boundary[axis];
    }
    return nb_space_choose_units(space, error);
}

static NbStatus make_body(NbShape *shape, NbError *error) {
    const Keys *given = &shape->keys;
    if (!nb_shape_kind(&given->shape)->distance)
        return nb_fail(error, NB_BAD_INPUT, "shape.type is fill, which has no form of its own");
    int layers = (int)nb_clamp(ceil(given->radius / given->spacing - 1e-9), 1, 1000);
    NbBuildContext build = {&shape->space,
                            {shape->space.dimensions, layers, given->spacing},
                            "shape",
                            &shape->notes,
                            &shape->arena};
    NbStatus status = nb_body_create(&shape->body, &given->shape, &build, error);
    if (status != NB_OK) nb_error_extend_path(error, "shape");
    shape->body.sheet_thickness = 0;
    return status;
}

NbStatus nbsim_shape_load(const char *json, NbShape **shape, NbError *error) {
    NbShape *made = calloc(1, sizeof *made);
    if (!made) return nb_fail_memory(error);
    NbStatus status = read_keys(made, json, error);
    if (status == NB_OK) status = make_space(made, error);
    if (status == NB_OK) status = make_body(made, error);
    if (status == NB_OK) {
        *shape = made;
    } else {
        nbsim_shape_destroy(made);
    }
    return status;
}

void nbsim_shape_destroy(NbShape *shape) {
    if (!shape) return;
    nb_body_destroy(&shape->body);
    nb_text_free(&shape->notes);
    nb_arena_free(&shape->arena);
    free(shape);
}

void nbsim_shape_bounds(const NbShape *shape, double min[3], double max[3]) {
    memcpy(min, shape->body.bounds.min, sizeof shape->body.bounds.min);
    memcpy(max, shape->body.bounds.max, sizeof shape->body.bounds.max);
}

typedef struct {
    const NbBody *body;
    const double *points;
    double *distances;
} Measuring;

static void measure_some(void *context, size_t first, size_t end) {
    const Measuring *job = context;
    size_t dimensions = (size_t)job->body->space->dimensions;
    for (size_t k = first; k < end; k++) {
        const double *given = job->points + k * dimensions;
        job->distances[k] =
            nb_body_distance(job->body, (double[3]){given[0], given[1], dimensions == 3 ? given[2] : 0});
    }
}

// NOLINTNEXTLINE(readability-non-const-parameter): it is written through the job
void nbsim_shape_distances(const NbShape *shape, const double *points, size_t count, double *distances) {
    nb_parallel_for(count, POINTS_WORTH_A_THREAD, measure_some,
                    &(Measuring){&shape->body, points, distances});
}

static void turn_outward(const NbBody *body, NbTriangle *triangle) {
    double center[3], normal[3], front[3], back[3];
    nb_triangle_center(triangle, center);
    nb_triangle_normal(triangle, body->space->dimensions, normal);
    nb_add_scaled(center, BESIDE * body->shell.spacing, normal, front);
    nb_add_scaled(center, -BESIDE * body->shell.spacing, normal, back);
    if (nb_body_distance(body, front) >= nb_body_distance(body, back)) return;
    NbTriangle turned = *triangle;
    memcpy(triangle->corner[0], turned.corner[1], sizeof turned.corner[0]);
    memcpy(triangle->corner[1], turned.corner[0], sizeof turned.corner[0]);
    if (body->space->dimensions == 2) memcpy(triangle->corner[2], turned.corner[0], sizeof turned.corner[0]);
}

static NbStatus find_triangles(const NbBody *body, NbTriangles *triangles, NbError *error) {
    if (body->kind->add_drawing && body->cut_count == 0)
        return body->kind->add_drawing(body, triangles, error);
    nb_body_add_surface(body, triangles);
    for (size_t k = 0; k < triangles->count; k++) turn_outward(body, &triangles->items[k]);
    return triangles->failed ? nb_fail_memory(error) : NB_OK;
}

NbStatus nbsim_shape_triangles(NbShape *shape, const double **corners, size_t *count, NbError *error) {
    NbTriangles triangles = {0};
    NbStatus status = find_triangles(&shape->body, &triangles, error);
    double(*packed)[3][3] = nb_arena_allocate(&shape->arena, triangles.count, sizeof *packed);
    if (status == NB_OK && !packed) status = nb_fail_memory(error);
    for (size_t k = 0; packed && k < triangles.count; k++)
        memcpy(packed[k], triangles.items[k].corner, sizeof packed[k]);
    *corners = (const double *)packed;
    *count = triangles.count;
    nb_triangles_free(&triangles);
    return status;
}
