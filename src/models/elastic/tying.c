#include "models/elastic/tying.h"

#include "io/snapshots/snapshot.h"
#include "scene/origins.h"

#include <stdlib.h>
#include <string.h>

/* In spacings: past the diagonal of a lattice's square, and short of its cube's. */
#define BOND_RANGE 1.55

/* The share of a spacing that a shear wave may cross in a step. The bonds alone would bear twice that. */
#define SHEAR_COURANT 0.3

/* A walk round one particle. It counts the bonds, and lists them too once there are lists. */
typedef struct {
    const NbScene *scene;
    const NbPoint *points;
    NbBondLists *bonds;
    size_t own, total;
} Walk;

static void tie(size_t other, void *user) {
    Walk *walk = user;
    const NbPoint *from = &walk->points[walk->own], *to = &walk->points[other];
    if (other == walk->own || from->species != to->species) return;
    if (walk->bonds->partners) {
        double offset[3];
        nb_space_offset(&walk->scene->space, from->position, to->position, offset);
        walk->bonds->partners[walk->total] = (uint32_t)other;
        walk->bonds->lengths[walk->total] = (float)(nb_length(offset) / walk->scene->space.radius);
    }
    walk->total++;
}

static size_t walk_all(NbScene *scene, const NbPoint *at_rest, const NbBins *bins) {
    NbBondLists *bonds = nb_bond_lists_of(scene);
    Walk walk = {scene, at_rest, bonds};
    for (; walk.own < bonds->ids.count; walk.own++) {
        const NbPoint *point = &walk.points[walk.own];
        if (bonds->kinds[point->species][0] > 0) nb_bins_visit(bins, point->position, tie, &walk);
        bonds->starts[walk.own + 1] = (uint32_t)walk.total;
    }
    return walk.total;
}

static NbStatus make_lists(NbScene *scene, const NbPoint *at_rest, const NbBins *bins, NbError *error) {
    NbBondLists *bonds = nb_bond_lists_of(scene);
    bonds->starts = nb_arena_allocate(&scene->arena, (size_t)bonds->ids.count + 1, sizeof *bonds->starts);
    if (!bonds->starts) return nb_fail_memory(error);
    size_t total = walk_all(scene, at_rest, bins);
    if (total > UINT32_MAX)
        return nb_fail(error, NB_NO_RESOURCES, "there would be %zu bonds, too many; raise model.spacing",
                       total / 2);
    bonds->partners = nb_arena_allocate(&scene->arena, total, sizeof *bonds->partners);
    bonds->lengths = nb_arena_allocate(&scene->arena, total, sizeof *bonds->lengths);
    if (!bonds->partners || !bonds->lengths) return nb_fail_memory(error);
    walk_all(scene, at_rest, bins);
    nb_text_add(&scene->notes, "%zu bonds tie the elastic particles together\n", total / 2);
    return NB_OK;
}

/* ---- Groups that go on from a snapshot keep their shape at rest, and their cracks. ---- */

static int compare_ids(const void *first, const void *second) {
    const int64_t *a = first, *b = second;
    return (*a > *b) - (*a < *b);
}

static void cut(NbBondLists *bonds, size_t from, size_t to) {
    for (size_t k = bonds->starts[from]; k < bonds->starts[from + 1]; k++) {
        if (bonds->partners[k] == to) bonds->lengths[k] = 0;
    }
}

/* Before there are lists it recalls the places at rest, and after that the cracks. `range` is of the group's
 * points, among the bonded ones. */
