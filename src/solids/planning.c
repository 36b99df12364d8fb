#include "solids/planning.h"

#include "scene/module.h"
#include "solids/carried.h"
#include "solids/elastic/planning.h"
#include "solids/elastic/snapshots.h"
#include "solids/rigid.h"

static const NbKey keys[] = {
    {NB_KEY(NbSolidKeys, name, TEXT), .help = "a label for messages and probes"},
    {NB_KEY(NbSolidKeys, shape, VARIANT), .required = true, .variants = nb_shape_tables, .help = "its shape"},
    {NB_KEY(NbSolidKeys, slip, CHOICE), .choices = NB_NAMES("free", "none", "auto"),
     .help = "how the fluid moves along it; by default with the friction that its viscosity implies"},
    {NB_KEY(NbSolidKeys, drag, NUMBER), .min = 0, .max = 1,
     .help = "or its friction: the stress on it, over density times speed squared"},
    {NB_KEY(NbSolidKeys, manning, NUMBER), .min = 0, .above_min = true, .max = 0.5, .unit = "s/m^(1/3)",
     .help = "or its roughness, as Manning's n"},
    {NB_KEY(NbSolidKeys, temperature, NUMBER), NB_TEMPERATURE,
     .help = "that it is held at; by default it is insulated"},
    {NB_KEY(NbSolidKeys, contact_angle, NUMBER), .min = 0, .max = 180, .unit = "degrees",
     .help = "at which a surface with tension meets it, through the denser fluid; by default 90"},
    {NB_KEY(NbSolidKeys, motion, VARIANT), .variants = nb_motion_tables, .help = "how it moves"},
    {NB_KEY(NbSolidKeys, inside, FLAG), .preset = "false",
     .help = "for agents: they stay inside its shape, and not outside"},
    {NB_KEY(NbSolidKeys, friction, NUMBER), .min = 0, .max = 100,
     .help = "Coulomb's coefficient, where a free solid touches"},
    {NB_KEY(NbSolidKeys, restitution, NUMBER), .min = 0, .max = 1,
     .help = "the share of its speed that a free solid bounces back with"},
    {NB_KEY(NbSolidKeys, free, FLAG), .preset = "false",
     .help = "whether gravity, the fluid and other solids move it"},
    {NB_KEY(NbSolidKeys, density, NUMBER), .min = 1e-9, .max = 1e9, .unit = "kg/m^3",
     .help = "of a free or an elastic solid"},
    {NB_KEY(NbSolidKeys, mass, NUMBER), .min = 1e-30, .max = NB_LARGEST, .unit = "kg",
     .help = "or its mass; in 2D, for a meter"},
    {NB_KEY(NbSolidKeys, center_of_mass, VECTOR), NB_ANY_SIGN, .help = "by default the middle of its volume"},
    {NB_KEY(NbSolidKeys, inertia, NUMBERS), NB_ANY_SIGN, .unit = "kg m^2",
     .help = "about the center of mass: one number in 2D; in 3D three, or three rows of three"},
    {NB_KEY(NbSolidKeys, velocity, VECTOR), NB_ANY_SIGN, .unit = "m/s", .help = "at the start"},
    {NB_KEY(NbSolidKeys, angular_velocity, ANGLES), NB_ANY_SIGN, .unit = "degrees/s",
     .help = "at the start: a vector along the axis; one number in 2D"},
    {NB_KEY(NbSolidKeys, lock, CHOICE_SET), .choices = NB_NAMES("x", "y", "z", "rx", "ry", "rz", "angle"),
     .help = "the ways in which it may not move"},
    {NB_KEY(NbSolidKeys, elastic, OPTIONAL_OBJECT), .table = &nb_elastic_table,
     .help = "makes it bend and stretch"},
    {0}};

const NbTable nb_solid_table = {NULL, keys, sizeof(NbSolidKeys)};

