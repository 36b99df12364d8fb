#include "solids/rigid.h"

#include "geometry/mass.h"
#include "solids/carried.h"
#include "solids/joints/clearances.h"
#include "solids/ringing.h"

/* In spacings. The water does not feel a thinner body's full size. */
#define THINNEST 2

/* In spacings: how far a free solid may be drawn into another, which then pushes it out. */
#define DEEPEST_OVERLAP 0.25

/* Bits of the key `lock`. */
enum { LOCK_Z = 4, LOCKS_ABOUT_SHIFT = 3, LOCKS_TILT = 3 << LOCKS_ABOUT_SHIFT, LOCK_ANGLE = 1 << 6 };

static const char *first_free_key(const NbSolidKeys *keys) {
    return !isnan(keys->density)               ? "density"
           : !isnan(keys->mass)                ? "mass"
           : keys->center_of_mass.components   ? "center_of_mass"
           : keys->inertia.values              ? "inertia"
           : keys->velocity.components         ? "velocity"
           : keys->angular_velocity.components ? "angular_velocity"
           : keys->lock                        ? "lock"
                                               : NULL;
}

static const char *find_conflict(const NbScene *scene, const NbSolid *solid) {
    const NbSolidKeys *keys = solid->keys;
    if (keys->motion.values) return "free is true, and the solid has a motion; keep one";
    if (isnan(keys->density) && isnan(keys->mass)) return "free needs a density or a mass";
    if (!isnan(keys->density) && !isnan(keys->mass)) return "mass is given, and so is density; keep one";
    if (solid->body.sheets) return "free needs a closed shape, and the mesh is open; close it";
    if (scene->space.dimensions == 2 && keys->lock & (LOCK_Z | LOCKS_TILT))
        return "lock has a way to move that 2D lacks; expected x, y or angle";
    if (scene->space.dimensions == 3 && keys->lock & LOCK_ANGLE)
        return "lock has angle, which is for 2D; expected rx, ry or rz";
    return NULL;
}

static NbStatus check_size(NbScene *scene, const NbBulk *bulk, const char *label, NbError *error) {
    double spacings = bulk->thickness / scene->scale.spacing, better = bulk->thickness / NB_AMPLE_THICKNESS;
    if (!(bulk->volume > 0 && spacings > 0))
        return nb_fail(error, NB_BAD_INPUT, "shape is empty, and so cannot be free");
    if (spacings < 0.98 * THINNEST) {
        return nb_fail(
            error, NB_BAD_INPUT,
            "shape is %.2g spacings thick, too small for a free solid, which needs %d and is better with %d; "
            "enlarge it, or lower model.spacing to %.2g",
            spacings, THINNEST, NB_AMPLE_THICKNESS, better);
    }
    if (spacings < 0.98 * NB_AMPLE_THICKNESS)
        nb_text_add(&scene->warnings,
                    "%s is only %.2g spacings thick, so the water's force on it is rough; a spacing of %.2g "
                    "m would do\n",
                    label, spacings, better);
    return NB_OK;
}

static bool is_positive_definite(const NbMatrix *m) {
    double minors[3];
    nb_cross(m->at[0], m->at[1], minors);
    bool symmetric = m->at[0][1] == m->at[1][0] && m->at[0][2] == m->at[2][0] && m->at[1][2] == m->at[2][1];
    return symmetric && m->at[0][0] > 0 && minors[2] > 0 && nb_dot(minors, m->at[2]) > 0;
}

static NbStatus take_inertia(const NbNumbers *given, int dimensions, NbMatrix *inertia, NbError *error) {
    bool is_tensor = given->columns == 3 && given->count == 9,
         is_diagonal = !given->columns && given->count == 3;
    if (dimensions == 2 ? given->is_list : !is_tensor && !is_diagonal) {
        return nb_fail(error, NB_BAD_INPUT, "inertia has the wrong form; expected %s",
                       dimensions == 2 ? "one number"
                                       : "three numbers, about x, y and z; or three rows of three");
    }
    for (int k = 0; k < 9; k++)
        inertia->at[k / 3][k % 3] = is_tensor ? given->values[k]
                                    : k % 4   ? 0
                                              : given->values[is_diagonal ? k / 4 : 0];
    if (is_positive_definite(inertia)) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "inertia must be %s",
                   is_tensor ? "symmetric, and above 0 about every axis" : "above 0");
}

