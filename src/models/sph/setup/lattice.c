#include "models/sph/setup/lattice.h"

#include "models/sph/setup/flood_cells.h"
#include "models/sph/setup/regions.h"
#include "scene/nearby.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

/* In spacings. A point is left out if it is nearer than this to an earlier particle. Solids get no clearance:
 * with too few particles round one, the water there would be light, and rise. */
#define PARTICLE_CLEARANCE 0.7

/* In spacings. Far above the rounding of coordinates, even on a map. */
#define TOLERANCE 1e-4

typedef struct {
    NbPiece region;
    bool is_box; /* so that every point is in the shape */
    int64_t first[3], rows[3];
    double pitch[3];
    int64_t in_solids, in_groups; /* points left out */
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
    nb_box_center(&box->box, face);
    face[axis] = box->box.max[axis];
    if (box->endless[axis] || fabs(nb_solids_distance(scene, face)) < tolerance) return true;
    return space->boundary[axis] == NB_REFLECT && fabs(face[axis] - space->box.max[axis]) < tolerance;
}

static void note_fit(NbScene *scene, const char *label, const Lattice *lattice, int axis) {
    double spacing = scene->scale.spacing, side = nb_piece_side(&lattice->region, axis);
    double pitch = lattice->pitch[axis], left_out = side - (double)lattice->rows[axis] * pitch;
    bool fills = fabs(left_out) < TOLERANCE * spacing;
    if (fills && pitch == spacing) return;
    nb_text_add(&scene->notes,
                "%s: the side along %c is %.6g spacings, filled by %" PRId64 " rows %.6g m apart", label,
                nb_axis_name(axis), side / spacing, lattice->rows[axis], pitch);
    if (!fills)
        nb_text_add(&scene->notes, "; %.3g m is %s", fabs(left_out), left_out > 0 ? "left out" : "added");
    nb_text_add(&scene->notes, "\n");
}

/* Rows are spread to meet both ends of a confined side. The longest free side makes up for that, so that each
 * particle keeps its volume, and the pressure its balance. */
static void fit_box(NbScene *scene, const char *label, Lattice *lattice) {
    double spacing = scene->scale.spacing, stretch = 1;
    int free_axis = -1;
    for (int axis = 0; axis < scene->space.dimensions; axis++) {
        double side = nb_piece_side(&lattice->region, axis), rows = (double)lattice->rows[axis];
        if (!is_confined(scene, &lattice->region, axis)) {
            if (free_axis < 0 || lattice->rows[axis] > lattice->rows[free_axis]) free_axis = axis;
        } else if (fabs(side - rows * spacing) >= TOLERANCE * spacing) {
            lattice->pitch[axis] = side / rows;
            stretch *= lattice->pitch[axis] / spacing;
        }
    }
    if (free_axis >= 0 && stretch != 1) {
        lattice->pitch[free_axis] = spacing / stretch;
        double rows = round(nb_piece_side(&lattice->region, free_axis) / lattice->pitch[free_axis]);
        lattice->rows[free_axis] = (int64_t)fmax(rows, 1);
    }
    for (int axis = 0; axis < scene->space.dimensions; axis++) note_fit(scene, label, lattice, axis);
}

static void note_fill(NbScene *scene, const char *label, const NbFlood *flood) {
    int up = scene->space.dimensions - 1;
    double spacing = scene->scale.spacing;
    if (flood->pitch[0] == spacing && flood->pitch[1] == spacing && flood->pitch[up] == spacing &&
        fabs(remainder(flood->level - flood->origin[up], spacing)) < TOLERANCE * spacing)
        return;
    nb_text_add(&scene->notes, "%s: to meet the walls, its rows are %s m apart, and fill it to %.6g m\n",
                label, nb_rounded_point(flood->pitch, up + 1, 1e-4 * spacing).text,
                flood->origin[up] + (double)(flood->most[up] + 1) * flood->pitch[up]);
}

static void lay_out(NbScene *scene, const char *label, const NbFlood *flood, Lattice *lattice) {
    for (int axis = 0; axis < 3; axis++) {
        lattice->rows[axis] = (int64_t)rows_along(scene, &lattice->region, axis);
        lattice->pitch[axis] = axis < scene->space.dimensions ? scene->scale.spacing : 0;
        if (!flood->wet) continue;
        lattice->region.box.min[axis] = flood->origin[axis];
        /* The wet rows and one more each way, which may lie across a periodic face. */
        bool is_whole = axis >= scene->space.dimensions ||
                        (nb_space_periodic(&scene->space, axis) &&
                         (flood->least[axis] == 0 || flood->most[axis] + 1 == flood->rows[axis]));
        lattice->first[axis] = is_whole ? 0 : flood->least[axis] - 1;
        int64_t end = is_whole ? flood->rows[axis] : flood->most[axis] + 2;
        lattice->rows[axis] = end - lattice->first[axis];
        lattice->pitch[axis] = flood->pitch[axis];
    }
    if (lattice->is_box) fit_box(scene, label, lattice);
    if (flood->wet) note_fill(scene, label, flood);
}

