/* Finding contacts: each ball of a free solid's hull against the distance to every other solid. */
#include "solids/bodies/contacts.h"

#include "base/reserve.h"

#include <stdlib.h>
#include <string.h>

/* In spacings: what is this near counts, since an impulse elsewhere may close the gap. */
#define MARGIN 0.05

/* In spacings: a touch this near the plane of a closer one is a seam in the same surface. */
#define FLUSH 1e-3

/* Touches of one solid whose normals agree this well are one patch. */
#define SAME_NORMAL 0.95

/* A patch keeps its deepest touch, and the farthest out in eight directions. In finding those, depth counts
 * this many times as much as reach. */
#define DEPTH_WEIGHT 100

enum { RIM = 8, MOST_PATCHES = 32, MOST_TOUCHES = 8 };

typedef struct {
    size_t other, ball;
    double point[3], normal[3], gap; /* the point is on the other's surface */
} Touch;

typedef struct {
    Touch kept[RIM + 1];
    double scores[RIM + 1], normal[3], across[2][3];
} Patch;

typedef struct {
    const NbScene *scene;
    NbContacts *contacts;
    size_t solid, nearby_count;
    double margin;
    Touch touches[MOST_TOUCHES]; /* of the ball in hand, the closest first */
    size_t touch_count;
    Patch patches[MOST_PATCHES];
    size_t patch_count;
} Finder;

NbStatus nb_contacts_create(NbBodies *bodies, NbError *error) {
    size_t solids = bodies->scene->solid_count;
    NbContacts *contacts = bodies->contacts = nb_arena_allocate(&bodies->arena, 1, sizeof *contacts);
    if (!contacts) return nb_fail_memory(error);
    contacts->poses = nb_arena_allocate(&bodies->arena, solids, sizeof *contacts->poses);
    contacts->movers = nb_arena_allocate(&bodies->arena, solids, sizeof *contacts->movers);
    contacts->nearby = nb_arena_allocate(&bodies->arena, solids, sizeof *contacts->nearby);
    return contacts->poses && contacts->movers && contacts->nearby ? NB_OK : nb_fail_memory(error);
}

void nb_contacts_destroy(NbContacts *contacts) {
    if (contacts) free(contacts->items);
}

/* ---- One ball ---- */

/* A point in another solid's own frame. Gives how far it is from that one's center. */
static double to_local(const Finder *finder, size_t other, const double point[3], double local[3]) {
    const NbTransform *pose = &finder->contacts->poses[other];
    double arm[3];
    nb_space_offset(&finder->scene->space, pose->to, point, arm);
    nb_add_scaled(pose->to, 1, arm, local);
    nb_transform_undo(pose, local, local);
    return nb_length(arm);
}

static bool comes_near(const Finder *finder, size_t other, const double center[3], double radius) {
    const NbSolid *solid = &finder->scene->solids[other];
    double local[3], within = radius + finder->margin;
    return to_local(finder, other, center, local) - solid->motion.reach < within &&
           nb_solid_distance(solid, local) - solid->slack < within;
}

static void note_touch(Finder *finder, Touch touch, const double center[3], double radius) {
    nb_add_scaled(center, -(touch.gap + radius), touch.normal, touch.point);
    if (finder->touch_count < MOST_TOUCHES)
        finder->touch_count++;
    else if (touch.gap >= finder->touches[MOST_TOUCHES - 1].gap)
        return;
    size_t place = finder->touch_count - 1;
    for (; place > 0 && finder->touches[place - 1].gap > touch.gap; place--)
        finder->touches[place] = finder->touches[place - 1];
    finder->touches[place] = touch;
}

/* A primitive solid's pieces are asked one by one, so that a ball in the corner of a tank touches every wall.
 */
static void touch_solid(Finder *finder, size_t other, const double center[3], double radius) {
    const NbSolid *solid = &finder->scene->solids[other];
    const NbSpace *space = &finder->scene->space;
    double local[3];
    if (to_local(finder, other, center, local) - solid->motion.reach >= radius + finder->margin) return;
    for (size_t k = 0; k < (solid->pieces.items ? solid->pieces.count : 1); k++) {
        const NbPiece *piece = solid->pieces.items ? &solid->pieces.items[k] : NULL;
        Touch touch = {other, .gap = (piece ? nb_piece_distance(piece, space, local)
                                            : nb_body_distance(&solid->body, local)) -
                                     radius};
        if (touch.gap >= finder->margin) continue;
        double normal[3];
        if (piece) nb_piece_normal(piece, space, local, normal);
        if (!piece) nb_body_normal(&solid->body, local, normal);
        for (int axis = 0; axis < 3; axis++)
            touch.normal[axis] = nb_dot(finder->contacts->poses[other].rotation[axis], normal);
        if (nb_length(normal) > 0) note_touch(finder, touch, center, radius);
    }
}

