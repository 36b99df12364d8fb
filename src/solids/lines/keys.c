#include "solids/lines/keys.h"

#include "scene/module.h"
#include "solids/lines/bed.h"
#include "solids/rigid.h"
#include "solids/springs.h"

#include <string.h>

/* Over the line's weight. Doubles could not resolve the stretch of a stiffer one. */
#define MOST_STIFFNESS 1e9

/* In spacings: an end that is no deeper in the bed is meant to be on it. */
#define SHALLOW 0.5

/* In a step of a scene without water, unless the line holds a free solid. */
enum { DRY_SUBSTEPS = 5 };

static const NbKey keys[] = {
    {NB_KEY(NbLineKeys, name, TEXT), .help = "a label for messages and probes"},
    {NB_KEY(NbLineKeys, solid, TEXT), .required = true, .help = "the name of the solid that it holds"},
    {NB_KEY(NbLineKeys, at, VECTOR), NB_ANY_SIGN, .help = "where it is tied to that; by default the center"},
    {NB_KEY(NbLineKeys, to, VECTOR), NB_ANY_SIGN, .help = "where the other end is tied"},
    {NB_KEY(NbLineKeys, to_solid, TEXT), .help = "the name of a solid that the other end rides on"},
    {NB_KEY(NbLineKeys, length, NUMBER), .required = true, .min = 1e-9, .max = 1e9, .unit = "m",
     .help = "without stretch"},
    {NB_KEY(NbLineKeys, mass_per_length, NUMBER), .required = true, .min = 1e-15, .max = 1e9, .unit = "kg/m",
     .help = "in air"},
    {NB_KEY(NbLineKeys, diameter, NUMBER), .required = true, .min = 0, .max = 1e9, .unit = "m",
     .help = "of a rod that displaces as much water"},
    {NB_KEY(NbLineKeys, axial_stiffness, NUMBER), .required = true, NB_POSITIVE, .unit = "N",
     .help = "EA: the tension over the strain"},
    {NB_KEY(NbLineKeys, axial_damping, NUMBER), NB_NOT_NEGATIVE, .unit = "N s",
     .help = "the tension over the rate of strain; by default just enough that no segment rings"},
    {NB_KEY(NbLineKeys, drag, NUMBER), .preset = "1.2", .min = 0, .max = 100,
     .help = "the coefficient for flow across it, on its diameter"},
    {NB_KEY(NbLineKeys, axial_drag, NUMBER), .preset = "0.02", .min = 0, .max = 100,
     .help = "and for flow along it, on its circumference"},
    {NB_KEY(NbLineKeys, added_mass, NUMBER), .preset = "1", .min = 0, .max = 100,
     .help = "across it, over the mass of the water that it displaces"},
    {NB_KEY(NbLineKeys, friction, NUMBER), .preset = "0", .min = 0, .max = 100,
     .help = "Coulomb's coefficient on the bed"},
    {NB_KEY(NbLineKeys, segments, INTEGER), .min = 2, .max = NB_MAX_SEGMENTS,
     .help = "how many it is made of; by default enough for its tension at rest to be within 1%"},
    {0}};

const NbTable nb_line_table = {NULL, keys, sizeof(NbLineKeys)};

/* ---- Planning. A message starts with the key at fault. ---- */

static NbStatus find_solids(NbLine *line, NbError *error) {
    const NbLineKeys *own = line->keys;
    line->ends[1].solid = NB_NO_SOLID;
    NB_TRY(nb_find_rigid_solid(line->scene, "solid", own->solid, &line->ends[0].solid, error));
    if (own->to_solid)
        NB_TRY(nb_find_rigid_solid(line->scene, "to_solid", own->to_solid, &line->ends[1].solid, error));
    if (own->to.components || own->to_solid) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "to is needed: the point where the other end is tied");
}

static NbStatus make_list(NbScene *scene, NbLines *lines, NbError *error) {
    if (!scene->model->family->has_wall_particles)
        return nb_fail(error, NB_BAD_INPUT, "lines need a fluid model; remove them");
    if (scene->lines.count > NB_MAX_LINES)
        return nb_fail(error, NB_BAD_INPUT, "lines has %zu items; the limit is %d", scene->lines.count,
                       NB_MAX_LINES);
    lines->items = nb_arena_allocate(&scene->arena, scene->lines.count, sizeof *lines->items);
    if (!lines->items) return nb_fail_memory(error);
    lines->count = scene->lines.count;
    return NB_OK;
}

