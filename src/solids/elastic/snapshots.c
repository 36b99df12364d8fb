#include "solids/elastic/snapshots.h"

#include <string.h>

/* In spacings: two places that are this near are the same. */
#define SAME_PLACE 1e-3

/* ---- The mesh, as it is shown ---- */

typedef struct {
    NbShownMesh *shown;
    const NbSolid *solid;
    int32_t index;
    NbDeformed deformed;
    int32_t *points; /* for each node, its first point from 1 */
} Showing;

static double drawn_distance(const void *solid, const double point[3]) {
    return nb_solid_distance(solid, point);
}

/* The node of a cut cell that is outside the solid is shown on its surface. */
static void add_point(const Showing *showing, NbMaterialPoint corner) {
    const NbCellMesh *mesh = showing->deformed.mesh;
    double rest[3], normal[3], spacing = showing->solid->body.shell.spacing;
    nb_rest_position(mesh, corner, rest);
    double distance = nb_solid_distance(showing->solid, rest);
    if (distance > SAME_PLACE * spacing) {
        nb_forward_normal((NbDistanceField){drawn_distance, showing->solid, mesh->lattice.dimensions},
                          SAME_PLACE * spacing, rest, distance, normal);
        nb_add_scaled(rest, -distance, normal, rest);
        nb_lattice_place(&mesh->lattice, mesh->cells[corner.cell].site, rest, corner.in_cell);
    }
    NbShownMesh *shown = showing->shown;
    NbNodeState state = nb_deformed_point(showing->deformed, corner);
    size_t point = shown->point_count++;
    nb_add_scaled(rest, 1, state.displacement, shown->position[point]);
    memcpy(shown->displacement[point], state.displacement, sizeof state.displacement);
    memcpy(shown->velocity[point], state.velocity, sizeof state.velocity);
}

static bool is_past_seam(const NbLattice *lattice, const NbMeshCell *cell, int corner) {
    bool found = false;
    for (int axis = 0; axis < 3; axis++)
        found |= lattice->wraps[axis] && corner >> axis & 1 && cell->site[axis] + 1 == lattice->rows[axis];
    return found;
}

/* A node on a periodic seam is shown on both sides of the domain. */
static int32_t point_for(const Showing *showing, size_t index, int corner) {
    const NbCellMesh *mesh = showing->deformed.mesh;
    const NbMeshCell *cell = &mesh->cells[index];
    int32_t *point =
        is_past_seam(&mesh->lattice, cell, corner) ? &(int32_t){0} : &showing->points[cell->nodes[corner]];
    if (*point == 0) {
        NbMaterialPoint place = {(uint32_t)index};
        for (int axis = 0; axis < mesh->lattice.dimensions; axis++)
            place.in_cell[axis] = nb_corner_side(corner, axis);
        add_point(showing, place);
        *point = (int32_t)showing->shown->point_count;
    }
    return *point - 1;
}

static void add_cell(const Showing *showing, size_t index) {
    static const int round_a_face[] = {0, 1, 3, 2, 4, 5, 7, 6},
                     components[][2] = {{0, 0}, {1, 1}, {2, 2}, {0, 1}, {1, 2}, {0, 2}};
    NbShownMesh *shown = showing->shown;
    size_t cell = shown->cell_count++, corners = (size_t)nb_corner_count(showing->deformed.mesh);
    for (size_t k = 0; k < corners; k++)
        shown->corners[corners * cell + k] = point_for(showing, index, round_a_face[k]);
    NbMatrix stress = nb_deformed_stress(showing->deformed, &showing->solid->elastic->material, index);
    double mean = nb_matrix_trace(&stress) / 3, squares = 0;
    for (int k = 0; k < 6; k++) {
        double value = stress.at[components[k][0]][components[k][1]];
        shown->stress[cell][k] = (float)value;
        squares += k < 3 ? (value - mean) * (value - mean) : 2 * value * value;
    }
    shown->von_mises[cell] = (float)sqrt(1.5 * squares);
    shown->share[cell] = showing->deformed.mesh->cells[index].share;
    shown->solid[cell] = showing->index;
}

static size_t count_points(const NbScene *scene) {
    size_t count = 0;
    for (const NbSolid *solid = scene->solids; solid < scene->solids + scene->solid_count; solid++) {
        const NbCellMesh *mesh = solid->elastic ? &solid->elastic->mesh : &(NbCellMesh){0};
        count += mesh->node_count;
        for (size_t k = 0; k < mesh->cell_count; k++)
            count += is_past_seam(&mesh->lattice, &mesh->cells[k], nb_corner_count(mesh) - 1) ? 7 : 0;
    }
    return count;
}

