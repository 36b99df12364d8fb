#include "solids/elastic/planning.h"

#include "geometry/mass.h"
#include "scene/module.h"

#include <stdlib.h>

/* In spacings. Under the first, the water on the two sides would act on each other. */
#define THINNEST 2

/* Of the cells at the surface, the most that may be in parts under a spacing thick, such as sharp edges. */
#define MOST_THIN 0.1

/* In spacings: how far a free solid may be drawn into another, and what counts as touching it. */
#define DEEPEST_OVERLAP 0.25

static const NbKey keys[] = {
    {NB_KEY(NbElasticKeys, youngs_modulus, NUMBER), .required = true, .min = 1e-6, .max = 1e13, .unit = "Pa",
     .help = "its stiffness: about 1e7 for rubber, and 2e11 for steel"},
    {NB_KEY(NbElasticKeys, poisson_ratio, NUMBER), .required = true, .min = 0, .max = NB_LARGEST,
     .help = "under 0.5: about 0.3 for a metal, and 0.49 for rubber"},
    {NB_KEY(NbElasticKeys, clamp, VARIANTS), .variants = nb_shape_tables,
     .help = "shapes inside which it is held; with none it is free"},
    {0}};

const NbTable nb_elastic_table = {NULL, keys, sizeof(NbElasticKeys)};

/* ---- Keys ---- */

static const char *first_rigid_key(const NbSolidKeys *own) {
    return own->center_of_mass.components ? "center_of_mass"
           : own->inertia.values          ? "inertia"
           : own->lock                    ? "lock"
           : !isnan(own->restitution)     ? "restitution"
                                          : NULL;
}

static const char *find_conflict(const NbScene *scene, const NbSolid *solid) {
    const NbSolidKeys *own = solid->keys;
    if (!scene->model->family->has_wall_particles) return "elastic is for a fluid model; remove it";
    if (isnan(own->density) && isnan(own->mass)) return "elastic needs the solid's density, or its mass";
    if (!isnan(own->density) && !isnan(own->mass)) return "mass is given, and so is density; keep one";
    if (solid->body.kind->is_ground) return "elastic is for a solid that moves, and land cannot; remove it";
    if (solid->body.sheets) return "elastic needs a closed shape, and the mesh is open; close it";
    if (solid->motion.keys && own->elastic->clamp.count == 0)
        return "motion moves the clamp of an elastic solid, and this has none; add elastic.clamp";
    if (solid->motion.keys && solid->motion.keys->in_place)
        return "motion.in_place is for a rigid solid, and this is elastic; remove it";
    if (nb_motion_makes_waves(&solid->motion) && solid->motion.keys->waves.absorb)
        return "motion.absorb is for a rigid paddle, and this is elastic; remove it";
    return NULL;
}

static NbStatus check_keys(const NbScene *scene, const NbSolid *solid, NbError *error) {
    const char *conflict = find_conflict(scene, solid), *stray = first_rigid_key(solid->keys);
    if (conflict) return nb_fail(error, NB_BAD_INPUT, "%s", conflict);
    if (stray)
        return nb_fail(error, NB_BAD_INPUT, "%s is for a rigid solid, and this is elastic; remove it", stray);
    if (solid->keys->elastic->poisson_ratio < 0.5) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "elastic.poisson_ratio is %g; expected under 0.5, at which nothing could be squeezed. For "
                   "rubber, use 0.49",
                   solid->keys->elastic->poisson_ratio);
}

/* ---- Cells ---- */

static double drawn_distance(const void *solid, const double point[3]) {
    return nb_solid_distance(solid, point);
}

static NbDistanceField shape_of(const NbSolid *solid) {
    return (NbDistanceField){drawn_distance, solid, solid->body.space->dimensions};
}

