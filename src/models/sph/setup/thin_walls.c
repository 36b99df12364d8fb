#include "models/sph/setup/thin_walls.h"

#include "base/parallel.h"
#include "models/sph/kernel.h"
#include "scene/nearby.h"

#include <string.h>

/* The cosine between two faces that are within 25 degrees of parallel. */
#define OPPOSITE (-0.9)

/* At an edge, this share of the offsets to a wall's other particles does not cancel. */
#define LOPSIDED 0.42

/* The share of a flat wall under which there is too little for images. */
#define SPARSE 0.6

enum { STEPS_THROUGH = 12, POINTS_WORTH_A_THREAD = 4096 };

/* In spacings. */
#define EDGE_STRIDE 1.5
#define EDGE_SLACK 0.55
#define BESIDE 0.02
#define NORMAL_STEP 1e-5

/* Under this, the first rows of water on its two sides are neighbors. */
static double least_thickness(const NbScene *scene) {
    return 0.99 * (scene->space.radius - scene->scale.spacing);
}

static bool may_be_thin(const NbScene *scene, const NbSolid *solid) {
    const NbBody *body = &solid->body;
    if (body->kind->is_ground || solid->elastic) return false;
    bool is_meshed = body->tree.node_count > 0;
    return is_meshed || body->cut_count > 0 || body->thickness < least_thickness(scene);
}

static double distance_at_start(const void *solid, const double point[3]) {
    return nb_solid_start_distance(solid, point);
}

/* Returns the distance. */
static double find_normal(const NbSolid *solid, const double point[3], double normal[3]) {
    double distance = nb_solid_start_distance(solid, point);
    nb_forward_normal((NbDistanceField){distance_at_start, solid, solid->body.space->dimensions},
                      NORMAL_STEP * solid->body.shell.spacing, point, distance, normal);
    return distance;
}

/* Another solid that lies against it makes it thick, unless the two may come apart. */
static bool is_open(const NbScene *scene, const NbSolid *solid, const double point[3]) {
    const NbSolid *other = nb_solid_around(scene, point);
    return !other || (other != solid && !nb_solids_move_alike(solid, other));
}

/* Moves a point of a thin wall to its middle, and notes the thickness there. */
static void measure(const NbScene *scene, const NbSolid *solid, NbPoint *point) {
    double spacing = scene->scale.spacing, most = least_thickness(scene), normal[3], opposite[3], front[3],
           back[3];
    double distance = find_normal(solid, point->position, normal);
    if (-2 * distance > most) return;
    nb_add_scaled(point->position, -distance - most, normal, back);
    if (nb_solid_start_distance(solid, back) < 0) return;
    /* From just behind the wall, where no other face is nearer. */
    double depth = 0;
    for (int step = 1; step <= STEPS_THROUGH; step++) {
        depth = most * step / STEPS_THROUGH;
        nb_add_scaled(point->position, -distance - depth, normal, back);
        if (nb_solid_start_distance(solid, back) > BESIDE * spacing) break;
    }
    double thickness = fmax(depth - find_normal(solid, back, opposite), 0);
    nb_add_scaled(point->position, BESIDE * spacing - distance, normal, front);
    nb_add_scaled(front, -thickness - 2 * BESIDE * spacing, normal, back);
    if (nb_dot(normal, opposite) > OPPOSITE || !is_open(scene, solid, front) || !is_open(scene, solid, back))
        return;
    nb_add_scaled(point->position, -distance - thickness / 2, normal, point->position);
    point->is_thin_wall = true;
    point->thin_bits =
        (unsigned)lrint(fmin(thickness / scene->space.radius * NB_TAG_THICKNESSES, NB_TAG_THICKNESSES - 1)) &
        (NB_TAG_THICKNESSES - 1);
}