void nb_lines_plan(NbScene *scene, NbProblems *problems) {
    NbLines *lines = nb_lines_of(scene);
    NbError error;
    if (scene->lines.count > 0) nb_problems_note(problems, make_list(scene, lines, &error), &error);
    for (size_t k = 0; k < lines->count && !problems->full; k++) {
        lines->items[k] = (NbLine){scene, (const NbLineKeys *)scene->lines.items + k};
        NbStatus status = find_solids(&lines->items[k], &error);
        if (status != NB_OK) nb_error_extend_path(&error, "lines.%zu", k);
        nb_problems_note(problems, status, &error);
    }
}

/* ---- Tying ---- */

static const char *const end_keys[] = {"at", "to"};

static const NbSolid *solid_at(const NbLine *line, int end) {
    return line->ends[end].solid == NB_NO_SOLID ? NULL : &line->scene->solids[line->ends[end].solid];
}

static void find_start(const NbLine *line, int end, double place[3]) {
    const NbSolid *solid = solid_at(line, end);
    memcpy(place, line->ends[end].point, sizeof(double[3]));
    if (solid && solid->carried) nb_transform_apply(&solid->start, place, place);
}

/* A line passes through a body that it holds or is tied inside of, but never through a tank or the land. */
static void choose_point(NbScene *scene, NbLine *line, int end, NbVector *given) {
    const NbSolid *solid = solid_at(line, end);
    if (solid && !given->components) memcpy(given->at, solid->motion.center, sizeof given->at);
    given->components = scene->space.dimensions;
    memcpy(line->ends[end].point, given->at, sizeof given->at);
    line->crossed[end] = NB_NO_SOLID;
    if (!solid || solid->body.kind->walls || solid->body.kind->is_ground) return;
    nb_warn_if_off_solid(scene, solid, given->at, nb_line_label(line).text, end_keys[end]);
    if (end == 0 || nb_solid_distance(solid, given->at) < -SHALLOW * scene->scale.spacing)
        line->crossed[end] = line->ends[end].solid;
}

static NbStatus lift_onto_bed(NbScene *scene, NbLine *line, int end, NbError *error) {
    enum { ROUNDS = 8 };
    int dimensions = scene->space.dimensions;
    double place[3], normal[3], spacing = scene->scale.spacing, *point = line->ends[end].point;
    find_start(line, end, place);
    NbNearestItem bed = nb_bed_nearest(&(NbBed){line}, place, 0);
    if (bed.distance > -1e-6 * spacing) return NB_OK;
    NbShortText given = nb_point(point, dimensions), inside = {"a reflecting face of the domain"};
    if (bed.item != NB_NO_SOLID)
        inside = nb_item_label("solids", bed.item, scene->solids[bed.item].keys->name);
    nb_add_scaled(place, 1e-3 * spacing, line->up, place); /* onto the upper side of a plate */
    for (int round = 0; round < ROUNDS; round++) {
        nb_bed_normal(&(NbBed){line}, place, normal);
        nb_add_scaled(place, -nb_bed_nearest(&(NbBed){line}, place, 0).distance, normal, place);
    }
    const NbSolid *solid = solid_at(line, end);
    if (solid && solid->carried) nb_transform_undo(&solid->start, place, place);
    NbShortText lifted = nb_rounded_point(place, dimensions, spacing / 1000);
    if (bed.distance < -SHALLOW * spacing) {
        return nb_fail(error, NB_BAD_INPUT, "%s is %s, which is %.3g m deep in %s; move it out, as to %s%s",
                       end_keys[end], given.text, -bed.distance, inside.text, lifted.text,
                       end && !solid && bed.item != NB_NO_SOLID ? ", or name an anchor block as to_solid"
                                                                : "");
    }
    memcpy(point, place, sizeof place);
    if (bed.distance < -0.01 * spacing)
        nb_text_add(&scene->notes, "%s: %s is just inside %s, so the line is tied at %s\n",
                    nb_line_label(line).text, end_keys[end], inside.text, lifted.text);
    return NB_OK;
}