static NbStatus make_pieces(NbScene *scene, NbSolid *solid, NbError *error) {
    solid->pieces.items = nb_arena_allocate(&scene->arena, NB_MAX_SHAPE_PIECES, sizeof(NbPiece));
    if (!solid->pieces.items) return nb_fail_memory(error);
    solid->pieces.count = nb_body_pieces(&solid->body, solid->pieces.items);
    return NB_OK;
}

static NbStatus choose_material(NbScene *scene, NbSolidKeys *own, NbSolid *solid, NbError *error) {
    /* A surface that slides would do nothing if the fluid slipped. */
    bool slides = solid->motion.keys && solid->motion.keys->in_place;
    bool has_friction = !isnan(own->drag) || !isnan(own->manning);
    if (own->slip == NB_UNSET) own->slip = slides && !has_friction ? NB_SLIP_NONE : NB_SLIP_AUTO;
    if (own->slip == NB_SLIP_AUTO && (has_friction || !scene->model->family->has_wall_particles))
        own->slip = NB_SLIP_FREE;
    static const int materials[] = {
        [NB_SLIP_FREE] = NB_WALL_SLIPS, [NB_SLIP_NONE] = NB_WALL_STICKS, [NB_SLIP_AUTO] = NB_WALL_SMOOTH};
    solid->material = materials[own->slip];
    return scene->model->family->plan_solid(scene, solid, error);
}

/* A message starts with the key at fault. */
static NbStatus make_solid(NbScene *scene, NbSolidKeys *own, const char *label, NbSolid *solid,
                           NbError *error) {
    solid->keys = own;
    NbStatus status = nb_scene_make_body(scene, &own->shape, label, scene->solid_detail, &solid->body, error);
    if (status != NB_OK) nb_error_extend_path(error, "shape");
    NB_TRY(status);
    if (!solid->body.kind->distance)
        return nb_fail(error, NB_BAD_INPUT, "shape.type is fill, which belongs under particles");
    if (solid->body.kind->is_ground && (own->free || own->motion.values))
        return nb_fail(error, NB_BAD_INPUT,
                       "%s is for a solid that moves, and a %s cannot; to shake it, use forces",
                       own->free ? "free" : "motion", solid->body.kind->table.name);
    const NbShell *shell = &solid->body.shell;
    double margin =
        (solid->body.kind->walls || solid->body.sheets ? sqrt(shell->dimensions) * shell->layers + 1 : 0.5) *
        shell->spacing;
    status = nb_motion_create(&solid->motion, &own->motion, &solid->body.bounds, margin,
                              scene->space.dimensions, &scene->arena, error);
    if (status != NB_OK) nb_error_extend_path(error, "motion");
    NB_TRY(status);

    NB_TRY(choose_material(scene, own, solid, error));
    if (own->inside && (solid->body.kind->walls || solid->body.sheets))
        return nb_fail(error, NB_BAD_INPUT, "inside needs a closed shape, and not a tank or an open mesh");
    if (!own->elastic) NB_TRY(nb_rigid_plan(scene, solid, error));
    if (nb_body_is_primitive(&solid->body) && !own->inside) NB_TRY(make_pieces(scene, solid, error));
    if (own->elastic) return nb_elastic_plan(scene, solid, label, error);
    if (solid->pieces.items) return NB_OK;
    /* Less than one row of particles could not hold water back. */
    solid->body.padding = fmax(scene->scale.spacing - solid->body.thickness, 0) / 2;
    solid->slack = scene->model->family->has_wall_particles ? nb_solid_slack(solid) : 0;
    return NB_OK;
}

/* Before there are any to count: the solid's area, taken as the bounding box's, times their depth. */
static double estimate_wall_particles(const NbScene *scene, const NbSolid *solid) {
    NbBox box = solid->body.bounds;
    for (int axis = 0; axis < scene->space.dimensions && !nb_motion_displaces(&solid->motion); axis++) {
        if (scene->space.boundary[axis] == NB_OPEN) continue;
        box.max[axis] = fmin(box.max[axis], box.min[axis] + nb_space_side(&scene->space, axis));
    }
    NbPiece piece = nb_piece_box(&scene->space, box);
    return nb_shell_count(&solid->body.shell, &piece);
}

