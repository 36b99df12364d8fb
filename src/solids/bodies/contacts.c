/* Finding contacts: each ball of a free solid's hull against the distance to the other solids near it. */
#include "solids/bodies/contacts.h"

#include "base/reserve.h"
#include "solids/joints/clearances.h"

#include <stdlib.h>
#include <string.h>

/* In spacings: a touch this near the plane of a closer one is a seam in the same surface. */
#define FLUSH 1e-3

/* Touches of one solid whose normals agree this well are one patch. */
#define SAME_NORMAL 0.95

/* A patch keeps its deepest touch, and the farthest out in eight directions. In finding those, depth counts
 * this many times as much as reach. */
#define DEPTH_WEIGHT 100

/* In spacings: balls this near the rim of a face count as at it, so that some on either side are looked at.
 */
#define NEAR_RIM 1.5

enum { RIM = 8, MOST_PATCHES = 32, MOST_TOUCHES = 8 };

typedef struct {
    size_t target, ball;
    double point[3], normal[3], gap; /* the point is on the other's surface */
} Touch;

typedef struct {
    Touch kept[RIM + 1];
    double scores[RIM + 1], normal[3], across[2][3];
} Patch;

typedef struct {
    const NbScene *scene;
    NbContacts *contacts;
    size_t solid;
    const NbHull *hull;
    double margin;
    bool has_joints;             /* the scene has */
    Touch touches[MOST_TOUCHES]; /* of the ball in hand, the closest first */
    size_t touch_count;
    Patch patches[MOST_PATCHES];
    size_t patch_count;
} Finder;

/* A primitive solid's pieces are targets one by one, so that a ball in the corner of a tank touches every
 * wall. */
static size_t list_targets(const NbScene *scene, NbTarget *targets) {
    size_t count = 0;
    for (size_t k = 0; k < scene->solid_count; k++) {
        const NbPieces *pieces = &scene->solids[k].pieces;
        if (scene->solids[k].elastic) continue; /* it finds its contacts itself */
        for (size_t n = 0; n < (pieces->items ? pieces->count : 1); n++)
            targets[count++] = (NbTarget){k, pieces->items ? &pieces->items[n] : NULL};
    }
    for (int face = 0; face < 2 * scene->space.dimensions; face++) {
        if (scene->space.boundary[face / 2] == NB_REFLECT)
            targets[count++] = (NbTarget){NB_NO_SOLID, .face = face};
    }
    return count;
}

NbStatus nb_contacts_create(NbBodies *bodies, NbError *error) {
    NbArena *arena = &bodies->arena;
    size_t solids = bodies->scene->solid_count, most = NB_MAX_SHAPE_PIECES * solids + 6;
    NbContacts *contacts = bodies->contacts = nb_arena_allocate(arena, 1, sizeof *contacts);
    if (!contacts) return nb_fail_memory(error);
    contacts->poses = nb_arena_allocate(arena, solids, sizeof *contacts->poses);
    contacts->movers = nb_arena_allocate(arena, solids, sizeof *contacts->movers);
    contacts->targets = nb_arena_allocate(arena, most, sizeof *contacts->targets);
    contacts->boxes = nb_arena_allocate(arena, most, sizeof *contacts->boxes);
    contacts->nearby = nb_arena_allocate(arena, most, sizeof *contacts->nearby);
    if (!contacts->poses || !contacts->movers || !contacts->targets || !contacts->boxes || !contacts->nearby)
        return nb_fail_memory(error);
    return nb_slabs_create(&contacts->slabs, &bodies->scene->space,
                           list_targets(bodies->scene, contacts->targets), arena, error);
}

void nb_contacts_destroy(NbContacts *contacts) {
    if (!contacts) return;
    free(contacts->items);
    free(contacts->lasting);
}

/* ---- One ball ---- */

/* From a point to a target. Gives the point in that one's own frame too. */
static double distance_to(const Finder *finder, const NbTarget *target, const double point[3],
                          double local[3]) {
    const NbSpace *space = &finder->scene->space;
    int axis = target->face / 2;
    if (target->solid == NB_NO_SOLID)
        return target->face % 2 ? space->box.max[axis] - point[axis] : point[axis] - space->box.min[axis];
    const NbTransform *pose = &finder->contacts->poses[target->solid];
    nb_space_offset(space, pose->to, point, local);
    nb_add_scaled(pose->to, 1, local, local);
    nb_transform_undo(pose, local, local);
    return target->piece ? nb_piece_distance(target->piece, space, local)
                         : nb_body_distance(&finder->scene->solids[target->solid].body, local);
}

