#include "models/sph/openings/casing.h"

#include "solids/abi.h"

#include <string.h>

/* In spacings: the least distance of its particles from a solid, and how far they look for water. */
#define CLEARANCE 0.25
#define BEYOND_RADIUS 1.0

static double thickness(const NbScene *scene) {
    return ceil(scene->space.radius / scene->scale.spacing - 1e-6) * scene->scale.spacing;
}

/* Just inside the buffer. */
static void find_nearest(const NbScene *scene, const NbOpening *opening, const double point[3],
                         double nearest[3]) {
    NbBox box = nb_opening_buffer(scene, opening);
    double center[3], offset[3], across = 0;
    nb_box_center(&box, center);
    nb_space_offset(&scene->space, center, point, offset);
    for (int axis = 0; axis < scene->space.dimensions; axis++)
        across += axis == opening->axis ? 0 : pow(offset[axis] / (box.max[axis] - center[axis]), 2);
    for (int axis = 0; axis < 3; axis++) {
        double half = fmax(box.max[axis] - center[axis] - CLEARANCE * scene->scale.spacing, 0);
        if (opening->keys->round && axis != opening->axis && across > 1) offset[axis] /= sqrt(across);
        nearest[axis] = center[axis] + nb_clamp(offset[axis], -half, half);
    }
}

/* No water gets outside the domain, but that inside feels what is there. */
static bool is_felt(const NbScene *scene, const NbOpening *opening, const double point[3]) {
    if (nb_space_axis_outside(&scene->space, point) < 0) return true;
    double front[3] = {point[0], point[1], point[2]}, face = opening->face.min[opening->axis];
    front[opening->axis] = face + opening->inward * scene->scale.spacing / 2;
    return fabs(point[opening->axis] - face) < scene->space.radius && nb_solid_around(scene, front);
}

static bool takes(const NbScene *scene, const NbOpening *opening, const double point[3]) {
    if (!nb_opening_encloses(scene, opening, point, thickness(scene)) || !is_felt(scene, opening, point))
        return false;
    double nearest[3];
    find_nearest(scene, opening, point, nearest);
    return !nb_solid_between(scene, nearest, point);
}

const NbOpening *nb_casing_around(const NbScene *scene, const double point[3]) {
    const NbOpenings *all = nb_openings_of(scene);
    for (const NbOpening *opening = all->items; opening < all->items + all->count; opening++) {
        if (takes(scene, opening, point)) return opening;
    }
    return NULL;
}

/* ---- Filling ---- */

/* The places along one axis: the buffer's own, with more on either side. */
typedef struct {
    double from, step, spacing;
    int64_t rows, margin;
} Ruler;

static Ruler lay_ruler(const NbScene *scene, const NbOpening *opening, int axis) {
    if (axis >= scene->space.dimensions) return (Ruler){.rows = 1};
    NbBox box = nb_opening_buffer(scene, opening);
    double spacing = scene->scale.spacing, side = box.max[axis] - box.min[axis], margin = thickness(scene);
    if (nb_space_periodic(&scene->space, axis))
        margin = fmin(margin, (nb_space_side(&scene->space, axis) - side) / 2);
    int64_t rows = (int64_t)fmax(round(side / spacing), 1);
    return (Ruler){box.min[axis], side / (double)rows, spacing, rows, (int64_t)(margin / spacing + 1e-6)};
}

static double place_on(const Ruler *ruler, int64_t row) {
    double within = nb_clamp((double)row + 0.5, 0, (double)ruler->rows);
    return ruler->from + within * ruler->step + ((double)row + 0.5 - within) * ruler->spacing;
}

typedef struct {
    const NbScene *scene;
    const NbPoints *water;
    const double *position;
    double depth;
} Sounding;

/* The most, since water that lies under the casing may not know of that above. */
static void note_depth(size_t index, void *user) {
    Sounding *sounding = user;
    const NbPoint *near = &sounding->water->items[index];
    const double *gravity = sounding->scene->scale.gravity;
    double offset[3];
    nb_space_offset(&sounding->scene->space, near->position, sounding->position, offset);
    sounding->depth =
        fmax(sounding->depth, near->depth + nb_dot(offset, gravity) / (nb_length(gravity) + 1e-300));
}

static NbStatus add_point(NbScene *scene, const NbOpening *opening, const NbPoints *water, const NbBins *bins,
                          const double position[3], NbError *error) {
    NbPoint point = opening->sample;
    if (nb_opening_around(scene, position) ||
        nb_solids_distance(scene, position) < CLEARANCE * scene->scale.spacing ||
        nb_casing_around(scene, position) != opening)
        return NB_OK;
    Sounding sounding = {scene, water, position};
    nb_bins_visit(bins, position, note_depth, &sounding);
    memcpy(point.position, position, sizeof point.position);
    point.depth = (float)sounding.depth;
    point.shortfall = (float)NB_CASING_MARK / NB_TAG_WHOLE;
    scene->held++;
    return nb_points_append(&scene->points[NB_MOBILE], &point, 1, error);
}

NbStatus nb_casing_fill(NbScene *scene, const NbOpening *opening, const NbPoints *water, NbError *error) {
    Ruler rulers[3];
    int64_t count = 1;
    for (int axis = 0; axis < 3; axis++) {
        rulers[axis] = lay_ruler(scene, opening, axis);
        count *= rulers[axis].rows + 2 * rulers[axis].margin;
    }
    NbBins bins = {0};
    double reach = scene->space.radius + BEYOND_RADIUS * scene->scale.spacing;
    NbStatus status = nb_bins_create(&bins, &scene->space, reach, water->items, water->count, error);
    for (int64_t k = 0; k < count && status == NB_OK; k++) {
        double position[3];
        int64_t rest = k;
        for (int axis = 0; axis < 3; axis++) {
            int64_t rows = rulers[axis].rows + 2 * rulers[axis].margin;
            position[axis] = place_on(&rulers[axis], rest % rows - rulers[axis].margin);
            rest /= rows;
        }
        status = add_point(scene, opening, water, &bins, position, error);
    }
    nb_bins_free(&bins);
    return status;
}