/* Holds the solid both as it was drawn and as it starts. Walls and land may reach beyond their bounds. */
static NbBox reach_of(const NbSolid *solid) {
    const NbBody *body = &solid->body;
    if (solid->keys->inside || body->kind->is_ground) return nb_box_grown(body->bounds, INFINITY);
    NbBox drawn = nb_box_grown(body->bounds, solid->motion.margin), box = drawn;
    if (solid->elastic && solid->elastic->carried) nb_box_join(&box, &solid->elastic->carried->bounds);
    for (int k = 0; k < 8 && solid->carried; k++) {
        double corner[3];
        nb_box_corner(&drawn, k, corner);
        nb_transform_apply(&solid->start, corner, corner);
        nb_box_include(&box, corner);
    }
    bool wraps = nb_space_periodic(body->space, 0) || nb_space_periodic(body->space, 1) ||
                 nb_space_periodic(body->space, 2);
    return body->kind->walls && wraps ? nb_box_grown(box, INFINITY) : box;
}

static NbStatus index_solids(NbScene *scene, NbError *error) {
    NbBox *boxes = nb_arena_allocate(&scene->arena, scene->solid_count, sizeof *boxes);
    if (!boxes) return nb_fail_memory(error);
    for (size_t k = 0; k < scene->solid_count; k++) boxes[k] = reach_of(&scene->solids[k]);
    return nb_box_tree_build(&scene->solid_tree, &scene->space, boxes, scene->solid_count, &scene->arena,
                             error);
}

void nb_solids_plan(NbScene *scene, NbProblems *problems) {
    NbSolids *all = nb_solids_of(scene);
    double count = 0;
    NbError error;
    all->least_mass_ratio = all->least_pushed_ratio = 1;
    all->elastic_substep = INFINITY;
    scene->solids = nb_arena_allocate(&scene->arena, scene->solid_keys.count, sizeof *scene->solids);
    if (!scene->solids) nb_problems_note(problems, nb_fail_memory(&error), &error);
    while (scene->solids && scene->solid_count < scene->solid_keys.count) {
        size_t index = scene->solid_count++;
        NbSolidKeys *own = (NbSolidKeys *)scene->solid_keys.items + index;
        NbSolid *solid = &scene->solids[index];
        NbStatus status =
            make_solid(scene, own, nb_item_label("solids", index, own->name).text, solid, &error);
        if (status != NB_OK) nb_error_extend_path(&error, "solids.%zu", index);
        if (!nb_problems_note(problems, status, &error)) continue;
        nb_record_report(&solid->motion.record, "solids", index, &scene->notes, &scene->warnings);
        for (size_t k = 0; k < solid->pieces.count; k++)
            count += nb_shell_count(&solid->body.shell, &solid->pieces.items[k]);
        if (!solid->pieces.items) count += estimate_wall_particles(scene, solid);

        scene->driven_speed = fmax(scene->driven_speed, nb_motion_top_speed(&solid->motion));
        all->move |= solid->motion.keys || solid->motion.is_free || solid->elastic;
        all->are_free |= solid->motion.is_free;
        all->stick |= solid->material == NB_WALL_STICKS;
        all->have_meshes |= !solid->pieces.items || solid->elastic;
        all->are_elastic |= solid->elastic != NULL;
        if (solid->elastic) all->elastic_substep = fmin(all->elastic_substep, solid->elastic->substep);
        if (nb_motion_displaces(&solid->motion)) scene->space.solid_travel = NB_SOLID_TRAVEL;
    }
    if (problems->count == 0) {
        nb_carried_plan(scene);
        nb_problems_note(problems, nb_elastics_carry_on(scene, &error), &error);
        nb_problems_note(problems, index_solids(scene, &error), &error);
    }
    if (scene->model->family->has_wall_particles) scene->counts[NB_SOLID] += count;
}