typedef struct {
    NbScene *scene;
    NbPoint *walls; /* of the solid in hand */
    NbPoints own;   /* copies of this rank's thin ones, which go back at the end */
    NbNearby near;  /* the thin ones of any rank that are near those, or near the fluid */
    NbBins bins;    /* of the latter */
} Thin;

static void find_some(void *context, size_t first, size_t end) {
    const Thin *thin = context;
    for (NbPoint *point = thin->walls + first; point < thin->walls + end; point++)
        measure(thin->scene, &thin->scene->solids[point->species], point);
}

static NbStatus find_thin(Thin *thin, NbError *error) {
    NbScene *scene = thin->scene;
    const NbPoints *walls = &scene->points[NB_SOLID];
    int64_t *counts = nb_arena_allocate(&scene->arena, scene->solid_count, sizeof *counts);
    if (!counts) return nb_fail_memory(error);
    for (size_t index = 0, end = 0; index < scene->solid_count; index++) {
        size_t first = end;
        end = nb_species_end(walls, index);
        if (first == end || !may_be_thin(scene, &scene->solids[index])) continue;
        thin->walls = walls->items + first;
        nb_parallel_for(end - first, POINTS_WORTH_A_THREAD, find_some, thin);
        for (size_t k = first; k < end; k++) {
            if (walls->items[k].is_thin_wall)
                NB_TRY(nb_points_append(&thin->own, &walls->items[k], 1, error));
            counts[index] += walls->items[k].is_thin_wall;
        }
    }
    NB_TRY(nb_ranks_sum(scene->ranks, counts, scene->solid_count, error));
    for (size_t index = 0; index < scene->solid_count; index++)
        nb_solids_of(scene)->are_thin |= scene->solids[index].is_thin = counts[index] > 0;
    return NB_OK;
}

static NbStatus bin_thin_round(Thin *thin, const NbPoints *points, NbError *error) {
    const NbScene *scene = thin->scene;
    const NbPoints *near = &thin->near.points;
    NbOutline outline;
    nb_outline_round(&outline, points->items, points->count, sizeof(NbPoint));
    nb_nearby_free(&thin->near);
    nb_bins_free(&thin->bins);
    NB_TRY(nb_nearby_create(&thin->near, scene, &thin->own, &outline, scene->space.radius, error));
    return nb_bins_create(&thin->bins, &scene->space, scene->space.radius, near->items, near->count, error);
}

/* ---- Areas ---- */

static double weight_of_one_row(const NbScene *scene) {
    double sum = 0, pitch = scene->scale.spacing / scene->space.radius;
    int reach = (int)(1 / pitch), across = scene->space.dimensions == 3 ? reach : 0;
    for (int y = -across; y <= across; y++) {
        for (int x = -reach; x <= reach; x++) sum += nb_kernel_weight(pitch * hypot(x, y));
    }
    return sum;
}

/* Over the wall particles round a point. */
typedef struct {
    const NbScene *scene;
    const NbPoint *own, *walls;
    double weight, toward[3];
    bool has_edge;
} Sums;

static void add_wall(size_t index, void *user) {
    Sums *sums = user;
    const NbPoint *wall = &sums->walls[index];
    double offset[3];
    nb_space_offset(&sums->scene->space, sums->own->position, wall->position, offset);
    double radii = nb_length(offset) / sums->scene->space.radius;
    sums->has_edge |= wall->is_edge;
    if (wall->species == sums->own->species) sums->weight += (1 - wall->shortfall) * nb_kernel_weight(radii);
    nb_add_scaled(sums->toward, (1 - wall->shortfall) * nb_kernel_slope(radii), offset, sums->toward);
}

static Sums sum_round(const Thin *thin, const NbPoint *point) {
    Sums sums = {thin->scene, point, thin->near.points.items};
    nb_bins_visit(&thin->bins, point->position, add_wall, &sums);
    return sums;
}