static NbStatus check_size(const NbScene *scene, const NbSolid *solid, size_t most_cells, NbError *error) {
    NbBulk bulk = nb_body_bulk(&solid->body);
    double spacing = scene->scale.spacing, cells = bulk.volume / pow(spacing, scene->space.dimensions);
    solid->elastic->thickness = bulk.thickness;
    if (!(bulk.volume > 0 && bulk.thickness > 0))
        return nb_fail(error, NB_BAD_INPUT, "shape is empty, and so cannot be elastic");
    if (bulk.thickness < 0.98 * THINNEST * spacing)
        return nb_fail(error, NB_BAD_INPUT,
                       "shape is %.2g spacings thick, too thin to resolve: an elastic solid needs %d, and is "
                       "better with %d; thicken it, or lower model.spacing to %.2g",
                       bulk.thickness / spacing, THINNEST, NB_AMPLE_THICKNESS,
                       bulk.thickness / NB_AMPLE_THICKNESS);
    if (cells <= (double)most_cells) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "shape has %.3g cells, and the limit for all elastic solids is %d; raise model.spacing",
                   cells, NB_MAX_CELLS);
}

static NbStatus check_thin_parts(NbScene *scene, const NbCellMesh *mesh, const char *label, NbError *error) {
    NbThinCells found = nb_cell_mesh_find_thin(mesh);
    if (found.thin == 0) return NB_OK;
    NbShortText where = nb_rounded_point(found.where, scene->space.dimensions, scene->scale.spacing);
    if ((double)found.thin > MOST_THIN * (double)found.surface)
        return nb_fail(error, NB_BAD_INPUT,
                       "shape is under a spacing thick near %s, too thin to resolve; thicken it, or lower "
                       "model.spacing",
                       where.text);
    nb_text_add(&scene->warnings, "%s is under a spacing thick near %s, where water may pass through it\n",
                label, where.text);
    return NB_OK;
}

/* Destroy them whether or not this succeeds. */
static NbStatus make_clamps(NbScene *scene, NbList shapes, const char *label, NbBody *clamps,
                            NbError *error) {
    for (size_t k = 0; k < shapes.count; k++) {
        NbStatus status = nb_scene_make_body(scene, (const NbVariant *)shapes.items + k, label,
                                             scene->solid_detail, &clamps[k], error);
        if (status != NB_OK) nb_error_extend_path(error, "elastic.clamp.%zu", k);
        NB_TRY(status);
        if (!clamps[k].kind->distance || clamps[k].sheets)
            return nb_fail(error, NB_BAD_INPUT, "elastic.clamp.%zu encloses nothing; give a closed shape", k);
    }
    return NB_OK;
}

static NbStatus cut_and_clamp(NbScene *scene, const NbSolid *solid, const NbBody *clamps, size_t most_cells,
                              NbError *error) {
    NbCellMesh *mesh = &solid->elastic->mesh;
    size_t count = solid->keys->elastic->clamp.count;
    int dimensions = scene->space.dimensions;
    NB_TRY(nb_lattice_fit(&mesh->lattice, &solid->body, clamps, count, &scene->arena, error));
    NB_TRY(nb_cell_mesh_fill(mesh, shape_of(solid), scene->scale.spacing, most_cells, &scene->arena, error));
    for (size_t k = 0; k < count; k++) {
        if (nb_cell_mesh_clamp(mesh, &clamps[k]) > 0) continue;
        return nb_fail(
            error, NB_BAD_INPUT,
            "elastic.clamp.%zu touches nothing of the solid, which spans %s to %s; move it onto the "
            "solid, and make it at least a spacing wide",
            k, nb_point(solid->body.bounds.min, dimensions).text,
            nb_point(solid->body.bounds.max, dimensions).text);
    }
    return NB_OK;
}

static NbStatus make_mesh(NbScene *scene, const NbSolid *solid, const char *label, NbError *error) {
    NbList shapes = solid->keys->elastic->clamp;
    NbElastic *elastic = solid->elastic;
    size_t most_cells = NB_MAX_CELLS - nb_solids_of(scene)->cell_count;
    NB_TRY(check_size(scene, solid, most_cells, error));
    NbBody *clamps = calloc(shapes.count + 1, sizeof *clamps);
    if (!clamps) return nb_fail_memory(error);
    NbStatus status = make_clamps(scene, shapes, label, clamps, error);
    if (status == NB_OK) status = cut_and_clamp(scene, solid, clamps, most_cells, error);
    for (size_t k = 0; k < shapes.count; k++) nb_body_destroy(&clamps[k]);
    free(clamps);
    NB_TRY(status);
    NB_TRY(check_thin_parts(scene, &elastic->mesh, label, error));
    nb_solids_of(scene)->cell_count += elastic->mesh.cell_count;
    elastic->is_clamped = shapes.count > 0;
    return nb_discs_lay(&elastic->discs, &elastic->mesh, shape_of(solid), scene->scale.spacing, &scene->arena,
                        error);
}

