#include "solids/joints/clearances.h"

#include "base/reserve.h"

#include <stdlib.h>
#include <string.h>

/* Of the way from a hinge to its solid's far end: what lies nearer passes through the solids at the hinge. */
#define KNUCKLE 0.5

enum { AXIS_SAMPLES = 9, MOST_STEPS_OUT = 1000 };

/* Round a line of the first solid, as that is drawn; or round a point, if the axis is zero. An endless one is
 * between two parties. */
typedef struct {
    size_t solids[2];
    double point[3], axis[3], radius;
} Clearance;

struct NbClearances {
    size_t *welds;    /* for each solid, one that stands for all that are fixed to it; the ground's is last */
    Clearance *items; /* in the order of their solids */
    size_t count;
};

typedef struct {
    const NbScene *scene;
    const size_t *welds;
    Clearance *items;
    size_t count, capacity;
    bool failed;
} Builder;

static bool is_free(const NbScene *scene, size_t solid) {
    return solid < scene->solid_count && scene->solids[solid].motion.is_free;
}

static size_t weld_of(const NbScene *scene, const size_t *welds, size_t solid) {
    return welds[solid == NB_NO_SOLID ? scene->solid_count : solid];
}

static void find_welds(const NbScene *scene, size_t *welds) {
    size_t ground = scene->solid_count;
    for (size_t k = 0; k <= ground; k++)
        welds[k] = k < ground && nb_motion_displaces(&scene->solids[k].motion) ? k : ground;
    for (size_t k = 0; k < scene->joints.count; k++) {
        const NbJoint *joint = nb_joint_at(scene, k);
        size_t from = welds[joint->ends[0]], to = weld_of(scene, welds, joint->ends[1]);
        size_t kept = is_free(scene, from) ? to : from;
        for (size_t n = 0; n <= ground && joint->type == NB_FIXED; n++) {
            if (welds[n] == from || welds[n] == to) welds[n] = kept;
        }
    }
}

/* Free solids that are fixed to each other act as one. What holds a joint stands only for itself. */
static size_t party_of(const NbScene *scene, const size_t *welds, size_t solid) {
    return solid != NB_NO_SOLID && is_free(scene, welds[solid]) ? welds[solid] : solid;
}

static void add(Builder *builder, Clearance clearance) {
    builder->failed |= !NB_RESERVE(builder->items, builder->capacity, builder->count + 1);
    if (!builder->failed) builder->items[builder->count++] = clearance;
}

static double distance_from_axis(const Clearance *clearance, const double point[3]) {
    double offset[3];
    nb_subtract(point, clearance->point, offset);
    nb_add_scaled(offset, -nb_dot(offset, clearance->axis), clearance->axis, offset);
    return nb_length(offset);
}

/* ---- Knuckles ---- */

typedef struct {
    Clearance clearance;
    double places[AXIS_SAMPLES][3]; /* along the solid's stretch of the axis, at the start */
    double width;                   /* a solid that is this near one of them is at the joint */
} Knuckle;

static Knuckle knuckle_of(const NbScene *scene, const NbJoint *joint, int end) {
    const NbSolid *solid = &scene->solids[joint->ends[end]];
    Knuckle knuckle = {{{joint->ends[end]}}};
    Clearance *own = &knuckle.clearance;
    memcpy(own->point, joint->frames[end].point, sizeof own->point);
    if (joint->type == NB_HINGE && scene->space.dimensions == 3)
        memcpy(own->axis, joint->frames[end].axes[0], sizeof own->axis);
    double low = INFINITY, high = -INFINITY;
    for (size_t k = 0; k < solid->rigid.hull.count; k++) {
        const NbBall *ball = &solid->rigid.hull.balls[k];
        if (!nb_hull_is_leaf(&solid->rigid.hull, k)) continue;
        double along = nb_dot(ball->center, own->axis) - nb_dot(own->point, own->axis);
        low = fmin(low, along - ball->radius);
        high = fmax(high, along + ball->radius);
        own->radius = fmax(own->radius, KNUCKLE * (distance_from_axis(own, ball->center) + ball->radius));
    }
    NbTransform start = nb_solid_start_pose(solid);
    for (int k = 0; k < AXIS_SAMPLES; k++) {
        nb_add_scaled(own->point, low + (high - low) * k / (AXIS_SAMPLES - 1), own->axis, knuckle.places[k]);
        nb_transform_apply(&start, knuckle.places[k], knuckle.places[k]);
    }
    knuckle.width = fmin(solid->body.thickness + scene->scale.spacing, own->radius);
    return knuckle;
}