static void see_from_solid(const Finder *finder, NbTarget *target) {
    const NbSpace *space = &finder->scene->space;
    target->is_plain_box = target->piece && !target->piece->round;
    if (!target->is_plain_box) return;
    const NbTransform *own = &finder->contacts->poses[finder->solid],
                      *theirs = &finder->contacts->poses[target->solid];
    double origin[3] = {0}, center[3];
    nb_transform_apply(own, origin, origin);
    nb_transform_undo(theirs, origin, origin);
    nb_box_center(&target->piece->box, center);
    nb_subtract(origin, center, target->shift);
    for (int row = 0; row < 3; row++) {
        target->half[row] = target->piece->endless[row] ? INFINITY : nb_piece_side(target->piece, row) / 2;
        target->is_plain_box &= !nb_space_periodic(space, row) ||
                                (target->piece->endless[row] && theirs->rotation[row][row] == 1);
        for (int k = 0; k < 3; k++)
            target->rotation[row][k] = theirs->rotation[0][row] * own->rotation[0][k] +
                                       theirs->rotation[1][row] * own->rotation[1][k] +
                                       theirs->rotation[2][row] * own->rotation[2][k];
    }
}

enum { TOO_FAR = NB_ON_CORNER + 1 };

/* The least prominence with which a leaf of this ball can be the first to touch a target; or TOO_FAR. */
static int prominence_needed(const Finder *finder, const NbTarget *target, const NbBall *ball) {
    const NbScene *scene = finder->scene;
    double within = ball->radius + finder->margin, center[3], local[3];
    if (!target->is_plain_box) {
        nb_transform_apply(&finder->contacts->poses[finder->solid], ball->center, center);
        if (distance_to(finder, target, center, local) >= within) return TOO_FAR;
        return target->solid == NB_NO_SOLID ? NB_ON_CORNER : NB_ON_FACE;
    }
    double squares = 0, rim = ball->radius + NEAR_RIM * scene->scale.spacing;
    int faces = 0;
    for (int axis = 0; axis < 3; axis++) {
        double beyond =
            fabs(nb_dot(target->rotation[axis], ball->center) + target->shift[axis]) - target->half[axis];
        squares += beyond > 0 ? beyond * beyond : 0;
        faces += beyond > -rim;
    }
    if (squares >= within * within) return TOO_FAR;
    if (faces == 1 && squares > 0) return NB_ON_CORNER;
    /* A loose box's own edges will meet this one's faces. */
    return finder->contacts->movers[target->solid].is_loose && scene->solids[target->solid].rigid.hull.is_box
               ? NB_ON_EDGE
               : NB_ON_FACE;
}

/* A ball that is in the other solid counts by its center, and any other by where it touches. */
static bool is_in_clearance(const Finder *finder, const Touch *touch, const double center[3], double radius) {
    double drawn[3];
    nb_transform_undo(&finder->contacts->poses[finder->solid],
                      touch->gap + radius < 0 ? center : touch->point, drawn);
    return nb_clearances_hold(finder->scene, finder->solid, finder->contacts->targets[touch->target].solid,
                              drawn);
}

static void note_touch(Finder *finder, Touch touch, const double center[3], double radius) {
    nb_add_scaled(center, -(touch.gap + radius), touch.normal, touch.point);
    if (finder->has_joints && is_in_clearance(finder, &touch, center, radius)) return;
    if (finder->touch_count < MOST_TOUCHES)
        finder->touch_count++;
    else if (touch.gap >= finder->touches[MOST_TOUCHES - 1].gap)
        return;
    size_t place = finder->touch_count - 1;
    for (; place > 0 && finder->touches[place - 1].gap > touch.gap; place--)
        finder->touches[place] = finder->touches[place - 1];
    finder->touches[place] = touch;
}

static void touch_target(Finder *finder, size_t index, const double center[3], double radius) {
    const NbTarget *target = &finder->contacts->targets[index];
    double local[3], normal[3];
    Touch touch = {index, .gap = distance_to(finder, target, center, local) - radius};
    if (touch.gap >= finder->margin) return;
    if (target->solid == NB_NO_SOLID) {
        touch.normal[target->face / 2] = target->face % 2 ? -1 : 1;
    } else {
        if (target->piece)
            nb_piece_normal(target->piece, &finder->scene->space, local, normal);
        else
            nb_body_normal(&finder->scene->solids[target->solid].body, local, normal);
        for (int axis = 0; axis < 3; axis++)
            touch.normal[axis] = nb_dot(finder->contacts->poses[target->solid].rotation[axis], normal);
    }
    if (nb_length(touch.normal) > 0) note_touch(finder, touch, center, radius);
}