static bool show(const NbElastics *all, NbShownMesh *shown, NbArena *arena) {
    const NbScene *scene = all->scene;
    size_t points = count_points(scene), cells = all->storage.head.cell_count;
    *shown =
        (NbShownMesh){.position = nb_arena_allocate(arena, points, sizeof *shown->position),
                      .displacement = nb_arena_allocate(arena, points, sizeof *shown->displacement),
                      .velocity = nb_arena_allocate(arena, points, sizeof *shown->velocity),
                      .corners = nb_arena_allocate(arena, cells << scene->space.dimensions, sizeof(int32_t)),
                      .solid = nb_arena_allocate(arena, cells, sizeof *shown->solid),
                      .stress = nb_arena_allocate(arena, cells, sizeof *shown->stress),
                      .von_mises = nb_arena_allocate(arena, cells, sizeof *shown->von_mises),
                      .share = nb_arena_allocate(arena, cells, sizeof *shown->share)};
    int32_t *numbers = nb_arena_allocate(arena, all->storage.head.node_count, sizeof *numbers);
    if (!shown->position || !shown->displacement || !shown->velocity || !shown->corners || !shown->solid ||
        !shown->stress || !shown->von_mises || !shown->share || !numbers)
        return false;
    for (size_t k = 0; k < scene->solid_count; k++) {
        if (!scene->solids[k].elastic) continue;
        Showing showing = {shown, &scene->solids[k], (int32_t)k, nb_elastics_deformed(all, k),
                           numbers + all->storage.first_nodes[k]};
        for (size_t cell = 0; cell < showing.deformed.mesh->cell_count; cell++) add_cell(&showing, cell);
    }
    return true;
}

NbStatus nb_elastics_describe(NbElastics *all, NbSnapshotContext *context, NbArena *arena, NbError *error) {
    const NbScene *scene = all->scene;
    NbSnapshotElastics *saved = &context->elastics;
    NB_TRY(nb_elastics_fetch(all, error));
    saved->node_count = all->storage.head.node_count;
    saved->items = nb_arena_allocate(arena, scene->solid_count, sizeof *saved->items);
    saved->nodes = nb_arena_allocate(arena, saved->node_count, sizeof *saved->nodes);
    if (!saved->items || !saved->nodes) return nb_fail_memory(error);
    memcpy(saved->nodes, all->nodes, saved->node_count * sizeof *saved->nodes);
    for (const NbSolid *solid = scene->solids; solid < scene->solids + scene->solid_count; solid++) {
        if (!solid->elastic) continue;
        NbElasticState *state = &saved->items[saved->count++];
        state->nodes = (double)solid->elastic->mesh.node_count;
        memcpy(state->drawn_min, solid->body.bounds.min, sizeof state->drawn_min);
        memcpy(state->drawn_max, solid->body.bounds.max, sizeof state->drawn_max);
    }
    return !nb_leads(scene->ranks) || show(all, &context->mesh, arena) ? NB_OK : nb_fail_memory(error);
}

/* ---- Carrying on ---- */

static NbStatus take_nodes(NbScene *scene, const NbSolid *solid, const NbElasticState *state,
                           const NbNodeState *nodes, const char *path, NbError *error) {
    NbElastic *elastic = solid->elastic;
    NbShortText label = nb_item_label("solids", (size_t)(solid - scene->solids), solid->keys->name);
    if (state->nodes != (double)elastic->mesh.node_count)
        return nb_fail(error, NB_BAD_INPUT,
                       "%s has other cells than it had in '%s'; give it that run's shape, elastic.clamp and "
                       "model.spacing",
                       label.text, path);
    memcpy(elastic->start, nodes, elastic->mesh.node_count * sizeof *nodes);
    NbSurface *surface = nb_arena_allocate(&scene->arena, 1, sizeof *surface);
    if (!surface) return nb_fail_memory(error);
    elastic->carried = surface;
    nb_text_add(&scene->notes, "%s goes on from the snapshot's strain and velocity\n", label.text);
    return nb_surface_create(surface, &elastic->discs, (NbDeformed){&elastic->mesh, elastic->start},
                             &scene->space, &scene->arena, error);
}

static NbStatus carry_on(NbScene *scene, const NbSolid *solid, NbError *error) {
    double tolerance = SAME_PLACE * scene->scale.spacing;
    const char *doubtful = NULL;
    for (const NbOrigin *origin = scene->origins; origin; origin = origin->next) {
        const NbSnapshotElastics *saved = &origin->context.elastics;
        const NbNodeState *nodes = saved->nodes;
        for (const NbElasticState *state = saved->items; state < saved->items + saved->count; state++) {
            if (nb_distance(solid->body.bounds.min, state->drawn_min) < tolerance &&
                nb_distance(solid->body.bounds.max, state->drawn_max) < tolerance)
                return take_nodes(scene, solid, state, nodes, origin->path, error);
            nodes += (size_t)state->nodes;
            doubtful = origin->path;
        }
    }
    if (doubtful)
        nb_text_add(&scene->warnings,
                    "%s starts where it is drawn, since '%s' has no elastic solid that is drawn so\n",
                    nb_item_label("solids", (size_t)(solid - scene->solids), solid->keys->name).text,
                    doubtful);
    return NB_OK;
}

NbStatus nb_elastics_carry_on(NbScene *scene, NbError *error) {
    for (const NbSolid *solid = scene->solids; solid < scene->solids + scene->solid_count; solid++) {
        if (solid->elastic) NB_TRY(carry_on(scene, solid, error));
    }
    return NB_OK;
}