static void touch_faces(Finder *finder, const double center[3], double radius) {
    const NbSpace *space = &finder->scene->space;
    for (int face = 0; face < 2 * space->dimensions; face++) {
        int axis = face / 2;
        double inside = face % 2 ? space->box.max[axis] - center[axis] : center[axis] - space->box.min[axis];
        Touch touch = {NB_NO_SOLID, .gap = inside - radius};
        touch.normal[axis] = face % 2 ? -1 : 1;
        if (space->boundary[axis] == NB_REFLECT && touch.gap < finder->margin)
            note_touch(finder, touch, center, radius);
    }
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

static Patch *patch_for(Finder *finder, const Touch *touch) {
    Patch *best = finder->patches;
    double best_match = -INFINITY;
    for (Patch *patch = finder->patches; patch < finder->patches + finder->patch_count; patch++) {
        double match = nb_dot(patch->normal, touch->normal) - (patch->kept[0].other != touch->other);
        if (match > best_match) best = patch;
        best_match = fmax(best_match, match);
    }
    if (best_match > SAME_NORMAL || finder->patch_count == MOST_PATCHES) return best;
    Patch *patch = &finder->patches[finder->patch_count++];
    for (int k = 0; k <= RIM; k++) patch->scores[k] = -INFINITY;
    memcpy(patch->normal, touch->normal, sizeof patch->normal);
    nb_cross(touch->normal, fabs(touch->normal[2]) < 0.7 ? (double[]){0, 0, 1} : (double[]){1, 0, 0},
             patch->across[0]);
    nb_normalize(patch->across[0]);
    nb_cross(touch->normal, patch->across[0], patch->across[1]);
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
    *contact = (NbContact){{finder->solid, touch->other}, .gap = touch->gap};
    memcpy(contact->normal, touch->normal, sizeof contact->normal);
    nb_subtract(touch->point, contacts->poses[finder->solid].to, contact->arms[0]);
    if (touch->other != NB_NO_SOLID)
        nb_space_offset(&finder->scene->space, contacts->poses[touch->other].to, touch->point,
                        contact->arms[1]);
    return NB_OK;
}

static NbStatus add_patch(Finder *finder, const Patch *patch, NbError *error) {
    for (const Touch *touch = patch->kept; touch <= patch->kept + RIM; touch++) {
        const Touch *same = patch->kept;
        while (same->ball != touch->ball || same->other != touch->other) same++;
        if (same == touch) NB_TRY(add_contact(finder, touch, error));
    }
    return NB_OK;
}

/* ---- One solid ---- */

/* Gives whether the balls inside this one need a look. */
static bool visit_ball(Finder *finder, const NbHull *hull, size_t index) {
    const size_t *nearby = finder->contacts->nearby;
    double center[3], radius = hull->balls[index].radius;
    nb_transform_apply(&finder->contacts->poses[finder->solid], hull->balls[index].center, center);
    finder->touch_count = 0;
    touch_faces(finder, center, radius);
    if (!nb_hull_is_leaf(hull, index)) {
        bool near = finder->touch_count > 0;
        for (size_t k = 0; k < finder->nearby_count && !near; k++)
            near = comes_near(finder, nearby[k], center, radius);
        return near;
    }
    for (size_t k = 0; k < finder->nearby_count; k++) touch_solid(finder, nearby[k], center, radius);
    for (size_t k = 0; k < finder->touch_count; k++) {
        finder->touches[k].ball = index;
        if (!is_hidden(finder, k)) add_to_patch(finder, &finder->touches[k]);
    }
    return false;
}

static NbStatus find_for(Finder *finder, size_t solid, NbError *error) {
    const NbHull *hull = &finder->scene->solids[solid].rigid.hull;
    if (hull->count == 0) return NB_OK;
    finder->solid = solid;
    finder->nearby_count = finder->patch_count = 0;
    double center[3];
    nb_transform_apply(&finder->contacts->poses[solid], hull->balls[0].center, center);
    for (size_t other = 0; other < finder->scene->solid_count; other++) {
        if (other != solid && comes_near(finder, other, center, hull->balls[0].radius))
            finder->contacts->nearby[finder->nearby_count++] = other;
    }
    for (size_t k = 0; k < hull->count;) k = visit_ball(finder, hull, k) ? k + 1 : hull->balls[k].after;
    for (size_t k = 0; k < finder->patch_count; k++) NB_TRY(add_patch(finder, &finder->patches[k], error));
    return NB_OK;
}

NbStatus nb_contacts_find(NbBodies *bodies, double dt, NbError *error) {
    const NbScene *scene = bodies->scene;
    Finder finder = {scene, bodies->contacts, .margin = MARGIN * scene->scale.spacing};
    bodies->contacts->count = 0;
    for (size_t k = 0; k < scene->solid_count; k++)
        bodies->contacts->poses[k] = nb_bodies_pose(bodies, k, bodies->time + dt);
    for (size_t k = 0; k < scene->solid_count; k++) {
        if (nb_bodies_is_loose(bodies, k)) NB_TRY(find_for(&finder, k, error));
    }
    return NB_OK;
}
