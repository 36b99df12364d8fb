/* Filling a shape with fluid. */
#include "init/stages.h"

#include "init/bins.h"

#include <stdio.h>

/* In spacings. A point is left out if it is nearer than this to an earlier particle. Solids get no clearance:
 * with too few particles round one, the water there would be light, and rise. */
#define PARTICLE_CLEARANCE 0.7

/* In spacings. Far above the rounding of coordinates, even on a map. */
#define TOLERANCE 1e-4

typedef struct {
    NbPiece region;
    int64_t rows[3];
    double pitch[3];
    size_t in_solids, in_groups; /* points left out */
} Lattice;

static double rows_along(const NbScene *scene, const NbPiece *region, int axis) {
    if (axis >= scene->space.dimensions) return 1;
    return floor(nb_piece_side(region, axis) / scene->scale.spacing + 0.5 + TOLERANCE);
}

double nb_lattice_count(const NbScene *scene, const NbPiece *region) {
    double box = rows_along(scene, region, 0) * rows_along(scene, region, 1) * rows_along(scene, region, 2);
    if (!region->round) return box;
    double outer_radius = nb_piece_side(region, 0) / 2 / scene->scale.spacing + 1;
    return fmin(box, nb_ball_volume(outer_radius, scene->space.dimensions));
}

/* Whether something holds a box's high face, so that a gap or a squeeze there would jolt the water. */
static bool is_confined(const NbScene *scene, const NbPiece *box, int axis) {
    const NbSpace *space = &scene->space;
    double tolerance = TOLERANCE * scene->scale.spacing, face[3];
    nb_piece_center(box, face);
    face[axis] = box->box.max[axis];
    if (box->endless[axis] || fabs(nb_pieces_distance(scene->pieces, space, face)) < tolerance) return true;
    return space->boundary[axis] == NB_REFLECT && fabs(face[axis] - space->box.max[axis]) < tolerance;
}

static void fit_axis(NbScene *scene, const char *label, Lattice *lattice, int axis) {
    double spacing = scene->scale.spacing, side = nb_piece_side(&lattice->region, axis);
    double rows = rows_along(scene, &lattice->region, axis);
    lattice->rows[axis] = (int64_t)rows;
    lattice->pitch[axis] = axis < scene->space.dimensions ? spacing : 0;
    bool fits = fabs(side - rows * lattice->pitch[axis]) < TOLERANCE * spacing;
    if (fits || rows == 0 || lattice->region.round) return;

    nb_text_add(&scene->notes, "%s: the side along %c is %.6g spacings; ", label, nb_axis_name(axis),
                side / spacing);
    if (is_confined(scene, &lattice->region, axis)) {
        lattice->pitch[axis] = side / rows;
        nb_text_add(&scene->notes, "its %.0f rows are %.6g m apart, to meet both ends\n", rows, side / rows);
    } else {
        double left_out = side - rows * spacing;
        nb_text_add(&scene->notes, "its %.0f rows fill %.6g m, so %.3g m is %s\n", rows, rows * spacing,
                    fabs(left_out), left_out > 0 ? "left out" : "added");
    }
}

/* In spacings, negative inside. */
static double distance_to_earlier_shapes(const NbScene *scene, size_t index, const double point[3]) {
    double nearest = INFINITY;
    for (size_t k = 0; k < index; k++) {
        const NbGroup *group = (const NbGroup *)scene->groups.items + k;
        NbPiece region = nb_group_region(scene, group);
        if (!nb_group_is_listed(group))
            nearest = fmin(nearest, nb_piece_distance(&region, &scene->space, point));
    }
    return nearest / scene->scale.spacing;
}

static NbStatus add_points(NbScene *scene, size_t index, Lattice *lattice, const NbBins *earlier,
                           NbError *error) {
    const NbSpace *space = &scene->space;
    const int64_t *rows = lattice->rows;
    double spacing = scene->scale.spacing;
    char what[64];
    snprintf(what, sizeof what, "particles.%zu.shape: its particle at", index);
    for (int64_t k = 0; k < rows[0] * rows[1] * rows[2]; k++) {
        int64_t at[3] = {k % rows[0], k / rows[0] % rows[1], k / rows[0] / rows[1]};
        double point[3];
        for (int axis = 0; axis < 3; axis++) {
            point[axis] = lattice->region.box.min[axis] + ((double)at[axis] + 0.5) * lattice->pitch[axis];
        }
        if (lattice->region.round &&
            nb_piece_distance(&lattice->region, space, point) > TOLERANCE * spacing) {
            continue;
        }
        double to_solids = nb_pieces_distance(scene->pieces, space, point) / spacing;
        double to_shapes = distance_to_earlier_shapes(scene, index, point);
        if (to_solids < TOLERANCE) {
            lattice->in_solids++;
        } else if (to_shapes < -0.5 || (index > 0 && nb_bins_visit(earlier, point, NULL, NULL) > 0)) {
            lattice->in_groups++;
        } else {
            NB_TRY(nb_require_in_domain(space, point, what, error));
            NB_TRY(nb_points_add(&scene->points[NB_MOBILE], point, NULL, error));
            continue;
        }
        /* Half a spacing in, the cut runs between two rows and leaves no gap. */
        double inside = -fmin(to_solids, to_shapes);
        if (inside < 1 && fabs(inside - 0.5) > TOLERANCE)
            NB_TRY(nb_points_add(&scene->cuts, point, NULL, error));
    }
    return NB_OK;
}

static void note_left_out(NbScene *scene, const char *label, size_t count, const char *what) {
    if (count == 0) return;
    nb_text_add(&scene->notes, "%s: left out %zu particles that would overlap %s\n", label, count, what);
}

NbStatus nb_lattice_fill(NbScene *scene, size_t index, NbError *error) {
    const NbGroup *group = (const NbGroup *)scene->groups.items + index;
    const NbPoints *points = &scene->points[NB_MOBILE];
    NbShortText label = nb_item_label("particles", index, group->name);
    Lattice lattice = {.region = nb_group_region(scene, group)};
    size_t before = points->count;
    NbStatus status = NB_OK;
    if (nb_lattice_count(scene, &lattice.region) > 0) {
        for (int axis = 0; axis < 3; axis++) fit_axis(scene, label.text, &lattice, axis);
        NbBins earlier;
        double clearance = PARTICLE_CLEARANCE * scene->scale.spacing;
        status = nb_bins_create(&earlier, &scene->space, clearance, points->items, before, error);
        if (status == NB_OK) status = add_points(scene, index, &lattice, &earlier, error);
        nb_bins_free(&earlier);
    }
    note_left_out(scene, label.text, lattice.in_solids, "a solid");
    note_left_out(scene, label.text, lattice.in_groups, "an earlier group");
    if (status != NB_OK || points->count + lattice.in_solids + lattice.in_groups > before) return status;
    return nb_fail(
        error, NB_BAD_INPUT,
        "particles.%zu.shape is too thin to hold a particle at model.spacing %g; lower the spacing or "
        "enlarge the shape",
        index, scene->scale.spacing);
}
