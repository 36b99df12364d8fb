#include "solids/wall_fill.h"

#include "base/parallel.h"
#include "geometry/wall_particles.h"
#include "solids/elastic/planning.h"

#include <stdatomic.h>

/* Where solids overlap, two layers of particles would push twice as hard. Primitives keep theirs, and then
 * the earlier ones. Solids that may come apart each keep their own. */
static bool yields(const NbSolid *own, const NbSolid *other) {
    bool first = !own->pieces.items != !other->pieces.items ? other->pieces.items != NULL : other < own;
    return first && nb_solids_move_alike(own, other);
}

/* Of one solid to the room that it fills. */
typedef struct {
    const NbScene *scene;
    const NbSolid *solid;
    NbPoint *made;

    /* For each solid, since comparing motions takes time: the number, from 1, of the last that asked, which
     * is negative if that one does not yield. */
    atomic_int *verdicts;
} Claim;

static double distance_if_taken(const void *user, size_t index, const double point[3]) {
    const Claim *claim = user;
    const NbSolid *other = &claim->scene->solids[index];
    int asker = (int)(claim->solid - claim->scene->solids) + 1, verdict = claim->verdicts[index];
    if (verdict != asker && verdict != -asker)
        claim->verdicts[index] = verdict = yields(claim->solid, other) ? asker : -asker;
    return verdict > 0 ? nb_solid_distance(other, point) : INFINITY;
}

/* No cell of wall particles reaches farther than two spacings. */
static double distance_to_taken(const void *user, const double point[3]) {
    const NbScene *scene = ((const Claim *)user)->scene;
    return nb_box_tree_nearest(&scene->solid_tree, point, 2 * scene->scale.spacing, distance_if_taken, user)
        .distance;
}

/* ---- Primitives. Their points are numbered through all the pieces. ---- */

typedef struct {
    const Claim *claim;
    NbSlice sites;
} Shells;

static size_t count_sites(const NbSolid *solid, size_t piece) {
    return (size_t)nb_shell_count(&solid->body.shell, &solid->pieces.items[piece]);
}

static NbStatus fill_sites(const void *context, size_t job, NbPoints *points, NbError *error) {
    const Shells *shells = context;
    const NbSolid *solid = shells->claim->solid;
    size_t kept = points->count, first = shells->sites.first + job * NB_POINTS_IN_A_JOB,
           end = shells->sites.first + nb_point_job_end(job, shells->sites.count);
    for (size_t k = 0, before = 0; before < end; k++) {
        size_t count = count_sites(solid, k);
        NB_TRY(nb_shell_add_points(&solid->body.shell, &solid->pieces.items[k],
                                   first > before ? first - before : 0,
                                   end - before < count ? end - before : count, points, error));
        before += count;
    }
    for (size_t p = kept; p < points->count; p++) {
        if (distance_to_taken(shells->claim, points->items[p].position) > 0)
            points->items[kept++] = points->items[p];
    }
    points->count = kept;
    return NB_OK;
}

static NbStatus fill_pieces(const Claim *claim, NbPoints *points, NbError *error) {
    size_t count = 0;
    for (size_t k = 0; k < claim->solid->pieces.count; k++) count += count_sites(claim->solid, k);
    Shells shells = {claim, nb_slice_of(claim->scene->ranks, count)};
    return nb_points_make(points, nb_point_jobs(shells.sites.count), fill_sites, &shells, error);
}

/* ---- All solids ---- */

static void finish_some(void *context, size_t first, size_t end) {
    const Claim *claim = context;
    const NbSolid *solid = claim->solid;
    for (NbPoint *point = claim->made + first; point < claim->made + end; point++) {
        point->species = (int16_t)(solid - claim->scene->solids);
        point->material = (int16_t)solid->material;
        if (solid->carried && !solid->elastic)
            nb_transform_apply(&solid->start, point->position, point->position);
    }
}

static NbStatus fill_solid(NbScene *scene, size_t index, atomic_int *verdicts, NbError *error) {
    NbPoints *points = &scene->points[NB_SOLID];
    const NbSolid *solid = &scene->solids[index];
    Claim claim = {scene, solid, .verdicts = verdicts};
    NbWallFill fill = {
        &solid->body, nb_motion_displaces(&solid->motion), distance_to_taken, &claim, scene->ranks, index};
    size_t first = points->count;
    NB_TRY(solid->elastic        ? nb_elastic_add_wall_particles(scene, solid, error)
           : solid->pieces.items ? fill_pieces(&claim, points, error)
                                 : nb_wall_particles_add(&fill, points, error));
    if (points->count == first) return NB_OK;
    claim.made = points->items + first;
    nb_parallel_for(points->count - first, NB_POINTS_WORTH_A_THREAD, finish_some, &claim);
    return NB_OK;
}

NbStatus nb_wall_particles_count(NbScene *scene, NbError *error) {
    int64_t *counts = nb_arena_allocate(&scene->arena, scene->solid_count, sizeof *counts);
    if (!counts) return nb_fail_memory(error);
    for (size_t index = 0, end = 0; index < scene->solid_count; index++) {
        size_t first = end;
        end = nb_species_end(&scene->points[NB_SOLID], index);
        counts[index] = (int64_t)(end - first);
    }
    NB_TRY(nb_ranks_sum(scene->ranks, counts, scene->solid_count, error));
    for (size_t index = 0; index < scene->solid_count; index++)
        scene->solids[index].wall_count = (size_t)counts[index];
    return NB_OK;
}

NbStatus nb_wall_particles_fill(NbScene *scene, NbError *error) {
    atomic_int *verdicts = nb_arena_allocate(&scene->arena, scene->solid_count, sizeof *verdicts);
    if (!verdicts) return nb_fail_memory(error);
    for (size_t index = 0; index < scene->solid_count; index++)
        NB_TRY(fill_solid(scene, index, verdicts, error));
    NB_TRY(nb_wall_particles_count(scene, error));
    for (size_t index = 0; index < scene->solid_count; index++) {
        const NbSolid *solid = &scene->solids[index];
        if (solid->wall_count > 0) continue;
        nb_text_add(
            &scene->notes,
            "%s has no wall particles: it spans %s to %s, beyond the domain or inside another solid\n",
            nb_item_label("solids", index, solid->keys->name).text,
            nb_point(solid->body.bounds.min, scene->space.dimensions).text,
            nb_point(solid->body.bounds.max, scene->space.dimensions).text);
    }
    return NB_OK;
}