static NbStatus recall_group(NbScene *scene, const NbGroup *group, NbPoint *at_rest, NbRange range,
                             NbError *error) {
    const NbSnapshotContext *context = nb_origin_of(scene, group);
    const NbBondState *earlier = &context->bonds;
    if (earlier->count == 0 || isnan(context->group_traits[nb_group_species(group)].shear_modulus))
        return NB_OK;
    int64_t *ids = nb_arena_allocate(&scene->arena, range.count, sizeof *ids);
    if (!ids) return nb_fail_memory(error);
    NB_TRY(nb_snapshot_read_ids(group->file, group->species, ids, range.count, error));
    for (size_t k = 0; k < range.count && !nb_bond_lists_of(scene)->lengths; k++) {
        uint64_t row = (uint64_t)ids[k] - (uint64_t)earlier->first_id;
        if (row < earlier->count && isfinite(nb_length(earlier->rest_position[row])))
            memcpy(at_rest[range.first + k].position, earlier->rest_position[row], sizeof(double[3]));
    }
    for (size_t k = 0; k < earlier->broken_count && nb_bond_lists_of(scene)->lengths; k++) {
        const int64_t *a = bsearch(&earlier->broken[k][0], ids, range.count, sizeof *ids, compare_ids),
                      *b = bsearch(&earlier->broken[k][1], ids, range.count, sizeof *ids, compare_ids);
        if (!a || !b) continue;
        cut(nb_bond_lists_of(scene), range.first + (size_t)(a - ids), range.first + (size_t)(b - ids));
        cut(nb_bond_lists_of(scene), range.first + (size_t)(b - ids), range.first + (size_t)(a - ids));
    }
    return NB_OK;
}

static NbStatus recall(NbScene *scene, NbPoint *at_rest, NbError *error) {
    for (uint32_t first = 0, end = 0; first < nb_bond_lists_of(scene)->ids.count; first = end) {
        const NbGroup *group = (const NbGroup *)scene->groups.items + at_rest[first].species;
        while (end < nb_bond_lists_of(scene)->ids.count && at_rest[end].species == at_rest[first].species)
            end++;
        if (!isnan(group->shear_modulus) && nb_group_is_snapshot(group))
            NB_TRY(recall_group(scene, group, at_rest, (NbRange){first, end - first}, error));
    }
    return NB_OK;
}

static NbStatus tie_all(NbScene *scene, NbPoint *at_rest, NbBins *bins, NbError *error) {
    NbBondLists *bonds = nb_bond_lists_of(scene);
    size_t count = bonds->ids.count;
    bonds->rest_positions = nb_arena_allocate(&scene->arena, count, sizeof *bonds->rest_positions);
    if (!at_rest || !bonds->rest_positions) return nb_fail_memory(error);
    memcpy(at_rest, scene->points[NB_MOBILE].items + bonds->ids.first, count * sizeof *at_rest);
    NB_TRY(recall(scene, at_rest, error));
    for (size_t k = 0; k < count; k++)
        memcpy(bonds->rest_positions[k], at_rest[k].position, sizeof(double[3]));
    NB_TRY(nb_bins_create(bins, &scene->space, BOND_RANGE * scene->scale.spacing, at_rest, count, error));
    NB_TRY(make_lists(scene, at_rest, bins, error));
    return recall(scene, at_rest, error);
}

NbStatus nb_bonds_tie(NbScene *scene, NbError *error) {
    const NbPoints *points = &scene->points[NB_MOBILE];
    const NbGroup *groups = scene->groups.items;
    NbBondLists *bonds = nb_bond_lists_of(scene);
    NbWater *water = nb_water_of(scene);
    double spacing = scene->scale.spacing;
    bonds->kinds = nb_arena_allocate(&scene->arena, scene->groups.count, sizeof *bonds->kinds);
    if (!bonds->kinds) return nb_fail_memory(error);
    for (size_t k = 0, end = 0; k < points->count; k = end) {
        const NbPoint *point = &points->items[k];
        const NbGroup *group = &groups[point->species];
        end = nb_species_end(points, (size_t)point->species);
        if (isnan(group->shear_modulus)) continue;
        if (bonds->ids.count == 0) bonds->ids.first = (uint32_t)k;
        bonds->ids.count = (uint32_t)end - bonds->ids.first;
        double speed_squared = group->shear_modulus / water->fluids[point->material].density;
        bonds->kinds[point->species][0] = (float)(speed_squared / spacing);
        bonds->kinds[point->species][1] = (float)fmin(group->breaking_strain, NB_LARGEST);
        water->shear_speed = fmax(water->shear_speed, sqrt(speed_squared));
    }
    if (bonds->ids.count == 0) return NB_OK;
    scene->longest_step = fmin(scene->longest_step, SHEAR_COURANT * spacing / water->shear_speed);
    NbBins bins = {0};
    NbPoint *at_rest = malloc(bonds->ids.count * sizeof *at_rest);
    NbStatus status = tie_all(scene, at_rest, &bins, error);
    free(at_rest);
    nb_bins_free(&bins);
    return status;
}