/* However many rows the wall had, and whatever their shares, they now add up to one. */
static void share_out_area(void *context, size_t first, size_t end) {
    const Thin *thin = context;
    double wanted = weight_of_one_row(thin->scene);
    for (NbPoint *point = thin->own.items + first; point < thin->own.items + end; point++) {
        double area = (1 - point->shortfall) * wanted / sum_round(thin, point).weight;
        point->shortfall = (float)(1 - fmin(area, 1));
    }
}

/* ---- Edges ---- */

typedef struct {
    const NbScene *scene;
    const NbPoint *own, *walls;
    double normal[3], lean[3], reach, cover;
} Outline;

/* A second plate, across a narrow gap, would hide the first one's edge. */
static bool is_across_gap(const Outline *outline, const NbPoint *other, const double offset[3]) {
    if (fabs(nb_dot(offset, outline->normal)) < outline->scene->scale.spacing) return false;
    double normal[3];
    find_normal(&outline->scene->solids[other->species], other->position, normal);
    return -fabs(nb_dot(normal, outline->normal)) < OPPOSITE;
}

static void add_to_outline(size_t index, void *user) {
    Outline *outline = user;
    const NbScene *scene = outline->scene;
    double offset[3];
    nb_space_offset(&scene->space, outline->own->position, outline->walls[index].position, offset);
    if (is_across_gap(outline, &outline->walls[index], offset)) return;
    double distance = nb_length(offset),
           weight = (1 - outline->walls[index].shortfall) * (1 - distance / scene->space.radius);
    nb_add_scaled(outline->lean, weight, offset, outline->lean);
    outline->cover += weight;
    outline->reach += weight * distance;
}

/* Of an endless flat wall: the integral of the weight above. */
static double full_cover(const NbScene *scene) {
    double reach = scene->space.radius / scene->scale.spacing;
    return scene->space.dimensions == 2 ? reach : M_PI * reach * reach / 3;
}

/* At an edge the wall lies to one side, and a stride that way stays on it, as from a blunt corner it would
 * not. A rod is all edge. */
static bool is_edge(const NbScene *scene, const NbPoints *thin, const NbBins *bins, const NbPoint *point) {
    const NbSolid *solid = &scene->solids[point->species];
    Outline outline = {scene, point, thin->items};
    double middle = find_normal(solid, point->position, outline.normal);
    nb_bins_visit(bins, point->position, add_to_outline, &outline);
    if (outline.cover < SPARSE * full_cover(scene)) return true;
    if (nb_normalize(outline.lean) <= LOPSIDED * outline.reach) return false;
    double inner[3], outer[3], spacing = scene->scale.spacing;
    nb_add_scaled(point->position, EDGE_STRIDE * spacing, outline.lean, inner);
    nb_add_scaled(point->position, -EDGE_STRIDE * spacing, outline.lean, outer);
    return nb_solid_start_distance(solid, inner) - middle < EDGE_SLACK * spacing &&
           nb_solid_start_distance(solid, outer) > BESIDE * spacing;
}

static void mark_edges(void *context, size_t first, size_t end) {
    const Thin *thin = context;
    for (NbPoint *point = thin->own.items + first; point < thin->own.items + end; point++)
        point->is_edge = is_edge(thin->scene, &thin->near.points, &thin->bins, point);
}

/* As the kernels will after each step. */
static void note_sides(void *context, size_t first, size_t end) {
    const Thin *thin = context;
    for (size_t k = first; k < end; k++) {
        NbPoint *point = &thin->scene->points[NB_MOBILE].items[k];
        Sums sums = sum_round(thin, point);
        if (nb_normalize(sums.toward) == 0) continue;
        point->is_by_thin_wall = true;
        point->is_edge = sums.has_edge;
        unsigned way = 0;
        for (int axis = 0; axis < 3; axis++)
            way |= (unsigned)lrint(NB_TAG_WAY_LENGTH * (1 - sums.toward[axis])) << NB_TAG_WAY_BITS * axis;
        point->thin_bits = way & 0xfff;
    }
}

