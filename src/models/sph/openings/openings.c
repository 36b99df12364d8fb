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

/* In spacings. */
enum { LEAST_STRIP = 6 };

static const NbKey keys[] = {
    {NB_KEY(NbOpeningKeys, name, TEXT), .help = "a label for messages and probes"},
    {NB_KEY(NbOpeningKeys, min, VECTOR), .required = true, NB_ANY_SIGN, .help = "the low corner of its face"},
    {NB_KEY(NbOpeningKeys, max, VECTOR), .required = true, NB_ANY_SIGN,
     .help = "the high corner, which is the same along one axis"},
    {NB_KEY(NbOpeningKeys, round, FLAG), .preset = "false",
     .help = "whether it is the ellipse inside that face"},
    {NB_KEY(NbOpeningKeys, velocity, VECTOR), NB_ANY_SIGN, .unit = "m/s",
     .help = "the mean, straight through the face"},
    {NB_KEY(NbOpeningKeys, discharge, NUMBER), NB_POSITIVE, .unit = "m^3/s",
     .help = "in place of a velocity; in 2D, for each meter of width"},
    {NB_KEY(NbOpeningKeys, level, NUMBER), NB_ANY_SIGN, .unit = "m", .help = "that of the water behind it"},
    {NB_KEY(NbOpeningKeys, table, PATH),
     .help = "a CSV file of time and one of discharge, velocity or level"},
    NB_COLUMNS_KEY(NbOpeningKeys),
    {NB_KEY(NbOpeningKeys, direction, VECTOR), NB_ANY_SIGN,
     .help =
         "the way the water goes, if there is no velocity; by default in toward the domain's middle, or out"},
    {NB_KEY(NbOpeningKeys, profile, CHOICE), .preset = "\"uniform\"",
     .choices = NB_NAMES("uniform", "parabolic"), .help = "of the velocity"},
    {NB_KEY(NbOpeningKeys, ramp, NUMBER), .preset = "0", NB_NOT_NEGATIVE, .unit = "s",
     .help = "the time in which the flow rises from nothing"},
    {NB_KEY(NbOpeningKeys, group, TEXT), .allows_index = true,
     .help = "the group that new particles join; by default the first"},
    {0}};

const NbTable *const nb_opening_tables[] = {&(const NbTable){"inlet", keys, sizeof(NbOpeningKeys)},
                                            &(const NbTable){"outlet", keys, sizeof(NbOpeningKeys)}, NULL};

/* Messages here start with the key at fault. */

