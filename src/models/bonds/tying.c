#include "models/bonds/tying.h"

#include "io/snapshots/snapshot.h"
#include "scene/origins.h"
#include "scene/shares.h"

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

static NbStatus tie_all(NbScene *scene, const NbPoint *points, NbPoint *at_rest, NbBins *bins,
                        NbError *error) {
    NbBondLists *bonds = nb_bond_lists_of(scene);
    size_t count = bonds->ids.count;
    bonds->rest_positions = nb_arena_allocate(&scene->arena, count, sizeof *bonds->rest_positions);
    if (!at_rest || !bonds->rest_positions) return nb_fail_memory(error);
    memcpy(at_rest, points, count * sizeof *at_rest);
    NB_TRY(recall(scene, at_rest, error));
    for (size_t k = 0; k < count; k++)
        memcpy(bonds->rest_positions[k], at_rest[k].position, sizeof(double[3]));
    NB_TRY(nb_bins_create(bins, &scene->space, BOND_RANGE * scene->scale.spacing, at_rest, count, error));
    NB_TRY(make_lists(scene, at_rest, bins, error));
    return recall(scene, at_rest, error);
}

/* ---- Every rank has all the bonds, since one may stretch to any length. ---- */

/* From the first elastic group to the last. */
static NbRange find_groups(NbScene *scene) {
    NbWater *water = nb_water_of(scene);
    float(*kinds)[2] = nb_bond_lists_of(scene)->kinds;
    NbRange found = {0};
    for (uint32_t k = 0; k < scene->groups.count; k++) {
        const NbGroup *group = nb_scene_group(scene, k);
        if (isnan(group->shear_modulus)) continue;
        if (found.count == 0) found.first = k;
        found.count = k + 1 - found.first;
        double speed_squared = group->shear_modulus / water->fluids[scene->regions[k].material].density;
        kinds[k][0] = (float)(speed_squared / scene->scale.spacing);
        kinds[k][1] = (float)fmin(group->breaking_strain, NB_LARGEST);
        water->shear_speed = fmax(water->shear_speed, sqrt(speed_squared));
    }
    return found;
}

static bool is_among(const NbScene *scene, size_t point, const void *context) {
    const NbRange *groups = context;
    return (uint32_t)scene->points[NB_MOBILE].items[point].species - groups->first < groups->count;
}

static size_t species_start(const NbPoints *points, size_t species) {
    return species ? nb_species_end(points, species - 1) : 0;
}

static NbStatus tie_subset(NbScene *scene, NbRange groups, const NbPoints *points, NbError *error) {
    int64_t first_id = (int64_t)species_start(&scene->points[NB_MOBILE], groups.first);
    NB_TRY(nb_ranks_sum(scene->ranks, &first_id, 1, error));
    size_t first = species_start(points, groups.first),
           count = species_start(points, groups.first + groups.count) - first;
    nb_bond_lists_of(scene)->ids = (NbRange){(uint32_t)first_id, (uint32_t)count};
    if (count == 0) return NB_OK;
    NbBins bins = {0};
    NbPoint *at_rest = malloc(count * sizeof *at_rest);
    NbStatus status = tie_all(scene, points->items + first, at_rest, &bins, error);
    free(at_rest);
    nb_bins_free(&bins);
    return status;
}

NbStatus nb_bonds_tie(NbScene *scene, NbError *error) {
    NbBondLists *bonds = nb_bond_lists_of(scene);
    bonds->kinds = nb_arena_allocate(&scene->arena, scene->groups.count, sizeof *bonds->kinds);
    if (!bonds->kinds) return nb_fail_memory(error);
    NbRange groups = find_groups(scene);
    if (groups.count == 0) return NB_OK;
    scene->longest_step =
        fmin(scene->longest_step, SHEAR_COURANT * scene->scale.spacing / nb_water_of(scene)->shear_speed);
    NbSubset subset = {0};
    NbStatus status = nb_subset_gather(&subset, scene, is_among, &groups, error);
    if (status == NB_OK) status = tie_subset(scene, groups, subset.points, error);
    nb_subset_free(&subset);
    return status;
}