static bool is_at(const NbScene *scene, const Knuckle *knuckle, size_t other) {
    const NbSpace *space = &scene->space;
    for (int k = 0; k < AXIS_SAMPLES; k++) {
        const double *place = knuckle->places[k];
        if (other != NB_NO_SOLID && nb_solid_start_distance(&scene->solids[other], place) < knuckle->width)
            return true;
        for (int axis = 0; other == NB_NO_SOLID && axis < space->dimensions; axis++) {
            double gap = fmin(place[axis] - space->box.min[axis], space->box.max[axis] - place[axis]);
            if (space->boundary[axis] == NB_REFLECT && gap < knuckle->width) return true;
        }
    }
    return false;
}

/* The other solid's balls meet the same knuckle, so it gets one too. That stays true while the joint holds.
 */
static void add_knuckle(Builder *builder, const Knuckle *knuckle, size_t other) {
    const NbScene *scene = builder->scene;
    Clearance clearance = knuckle->clearance;
    size_t own = clearance.solids[0];
    if (other == own || !is_at(scene, knuckle, other)) return;
    clearance.solids[1] = other;
    add(builder, clearance);
    if (other == NB_NO_SOLID || !scene->solids[other].motion.is_free) return;
    NbTransform from = nb_solid_start_pose(&scene->solids[own]),
                to = nb_solid_start_pose(&scene->solids[other]);
    double points[2][3], shift[3];
    for (int k = 0; k < 2; k++) {
        nb_add_scaled(clearance.point, k, clearance.axis, points[k]);
        nb_transform_apply(&from, points[k], points[k]);
        if (k == 0) {
            nb_space_offset(&scene->space, to.to, points[0], shift);
            nb_add_scaled(shift, 1, to.to, shift);
            nb_subtract(shift, points[0], shift);
        }
        nb_add_scaled(points[k], 1, shift, points[k]);
        nb_transform_undo(&to, points[k], points[k]);
    }
    clearance =
        (Clearance){{other, own}, {points[0][0], points[0][1], points[0][2]}, .radius = clearance.radius};
    nb_subtract(points[1], points[0], clearance.axis);
    add(builder, clearance);
}

static bool turns(const NbJoint *joint) {
    return joint->type == NB_HINGE || joint->type == NB_BALL;
}

static void start_point(const NbScene *scene, const NbJoint *joint, double point[3]) {
    NbTransform pose = nb_solid_start_pose(&scene->solids[joint->ends[0]]);
    nb_transform_apply(&pose, joint->frames[0].point, point);
}

/* With all that is fixed to the joint's other end, and with the solids of other joints on the same pin. */
static void add_knuckles(Builder *builder, const NbJoint *joint, int end, bool touch) {
    const NbScene *scene = builder->scene;
    Knuckle knuckle = knuckle_of(scene, joint, end);
    size_t base = weld_of(scene, builder->welds, joint->ends[!end]);
    for (size_t k = 0; touch && k <= scene->solid_count; k++) {
        if (builder->welds[k] == base)
            add_knuckle(builder, &knuckle, k < scene->solid_count ? k : NB_NO_SOLID);
    }
    double pin[3], other_pin[3], offset[3];
    start_point(scene, joint, pin);
    for (size_t k = 0; k < scene->joints.count; k++) {
        const NbJoint *other = nb_joint_at(scene, k);
        if (other == joint || !turns(other)) continue;
        start_point(scene, other, other_pin);
        nb_space_offset(&scene->space, pin, other_pin, offset);
        for (int n = 0; n < 2 && nb_length(offset) < scene->scale.spacing; n++)
            add_knuckle(builder, &knuckle, other->ends[n]);
    }
}

/* ---- The list ---- */

static void add_for_joint(Builder *builder, const NbJoint *joint) {
    const NbScene *scene = builder->scene;
    bool touch =
        joint->contact == NB_CONTACT_AUTO ? !is_free(scene, joint->ends[1]) : joint->contact == NB_CONTACT_ON;
    for (int end = 0; end < 2; end++) {
        size_t own = joint->ends[end], other = joint->ends[!end];
        if (!touch)
            add(builder,
                (Clearance){{party_of(scene, builder->welds, own), party_of(scene, builder->welds, other)},
                            .radius = INFINITY});
        if (turns(joint) && is_free(scene, own)) add_knuckles(builder, joint, end, touch);
    }
}

static int compare(const void *first, const void *second) {
    const size_t *a = ((const Clearance *)first)->solids, *b = ((const Clearance *)second)->solids;
    return a[0] != b[0] ? (a[0] > b[0]) - (a[0] < b[0]) : (a[1] > b[1]) - (a[1] < b[1]);
}