static NbStatus lock(NbRigid *rigid, const NbSolidKeys *keys, int dimensions, NbError *error) {
    unsigned bits = keys->lock | (dimensions == 2 ? LOCK_Z | LOCKS_TILT : 0);
    rigid->fixed_along = bits & NB_ALL_AXES;
    rigid->fixed_about = (bits >> LOCKS_ABOUT_SHIFT & NB_ALL_AXES) | (bits & LOCK_ANGLE ? LOCK_Z : 0);
    for (int axis = 0; axis < 3; axis++) {
        if (rigid->fixed_along >> axis & 1 && keys->velocity.at[axis] != 0)
            return nb_fail(error, NB_BAD_INPUT, "velocity has a part along %c, which is locked; make it 0",
                           nb_axis_name(axis));
        if (rigid->fixed_about >> axis & 1 && keys->angular_velocity.at[axis] != 0)
            return nb_fail(error, NB_BAD_INPUT,
                           "angular_velocity has a part about %c, which is locked; make it 0",
                           nb_axis_name(axis));
    }
    return NB_OK;
}

void nb_warn_if_off_solid(NbScene *scene, const NbSolid *solid, const double point[3], const char *label,
                          const char *key) {
    const NbBox *box = &solid->body.bounds;
    if (sqrt(nb_box_gap_squared(box, point)) <= nb_box_diagonal(box) / 4) return;
    nb_text_add(
        &scene->warnings,
        "%s: %s is %s, well outside the solid; it counts from the domain's origin, not from the solid\n",
        label, key, nb_point(point, scene->space.dimensions).text);
}

static NbStatus weigh(NbScene *scene, NbSolid *solid, const char *label, NbError *error) {
    const NbSolidKeys *keys = solid->keys;
    NbRigid *rigid = &solid->rigid;
    int dimensions = scene->space.dimensions;
    NbBulk bulk = nb_body_bulk(&solid->body);
    NB_TRY(check_size(scene, &bulk, label, error));
    rigid->mass = isnan(keys->mass) ? keys->density * bulk.volume : keys->mass;
    for (int k = 0; k < 9; k++)
        rigid->inertia.at[k / 3][k % 3] = rigid->mass / bulk.volume * bulk.inertia.at[k / 3][k % 3];
    if (keys->inertia.values) NB_TRY(take_inertia(&keys->inertia, dimensions, &rigid->inertia, error));
    rigid->inverse_inertia = nb_matrix_inverse(rigid->inertia, 0);
    nb_motion_set_center(&solid->motion,
                         keys->center_of_mass.components ? keys->center_of_mass.at : bulk.centroid);
    nb_warn_if_off_solid(scene, solid, solid->motion.center, label, "center_of_mass");
    double(*inertia)[3] = rigid->inertia.at, moments[3] = {inertia[0][0], inertia[1][1], inertia[2][2]};
    const char *per = dimensions == 2 ? " a meter" : "";
    nb_text_add(&scene->notes, "%s is free: %.6g kg%s, centered on %s, with an inertia of %s kg m^2%s\n",
                label, rigid->mass, per,
                nb_rounded_point(solid->motion.center, dimensions, scene->scale.spacing / 1000).text,
                dimensions == 2 ? nb_rounded(moments[2], 4).text
                                : nb_rounded_point(moments, 3, nb_length(moments) / 10000).text,
                per);
    return NB_OK;
}

NbStatus nb_rigid_plan(const NbScene *scene, NbSolid *solid, NbError *error) {
    const NbSolidKeys *keys = solid->keys;
    if (!keys->free) {
        const char *stray = first_free_key(keys);
        return stray ? nb_fail(error, NB_BAD_INPUT,
                               "%s is for a free solid; add \"free\": true, or remove it", stray)
                     : NB_OK;
    }
    const char *conflict = find_conflict(scene, solid);
    if (conflict) return nb_fail(error, NB_BAD_INPUT, "%s", conflict);
    solid->motion.is_free = true;
    return lock(&solid->rigid, keys, scene->space.dimensions, error);
}

typedef struct {
    const NbScene *scene;
    size_t own;
    const NbBall *leaf; /* NULL for a larger ball */
} Others;

static double distance_to_other(const void *user, size_t index, const double point[3]) {
    const Others *others = user;
    const NbSolid *other = &others->scene->solids[index];
    /* Those that a run has left together may be pressed into each other. */
    bool met = others->scene->solids[others->own].carried && other->carried;
    if (index == others->own || met || other->elastic ||
        nb_clearances_part(others->scene, others->own, index))
        return INFINITY;
    double distance = nb_solid_start_distance(other, point) - other->slack;
    /* A sphere is one ball, which overlaps at its surface. */
    bool is_small = others->leaf && others->leaf->radius < others->scene->scale.spacing;
    if (!others->leaf || !(is_small || distance < 0)) return distance;
    return nb_clearances_hold(others->scene, others->own, index, others->leaf->center) ? INFINITY : distance;
}