static bool is_hidden(const Finder *finder, size_t index) {
    for (const Touch *closer = finder->touches; closer < finder->touches + index; closer++) {
        double offset[3];
        nb_subtract(finder->touches[index].point, closer->point, offset);
        if (nb_dot(offset, closer->normal) < fmax(-closer->gap, 0) / 2 + FLUSH * finder->scene->scale.spacing)
            return true;
    }
    return false;
}

/* ---- Patches ---- */

static size_t other_of(const Finder *finder, const Touch *touch) {
    return finder->contacts->targets[touch->target].solid;
}

static Patch *patch_for(Finder *finder, const Touch *touch) {
    Patch *best = finder->patches;
    double best_match = -INFINITY;
    for (Patch *patch = finder->patches; patch < finder->patches + finder->patch_count; patch++) {
        double match =
            nb_dot(patch->normal, touch->normal) - (other_of(finder, patch->kept) != other_of(finder, touch));
        if (match > best_match) best = patch;
        best_match = fmax(best_match, match);
    }
    if (best_match > SAME_NORMAL || finder->patch_count == MOST_PATCHES) return best;
    Patch *patch = &finder->patches[finder->patch_count++];
    for (int k = 0; k <= RIM; k++) patch->scores[k] = -INFINITY;
    memcpy(patch->normal, touch->normal, sizeof patch->normal);
    nb_find_across(touch->normal, patch->across[0], patch->across[1]);
    return patch;
}

static void add_to_patch(Finder *finder, const Touch *touch) {
    static const double ways[RIM + 1][2] = {{0, 0},  {1, 0},   {1, 1},  {0, 1}, {-1, 1},
                                            {-1, 0}, {-1, -1}, {0, -1}, {1, -1}};
    Patch *patch = patch_for(finder, touch);
    double arm[3];
    nb_subtract(touch->point, finder->contacts->poses[finder->solid].to, arm);
    double u = nb_dot(arm, patch->across[0]), v = nb_dot(arm, patch->across[1]);
    for (int k = 0; k <= RIM; k++) {
        double score = ways[k][0] * u + ways[k][1] * v - DEPTH_WEIGHT * touch->gap;
        if (score <= patch->scores[k]) continue;
        patch->scores[k] = score;
        patch->kept[k] = *touch;
    }
}

static NbStatus add_contact(Finder *finder, const Touch *touch, NbError *error) {
    NbContacts *contacts = finder->contacts;
    if (!NB_RESERVE(contacts->items, contacts->capacity, contacts->count + 1)) return nb_fail_memory(error);
    NbContact *contact = &contacts->items[contacts->count++];
    size_t other = other_of(finder, touch);
    *contact = (NbContact){{finder->solid, other}, touch->target, touch->ball, .gap = touch->gap};
    memcpy(contact->normal, touch->normal, sizeof contact->normal);
    nb_subtract(touch->point, contacts->poses[finder->solid].to, contact->arms[0]);
    if (other != NB_NO_SOLID)
        nb_space_offset(&finder->scene->space, contacts->poses[other].to, touch->point, contact->arms[1]);
    return NB_OK;
}

static NbStatus add_patch(Finder *finder, const Patch *patch, NbError *error) {
    for (const Touch *touch = patch->kept; touch <= patch->kept + RIM; touch++) {
        const Touch *same = patch->kept;
        while (same->ball != touch->ball || same->target != touch->target) same++;
        if (same == touch) NB_TRY(add_contact(finder, touch, error));
    }
    return NB_OK;
}

/* ---- One solid ---- */

static void touch_with_leaf(Finder *finder, size_t index, size_t count) {
    const NbBall *ball = &finder->hull->balls[index];
    double center[3];
    nb_transform_apply(&finder->contacts->poses[finder->solid], ball->center, center);
    finder->touch_count = 0;
    for (size_t k = 0; k < count; k++)
        touch_target(finder, finder->contacts->nearby[k], center, ball->radius);
    for (size_t k = 0; k < finder->touch_count; k++) {
        finder->touches[k].ball = index;
        if (!is_hidden(finder, k)) add_to_patch(finder, &finder->touches[k]);
    }
}

