/* The neighbors among a run's particles, between steps. They are found as in a point cloud, and then sifted
 * by what the model says that each species sees. */
#include "run/simulation/live.h"

#include "base/reserve.h"
#include "models/agents/agents.h"

#include <stdlib.h>

typedef struct {
    uint32_t i, j;
    double distance;
} Link;

typedef struct {
    NbSimulation *run;
    NbCloud cloud;
    NbCloudSearch search;

    NbScene scene;   /* with the keys as they are now */
    double radius;   /* if not 0, all within it are seen, whatever the model */
    NbSight *sights; /* what `who` sees of each group */
    size_t who;

    bool is_directed;
    Link *links;
    size_t link_count, link_room;
    NbArena arena;
} Neighbors;

static NbStatus make_cloud(Neighbors *all, NbError *error) {
    NbSimulation *run = all->run;
    NB_TRY(nb_live_read_table(run, false, error));
    const NbSpace *space = &run->scenario->scene.space;
    size_t dimensions = (size_t)space->dimensions, rows = run->live.table.rows;
    double *coordinates = nb_arena_allocate(&all->arena, rows, dimensions * sizeof *coordinates);
    if (!coordinates) return nb_fail_memory(error);
    NB_TRY(nbsim_read_array(run, "position", coordinates, rows * dimensions, error));
    for (size_t k = 0; k < rows * dimensions; k++) coordinates[k] -= space->box.min[k % dimensions];
    all->cloud = (NbCloud){space->dimensions, rows, coordinates};
    all->search = (NbCloudSearch){&all->cloud};
    for (int axis = 0; axis < 3; axis++)
        all->search.period[axis] = nb_space_periodic(space, axis) ? nb_space_side(space, axis) : 0;
    if (run->live.finder) return NB_OK;
    return nbsim_finder_create(nb_number(nb_gpu_info(run->gpu)->index).text, &run->live.finder, error);
}

/* ---- Who sees whom ---- */

static const NbSight *sights_of(Neighbors *all, size_t who) {
    if (who != all->who) nb_agent_sights(&all->scene, who, all->sights);
    all->who = who;
    return all->sights;
}

/* Sets the search's radius to the widest range but for those among the nearest. Gives whether all see alike.
 */
static bool survey_sights(Neighbors *all) {
    size_t groups = all->scene.groups.count;
    double narrowest = INFINITY;
    for (size_t who = 0; who < groups; who++) {
        for (const NbSight *sight = sights_of(all, who), *end = sight + groups; sight < end; sight++) {
            if (!sight->among_nearest) all->search.radius = fmax(all->search.radius, sight->range);
            narrowest = fmin(narrowest, sight->among_nearest || sight->view < 360 ? 0 : sight->range);
        }
    }
    return narrowest == all->search.radius && narrowest > 0;
}

static bool sees(Neighbors *all, Link link, bool is_among_nearest) {
    if (all->radius > 0) return true;
    const NbLive *live = &all->run->live;
    const NbSpace *space = &all->scene.space;
    size_t self = live->table.order[link.i], other = live->table.order[link.j];
    NbSight sight =
        sights_of(all, (size_t)nb_frame_species(&live->frame, self))[nb_frame_species(&live->frame, other)];
    if (sight.among_nearest != is_among_nearest || !(link.distance < sight.range)) return false;
    if (sight.view >= 360 || link.distance < sight.all_round) return true;
    const float *own = live->frame.velocity[self];
    double velocity[3] = {own[0], own[1], own[2]}, from[3], to[3], offset[3];
    nb_frame_position(&live->frame, space, self, from);
    nb_frame_position(&live->frame, space, other, to);
    nb_space_offset(space, from, to, offset);
    return nb_dot(offset, velocity) >= nb_view_cosine(sight.view) * nb_length(velocity) * link.distance;
}

/* ---- Gathering the pairs ---- */

static NbStatus offer(Neighbors *all, Link link, bool is_among_nearest, NbError *error) {
    if (link.i == link.j || !sees(all, link, is_among_nearest)) return NB_OK;
    if (!NB_RESERVE(all->links, all->link_room, all->link_count + 1)) return nb_fail_memory(error);
    all->links[all->link_count++] =
        all->is_directed || link.i < link.j ? link : (Link){link.j, link.i, link.distance};
    return NB_OK;
}

/* With the points as their own queries, each one's candidates come together. */
static NbStatus offer_those_in_range(Neighbors *all, NbError *error) {
    NbCloudSearch search = all->search;
    search.queries = search.points;
    NbPairs found = {0};
    NbStatus status = nbsim_find_pairs(all->run->live.finder, &search, &found, error);
    for (uint64_t k = 0; k < found.count && status == NB_OK; k++)
        status =
            offer(all, (Link){(uint32_t)found.i[k], (uint32_t)found.j[k], found.distance[k]}, false, error);
    nbsim_pairs_free(&found);
    return status;
}