static NbStatus choose_kind(const NbScene *scene, int type, NbOpening *opening, NbError *error) {
    const NbOpeningKeys *given = opening->keys;
    bool moves = nb_prescribes_flow(&opening->given), has_level = nb_prescribes_level(&opening->given);
    const char *conflict = NULL;
    if (type == INLET && !moves && !has_level)
        conflict = "velocity or level is needed for an inlet, or else a discharge or a table";
    if (type == OUTLET && moves && has_level)
        conflict = "level cannot hold at an outlet with a velocity or a discharge; keep one";
    if (given->velocity.components && given->direction.components)
        conflict = "direction follows from the velocity; remove it";
    if (!moves && given->ramp > 0) conflict = "ramp needs a velocity or a discharge; remove it";
    if (!moves && given->profile != UNIFORM) conflict = "profile needs a velocity or a discharge; remove it";
    if (given->round && scene->space.dimensions == 2) conflict = "round is for three dimensions; remove it";
    if (given->round && moves && has_level)
        conflict = "level is not for a round face with a velocity or a discharge, which runs full; remove it";
    if (has_level && (!moves || given->table) && nb_opening_gravity(scene) <= 0)
        conflict = "level needs model.gravity to point down the last axis";
    if (conflict) return nb_fail(error, NB_BAD_INPUT, "%s", conflict);
    int driven = type == INLET ? NB_OPENING_FEEDS : NB_OPENING_DRAWS;
    opening->device.kind = (uint32_t)(moves ? driven : has_level ? NB_OPENING_LEVEL : NB_OPENING_FREE);
    opening->brings_water = moves ? opening->given.most_rate > 0 : has_level;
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

/* An inlet with a velocity feeds its whole face, as a jet does; and a round one with a discharge is a pipe.
 */
static NbStatus find_wet_part(const NbScene *scene, int type, NbOpening *opening, NbError *error) {
    const NbPrescribed *given = &opening->given;
    int up = scene->space.dimensions - 1;
    bool moves = nb_prescribes_flow(given), is_tabled = given->tabled == NB_GIVEN_LEVEL;
    if (given->highest_level < opening->face.min[up] + 0.999 * scene->scale.spacing)
        return nb_fail(error, NB_BAD_INPUT,
                       "%s %g; expected a spacing or more above the bottom of the face, at %g",
                       is_tabled ? "table has a highest level of" : "level is", given->highest_level,
                       opening->face.min[up]);
    opening->is_upright = opening->axis != up && nb_opening_gravity(scene) > 0;
    opening->follows_stage =
        opening->is_upright && moves && !nb_prescribes_level(given) &&
        (type == OUTLET || (given->rate_kind == NB_GIVEN_DISCHARGE && !opening->keys->round));
    opening->has_surface = given->level <= opening->face.max[up];
    opening->lattice = opening->face;
    if (!opening->keys->round) opening->lattice.max[up] = fmin(opening->face.max[up], given->level);
    if (moves) opening->face = opening->lattice;
    return NB_OK;
}

/* Rows meet the edges of the face, and the layers make up for that, so that the flow is exact. */
static void lay_buffer(const NbScene *scene, NbOpening *opening) {
    int dimensions = scene->space.dimensions;
    double spacing = scene->scale.spacing, area = 1;
    const NbBox *wet = &opening->lattice;
    for (int axis = 0; axis < 3; axis++) {
        double side = wet->max[axis] - wet->min[axis];
        opening->rows[axis] = (int64_t)nb_clamp(round(side / spacing), 1, 1e9);
        opening->pitch[axis] = side / (double)opening->rows[axis];
        if (side > 0) area *= opening->pitch[axis];
    }
    double pitch = opening->pitch[opening->axis] = pow(spacing, dimensions) / area;
    opening->rows[opening->axis] =
        (int64_t)ceil((scene->space.radius + SPARE_LAYERS * spacing) / pitch - 1e-6);
}

float nb_opening_height(const NbScene *scene, const NbOpening *opening, double level) {
    int up = scene->space.dimensions - 1;
    return (float)((level - (opening->face.min[up] + opening->face.max[up]) / 2) / scene->space.radius);
}

/* Under a free surface the peak is there. A stage that is a spacing over the face has drowned it. */
void nb_opening_shape_profile(const NbScene *scene, const NbOpening *opening, double level,
                              NbDeviceOpening *device) {
    int up = scene->space.dimensions - 1;
    double top = opening->face.max[up], spacing = scene->scale.spacing, center[3];
    nb_box_center(&opening->face, center);
    bool has_surface = opening->has_surface ||
                       (isnan(opening->given.level) && !opening->keys->round && level < top + spacing);
    for (int axis = 0; axis < 3 && opening->keys->profile != UNIFORM; axis++) {
        if (isinf(device->half_size[axis])) continue;
        double bottom = opening->face.min[axis];
        double peak = axis == up && has_surface ? fmax(fmin(level, top), bottom + spacing) : center[axis];
        device->peak[axis] = (float)((peak - center[axis]) / scene->space.radius);
        device->taper[axis] = (float)(scene->space.radius / (peak - bottom));
    }
}

/* Strips are about as wide as the water is deep. */
static void lay_lines(const NbScene *scene, NbOpening *opening) {
    NbDeviceOpening *device = &opening->device;
    int up = scene->space.dimensions - 1;
    device->lines = device->strips = 1;
    if (opening->is_upright) device->row_height = (float)(opening->pitch[up] / scene->space.radius);
    if (opening->is_upright && up == 2) {
        int across = nb_opening_across(scene, opening);
        double width = opening->face.max[across] - opening->face.min[across];
        double depth =
            fmax(opening->given.highest_level - opening->face.min[up], LEAST_STRIP * scene->scale.spacing);
        device->lines = (uint32_t)opening->rows[across];
        device->across[across] = (float)(scene->space.radius / opening->pitch[across]);
        if (device->kind == NB_OPENING_LEVEL)
            device->strips = (uint32_t)nb_clamp(round(width / depth), 1, NB_MOST_STRIPS);
    }
    device->first_line = (uint32_t)nb_openings_of(scene)->line_count;
    nb_openings_of(scene)->line_count += device->lines;
}

/* A flow's speed waits until it is known which columns are open. */
static void describe_for_device(const NbScene *scene, NbOpening *opening) {
    const NbSpace *space = &scene->space;
    NbDeviceOpening *device = &opening->device;
    double center[3], radius = space->radius;
    nb_box_center(&opening->face, center);
    for (int axis = 0; axis < 3; axis++) {
        double side = opening->face.max[axis] - opening->face.min[axis];
        bool has_edges =
            side > 0 && !(nb_space_periodic(space, axis) && side > 0.999 * nb_space_side(space, axis));
        device->center[axis] = nb_space_to_fixed(space, axis, center[axis]);
        device->half_size[axis] = has_edges ? (float)(side / 2 / radius) : INFINITY;
    }
    device->inward[opening->axis] = (float)opening->inward;
    for (size_t k = 0; k < NB_MOST_STRIPS; k++)
        device->levels[k] = device->kind == NB_OPENING_LEVEL
                                ? nb_opening_height(scene, opening, nb_prescribed_level(&opening->given, 0))
                                : -(float)NB_LARGEST;
    device->ramp = (float)opening->keys->ramp;
    device->spacing = (float)(scene->scale.spacing / radius);
    device->depth = (float)((double)opening->rows[opening->axis] * opening->pitch[opening->axis] / radius);
    device->is_round = opening->keys->round;
    device->material = opening->sample.material;
    lay_lines(scene, opening);
}

NbBox nb_opening_buffer(const NbScene *scene, const NbOpening *opening) {
    NbBox box = opening->face;
    (opening->inward > 0 ? box.min : box.max)[opening->axis] -=
        opening->inward * opening->device.depth * scene->space.radius;
    return box;
}

static NbStatus refuse_overlap(const NbScene *scene, const NbOpening *opening, NbError *error) {
    NbBox own = nb_opening_buffer(scene, opening);
    for (const NbOpening *earlier = nb_openings_of(scene)->items; earlier < opening; earlier++) {
        NbBox other = nb_opening_buffer(scene, earlier);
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
    NB_TRY(nb_prescribed_read(&opening->given, opening->keys, item->kind == INLET, scene, error));
    NB_TRY(choose_kind(scene, item->kind, opening, error));
    NB_TRY(find_face(scene, opening, error));
    NB_TRY(find_inward(scene, item->kind, opening, error));
    NB_TRY(find_wet_part(scene, item->kind, opening, error));
    lay_buffer(scene, opening);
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
        nb_record_report(&opening->given.record, "openings", k, &scene->notes, &scene->warnings);
        scene->counts[NB_MOBILE] +=
            (double)opening->rows[0] * (double)opening->rows[1] * (double)opening->rows[2];
        scene->space.overhang = fmax(
            scene->space.overhang, (opening->device.depth + 1) * scene->space.radius + scene->scale.spacing);
    }
}

NbShortText nb_opening_label(const NbScene *scene, const NbOpening *opening) {
    return nb_item_label("openings", (size_t)(opening - nb_openings_of(scene)->items), opening->name);
}

bool nb_opening_encloses(const NbScene *scene, const NbOpening *opening, const double point[3],
                         double margin) {
    NbBox box = nb_opening_buffer(scene, opening);
    double center[3], offset[3], farthest = 0, across = 0;
    nb_box_center(&box, center);
    nb_space_offset(&scene->space, center, point, offset);
    for (int axis = 0; axis < scene->space.dimensions; axis++) {
        bool is_forward = axis == opening->axis && offset[axis] * opening->inward > 0;
        double share = offset[axis] / ((box.max[axis] - box.min[axis]) / 2 + (is_forward ? 0 : margin));
        farthest = fmax(farthest, fabs(share));
        across += axis == opening->axis ? 0 : share * share;
    }
    return farthest < 1 + 1e-9 && (!opening->keys->round || across < 1);
}

const NbOpening *nb_opening_around(const NbScene *scene, const double point[3]) {
    const NbOpenings *all = nb_openings_of(scene);
    for (const NbOpening *opening = all->items; opening < all->items + all->count; opening++) {
        if (nb_opening_encloses(scene, opening, point, 0)) return opening;
    }
    return NULL;
}

bool nb_openings_vent(const NbScene *scene) {
    int up = scene->space.dimensions - 1;
    bool vents = false;
    const NbOpenings *all = nb_openings_of(scene);
    for (const NbOpening *opening = all->items; opening < all->items + all->count; opening++)
        vents |= opening->device.kind >= NB_OPENING_LEVEL &&
                 !(opening->given.lowest_level >= opening->face.max[up]);
    return vents && nb_length(scene->scale.gravity) > 0;
}
