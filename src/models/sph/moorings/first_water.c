#include "models/sph/moorings/first_water.h"

#include "models/sph/forces/forces.h"
#include "models/sph/gas/gas.h"
#include "models/sph/kernel.h"
#include "models/sph/moorings/immersion.h"
#include "solids/lines/starting.h"

#include <string.h>

extern const NbModule nb_forces_module;

/* This rank's share of the water that a line may reach. */
typedef struct {
    const NbScene *scene;
    NbPoints points;
    NbBins bins;
    double lattice_weight;
    int64_t *sums; /* with room for any line */
    NbArena arena;
} FirstWater;

typedef struct {
    const FirstWater *water;
    double place[3];
    int64_t *sums;
} Node;

/* As add_to_node does in the kernels. */
static void add_to_node(size_t index, void *user) {
    const Node *node = user;
    const NbScene *scene = node->water->scene;
    const NbWater *water = nb_water_of(scene);
    const NbPoint *point = &node->water->points.items[index];
    if (nb_point_is_gas(water, point)) return;
    double offset[3], c = water->sound_speed;
    nb_space_offset(&scene->space, node->place, point->position, offset);
    double weight = NB_NODE_UNIT * node->water->lattice_weight *
                    nb_kernel_weight(nb_length(offset) / scene->space.radius);
    double mass_ratio = water->fluids[point->material].density / nb_sph_keys(scene)->density;
    double head = point->scalar - mass_ratio * nb_dot(scene->scale.gravity, offset) / (c * c);
    node->sums[NB_NODE_WEIGHT] += (int64_t)weight;
    node->sums[NB_NODE_MASS_RATIO] += (int64_t)(weight * mass_ratio);
    node->sums[NB_NODE_HEAD] += (int64_t)(weight * head);
    for (int axis = 0; axis < 3; axis++)
        node->sums[NB_NODE_VELOCITY + axis] += (int64_t)(weight / c * point->velocity[axis]);
}

static NbStatus sample(const void *user, NbLine *line, NbError *error) {
    const FirstWater *water = user;
    size_t count = NB_NODE_SUMS * (line->segments + 1);
    if (water->scene->mobile_count == 0) return NB_OK;
    memset(water->sums, 0, count * sizeof *water->sums);
    for (size_t k = 0; k <= line->segments; k++) {
        Node node = {water, .sums = water->sums + NB_NODE_SUMS * k};
        nb_line_node_place(line, k, node.place);
        nb_bins_visit(&water->bins, node.place, add_to_node, &node);
    }
    NB_TRY(nb_ranks_sum(water->scene->ranks, water->sums, count, error));
    nb_line_immerse(line, water->sums, 0, NULL, 0);
    return NB_OK;
}

/* It allows for a line that stretches to three times its length. */
static NbBox find_reach(const NbScene *scene) {
    const NbLines *lines = nb_lines_of(scene);
    NbBox all = NB_EMPTY_BOX;
    for (const NbLine *line = lines->items; line < lines->items + lines->count; line++) {
        NbBox box = NB_EMPTY_BOX;
        double middle[3];
        nb_add_scaled(line->origin, 0.5, line->held[0].place, middle);
        nb_box_include(&box, middle);
        box = nb_box_grown(box, 1.5 * line->keys->length + scene->space.radius);
        nb_box_join(&all, &box);
    }
    for (int axis = 0; axis < 3; axis++) {
        if (nb_space_periodic(&scene->space, axis)) all.min[axis] = -(all.max[axis] = INFINITY);
    }
    return all;
}

static double weight_term(double radii, int row) {
    (void)row;
    return nb_kernel_weight(radii);
}

static NbStatus gather(FirstWater *water, NbError *error) {
    const NbScene *scene = water->scene;
    const NbPoints *all = &scene->points[NB_MOBILE];
    NbBox reach = find_reach(scene);
    for (size_t k = 0; k < all->count; k++) {
        if (nb_box_gap_squared(&reach, all->items[k].position) == 0)
            NB_TRY(nb_points_append(&water->points, &all->items[k], 1, error));
    }
    water->lattice_weight = 1 / nb_lattice_sum(scene, weight_term);
    water->sums = nb_arena_allocate(&water->arena, NB_MAX_SEGMENTS + 1, NB_NODE_SUMS * sizeof *water->sums);
    if (!water->sums) return nb_fail_memory(error);
    return nb_bins_create(&water->bins, &scene->space, scene->space.radius, water->points.items,
                          water->points.count, error);
}

NbStatus nb_moorings_settle(NbScene *scene, NbError *error) {
    if (scene->lines.count == 0) return NB_OK;
    FirstWater water = {scene};
    NbSurroundings around = {.sample = sample, .water = &water};
    NbDeviceForces forces;
    nb_forces_apply(nb_scene_part(scene, &nb_forces_module), &scene->space, 0, &forces, &(NbForceZones){0});
    for (int axis = 0; axis < 3; axis++)
        around.gravity[axis] = scene->scale.gravity[axis] + forces.acceleration[axis];
    NbStatus status = gather(&water, error);
    if (status == NB_OK) status = nb_lines_start(scene, &around, error);
    nb_bins_free(&water.bins);
    nb_points_free(&water.points);
    nb_arena_free(&water.arena);
    return status;
}
