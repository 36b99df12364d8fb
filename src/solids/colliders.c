#include "solids/colliders.h"

typedef struct {
    NbTree *trees; /* one for each solid */
    size_t nodes, triangles;
    NbArena arena;
} Draft;

void nb_solid_arm(const NbScene *scene, const NbSolid *solid, const double point[3], float offset[3]) {
    for (int axis = 0; axis < 3; axis++)
        offset[axis] = (float)((point[axis] - solid->motion.center[axis]) / scene->space.radius);
}

static NbCollider collider_of(const NbPiece *piece, const NbSpace *space, double margin) {
    NbCollider collider = {0};
    double center[3];
    nb_box_center(&piece->box, center);
    for (int axis = 0; axis < 3; axis++) {
        double half = piece->endless[axis] ? INFINITY : nb_piece_side(piece, axis) / 2 + margin;
        collider.center[axis] = nb_space_to_fixed(space, axis, center[axis]);
        collider.half_size[axis] = nb_space_units(space, axis, half);
    }
    if (piece->round) collider.radius = (float)((nb_piece_side(piece, 0) / 2 + margin) / space->radius);
    return collider;
}

/* In radii: as far as an agent is likely to look. */
#define SEAM_MARGIN 3

/* A particle meets only the nearest image of a solid. So one that spans a period is drawn on past both its
 * ends. */
static void draw_across_seams(const NbSpace *space, const NbBox *bounds, NbTriangles *triangles) {
    for (int axis = 0; axis < 3; axis++) {
        double period = nb_space_side(space, axis), middle = (bounds->min[axis] + bounds->max[axis]) / 2;
        for (size_t k = 0, count = nb_space_periodic(space, axis) ? triangles->count : 0; k < 2 * count;
             k++) {
            NbTriangle image = triangles->items[k / 2];
            double side = k % 2 ? 1 : -1, nearest = INFINITY;
            for (int n = 0; n < 3; n++)
                nearest = fmin(nearest, side * ((image.corner[n][axis] += side * period) - middle));
            bool is_beyond = nearest > period / 2 - 1e-3 * space->radius;
            if (is_beyond && nearest < period / 2 + SEAM_MARGIN * space->radius)
                nb_triangles_add(triangles, image.corner[0], image.corner[1], image.corner[2]);
        }
    }
}

static NbStatus list_colliders(NbColliders *colliders, Draft *all, NbError *error) {
    const NbScene *scene = colliders->scene;
    double margin = nb_scene_collision_margin(scene);
    for (size_t index = 0; index < scene->solid_count; index++) {
        const NbSolid *solid = &scene->solids[index];
        if (solid->elastic) continue; /* its discs stand in for these */
        for (size_t k = 0; k < solid->pieces.count; k++) {
            colliders->drawn[colliders->count] =
                nb_box_grown(nb_piece_bounds(&solid->pieces.items[k]), margin);
            NbCollider *collider = &colliders->items[colliders->count++];
            double center[3];
            *collider = collider_of(&solid->pieces.items[k], &scene->space, margin);
            collider->solid = (uint32_t)index;
            nb_box_center(&solid->pieces.items[k].box, center);
            nb_solid_arm(scene, solid, center, collider->offset);
        }
        if (solid->pieces.items) continue;
        NbTree *tree = &all->trees[index];
        nb_body_add_surface(&solid->body, &tree->triangles);
        if (!nb_motion_displaces(&solid->motion))
            draw_across_seams(&scene->space, &solid->body.bounds, &tree->triangles);
        NB_TRY(nb_tree_build(tree, error));
        if (tree->node_count == 0) continue;
        colliders->drawn[colliders->count] = nb_box_grown(tree->nodes[0].box, margin);
        NbCollider *collider = &colliders->items[colliders->count++];
        *collider = (NbCollider){.radius = (float)(margin / scene->space.radius),
                                 .solid = (uint32_t)index,
                                 .first_node = (uint32_t)all->nodes,
                                 .end_node = (uint32_t)(all->nodes + tree->node_count)};
        double center[3];
        nb_box_center(&solid->body.bounds, center);
        nb_solid_arm(scene, solid, center, collider->offset);
        for (int axis = 0; axis < 3; axis++)
            collider->center[axis] = nb_space_to_fixed(&scene->space, axis, center[axis]);
        all->nodes += tree->node_count;
        all->triangles += tree->triangles.count;
    }
    return NB_OK;
}