NbStatus nb_clearances_create(NbScene *scene, NbError *error) {
    if (scene->joints.count == 0) return NB_OK;
    NbClearances *all = nb_arena_allocate(&scene->arena, 1, sizeof *all);
    size_t *welds = nb_arena_allocate(&scene->arena, scene->solid_count + 1, sizeof *welds);
    if (!all || !welds) return nb_fail_memory(error);
    find_welds(scene, welds);
    Builder builder = {scene, welds};
    for (size_t k = 0; k < scene->joints.count; k++) add_for_joint(&builder, nb_joint_at(scene, k));
    *all = (NbClearances){welds, nb_arena_allocate(&scene->arena, builder.count, sizeof *all->items),
                          builder.count};
    if (all->items && builder.items) {
        qsort(builder.items, builder.count, sizeof *builder.items, compare);
        memcpy(all->items, builder.items, builder.count * sizeof *builder.items);
    }
    free(builder.items);
    if (builder.failed || !all->items) return nb_fail_memory(error);
    nb_solids_of(scene)->clearances = all;
    return NB_OK;
}

/* Looks for an endless one if there is no point. */
static bool find(const NbClearances *all, size_t solid, size_t other, const double *point) {
    Clearance key = {{solid, other}};
    const Clearance *found = bsearch(&key, all->items, all->count, sizeof key, compare);
    if (!found) return false;
    while (found > all->items && compare(found - 1, &key) == 0) found--;
    for (; found < all->items + all->count && compare(found, &key) == 0; found++) {
        if (isinf(found->radius) ? !point : point && distance_from_axis(found, point) < found->radius)
            return true;
    }
    return false;
}

bool nb_clearances_part(const NbScene *scene, size_t solid, size_t other) {
    const NbClearances *all = nb_solids_of(scene)->clearances;
    if (!all) return false;
    size_t own = party_of(scene, all->welds, solid), theirs = weld_of(scene, all->welds, other);
    return all->welds[solid] == theirs || find(all, own, party_of(scene, all->welds, other), NULL) ||
           (theirs == scene->solid_count && find(all, own, NB_NO_SOLID, NULL));
}

bool nb_clearances_hold(const NbScene *scene, size_t solid, size_t other, const double point[3]) {
    const NbClearances *all = nb_solids_of(scene)->clearances;
    return all && find(all, solid, other, point);
}

/* ---- Recesses ---- */

/* The hinge may be inside the base, so the surface is seen from where the solid comes out of that. */
static NbRecess recess_at(const NbScene *scene, const Clearance *clearance) {
    const NbSolid *own = &scene->solids[clearance->solids[0]], *base = &scene->solids[clearance->solids[1]];
    NbTransform from = nb_solid_start_pose(own), to = nb_solid_start_pose(base);
    NbRecess recess = {clearance->solids[1]};
    nb_subtract(clearance->point, own->motion.center, recess.hinge);
    nb_add_scaled(recess.hinge, -nb_dot(recess.hinge, clearance->axis), clearance->axis, recess.hinge);
    double ends[2][3], way[3], point[3], spacing = scene->scale.spacing;
    for (int k = 0; k < 2; k++) {
        nb_add_scaled(own->motion.center, 1 - k, recess.hinge, ends[k]);
        nb_transform_apply(&from, ends[k], ends[k]);
        nb_transform_undo(&to, ends[k], ends[k]);
    }
    nb_subtract(ends[1], ends[0], way);
    size_t steps = (size_t)fmin(nb_normalize(way) / spacing, MOST_STEPS_OUT);
    while (steps > 0) {
        nb_add_scaled(ends[0], (double)(steps - 1) * spacing, way, point);
        if (nb_solid_distance(base, point) < spacing / 2) break;
        steps--;
    }
    nb_add_scaled(ends[0], (double)steps * spacing, way, point);
    for (int k = 0; k < 2 * scene->space.dimensions; k++) {
        double beside[3] = {point[0], point[1], point[2]}, sign = k % 2 ? 1 : -1;
        beside[k / 2] += sign * spacing / 4;
        recess.normal[k / 2] += sign * nb_solid_distance(base, beside);
    }
    nb_normalize(recess.normal);
    recess.height = nb_solid_distance(base, point) - (double)steps * spacing * nb_dot(way, recess.normal);
    return recess;
}

NbRecess nb_clearances_recess(const NbScene *scene, size_t solid) {
    const NbClearances *all = nb_solids_of(scene)->clearances;
    NbRecess nearest = {0};
    double least = INFINITY;
    for (const Clearance *item = all->items; item < all->items + all->count; item++) {
        size_t base = item->solids[1];
        if (item->solids[0] != solid || isinf(item->radius) || base == NB_NO_SOLID || is_free(scene, base))
            continue;
        NbRecess recess = recess_at(scene, item);
        if (recess.height < least) nearest = recess;
        least = fmin(least, recess.height);
    }
    return nearest;
}
