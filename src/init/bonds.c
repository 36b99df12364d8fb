/* Ties each particle of an elastic group to those near it. */
#include "init/stages.h"

#include "init/bins.h"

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

static size_t walk_all(NbScene *scene, const NbBins *bins) {
    NbBondLists *bonds = &scene->bonds;
    Walk walk = {scene, scene->points[NB_MOBILE].items + bonds->ids.first, bonds};
    for (; walk.own < bonds->ids.count; walk.own++) {
        const NbPoint *point = &walk.points[walk.own];
        if (bonds->kinds[point->species][0] > 0) nb_bins_visit(bins, point->position, tie, &walk);
        bonds->starts[walk.own + 1] = (uint32_t)walk.total;
    }
    return walk.total;
}

static NbStatus make_lists(NbScene *scene, const NbBins *bins, NbError *error) {
    NbBondLists *bonds = &scene->bonds;
    bonds->starts = nb_arena_allocate(&scene->arena, (size_t)bonds->ids.count + 1, sizeof *bonds->starts);
    if (!bonds->starts) return nb_fail_memory(error);
    size_t total = walk_all(scene, bins);
    if (total > UINT32_MAX)
        return nb_fail(error, NB_NO_RESOURCES, "there would be %zu bonds, too many; raise model.spacing",
                       total / 2);
    bonds->partners = nb_arena_allocate(&scene->arena, total, sizeof *bonds->partners);
    bonds->lengths = nb_arena_allocate(&scene->arena, total, sizeof *bonds->lengths);
    if (!bonds->partners || !bonds->lengths) return nb_fail_memory(error);
    walk_all(scene, bins);
    nb_text_add(&scene->notes, "%zu bonds tie the elastic particles together\n", total / 2);
    return NB_OK;
}

NbStatus nb_bonds_tie(NbScene *scene, NbError *error) {
    const NbPoints *points = &scene->points[NB_MOBILE];
    const NbGroup *groups = scene->groups.items;
    NbBondLists *bonds = &scene->bonds;
    NbSceneFacts *facts = &scene->facts;
    double spacing = scene->scale.spacing;
    bonds->kinds = nb_arena_allocate(&scene->arena, scene->groups.count, sizeof *bonds->kinds);
    if (!bonds->kinds) return nb_fail_memory(error);
    for (size_t k = 0; k < points->count; k++) {
        const NbPoint *point = &points->items[k];
        const NbGroup *group = &groups[point->species];
        if (isnan(group->shear_modulus)) continue;
        if (bonds->ids.count == 0) bonds->ids.first = (uint32_t)k;
        bonds->ids.count = (uint32_t)k + 1 - bonds->ids.first;
        double speed_squared = group->shear_modulus / facts->fluids[point->material].density;
        bonds->kinds[point->species][0] = (float)(speed_squared / spacing);
        bonds->kinds[point->species][1] = (float)fmin(group->breaking_strain, NB_LARGEST);
        facts->shear_speed = fmax(facts->shear_speed, sqrt(speed_squared));
    }
    if (bonds->ids.count == 0) return NB_OK;
    facts->longest_step = fmin(facts->longest_step, SHEAR_COURANT * spacing / facts->shear_speed);
    NbBins bins;
    NbStatus status = nb_bins_create(&bins, &scene->space, BOND_RANGE * spacing,
                                     points->items + bonds->ids.first, bonds->ids.count, error);
    if (status == NB_OK) status = make_lists(scene, &bins, error);
    nb_bins_free(&bins);
    return status;
}
