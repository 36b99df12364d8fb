#include "models/sph/probes/wire.h"

#include "base/reserve.h"

#include <stdlib.h>
#include <string.h>

/* In spacings. The wire lies where the first row of particles does, and a step ends short of any wall. */
#define LIFT 0.5
#define STEP 0.4
#define NUDGE 1e-3

enum { MOST_POINTS = 1 << 16 };

/* ---- Laying. A place is a distance along the plane, and a height ---- */

typedef struct {
    const NbScene *scene;
    double from[3], along[3], length;
} Plane;

static void point_at(const Plane *plane, const double place[2], double point[3]) {
    nb_add_scaled(plane->from, place[0], plane->along, point);
    point[plane->scene->space.dimensions - 1] = place[1];
}

/* How much farther from the solids than the wire is. */
static double clearance(const Plane *plane, double distance, double height) {
    double point[3];
    point_at(plane, (double[2]){distance, height}, point);
    return nb_fixed_solids_distance(plane->scene, point) - LIFT * plane->scene->scale.spacing;
}

static double find_slope(const Plane *plane, const double place[2], double slope[2]) {
    double nudge = NUDGE * plane->scene->scale.spacing;
    slope[0] = clearance(plane, place[0] + nudge, place[1]) - clearance(plane, place[0] - nudge, place[1]);
    slope[1] = clearance(plane, place[0], place[1] + nudge) - clearance(plane, place[0], place[1] - nudge);
    double size = hypot(slope[0], slope[1]);
    for (int k = 0; k < 2; k++) slope[k] /= fmax(size, 1e-300);
    return size / (2 * nudge);
}

/* Gives whether it has found the wire's line. The way on is along the first solid that it met. */
static bool settle(const Plane *plane, double place[2], double onward[2]) {
    const double flattest = 0.1; /* a solid's face that lies nearly in the plane gives no way */
    double spacing = plane->scene->scale.spacing, slope[2];
    for (int round = 0; round < 20; round++) {
        double steepness = find_slope(plane, place, slope), clear = clearance(plane, place[0], place[1]);
        if (steepness < flattest) return false;
        if (round == 0) onward[0] = slope[1], onward[1] = -slope[0];
        if (fabs(clear) < NUDGE * spacing) return true;
        for (int k = 0; k < 2; k++) place[k] -= nb_clamp(clear / steepness, -spacing, spacing) * slope[k];
    }
    return false;
}

/* Down to the bed. */
static bool drop(const Plane *plane, double place[2]) {
    const NbSpace *space = &plane->scene->space;
    double floor = space->box.min[space->dimensions - 1], near = STEP * plane->scene->scale.spacing,
           clear = clearance(plane, 0, place[1]);
    if (clear < -plane->scene->scale.spacing) return false;
    for (; clear > 0 && place[1] > floor; clear = clearance(plane, 0, place[1]))
        place[1] -= fmax(clear, near);
    return clear <= 0;
}

static NbStatus trace(NbWire *wire, const Plane *plane, NbError *error) {
    const NbSpace *space = &plane->scene->space;
    int up = space->dimensions - 1;
    double place[2] = {0, plane->from[up]}, onward[2], step = STEP * plane->scene->scale.spacing;
    size_t capacity = 0;
    if (!drop(plane, place))
        return nb_fail(
            error, NB_BAD_INPUT,
            "from is inside a solid, or has no fixed one beneath it; put it in the water over the bed");
    while (place[0] <= plane->length && place[0] > -space->radius && place[1] <= space->box.max[up] &&
           place[1] >= space->box.min[up] - space->radius) {
        if (wire->count == MOST_POINTS)
            return nb_fail(error, NB_BAD_INPUT, "to is over %.3g m along the bed, the limit at this spacing",
                           MOST_POINTS * step);
        if (!NB_RESERVE(wire->points, capacity, wire->count + 1)) return nb_fail_memory(error);
        bool is_found = settle(plane, place, onward);
        double *point = wire->points[wire->count];
        point_at(plane, place, point);
        if (!is_found)
            return nb_fail(
                error, NB_BAD_INPUT,
                "to leads along a wall or into a crack at %s; move the line a spacing away from there",
                nb_rounded_point(point, up + 1, step).text);
        nb_box_include(&wire->bounds, point);
        if (wire->count++ > 0)
            wire->step = fmax(wire->step, nb_distance(point, wire->points[wire->count - 2]));
        for (int k = 0; k < 2; k++) place[k] += step * onward[k];
    }
    return NB_OK;
}

NbStatus nb_wire_lay(NbWire *wire, NbScene *scene, const double from[3], const double to[3], NbError *error) {
    Plane plane = {scene, {from[0], from[1], from[2]}};
    nb_subtract(to, from, plane.along);
    plane.along[scene->space.dimensions - 1] = 0;
    plane.length = nb_normalize(plane.along);
    if (plane.length < scene->scale.spacing)
        return nb_fail(error, NB_BAD_INPUT,
                       "to is within a spacing of from; put it up the slope, past the run-up");
    *wire = (NbWire){.step = STEP * scene->scale.spacing, .bounds = NB_EMPTY_BOX};
    NbStatus status = trace(wire, &plane, error);
    void *traced = wire->points;
    wire->points = nb_arena_allocate(&scene->arena, wire->count, sizeof *wire->points);
    if (wire->points && traced) memcpy(wire->points, traced, wire->count * sizeof *wire->points);
    free(traced);
    return wire->points ? status : nb_fail_memory(error);
}

/* ---- Reading ---- */

/* A bubble does not end the water, but a dry stretch of a radius does, so puddles and drops do not count. */
double nb_wire_level(const NbWire *wire, const NbGaugeColumn *column) {
    const NbScene *scene = column->solids.scene;
    int up = scene->space.dimensions - 1;
    double level = NAN, most_dry = scene->space.radius / (STEP * scene->scale.spacing);
    for (size_t bin = 0, dry = 0; bin < wire->count && (double)dry < most_dry; bin++) {
        double wet = nb_column_wetness(column, bin), height = wire->points[bin][up];
        dry = wet < 0.5 ? dry + 1 : 0;
        if (dry) continue;
        level = fmax(level, height);
        double next = nb_column_wetness(column, bin + 1);
        if (next < 0.5 && bin + 1 < wire->count)
            level = fmax(level, height + (wet - 0.5) / (wet - next) * (wire->points[bin + 1][up] - height));
    }
    return level;
}