/* A distance in spacings. A mesh is slow to ask, so the last answer is reused while it is sure to be far from
 * zero. */
typedef struct {
    double at[3], distance;
} Known;

static bool is_stale(Known *known, const double point[3], double spacing) {
    if (fabs(known->distance) - nb_distance(known->at, point) / spacing > 1.5) return false;
    *known = (Known){{point[0], point[1], point[2]}};
    return true;
}

/* A fill ends at the solids, and the points that it stopped at are where its lattice is cut. */
static bool borders_flood(const NbScene *scene, size_t index, const double point[3]) {
    const NbFlood *flood = &nb_water_of(scene)->floods[index];
    for (int side = 0; flood->wet && side < 2 * scene->space.dimensions; side++) {
        double beside[3] = {point[0], point[1], point[2]};
        beside[side / 2] += (side % 2 ? 1 : -1) * flood->pitch[side / 2];
        if (nb_flood_covers(flood, &scene->space, beside)) return true;
    }
    return false;
}

/* A cut that is half a pitch from a point leaves no gap. */
static bool runs_between_rows(const Lattice *lattice, double inside, double spacing) {
    bool found = false;
    for (int axis = 0; axis < 3; axis++)
        found |= lattice->pitch[axis] > 0 && fabs(inside - lattice->pitch[axis] / spacing / 2) <= TOLERANCE;
    return found;
}

/* What one job has left out. */
typedef struct {
    int64_t in_solids, in_groups;
    NbPoints cuts;
} LeftOut;

typedef struct {
    const NbScene *scene;
    size_t index;
    const Lattice *lattice;
    const NbBins *earlier;
    NbSlice sites;
    LeftOut *left_out;
} Filling;

static void find_row(const Lattice *lattice, uint64_t site, int64_t at[3]) {
    const int64_t *rows = lattice->rows;
    at[0] = (int64_t)site % rows[0];
    at[1] = (int64_t)site / rows[0] % rows[1];
    at[2] = (int64_t)site / rows[0] / rows[1];
}

static void advance(const Lattice *lattice, int64_t at[3]) {
    for (int axis = 0; axis < 3 && ++at[axis] == lattice->rows[axis]; axis++) at[axis] = 0;
}

static void locate(const Lattice *lattice, const int64_t at[3], double point[3]) {
    for (int axis = 0; axis < 3; axis++) {
        point[axis] = lattice->region.box.min[axis] +
                      ((double)(lattice->first[axis] + at[axis]) + 0.5) * lattice->pitch[axis];
    }
}

static NbStatus fill_sites(const void *context, size_t job, NbPoints *points, NbError *error) {
    const Filling *filling = context;
    const NbScene *scene = filling->scene;
    const Lattice *lattice = filling->lattice;
    LeftOut *left_out = &filling->left_out[job];
    size_t index = filling->index, first = job * NB_POINTS_IN_A_JOB,
           end = nb_point_job_end(job, filling->sites.count);
    double spacing = scene->scale.spacing;
    Known shape = {0}, solids = {0};
    char what[64];
    snprintf(what, sizeof what, "particles.%zu.shape: its particle at", index);
    int64_t at[3];
    find_row(lattice, filling->sites.first + first, at);
    for (size_t k = first; k < end; k++, advance(lattice, at)) {
        double point[3];
        locate(lattice, at, point);
        if (!lattice->is_box && is_stale(&shape, point, spacing))
            shape.distance = nb_region_distance(scene, index, point) / spacing;
        if (shape.distance > TOLERANCE && !borders_flood(scene, index, point)) continue;
        if (is_stale(&solids, point, spacing)) solids.distance = nb_solids_distance(scene, point) / spacing;
        double to_solids = solids.distance;
        if (shape.distance > TOLERANCE && to_solids >= TOLERANCE) continue;
        double to_shapes = index > 0 ? nb_regions_distance(scene, index, point) / spacing : 1;
        if (to_solids < TOLERANCE) {
            left_out->in_solids += !nb_water_of(scene)->floods[index].wet;
        } else if (to_shapes < -0.5 ||
                   (index > 0 && nb_bins_visit(filling->earlier, point, NULL, NULL) > 0)) {
            left_out->in_groups++;
        } else {
            NB_TRY(nb_require_in_domain(&scene->space, point, what, error));
            NB_TRY(nb_points_add(points, point, NULL, error));
            continue;
        }
        double inside = -fmin(to_solids, to_shapes);
        if (inside < 1 && !runs_between_rows(lattice, inside, spacing))
            NB_TRY(nb_points_add(&left_out->cuts, point, NULL, error));
    }
    return NB_OK;
}

