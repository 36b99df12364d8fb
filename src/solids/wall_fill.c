#include "solids/wall_fill.h"

#include "geometry/wall_particles.h"

/* Where solids overlap, two layers of particles would push twice as hard. Primitives keep theirs, and then
 * the earlier ones. Solids that may come apart each keep their own. */
static bool yields(const NbSolid *own, const NbSolid *other) {
    bool first = !own->pieces.items != !other->pieces.items ? other->pieces.items != NULL : other < own;
    return first && nb_solids_move_alike(own, other);
}

typedef struct {
    const NbSolid *asker;
    bool yields;
} Verdict;

/* Of one solid to the room that it fills. */
typedef struct {
    const NbScene *scene;
    const NbSolid *solid;
    Verdict *verdicts; /* for each solid, since comparing motions takes time */
} Claim;

static double distance_if_taken(const void *user, size_t index, const double point[3]) {
    const Claim *claim = user;
    const NbSolid *other = &claim->scene->solids[index];
    Verdict *verdict = &claim->verdicts[index];
    if (verdict->asker != claim->solid) *verdict = (Verdict){claim->solid, yields(claim->solid, other)};
    return verdict->yields ? nb_solid_distance(other, point) : INFINITY;
}

/* No cell of wall particles reaches farther than two spacings. */
static double distance_to_taken(const void *user, const double point[3]) {
    const NbScene *scene = ((const Claim *)user)->scene;
    return nb_box_tree_nearest(&scene->solid_tree, point, 2 * scene->scale.spacing, distance_if_taken, user)
        .distance;
}

static NbStatus fill_pieces(const Claim *claim, NbPoints *points, NbError *error) {
    const NbSolid *solid = claim->solid;
    size_t kept = points->count;
    for (size_t k = 0; k < solid->pieces.count; k++)
        NB_TRY(nb_shell_add_points(&solid->body.shell, &solid->pieces.items[k], points, error));
    for (size_t p = kept; p < points->count; p++) {
        if (distance_to_taken(claim, points->items[p].position) > 0) points->items[kept++] = points->items[p];
    }
    points->count = kept;
    return NB_OK;
}

NbStatus nb_wall_particles_fill(NbScene *scene, NbError *error) {
    NbPoints *points = &scene->points[NB_SOLID];
    Verdict *verdicts = nb_arena_allocate(&scene->arena, scene->solid_count, sizeof *verdicts);
    if (!verdicts) return nb_fail_memory(error);
    for (size_t index = 0; index < scene->solid_count; index++) {
        const NbSolid *solid = &scene->solids[index];
        Claim claim = {scene, solid, verdicts};
        NbWallFill fill = {&solid->body, nb_motion_displaces(&solid->motion), distance_to_taken, &claim};
        size_t first = points->count;
        NB_TRY(solid->pieces.items ? fill_pieces(&claim, points, error)
                                   : nb_wall_particles_add(&fill, points, error));
        for (size_t p = first; p < points->count; p++) {
            points->items[p].species = (int16_t)index;
            points->items[p].material = (int16_t)solid->material;
            if (solid->carried)
                nb_transform_apply(&solid->start, points->items[p].position, points->items[p].position);
        }
        if (points->count > first) continue;
        nb_text_add(
            &scene->notes,
            "%s has no wall particles: it spans %s to %s, beyond the domain or inside another solid\n",
            nb_item_label("solids", index, solid->keys->name).text,
            nb_point(solid->body.bounds.min, scene->space.dimensions).text,
            nb_point(solid->body.bounds.max, scene->space.dimensions).text);
    }
    return NB_OK;
}