static NbStatus upload_trees(NbColliders *colliders, Draft *all, NbGpu *gpu, NbError *error) {
    const NbScene *scene = colliders->scene;
    NbColliderNode *nodes = nb_arena_allocate(&all->arena, all->nodes, sizeof *nodes);
    float(*corners)[3] = nb_arena_allocate(&all->arena, 3 * all->triangles, sizeof *corners);
    if (!nodes || !corners) return nb_fail_memory(error);
    uint32_t first_node = 0, first_triangle = 0;
    for (size_t index = 0; index < scene->solid_count; index++) {
        const NbSolid *solid = &scene->solids[index];
        const NbTree *tree = &all->trees[index];
        for (size_t k = 0; k < tree->node_count; k++) {
            const NbTreeNode *from = &tree->nodes[k];
            NbColliderNode *node = &nodes[first_node + k];
            *node = (NbColliderNode){.after = first_node + from->after,
                                     .first = first_triangle + from->first,
                                     .count = from->count <= NB_LEAF_TRIANGLES ? from->count : 0};
            nb_solid_arm(scene, solid, from->box.min, node->min);
            nb_solid_arm(scene, solid, from->box.max, node->max);
        }
        for (size_t k = 0; k < 3 * tree->triangles.count; k++) {
            nb_solid_arm(scene, solid, tree->triangles.items[k / 3].corner[k % 3],
                         corners[3 * (size_t)first_triangle + k]);
        }
        first_node += (uint32_t)tree->node_count;
        first_triangle += (uint32_t)tree->triangles.count;
    }
    NB_TRY(nb_buffer_create_from(gpu, nodes, all->nodes * sizeof *nodes, &colliders->nodes, error));
    return nb_buffer_create_from(gpu, corners, 3 * all->triangles * sizeof *corners, &colliders->corners,
                                 error);
}

static NbStatus fill(NbColliders *colliders, Draft *all, NbGpu *gpu, NbError *error) {
    size_t solids = colliders->scene->solid_count, most = solids * NB_MAX_SHAPE_PIECES;
    NbArena *arena = &colliders->arena;
    colliders->items = nb_arena_allocate(arena, most, sizeof *colliders->items);
    colliders->drawn = nb_arena_allocate(arena, most, sizeof *colliders->drawn);
    colliders->placed = nb_arena_allocate(arena, most, sizeof *colliders->placed);
    all->trees = nb_arena_allocate(&all->arena, solids, sizeof *all->trees);
    if (!colliders->items || !colliders->drawn || !colliders->placed || !all->trees)
        return nb_fail_memory(error);
    NB_TRY(list_colliders(colliders, all, error));
    NB_TRY(nb_slabs_create(&colliders->slabs, &colliders->scene->space, colliders->count, arena, error));
    NB_TRY(nb_buffer_create(gpu, nb_slabs_bytes(&colliders->slabs), &colliders->device_slabs, error));
    NB_TRY(nb_buffer_create_from(gpu, colliders->items, colliders->count * sizeof *colliders->items,
                                 &colliders->device_items, error));
    return upload_trees(colliders, all, gpu, error);
}

NbStatus nb_colliders_create(NbColliders *colliders, const NbScene *scene, NbGpu *gpu, NbError *error) {
    *colliders = (NbColliders){scene};
    Draft all = {0};
    NbStatus status = fill(colliders, &all, gpu, error);
    for (size_t k = 0; all.trees && k < scene->solid_count; k++) nb_tree_free(&all.trees[k]);
    nb_arena_free(&all.arena);
    return status;
}

void nb_colliders_destroy(NbColliders *colliders) {
    nb_arena_free(&colliders->arena);
}

NbStatus nb_colliders_place(NbColliders *colliders, const NbTransform *poses, double margin, NbError *error) {
    for (size_t k = 0; k < colliders->count; k++)
        colliders->placed[k] =
            nb_box_grown(nb_transform_box(&poses[colliders->items[k].solid], &colliders->drawn[k]), margin);
    if (!nb_slabs_fill(&colliders->slabs, colliders->placed)) return NB_OK;
    return nb_buffer_write(colliders->device_slabs, 0, nb_slabs_bytes(&colliders->slabs),
                           colliders->slabs.sets, error);
}