/* The first `count` of the nearby targets may touch it. Those that come near are put first, for the balls
 * inside. */
// NOLINTNEXTLINE(misc-no-recursion): a ball holds half as many leaves as its parent
static void visit_ball(Finder *finder, size_t index, size_t count) {
    const NbBall *ball = &finder->hull->balls[index];
    size_t *nearby = finder->contacts->nearby, kept = 0;
    int least = TOO_FAR;
    for (size_t k = 0; k < count; k++) {
        size_t near = nearby[k];
        int needed = prominence_needed(finder, &finder->contacts->targets[near], ball);
        if (needed == TOO_FAR) continue;
        nearby[k] = nearby[kept];
        nearby[kept++] = near;
        if (needed < least) least = needed;
    }
    if (kept > 0 && nb_hull_is_leaf(finder->hull, index)) touch_with_leaf(finder, index, kept);
    for (size_t k = index + 1; kept > 0 && k < ball->after; k = finder->hull->balls[k].after) {
        if ((int)finder->hull->balls[k].prominence >= least) visit_ball(finder, k, kept);
    }
}

static bool overlap(const NbSpace *space, const NbBox *a, const NbBox *b) {
    for (int axis = 0; axis < space->dimensions; axis++) {
        if (!nb_space_periodic(space, axis) && (a->min[axis] > b->max[axis] || b->min[axis] > a->max[axis]))
            return false;
    }
    return true;
}

static NbStatus find_for(Finder *finder, size_t solid, NbError *error) {
    NbContacts *contacts = finder->contacts;
    const NbSolid *own = &finder->scene->solids[solid];
    finder->hull = &own->rigid.hull;
    finder->solid = solid;
    finder->patch_count = 0;
    NbBox box = nb_box_grown(nb_transform_box(&contacts->poses[solid], &own->body.bounds),
                             own->motion.margin + 2 * finder->margin);
    size_t count = 0;
    for (size_t k = 0, found = nb_slabs_find(&contacts->slabs, &box, contacts->nearby); k < found; k++) {
        size_t near = contacts->nearby[k], other = contacts->targets[near].solid;
        if (other != solid && overlap(&finder->scene->space, &box, &contacts->boxes[near]) &&
            !(finder->has_joints && nb_clearances_part(finder->scene, solid, other)))
            contacts->nearby[count++] = near;
    }
    for (size_t k = 0; k < count; k++) see_from_solid(finder, &contacts->targets[contacts->nearby[k]]);
    if (count > 0 && finder->hull->count > 0) visit_ball(finder, 0, count);
    for (size_t k = 0; k < finder->patch_count; k++) NB_TRY(add_patch(finder, &finder->patches[k], error));
    return NB_OK;
}

static NbBox box_round(const NbScene *scene, const NbTarget *target, const NbTransform *poses) {
    if (target->piece) {
        NbBox drawn = nb_piece_bounds(target->piece);
        return nb_transform_box(&poses[target->solid], &drawn);
    }
    NbBox box = NB_EMPTY_BOX;
    if (target->solid == NB_NO_SOLID) return nb_box_grown((NbBox){0}, INFINITY);
    nb_box_include(&box, poses[target->solid].to);
    return nb_box_grown(box, scene->solids[target->solid].motion.reach);
}

NbStatus nb_contacts_find(NbBodies *bodies, double dt, NbError *error) {
    const NbScene *scene = bodies->scene;
    NbContacts *contacts = bodies->contacts;
    Finder finder = {scene, contacts, .margin = NB_CONTACT_MARGIN * scene->scale.spacing,
                     .has_joints = bodies->joints != NULL};
    contacts->count = 0;
    contacts->drift = dt;
    for (size_t k = 0; k < scene->solid_count; k++) {
        contacts->poses[k] = nb_bodies_pose(bodies, k, bodies->time + dt);
        contacts->movers[k].is_loose = nb_bodies_is_loose(bodies, k);
    }
    for (size_t k = 0; k < contacts->slabs.count; k++)
        contacts->boxes[k] = box_round(scene, &contacts->targets[k], contacts->poses);
    nb_slabs_fill(&contacts->slabs, contacts->boxes);
    for (size_t k = 0; k < scene->solid_count; k++) {
        if (contacts->movers[k].is_loose) NB_TRY(find_for(&finder, k, error));
    }
    nb_contacts_prepare(bodies);
    return NB_OK;
}
