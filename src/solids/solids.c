/* Solids, and the wall particles that stand for them. */
#include "scene/stages.h"

#include "base/names.h"
#include "geometry/wall_particles.h"

enum { SLIP_FREE, SLIP_NONE };

static const NbKey keys[] = {
    {NB_KEY(NbSolidKeys, name, TEXT), .help = "a label for messages and probes"},
    {NB_KEY(NbSolidKeys, shape, VARIANT), .required = true, .variants = nb_shape_tables, .help = "its shape"},
    {NB_KEY(NbSolidKeys, slip, CHOICE), .choices = NB_NAMES("free", "none"),
     .help = "how the fluid moves along it"},
    {NB_KEY(NbSolidKeys, drag, NUMBER), .min = 0, .max = 1,
     .help = "or its friction: the stress on it, over density times speed squared"},
    {NB_KEY(NbSolidKeys, temperature, NUMBER), NB_TEMPERATURE,
     .help = "that it is held at; by default it is insulated"},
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
     .help = "of a free solid"},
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
    {0}};

const NbTable nb_solid_table = {NULL, keys, sizeof(NbSolidKeys)};

static NbStatus make_pieces(NbScene *scene, NbSolid *solid, NbError *error) {
    solid->pieces.items = nb_arena_allocate(&scene->arena, NB_MAX_SHAPE_PIECES, sizeof(NbPiece));
    if (!solid->pieces.items) return nb_fail_memory(error);
    solid->pieces.count = nb_body_pieces(&solid->body, solid->pieces.items);
    return NB_OK;
}

/* It keeps enough thickness for a fill to find it. */
double nb_solid_slack(const NbSolid *solid) {
    const NbBody *body = &solid->body;
    bool is_plate = body->sheets && body->parts.count == 0;
    for (uint32_t sheet = 1; sheet <= body->sheets; sheet++) is_plate &= body->sheet_sides[sheet] == 0;
    double grown = is_plate ? body->shell.spacing / 2 : body->padding;
    return body->cut_count > 0 ? 0 : fmax(grown - 0.05 * body->shell.spacing, 0);
}

static NbStatus choose_material(NbScene *scene, NbSolidKeys *own, NbSolid *solid, NbError *error) {
    /* A surface that slides would do nothing if the fluid slipped. */
    bool slides = solid->motion.keys && solid->motion.keys->in_place;
    if (own->slip == NB_UNSET) own->slip = slides && isnan(own->drag) ? SLIP_NONE : SLIP_FREE;
    solid->material = own->slip == SLIP_NONE ? NB_WALL_STICKS : NB_WALL_SLIPS;
    if (own->slip == SLIP_FREE && !(own->drag > 0)) return NB_OK;
    if (!nb_scene_is_fluid(scene))
        return nb_fail(error, NB_BAD_INPUT, "%s is for fluids; agents slide along a solid",
                       own->slip == SLIP_NONE ? "slip is none, which" : "drag");
    if (isnan(own->drag)) return NB_OK;
    if (own->slip == SLIP_NONE)
        return nb_fail(error, NB_BAD_INPUT,
                       "drag is for a wall that the fluid slips along, and slip is none; keep one");
    NbSceneFacts *facts = &scene->facts;
    int k = 0;
    while (k < facts->drag_count && facts->drags[k] != own->drag) k++;
    if (k == NB_COUNT(facts->drags))
        return nb_fail(error, NB_BAD_INPUT, "drag is one value too many; the limit is %d different ones", k);
    if (k == facts->drag_count) facts->drags[facts->drag_count++] = own->drag;
    solid->material = NB_WALL_FIRST_DRAG + k;
    return NB_OK;
}

/* A message starts with the key at fault. */
static NbStatus make_solid(NbScene *scene, NbSolidKeys *own, const char *label, NbSolid *solid,
                           NbError *error) {
    solid->keys = own;
    NbStatus status =
        nb_scene_make_body(scene, &own->shape, label, nb_scene_solid_detail(scene), &solid->body, error);
    if (status != NB_OK) nb_error_extend_path(error, "shape");
    NB_TRY(status);
    if (!solid->body.kind->distance)
        return nb_fail(error, NB_BAD_INPUT, "shape.type is fill, which belongs under particles");
    if (solid->body.kind->is_ground && (own->free || own->motion.values))
        return nb_fail(error, NB_BAD_INPUT,
                       "%s is for a solid that moves, and a %s cannot; to shake it, use forces",
                       own->free ? "free" : "motion", solid->body.kind->table.name);
    if (own->inside && nb_scene_is_fluid(scene))
        return nb_fail(error, NB_BAD_INPUT,
                       "inside is for agents; for water, use a tank, or subtract the shape from a box");
    if (own->inside && (solid->body.kind->walls || solid->body.sheets))
        return nb_fail(error, NB_BAD_INPUT, "inside needs a closed shape, and not a tank or an open mesh");
    const NbShell *shell = &solid->body.shell;
    double margin =
        (solid->body.kind->walls || solid->body.sheets ? sqrt(shell->dimensions) * shell->layers + 1 : 0.5) *
        shell->spacing;
    status = nb_motion_create(&solid->motion, &own->motion, &solid->body.bounds, margin,
                              scene->space.dimensions, &scene->arena, error);
    if (status != NB_OK) nb_error_extend_path(error, "motion");
    NB_TRY(status);

    NB_TRY(choose_material(scene, own, solid, error));
    NB_TRY(nb_rigid_plan(scene, solid, error));
    if (nb_body_is_primitive(&solid->body) && !own->inside) return make_pieces(scene, solid, error);
    /* Less than one row of particles could not hold water back. */
    solid->body.padding = fmax(scene->scale.spacing - solid->body.thickness, 0) / 2;
    solid->slack = nb_scene_is_fluid(scene) ? nb_solid_slack(solid) : 0;
    return NB_OK;
}

