#include "models/sph/openings/openings.h"

#include "base/limits.h"
#include "scene/group_names.h"

#include <string.h>

enum { NB_MAX_OPENINGS = 64 };

enum { INLET, OUTLET };
enum { UNIFORM, PARABOLIC };

/* Beyond the layers that the water sees, so that it still sees them all when the buffer is at its thinnest.
 */
enum { SPARE_LAYERS = 2 };

static const NbKey keys[] = {
    {NB_KEY(NbOpeningKeys, name, TEXT), .help = "a label for messages and probes"},
    {NB_KEY(NbOpeningKeys, min, VECTOR), .required = true, NB_ANY_SIGN, .help = "the low corner of its face"},
    {NB_KEY(NbOpeningKeys, max, VECTOR), .required = true, NB_ANY_SIGN,
     .help = "the high corner, which is the same along one axis"},
    {NB_KEY(NbOpeningKeys, round, FLAG), .preset = "false",
     .help = "whether it is the ellipse inside that face"},
    {NB_KEY(NbOpeningKeys, velocity, VECTOR), NB_ANY_SIGN, .unit = "m/s",
     .help = "the mean, straight through the face"},
    {NB_KEY(NbOpeningKeys, level, NUMBER), NB_ANY_SIGN, .unit = "m", .help = "that of the water behind it"},
    {NB_KEY(NbOpeningKeys, direction, VECTOR), NB_ANY_SIGN,
     .help =
         "the way the water goes, if there is no velocity; by default in toward the domain's middle, or out"},
    {NB_KEY(NbOpeningKeys, profile, CHOICE), .preset = "\"uniform\"",
     .choices = NB_NAMES("uniform", "parabolic"), .help = "of the velocity"},
    {NB_KEY(NbOpeningKeys, ramp, NUMBER), .preset = "0", NB_NOT_NEGATIVE, .unit = "s",
     .help = "the time in which the velocity rises from nothing"},
    {NB_KEY(NbOpeningKeys, group, TEXT), .allows_index = true,
     .help = "the group that new particles join; by default the first"},
    {0}};

const NbTable *const nb_opening_tables[] = {&(const NbTable){"inlet", keys, sizeof(NbOpeningKeys)},
                                            &(const NbTable){"outlet", keys, sizeof(NbOpeningKeys)}, NULL};

/* Messages here start with the key at fault. */

static NbStatus choose_kind(const NbScene *scene, int type, NbOpening *opening, NbError *error) {
    const NbOpeningKeys *given = opening->keys;
    bool moves = given->velocity.components > 0, has_level = !isnan(given->level);
    const char *conflict = NULL;
    if (type == INLET && !moves && !has_level) conflict = "velocity or level is needed for an inlet";
    if (type == OUTLET && moves && has_level)
        conflict = "level and velocity cannot both hold at an outlet; keep one";
    if (moves && given->direction.components) conflict = "direction follows from the velocity; remove it";
    if (!moves && given->ramp > 0) conflict = "ramp needs a velocity; remove it";
    if (!moves && given->profile != UNIFORM) conflict = "profile needs a velocity; remove it";
    if (given->round && scene->space.dimensions == 2) conflict = "round is for three dimensions; remove it";
    if (given->round && moves && has_level)
        conflict = "level is not for a round face with a velocity, which runs full; remove it";
    if (has_level && !moves && scene->scale.gravity[scene->space.dimensions - 1] >= 0)
        conflict = "level needs model.gravity to point down the last axis";
    if (conflict) return nb_fail(error, NB_BAD_INPUT, "%s", conflict);
    int driven = type == INLET ? NB_OPENING_FEEDS : NB_OPENING_DRAWS;
    opening->device.kind = (uint32_t)(moves ? driven : has_level ? NB_OPENING_LEVEL : NB_OPENING_FREE);
    return NB_OK;
}

/* The face is cut to the domain, or to one period. */
static NbStatus find_face(const NbScene *scene, NbOpening *opening, NbError *error) {
    const NbSpace *space = &scene->space;
    const NbOpeningKeys *given = opening->keys;
    NbBox *face = &opening->face;
    int flat_axes = 0;
    for (int axis = 0; axis < space->dimensions; axis++) {
        double low = given->min.at[axis], high = given->max.at[axis];
        if (fabs(high - low) < 1e-6 * scene->scale.spacing) {
            face->min[axis] = face->max[axis] = low;
            opening->axis = axis;
            flat_axes++;
            continue;
        }
        bool is_cut = !given->round && space->boundary[axis] != NB_OPEN && !nb_space_periodic(space, axis);
        face->min[axis] = is_cut ? fmax(low, space->box.min[axis]) : low;
        face->max[axis] = is_cut ? fmin(high, space->box.max[axis]) : high;
        if (nb_space_periodic(space, axis)) face->max[axis] = fmin(high, low + nb_space_side(space, axis));
        if (face->max[axis] - face->min[axis] >= 0.999 * scene->scale.spacing) continue;
        return nb_fail(error, NB_BAD_INPUT,
                       "max must be a spacing or more above min along %c, within the domain; or the same, "
                       "for the axis that the water goes along",
                       nb_axis_name(axis));
    }
    if (flat_axes != 1)
        return nb_fail(error, NB_BAD_INPUT,
                       "max must equal min along exactly one axis, that which the water goes along");
    if (!nb_space_periodic(space, opening->axis)) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "max equals min along %c, which is periodic; change domain.boundary",
                   nb_axis_name(opening->axis));
}