static void limit_stiffness(NbScene *scene, NbLine *line) {
    line->axial_stiffness = fmin(line->keys->axial_stiffness, MOST_STIFFNESS * nb_line_weight(line->keys));
    if (line->axial_stiffness < line->keys->axial_stiffness)
        nb_text_add(&scene->notes, "%s: axial_stiffness is taken as %.3g N, which is %g times its weight\n",
                    nb_line_label(line).text, line->axial_stiffness, MOST_STIFFNESS);
}

/* A line that starts stretched may fling its solids, which the sound speed must allow for. */
static void note_speed(NbScene *scene, const NbLine *line, double stretch) {
    double mobility = 0;
    for (int end = 0; end < 2; end++)
        mobility += nb_point_mobility(scene, line->ends[end].solid, line->ends[end].point);
    double speed = stretch * sqrt(line->axial_stiffness / line->keys->length * mobility);
    if (!scene->origins) scene->driven_speed = fmax(scene->driven_speed, speed);
}

/* Without water, only the spacing would set the step, and there may be no speed to derive the sound's from.
 */
static void pace_dry_scene(NbScene *scene, const NbLine *line) {
    double substeps = DRY_SUBSTEPS;
    for (int end = 0; end < 2; end++) {
        if (solid_at(line, end) && solid_at(line, end)->motion.is_free) substeps = 1;
    }
    scene->longest_step = fmin(scene->longest_step, substeps * nb_line_longest_substep(line->keys));
    scene->driven_speed = fmax(scene->driven_speed, 0.1 * sqrt(NB_LINE_GRAVITY * scene->scale.spacing));
}

NbStatus nb_line_check_reach(const NbLine *line, NbError *error) {
    double distance = nb_length(line->held[0].place), length = line->keys->length, at[3];
    if (distance <= (1 + NB_MOST_PRESTRETCH) * length) return NB_OK;
    int dimensions = line->scene->space.dimensions;
    double grain = line->scene->scale.spacing / 1000;
    find_start(line, 0, at);
    return nb_fail(error, NB_BAD_INPUT,
                   "length is %g m, too short to reach from %s to %s, which are %.4g m apart; lengthen "
                   "it. A taut line may start stretched by %g%% at most",
                   length, nb_rounded_point(at, dimensions, grain).text,
                   nb_rounded_point(line->origin, dimensions, grain).text, distance,
                   100 * NB_MOST_PRESTRETCH);
}

static NbStatus tie(NbScene *scene, NbLine *line, NbLineKeys *own, NbError *error) {
    line->segments = NB_USUAL_SEGMENTS; /* for now, to give the bed its scales */
    nb_subtract(line->up, scene->scale.gravity, line->up);
    nb_normalize(line->up);
    choose_point(scene, line, 0, &own->at);
    choose_point(scene, line, 1, &own->to);
    for (int end = 0; end < 2; end++) NB_TRY(lift_onto_bed(scene, line, end, error));
    find_start(line, 1, line->origin);
    find_start(line, 0, line->held[0].place);
    nb_subtract(line->held[0].place, line->origin, line->held[0].place);
    /* A run may have stretched it by any amount, so that is judged once it is known not to go on from one. */
    if (!scene->origins) NB_TRY(nb_line_check_reach(line, error));
    limit_stiffness(scene, line);
    note_speed(scene, line, fmax(nb_length(line->held[0].place) - own->length, 0));
    if (scene->counts[NB_MOBILE] == 0 && scene->openings.count == 0) pace_dry_scene(scene, line);
    return NB_OK;
}

NbStatus nb_lines_tie(NbScene *scene, NbError *error) {
    NbLines *lines = nb_lines_of(scene);
    for (size_t k = 0; k < lines->count; k++) {
        NbStatus status = tie(scene, &lines->items[k], (NbLineKeys *)scene->lines.items + k, error);
        if (status != NB_OK) nb_error_extend_path(error, "lines.%zu", k);
        NB_TRY(status);
    }
    return NB_OK;
}