static NbStatus check_overlap(const NbScene *scene, size_t index, NbError *error) {
    const NbSolid *solid = &scene->solids[index];
    const NbHull *hull = &solid->rigid.hull;
    for (size_t k = 0; k < hull->count;) {
        const NbBall *ball = &hull->balls[k];
        double center[3] = {ball->center[0], ball->center[1], ball->center[2]};
        if (solid->carried) nb_transform_apply(&solid->start, center, center);
        size_t other = nb_box_tree_nearest(
                           &scene->solid_tree, center, ball->radius - DEEPEST_OVERLAP * scene->scale.spacing,
                           distance_to_other, &(Others){scene, index, nb_hull_is_leaf(hull, k) ? ball : NULL})
                           .item;
        if (other != SIZE_MAX && nb_hull_is_leaf(hull, k)) {
            return nb_fail(error, NB_BAD_INPUT, "%s is free, and overlaps %s near %s; move it clear%s",
                           nb_item_label("solids", index, solid->keys->name).text,
                           nb_item_label("solids", other, scene->solids[other].keys->name).text,
                           nb_rounded_point(center, scene->space.dimensions, scene->scale.spacing).text,
                           scene->joints.count > 0 ? ", or give a joint between them \"contact\": \"off\""
                                                   : "");
        }
        k = other != SIZE_MAX ? k + 1 : ball->after;
    }
    return NB_OK;
}

/* The least, over the ways in which it can move. */
static double mass_ratio_of(const NbScene *scene, const NbSolid *solid) {
    const NbRigid *rigid = &solid->rigid;
    double density = nb_solids_of(scene)->top_density, leaves = (double)(rigid->hull.count + 1) / 2;
    double layer = density * rigid->hull.area * scene->scale.spacing,
           mass_ratio = rigid->fixed_along == NB_ALL_AXES ? INFINITY : rigid->mass / layer;
    NbMatrix inertia = {0};
    for (size_t k = 0; k < rigid->hull.count; k++) {
        double arm[3];
        nb_subtract(rigid->hull.balls[k].center, solid->motion.center, arm);
        if (nb_hull_is_leaf(&rigid->hull, k)) nb_inertia_add(&inertia, layer / leaves, arm);
    }
    for (int axis = 0; axis < 3; axis++) {
        if (!(rigid->fixed_about >> axis & 1))
            mass_ratio = fmin(mass_ratio, rigid->inertia.at[axis][axis] / inertia.at[axis][axis]);
    }
    return mass_ratio;
}

/* Wall particles make any surface rough, so it pushes at least this share of the layer round it. */
#define LEAST_PUSHED 0.25

static NbStatus note_mass_ratios(NbScene *scene, NbSolid *solid, NbError *error) {
    NbSolids *all = nb_solids_of(scene);
    double ratio = solid->rigid.mass_ratio = mass_ratio_of(scene, solid), pushed = ratio;
    if (ratio < 1)
        NB_TRY(nb_pushed_mass_ratio(solid, all->top_density * scene->scale.spacing, &pushed, error));
    all->least_mass_ratio = fmin(all->least_mass_ratio, ratio);
    all->least_pushed_ratio = fmin(all->least_pushed_ratio, nb_clamp(pushed, ratio, ratio / LEAST_PUSHED));
    return NB_OK;
}

/* A sphere is one ball, and touches a solid when its center is still a radius away. */
static void keep_distances_exact(NbScene *scene) {
    double radius = 0;
    for (size_t k = 0; k < scene->solid_count; k++) {
        const NbHull *hull = &scene->solids[k].rigid.hull;
        if (hull->count == 1) radius = fmax(radius, hull->balls->radius + scene->space.radius);
    }
    for (size_t k = 0; k < scene->solid_count; k++) nb_body_keep_exact(&scene->solids[k].body, radius);
}

NbStatus nb_rigids_prepare(NbScene *scene, NbError *error) {
    for (size_t index = 0; index < scene->solid_count; index++) {
        NbSolid *solid = &scene->solids[index];
        if (!solid->motion.is_free) continue;
        NbStatus status = weigh(scene, solid, nb_item_label("solids", index, solid->keys->name).text, error);
        if (status == NB_OK)
            status = nb_require_in_domain(&scene->space, solid->motion.center, "shape: its center of mass at",
                                          error);
        if (status != NB_OK) nb_error_extend_path(error, "solids.%zu", index);
        NB_TRY(status);
        NB_TRY(nb_hull_create(&solid->rigid.hull, &solid->body, &scene->arena, error));
        NB_TRY(note_mass_ratios(scene, solid, error));
        NbStartMotion start = nb_solid_start_motion(solid);
        scene->driven_speed = fmax(scene->driven_speed,
                                   nb_length(start.velocity) + nb_length(start.spin) * solid->motion.reach);
    }
    keep_distances_exact(scene);
    return NB_OK;
}

NbStatus nb_rigids_check_overlaps(const NbScene *scene, NbError *error) {
    for (size_t index = 0; index < scene->solid_count; index++) NB_TRY(check_overlap(scene, index, error));
    return NB_OK;
}