static NbStatus find_inward(const NbScene *scene, int type, NbOpening *opening, NbError *error) {
    const NbOpeningKeys *given = opening->keys;
    const NbVector *flow = given->velocity.components ? &given->velocity : &given->direction;
    const char *key = flow == &given->velocity ? "velocity" : "direction";
    int axis = opening->axis;
    double middle[3], front[3];
    nb_box_center(&scene->space.box, middle);
    nb_box_center(&opening->face, front);
    opening->inward = front[axis] < middle[axis] ? 1 : -1;
    if (flow->components) {
        if (flow->at[axis] == 0 || nb_length(flow->at) > (1 + 1e-9) * fabs(flow->at[axis]))
            return nb_fail(error, NB_BAD_INPUT,
                           "%s is %s; expected one along %c alone, straight through the face", key,
                           nb_point(flow->at, scene->space.dimensions).text, nb_axis_name(axis));
        opening->inward = (flow->at[axis] > 0) == (type == INLET) ? 1 : -1;
    }
    bool is_inside = nb_space_axis_outside(&scene->space, front) < 0;
    front[axis] += opening->inward * scene->scale.spacing;
    if (!is_inside || nb_space_axis_outside(&scene->space, front) < 0) {
        front[axis] -= 0.9 * opening->inward * scene->scale.spacing;
        return nb_require_in_domain(&scene->space, front, "min and max: the water before the face, at",
                                    error);
    }
    return nb_fail(error, NB_BAD_INPUT, "%s puts the water of this %s outside the domain; turn it round", key,
                   nb_opening_tables[type]->name);
}

/* Rows meet the edges of the face, and the layers make up for that, so that the flow is exact. */
static NbStatus lay_buffer(const NbScene *scene, NbOpening *opening, NbError *error) {
    int dimensions = scene->space.dimensions, up = dimensions - 1;
    double spacing = scene->scale.spacing, level = opening->keys->level, area = 1;
    NbBox *wet = &opening->wet;
    *wet = opening->face;
    if (level < wet->min[up] + 0.999 * spacing)
        return nb_fail(error, NB_BAD_INPUT,
                       "level is %g; expected a spacing or more above the bottom of the face, at %g", level,
                       wet->min[up]);
    if (!opening->keys->round) wet->max[up] = fmin(wet->max[up], level);
    for (int axis = 0; axis < 3; axis++) {
        double side = wet->max[axis] - wet->min[axis];
        opening->rows[axis] = (int64_t)nb_clamp(round(side / spacing), 1, 1e9);
        opening->pitch[axis] = side / (double)opening->rows[axis];
        if (side > 0) area *= opening->pitch[axis];
    }
    double pitch = opening->pitch[opening->axis] = pow(spacing, dimensions) / area;
    opening->rows[opening->axis] =
        (int64_t)ceil((scene->space.radius + SPARE_LAYERS * spacing) / pitch - 1e-6);
    return NB_OK;
}

/* Its speed waits until it is known which columns are open. */
static void describe_for_device(const NbScene *scene, NbOpening *opening) {
    const NbOpeningKeys *given = opening->keys;
    const NbSpace *space = &scene->space;
    NbDeviceOpening *device = &opening->device;
    double center[3], radius = space->radius;
    int up = space->dimensions - 1;
    nb_box_center(&opening->face, center);
    for (int axis = 0; axis < 3; axis++) {
        double side = opening->face.max[axis] - opening->face.min[axis];
        bool has_edges =
            side > 0 && !(nb_space_periodic(space, axis) && side > 0.999 * nb_space_side(space, axis));
        device->center[axis] = nb_space_to_fixed(space, axis, center[axis]);
        device->half_size[axis] = has_edges ? (float)(side / 2 / radius) : INFINITY;
        if (given->profile == UNIFORM) continue;
        double peak =
            axis == up && has_edges && given->level <= opening->face.max[up] ? given->level : center[axis];
        device->peak[axis] = (float)((peak - center[axis]) / radius);
        device->taper[axis] = has_edges ? (float)(radius / (peak - opening->face.min[axis])) : 0;
    }
    device->inward[opening->axis] = (float)opening->inward;
    device->level =
        device->kind == NB_OPENING_LEVEL ? (float)((given->level - center[up]) / radius) : -(float)NB_LARGEST;
    device->ramp = (float)given->ramp;
    device->spacing = (float)(scene->scale.spacing / radius);
    device->depth = (float)((double)opening->rows[opening->axis] * opening->pitch[opening->axis] / radius);
    device->is_round = given->round;
    device->material = opening->sample.material;
}