/* ---- Material and start ---- */

static NbMaterial material_of(const NbSolidKeys *own, double volume) {
    double poisson = own->elastic->poisson_ratio, shear = own->elastic->youngs_modulus / (2 * (1 + poisson));
    return (NbMaterial){isnan(own->density) ? own->mass / volume : own->density, shear,
                        2 * shear * poisson / (1 - 2 * poisson), poisson};
}

/* As frequency_squared in the kernels has it, for the finest cell. */
static double longest_substep(const NbElastic *elastic) {
    const NbLattice *lattice = &elastic->mesh.lattice;
    double sum = 0, most = 0;
    for (int axis = 0; axis < lattice->dimensions; axis++) {
        double squared = 0;
        for (uint32_t row = 0; row < lattice->rows[axis]; row++)
            squared =
                fmax(squared, pow(2 / (lattice->planes[axis][row + 1] - lattice->planes[axis][row]), 2));
        sum += squared;
        most = fmax(most, squared);
    }
    const NbMaterial *material = &elastic->material;
    return NB_SUBSTEP_RADIANS * sqrt(material->density / (material->lame * sum + 2 * material->shear * most));
}

/* It turns about its center of mass. */
static NbStatus give_start(NbScene *scene, const NbSolid *solid, NbError *error) {
    NbElastic *elastic = solid->elastic;
    const NbCellMesh *mesh = &elastic->mesh;
    elastic->start = nb_arena_allocate(&scene->arena, mesh->node_count, sizeof *elastic->start);
    if (!elastic->start) return nb_fail_memory(error);
    NbTransform pose = nb_deformed_pose((NbDeformed){mesh, elastic->start});
    for (size_t k = 0; k < mesh->node_count; k++) {
        double arm[3], swing[3];
        nb_subtract(mesh->nodes[k].rest, pose.from, arm);
        nb_cross(solid->keys->angular_velocity.at, arm, swing);
        if (!mesh->nodes[k].is_held)
            nb_add_scaled(solid->keys->velocity.at, M_PI / 180, swing, elastic->start[k].velocity);
    }
    int dimensions = scene->space.dimensions;
    nb_text_add(&scene->notes, "%s is elastic and %s: %.6g kg%s, centered on %s, in %zu cells\n",
                nb_item_label("solids", (size_t)(solid - scene->solids), solid->keys->name).text,
                elastic->is_clamped ? "clamped" : "free", elastic->material.density * mesh->volume,
                dimensions == 2 ? " a meter" : "",
                nb_rounded_point(pose.from, dimensions, scene->scale.spacing / 1000).text, mesh->cell_count);
    return elastic->is_clamped
               ? NB_OK
               : nb_require_in_domain(&scene->space, pose.from, "shape: its center of mass at", error);
}

NbStatus nb_elastic_plan(NbScene *scene, NbSolid *solid, const char *label, NbError *error) {
    NB_TRY(check_keys(scene, solid, error));
    NbElastic *elastic = solid->elastic = nb_arena_allocate(&scene->arena, 1, sizeof *elastic);
    if (!elastic) return nb_fail_memory(error);
    solid->motion.deforms = true;
    NB_TRY(make_mesh(scene, solid, label, error));
    elastic->material = material_of(solid->keys, elastic->mesh.volume);
    elastic->substep = longest_substep(elastic);
    return give_start(scene, solid, error);
}

/* ---- Other solids ---- */

typedef struct {
    const NbScene *scene;
    const NbSolid *own;
} Others;

static double distance_to_other(const void *user, size_t index, const double point[3]) {
    const Others *others = user;
    const NbSolid *other = &others->scene->solids[index];
    /* It goes by how they are drawn, which says nothing if only one has since moved. */
    bool is_elsewhere =
        nb_motion_displaces(&other->motion) && nb_solid_is_carried(other) != nb_solid_is_carried(others->own);
    return other == others->own || is_elsewhere ? INFINITY : nb_solid_distance(other, point) - other->slack;
}

static NbNearestItem nearest_other(const NbScene *scene, const NbSolid *solid, const double point[3],
                                   double within) {
    return nb_box_tree_nearest(&scene->solid_tree, point, within, distance_to_other, &(Others){scene, solid});
}