static NbSlice own_sites(const NbScene *scene, const Lattice *lattice) {
    return nb_slice_of(scene->ranks, (uint64_t)(lattice->rows[0] * lattice->rows[1] * lattice->rows[2]));
}

static NbStatus add_points(NbScene *scene, size_t index, Lattice *lattice, const NbBins *earlier,
                           NbError *error) {
    NbSlice sites = own_sites(scene, lattice);
    size_t jobs = nb_point_jobs(sites.count);
    Filling filling = {scene, index, lattice, earlier, sites, calloc(jobs + 1, sizeof(LeftOut))};
    if (!filling.left_out) return nb_fail_memory(error);
    NbStatus status = nb_points_make(&scene->points[NB_MOBILE], jobs, fill_sites, &filling, error);
    for (LeftOut *some = filling.left_out; some < filling.left_out + jobs; some++) {
        lattice->in_solids += some->in_solids;
        lattice->in_groups += some->in_groups;
        if (status == NB_OK)
            status = nb_points_append(&nb_water_of(scene)->cuts, some->cuts.items, some->cuts.count, error);
        nb_points_free(&some->cuts);
    }
    free(filling.left_out);
    return status;
}

static void outline_sites(const Lattice *lattice, NbSlice sites, NbOutline *outline) {
    outline->count = sites.count > 0;
    if (sites.count == 0) return;
    int64_t first[3], last[3];
    find_row(lattice, sites.first, first);
    find_row(lattice, sites.first + sites.count - 1, last);
    for (int axis = 1; axis >= 0; axis--) {
        if (first[axis + 1] == last[axis + 1]) continue;
        first[axis] = 0;
        last[axis] = lattice->rows[axis] - 1;
    }
    locate(lattice, first, outline->boxes[0].min);
    locate(lattice, last, outline->boxes[0].max);
}

/* A rank that is alone keeps all the points binned from one group to the next. */
static NbStatus bin_earlier_points(NbScene *scene, const Lattice *lattice, NbBins *bins, NbError *error) {
    const NbPoints *points = &scene->points[NB_MOBILE];
    double clearance = PARTICLE_CLEARANCE * scene->scale.spacing;
    if (!scene->ranks) {
        if (!bins->space) nb_bins_start(bins, &scene->space, clearance);
        return nb_bins_extend(bins, points->items, points->count, error);
    }
    NbOutline outline;
    outline_sites(lattice, own_sites(scene, lattice), &outline);
    NbNearby near = {0};
    nb_bins_free(bins);
    NbStatus status = nb_nearby_create(&near, scene, points, &outline, clearance, error);
    if (status == NB_OK)
        status = nb_bins_create(bins, &scene->space, clearance, near.points.items, near.points.count, error);
    nb_nearby_free(&near);
    return status;
}

static void note_left_out(NbScene *scene, const char *label, int64_t count, const char *what) {
    if (count == 0) return;
    nb_text_add(&scene->notes, "%s: left out %" PRId64 " particles that would overlap %s\n", label, count,
                what);
}

NbStatus nb_lattice_fill(NbScene *scene, size_t index, NbError *error) {
    const NbGroup *group = (const NbGroup *)scene->groups.items + index;
    const NbPoints *points = &scene->points[NB_MOBILE];
    NbShortText label = nb_item_label("particles", index, group->name);
    const NbRegion *region = &scene->regions[index];
    Lattice lattice = {region->piece, nb_region_is_box(region)};
    size_t before = points->count;
    if (nb_lattice_count(scene, &lattice.region) > 0) {
        lay_out(scene, label.text, &nb_water_of(scene)->floods[index], &lattice);
        NbBins *earlier = &nb_water_of(scene)->placed;
        NB_TRY(bin_earlier_points(scene, &lattice, earlier, error));
        NB_TRY(add_points(scene, index, &lattice, earlier, error));
    }
    int64_t counts[] = {lattice.in_solids, lattice.in_groups, (int64_t)(points->count - before)};
    NB_TRY(nb_ranks_sum(scene->ranks, counts, NB_COUNT(counts), error));
    note_left_out(scene, label.text, counts[0], "a solid");
    note_left_out(scene, label.text, counts[1], "an earlier group");
    if (counts[0] + counts[1] + counts[2] > 0) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "particles.%zu.shape is too thin to hold a particle at model.spacing %g; lower the spacing or "
        "enlarge the shape",
        index, scene->scale.spacing);
}