static NbBox buffer_box(const NbScene *scene, const NbOpening *opening) {
    NbBox box = opening->device.kind == NB_OPENING_FEEDS ? opening->wet : opening->face;
    (opening->inward > 0 ? box.min : box.max)[opening->axis] -=
        opening->inward * opening->device.depth * scene->space.radius;
    return box;
}

static NbStatus refuse_overlap(const NbScene *scene, const NbOpening *opening, NbError *error) {
    NbBox own = buffer_box(scene, opening);
    for (const NbOpening *earlier = nb_openings_of(scene)->items; earlier < opening; earlier++) {
        NbBox other = buffer_box(scene, earlier);
        bool meets = earlier->device.depth > 0;
        for (int axis = 0; axis < scene->space.dimensions; axis++)
            meets &= fmin(own.max[axis], other.max[axis]) - fmax(own.min[axis], other.min[axis]) >
                     0.01 * scene->scale.spacing;
        if (meets)
            return nb_fail(error, NB_BAD_INPUT,
                           "min and max: it overlaps openings.%zu, or the %.2g m behind it do; move one",
                           (size_t)(earlier - nb_openings_of(scene)->items),
                           opening->device.depth * scene->space.radius);
    }
    return NB_OK;
}

static NbStatus choose_sample(NbScene *scene, NbOpening *opening, NbError *error) {
    size_t group = 0;
    /* With no warning, since a group may well be empty until an inlet fills it. */
    if (opening->keys->group && scene->groups.items)
        NB_TRY(nb_find_group(scene, "group", opening->keys->group, NULL, &group, error));
    opening->sample = (NbPoint){.scalar = NAN,
                                .species = (int16_t)group,
                                .holder = (int16_t)(opening - nb_openings_of(scene)->items + 1)};
    if (group < scene->groups.count) opening->sample.material = (int16_t)scene->regions[group].material;
    return NB_OK;
}

static NbStatus plan_opening(NbScene *scene, const NbVariant *item, NbOpening *opening, NbError *error) {
    opening->keys = item->values;
    opening->name = opening->keys->name;
    NB_TRY(choose_kind(scene, item->kind, opening, error));
    NB_TRY(find_face(scene, opening, error));
    NB_TRY(find_inward(scene, item->kind, opening, error));
    NB_TRY(lay_buffer(scene, opening, error));
    NB_TRY(choose_sample(scene, opening, error));
    describe_for_device(scene, opening);
    return refuse_overlap(scene, opening, error);
}

void nb_openings_plan(NbScene *scene, NbProblems *problems) {
    NbError error;
    size_t count = scene->openings.count;
    if (count > NB_MAX_OPENINGS) {
        nb_problems_note(
            problems,
            nb_fail(&error, NB_BAD_INPUT, "openings has %zu items; the limit is %d", count, NB_MAX_OPENINGS),
            &error);
        return;
    }
    nb_openings_of(scene)->items =
        nb_arena_allocate(&scene->arena, count, sizeof *nb_openings_of(scene)->items);
    if (!nb_openings_of(scene)->items) nb_problems_note(problems, nb_fail_memory(&error), &error);
    for (size_t k = 0; nb_openings_of(scene)->items && k < count; k++) {
        NbOpening *opening = &nb_openings_of(scene)->items[nb_openings_of(scene)->count++];
        NbStatus status = plan_opening(scene, (const NbVariant *)scene->openings.items + k, opening, &error);
        if (status != NB_OK) nb_error_extend_path(&error, "openings.%zu", k);
        nb_problems_note(problems, status, &error);
        scene->counts[NB_MOBILE] +=
            (double)opening->rows[0] * (double)opening->rows[1] * (double)opening->rows[2];
        scene->space.overhang =
            fmax(scene->space.overhang, (opening->device.depth + 1) * scene->space.radius);
        nb_water_of(scene)->sets_pressure |= opening->device.kind >= NB_OPENING_LEVEL;
    }
}

const NbOpening *nb_opening_around(const NbScene *scene, const double point[3]) {
    const NbOpenings *all = nb_openings_of(scene);
    for (const NbOpening *opening = all->items; opening < all->items + all->count; opening++) {
        NbBox box = buffer_box(scene, opening);
        double center[3], offset[3], farthest = 0, across = 0;
        nb_box_center(&box, center);
        nb_space_offset(&scene->space, center, point, offset);
        for (int axis = 0; axis < scene->space.dimensions; axis++) {
            double share = 2 * offset[axis] / (box.max[axis] - box.min[axis]);
            farthest = fmax(farthest, fabs(share));
            across += axis == opening->axis ? 0 : share * share;
        }
        if (farthest < 1 + 1e-9 && (!opening->keys->round || across < 1)) return opening;
    }
    return NULL;
}

bool nb_openings_vent(const NbScene *scene) {
    int up = scene->space.dimensions - 1;
    bool vents = false;
    const NbOpenings *all = nb_openings_of(scene);
    for (const NbOpening *opening = all->items; opening < all->items + all->count; opening++)
        vents |= opening->device.kind >= NB_OPENING_LEVEL && !(opening->keys->level >= opening->face.max[up]);
    return vents && nb_length(scene->scale.gravity) > 0;
}
