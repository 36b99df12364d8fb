#include "solids/elastic/surface.h"

#include <string.h>

/* In spacings: the usual radius and spread, and how far a disc's rim may stand out of a curved surface. */
#define RADIUS 0.5
#define SPREAD 0.5
#define PROUD 0.1

enum { SINKING_ROUNDS = 6 };

static double depth_at(NbDistanceField shape, const double point[3]) {
    return -shape.distance(shape.shape, point);
}

/* Whether the cell's center is in the outermost layer. */
static bool is_outermost(const NbCellMesh *mesh, const NbMeshCell *cell, NbDistanceField shape,
                         double spacing) {
    if (cell->depth < 0 || cell->depth > 1.1) return false;
    double center[3], normal[3], own[3];
    nb_lattice_point(&mesh->lattice, cell->site, (double[3]){0}, center);
    nb_forward_normal(shape, 1e-3 * spacing, center, -cell->depth * spacing, normal);
    nb_lattice_turn_in(&mesh->lattice, normal, own);
    for (int axis = 0; axis < 3; axis++) own[axis] *= nb_lattice_pitch(&mesh->lattice, cell->site, axis);
    return cell->depth * spacing < nb_length(own);
}

static bool fits(const NbDisc *disc, const double center[3], NbDistanceField shape, double spacing) {
    double across[2][3] = {{disc->normal[1], -disc->normal[0]}};
    if (shape.dimensions == 3) nb_find_across(disc->normal, across[0], across[1]);
    for (int k = 0; k < 8; k += shape.dimensions == 3 ? 1 : 4) {
        double rim[3];
        nb_add_scaled(center, disc->spread * cos(k * M_PI / 4), across[0], rim);
        nb_add_scaled(rim, disc->spread * sin(k * M_PI / 4), across[1], rim);
        if (depth_at(shape, rim) < disc->radius - PROUD * spacing) return false;
    }
    return true;
}

static NbDisc lay_disc(const NbCellMesh *mesh, size_t cell, NbDistanceField shape, double spacing) {
    NbDisc disc = {{(uint32_t)cell}};
    double center[3];
    nb_rest_position(mesh, disc.center, center);
    for (int round = 0; round < SINKING_ROUNDS; round++) {
        nb_central_normal(shape, 1e-3 * spacing, center, disc.normal);
        nb_add_scaled(center, depth_at(shape, center) - RADIUS * spacing, disc.normal, center);
    }
    double *place = disc.center.in_cell;
    nb_lattice_place(&mesh->lattice, mesh->cells[cell].site, center, place);
    for (int axis = 0; axis < 3; axis++) place[axis] = nb_clamp(place[axis], -1, 1);
    nb_rest_position(mesh, disc.center, center);
    disc.contact_radius = disc.radius = fmax(depth_at(shape, center), PROUD * spacing);
    nb_central_normal(shape, 0.9 * disc.radius, center, disc.normal);
    disc.spread = nb_length(disc.normal) > 0 ? SPREAD * spacing : 0;
    if (!fits(&disc, center, shape, spacing)) disc.spread /= 2;
    if (!fits(&disc, center, shape, spacing)) disc.spread = 0;
    return disc;
}

NbStatus nb_discs_lay(NbDiscs *discs, const NbCellMesh *mesh, NbDistanceField shape, double spacing,
                      NbArena *arena, NbError *error) {
    size_t count = 0;
    for (size_t k = 0; k < mesh->cell_count; k++)
        count += is_outermost(mesh, &mesh->cells[k], shape, spacing);
    *discs = (NbDiscs){nb_arena_allocate(arena, count, sizeof *discs->items)};
    if (!discs->items) return nb_fail_memory(error);
    for (size_t k = 0; k < mesh->cell_count; k++) {
        if (is_outermost(mesh, &mesh->cells[k], shape, spacing))
            discs->items[discs->count++] = lay_disc(mesh, k, shape, spacing);
    }
    return NB_OK;
}

/* ---- Distances ---- */

NbStatus nb_surface_create(NbSurface *surface, const NbDiscs *discs, NbDeformed solid, const NbSpace *space,
                           NbArena *arena, NbError *error) {
    *surface = (NbSurface){discs, nb_arena_allocate(arena, discs->count, sizeof *surface->centers),
                           nb_arena_allocate(arena, discs->count, sizeof *surface->normals), NB_EMPTY_BOX};
    NbBox *boxes = nb_arena_allocate(arena, discs->count, sizeof *boxes);
    if (!surface->centers || !surface->normals || !boxes) return nb_fail_memory(error);
    for (size_t k = 0; k < discs->count; k++) {
        const NbDisc *disc = &discs->items[k];
        nb_deformed_position(solid, disc->center, surface->centers[k]);
        nb_deformed_normal(solid, disc->center.cell, disc->normal, surface->normals[k]);
        boxes[k] = NB_EMPTY_BOX;
        nb_box_include(&boxes[k], surface->centers[k]);
        boxes[k] = nb_box_grown(boxes[k], disc->radius + disc->spread);
        nb_box_join(&surface->bounds, &boxes[k]);
    }
    return nb_box_tree_build(&surface->tree, space, boxes, discs->count, arena, error);
}

/* From the flat disc, whose side it gives too. */
static double offset_from_disc(const NbSurface *surface, size_t index, const double point[3],
                               double *height) {
    double arm[3];
    nb_space_offset(surface->tree.space, surface->centers[index], point, arm);
    *height = nb_dot(arm, surface->normals[index]);
    nb_add_scaled(arm, -*height, surface->normals[index], arm);
    return hypot(*height, fmax(nb_length(arm) - surface->discs->items[index].spread, 0));
}

static double distance_to_disc(const void *surface, size_t index, const double point[3]) {
    double height = 0;
    return offset_from_disc(surface, index, point, &height);
}

double nb_surface_distance(const NbSurface *surface, const double point[3]) {
    size_t nearest = nb_box_tree_nearest(&surface->tree, point, INFINITY, distance_to_disc, surface).item;
    if (nearest == SIZE_MAX) return INFINITY;
    double height = 0, distance = offset_from_disc(surface, nearest, point, &height);
    return (height < 0 ? -distance : distance) - surface->discs->items[nearest].radius;
}