static NbStatus offer_nearest(Neighbors *all, size_t nearest, NbError *error) {
    size_t count = all->cloud.count * nearest;
    int64_t *rows = nb_arena_allocate(&all->arena, count, sizeof *rows);
    double *distances = nb_arena_allocate(&all->arena, count, sizeof *distances);
    if (!rows || !distances) return nb_fail_memory(error);
    NB_TRY(nbsim_find_nearest(all->run->live.finder, &all->search, nearest, rows, distances, error));
    for (size_t k = 0; k < count; k++) {
        if (rows[k] >= 0)
            NB_TRY(offer(all, (Link){(uint32_t)(k / nearest), (uint32_t)rows[k], distances[k]}, true, error));
    }
    return NB_OK;
}

static int compare_links(const void *left, const void *right) {
    const Link *a = left, *b = right;
    return a->i != b->i ? (a->i > b->i) - (a->i < b->i) : (a->j > b->j) - (a->j < b->j);
}

/* In order, and each once. */
static NbStatus list_links(Neighbors *all, NbPairs *pairs, NbError *error) {
    size_t room = all->link_count + 1;
    NbPairs made = {0, calloc(room, sizeof *made.i), calloc(room, sizeof *made.j),
                    calloc(room, sizeof *made.distance)};
    if (!made.i || !made.j || !made.distance) {
        nbsim_pairs_free(&made);
        return nb_fail_memory(error);
    }
    if (all->links) qsort(all->links, all->link_count, sizeof *all->links, compare_links);
    for (size_t k = 0; all->links && k < all->link_count; k++) {
        const Link *link = &all->links[k];
        if (k > 0 && compare_links(link - 1, link) == 0) continue;
        made.i[made.count] = link->i;
        made.j[made.count] = link->j;
        made.distance[made.count++] = link->distance;
    }
    *pairs = made;
    return NB_OK;
}

static NbStatus ask_model(Neighbors *all, NbError *error) {
    const NbScene *scene = &all->run->scenario->scene;
    if (scene->model->family != &nb_agent_family) {
        all->radius = scene->space.radius;
        return NB_OK;
    }
    if (nb_plan_is_solitary(all->run->stepper.plan)) return NB_OK;
    NB_TRY(nb_run_present_scene(all->run, &all->arena, &all->scene, error));
    all->sights = nb_arena_allocate(&all->arena, scene->groups.count, sizeof *all->sights);
    if (!all->sights) return nb_fail_memory(error);
    all->who = SIZE_MAX;
    if (survey_sights(all)) all->radius = all->search.radius;
    return NB_OK;
}

static NbStatus gather_pairs(Neighbors *all, NbPairs *pairs, NbError *error) {
    NB_TRY(make_cloud(all, error));
    if (all->radius == 0) NB_TRY(ask_model(all, error));
    if (all->radius > 0) all->search.radius = all->radius;
    if (all->radius > 0 && !all->is_directed)
        return nbsim_find_pairs(all->run->live.finder, &all->search, pairs, error);
    if (all->search.radius > 0) NB_TRY(offer_those_in_range(all, error));
    if (all->radius == 0 && all->scene.scale.nearest)
        NB_TRY(offer_nearest(all, (size_t)all->scene.scale.nearest, error));
    return list_links(all, pairs, error);
}

static NbStatus find_pairs(NbSimulation *run, double radius, bool is_directed, NbPairs *pairs,
                           NbError *error) {
    if (!(radius >= 0))
        return nb_fail(error, NB_BAD_INPUT, "the radius is %g; expected one above 0, or 0 for the model's",
                       radius);
    Neighbors all = {run, .radius = radius, .is_directed = is_directed};
    NbStatus status = gather_pairs(&all, pairs, error);
    free(all.links);
    nb_arena_free(&all.arena);
    return status;
}

NbStatus nbsim_find_neighbors(NbSimulation *simulation, double radius, NbPairs *pairs, NbError *error) {
    return find_pairs(simulation, radius, false, pairs, error);
}

NbStatus nbsim_find_directed_neighbors(NbSimulation *simulation, double radius, NbPairs *pairs,
                                       NbError *error) {
    return find_pairs(simulation, radius, true, pairs, error);
}

NbStatus nbsim_find_nearest_neighbors(NbSimulation *simulation, size_t k, int64_t *rows, double *distances,
                                      size_t count, NbError *error) {
    Neighbors all = {simulation};
    NbStatus status = make_cloud(&all, error);
    if (status == NB_OK && count != all.cloud.count * k)
        status = nb_fail(error, NB_BAD_INPUT, "the nearest are %zu for each of %zu particles, not %zu in all",
                         k, all.cloud.count, count);
    if (status == NB_OK)
        status = nbsim_find_nearest(simulation->live.finder, &all.search, k, rows, distances, error);
    nb_arena_free(&all.arena);
    return status;
}