/* A thin wall can cut a lattice without taking any point from it. */
static NbStatus note_cuts(NbScene *scene, NbError *error) {
    const NbPoints *fluid = &scene->points[NB_MOBILE];
    for (const NbPoint *point = fluid->items; point < fluid->items + fluid->count; point++) {
        if (!point->is_by_thin_wall) continue;
        double clear = nb_solids_distance(scene, point->position) / scene->scale.spacing;
        if (clear < 1 && fabs(clear - 0.5) > BESIDE)
            NB_TRY(nb_points_add(&nb_water_of(scene)->cuts, point->position, NULL, error));
    }
    return NB_OK;
}

static NbStatus mark(Thin *thin, NbError *error) {
    NbScene *scene = thin->scene;
    const NbPoints *walls = &scene->points[NB_SOLID], *fluid = &scene->points[NB_MOBILE];
    NB_TRY(find_thin(thin, error));
    if (!nb_solids_of(scene)->are_thin) return NB_OK;
    NB_TRY(bin_thin_round(thin, &thin->own, error));
    nb_parallel_for(thin->own.count, POINTS_WORTH_A_THREAD, share_out_area, thin);
    NB_TRY(nb_nearby_refresh(&thin->near, scene, &thin->own, error));
    nb_parallel_for(thin->own.count, POINTS_WORTH_A_THREAD, mark_edges, thin);
    for (size_t k = 0, copy = 0; copy < thin->own.count; k++) {
        if (walls->items[k].is_thin_wall) walls->items[k] = thin->own.items[copy++];
    }
    NB_TRY(scene->ranks ? bin_thin_round(thin, fluid, error)
                        : nb_nearby_refresh(&thin->near, scene, &thin->own, error));
    nb_parallel_for(fluid->count, POINTS_WORTH_A_THREAD, note_sides, thin);
    return note_cuts(scene, error);
}

NbStatus nb_thin_walls_mark(NbScene *scene, NbError *error) {
    Thin thin = {scene};
    NbStatus status = mark(&thin, error);
    nb_points_free(&thin.own);
    nb_nearby_free(&thin.near);
    nb_bins_free(&thin.bins);
    return status;
}

void nb_way_from_thin_wall(const NbPoint *point, double way[3]) {
    for (int axis = 0; axis < 3; axis++)
        way[axis] = (double)(point->thin_bits >> NB_TAG_WAY_BITS * axis & ((1 << NB_TAG_WAY_BITS) - 1)) /
                        NB_TAG_WAY_LENGTH -
                    1;
}

int nb_thin_wall_images(const NbScene *scene, const NbPoint *own, const NbPoint *other,
                        double offsets[NB_MOST_IMAGES][3], double *volume) {
    double way[3], theirs[3], offset[3], spacing = scene->scale.spacing;
    nb_way_from_thin_wall(own, way);
    nb_way_from_thin_wall(other, theirs);
    nb_space_offset(&scene->space, own->position, other->position, offset);
    memcpy(offsets[0], offset, sizeof offset);
    double thickness = scene->space.radius * other->thin_bits / NB_TAG_THICKNESSES;
    *volume = (1 - other->shortfall) * (own->is_edge && other->is_thin_wall ? thickness / spacing : 1);
    if (own->is_edge) return 1;
    if (!other->is_thin_wall)
        return !(other->is_by_thin_wall && nb_dot(way, theirs) < 0 &&
                 nb_dot(way, offset) < nb_dot(theirs, offset));
    nb_normalize(way);
    if (nb_dot(way, offset) > NB_AHEAD_COSINE * nb_length(offset)) nb_add_scaled(way, -2, way, way);
    int count = scene->solids[other->species].body.shell.layers;
    for (int k = 0; k < count; k++)
        nb_add_scaled(offset, thickness / 2 - (k + 0.5) * spacing, way, offsets[k]);
    return count;
}