/* A clamped solid may be set into a wall, and brush the floor. Pushing a stiff one out would be a blow. */
static NbStatus meet_others(const NbScene *scene, const NbSolid *solid, NbError *error) {
    const NbElastic *elastic = solid->elastic;
    double near = DEEPEST_OVERLAP * scene->scale.spacing, center[3];
    for (NbDisc *disc = elastic->discs.items; disc < elastic->discs.items + elastic->discs.count; disc++) {
        nb_rest_position(&elastic->mesh, disc->center, center);
        NbNearestItem other = nearest_other(scene, solid, center, disc->radius + near);
        if (other.item == SIZE_MAX) continue;
        const NbSolid *touched = &scene->solids[other.item];
        bool both_are_set = elastic->is_clamped && !nb_solid_is_loose(touched),
             is_buried = other.distance < disc->radius - near;
        disc->slides = both_are_set;
        disc->contact_radius = is_buried ? 0 : fmin(disc->radius, other.distance);
        if (!is_buried || both_are_set) continue;
        return nb_fail(error, NB_BAD_INPUT, "%s overlaps %s near %s, and one of them is free; move it clear",
                       nb_item_label("solids", (size_t)(solid - scene->solids), solid->keys->name).text,
                       nb_item_label("solids", other.item, touched->keys->name).text,
                       nb_rounded_point(center, scene->space.dimensions, scene->scale.spacing).text);
    }
    return NB_OK;
}

/* Where it is held inside a wall, two layers of particles would push twice as hard. */
static bool needs_wall_particle(const NbScene *scene, const NbSolid *solid, size_t index) {
    const NbCellMesh *mesh = &solid->elastic->mesh;
    const NbMeshCell *cell = &mesh->cells[index];
    if (cell->depth > (float)solid->body.shell.layers) return false;
    for (int corner = 0; corner < nb_corner_count(mesh); corner++) {
        if (!mesh->nodes[cell->nodes[corner]].is_held) return true;
    }
    double centroid[3];
    nb_rest_position(mesh, nb_cell_centroid(mesh, index), centroid);
    size_t other = nearest_other(scene, solid, centroid, 0).item;
    return other == SIZE_MAX || scene->solids[other].elastic ||
           !nb_motions_agree(solid, &scene->solids[other]);
}

static NbStatus list_lined_cells(NbScene *scene, const NbSolid *solid, NbError *error) {
    NbElastic *elastic = solid->elastic;
    elastic->lined = nb_arena_allocate(&scene->arena, elastic->mesh.cell_count, sizeof *elastic->lined);
    if (!elastic->lined) return nb_fail_memory(error);
    for (size_t k = 0; k < elastic->mesh.cell_count; k++) {
        if (needs_wall_particle(scene, solid, k)) elastic->lined[elastic->lined_count++] = (uint32_t)k;
    }
    return NB_OK;
}

NbStatus nb_elastics_meet_others(NbScene *scene, NbError *error) {
    for (const NbSolid *solid = scene->solids; solid < scene->solids + scene->solid_count; solid++) {
        if (!solid->elastic) continue;
        NB_TRY(meet_others(scene, solid, error));
        NB_TRY(list_lined_cells(scene, solid, error));
    }
    return NB_OK;
}

NbStatus nb_elastic_add_wall_particles(NbScene *scene, const NbSolid *solid, NbError *error) {
    const NbElastic *elastic = solid->elastic;
    const NbCellMesh *mesh = &elastic->mesh;
    NbPoints *points = &scene->points[NB_SOLID];
    NbSlice own = nb_slice_of(scene->ranks, elastic->lined_count);
    double whole = pow(scene->scale.spacing, scene->space.dimensions), position[3];
    for (const uint32_t *cell = elastic->lined + own.first; cell < elastic->lined + own.first + own.count;
         cell++) {
        nb_deformed_position((NbDeformed){mesh, elastic->start}, nb_cell_centroid(mesh, *cell), position);
        NB_TRY(nb_points_add(points, position, NULL, error));
        points->items[points->count - 1].shortfall =
            (float)fmax(1 - nb_cell_volume(mesh, &mesh->cells[*cell]) / whole, 0);
    }
    return NB_OK;
}