/* Before there is a lining to count: its area, taken as the bounding box's, times its depth. */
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

double nb_solids_plan(NbScene *scene, NbProblems *problems) {
    double count = 0;
    NbError error;
    while (scene->solid_count < scene->solid_keys.count) {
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

        NbSceneFacts *facts = &scene->facts;
        facts->driven_speed = fmax(facts->driven_speed, nb_motion_top_speed(&solid->motion));
        facts->solids_move |= solid->motion.keys || solid->motion.is_free;
        facts->solids_are_free |= solid->motion.is_free;
        facts->solids_stick |= solid->material == NB_WALL_STICKS;
        facts->solids_are_drawn |= !solid->pieces.items;
        facts->has_solids = true;
        if (nb_motion_displaces(&solid->motion)) scene->space.solid_travel = NB_SOLID_TRAVEL;
    }
    if (problems->count == 0) {
        nb_carried_plan(scene);
        nb_problems_note(problems, index_solids(scene, &error), &error);
    }
    /* Agents meet a solid's surface itself, and need no particles in it. */
    return nb_scene_is_fluid(scene) ? count : 0;
}

NbStatus nb_find_solid(const NbScene *scene, const char *key, const char *name, size_t *index,
                       NbError *error) {
    return nb_find_named(scene->solid_keys, sizeof(NbSolidKeys), "solid", key, name, index, error);
}

double nb_solid_distance(const NbSolid *solid, const double point[3]) {
    if (solid->pieces.items) return nb_pieces_distance(solid->pieces, solid->body.space, point);
    return (solid->keys->inside ? -1 : 1) * nb_body_distance(&solid->body, point) + solid->slack;
}

double nb_solid_posed_distance(const NbSolid *solid, const NbTransform *pose, const double point[3]) {
    double drawn[3];
    nb_space_offset(solid->body.space, pose->to, point, drawn);
    nb_add_scaled(pose->to, 1, drawn, drawn);
    nb_transform_undo(pose, drawn, drawn);
    return nb_solid_distance(solid, drawn);
}

double nb_solid_start_distance(const NbSolid *solid, const double point[3]) {
    return solid->carried ? nb_solid_posed_distance(solid, &solid->start, point)
                          : nb_solid_distance(solid, point);
}

static double distance_to_one(const void *solids, size_t index, const double point[3]) {
    return nb_solid_start_distance((const NbSolid *)solids + index, point);
}

double nb_solids_distance(const NbScene *scene, const double point[3]) {
    return nb_box_tree_nearest(&scene->solid_tree, point, INFINITY, distance_to_one, scene->solids).distance;
}

const NbSolid *nb_solid_around(const NbScene *scene, const double point[3]) {
    size_t index = nb_box_tree_nearest(&scene->solid_tree, point, 0, distance_to_one, scene->solids).item;
    return index == SIZE_MAX ? NULL : &scene->solids[index];
}

bool nb_solids_move_alike(const NbSolid *a, const NbSolid *b) {
    if (!nb_motion_displaces(&a->motion) && !nb_motion_displaces(&b->motion)) return true;
    if (!nb_motion_displaces(&a->motion) || !nb_motion_displaces(&b->motion)) return false;
    if (a->motion.is_free || b->motion.is_free) return false;
    if (nb_motion_makes_waves(&a->motion) || nb_motion_makes_waves(&b->motion)) return false;
    /* Compared at times that no period is likely to fall in with. */
    for (int k = 0; k < 32; k++) {
        NbTransform poses[2] = {nb_motion_pose(&a->motion, 1e-3 * pow(1.6, k)),
                                nb_motion_pose(&b->motion, 1e-3 * pow(1.6, k))};
        double ends[2][3];
        for (int n = 0; n < 2; n++) nb_transform_apply(&poses[n], a->body.bounds.min, ends[n]);
        if (nb_distance(ends[0], ends[1]) > 1e-3 * a->body.shell.spacing) return false;
    }
    return true;
}

/* Where solids overlap, two layers of particles would push twice as hard. Plain solids keep theirs, and then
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

/* No cell of a lining reaches farther than two spacings. */
static double distance_to_taken(const void *user, const double point[3]) {
    const NbScene *scene = ((const Claim *)user)->scene;
    return nb_box_tree_nearest(&scene->solid_tree, point, 2 * scene->scale.spacing, distance_if_taken, user)
        .distance;
}

static NbStatus line_pieces(const Claim *claim, NbPoints *points, NbError *error) {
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

NbStatus nb_solids_fill(NbScene *scene, NbError *error) {
    NbPoints *points = &scene->points[NB_SOLID];
    Verdict *verdicts = nb_arena_allocate(&scene->arena, scene->solid_count, sizeof *verdicts);
    if (!verdicts) return nb_fail_memory(error);
    for (size_t index = 0; index < scene->solid_count; index++) {
        const NbSolid *solid = &scene->solids[index];
        Claim claim = {scene, solid, verdicts};
        NbWallFill lining = {&solid->body, nb_motion_displaces(&solid->motion), distance_to_taken, &claim};
        size_t first = points->count;
        NB_TRY(solid->pieces.items ? line_pieces(&claim, points, error)
                                   : nb_wall_particles_add(&lining, points, error));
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
