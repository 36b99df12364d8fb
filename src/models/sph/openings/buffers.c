#include "models/sph/openings/buffers.h"

#include "scene/bins.h"
#include "scene/shares.h"

#include <string.h>

/* In spacings. */
#define WATER_IN_REACH 0.9
#define NARROW 3.9

static NbShortText label_of(const NbScene *scene, const NbOpening *opening) {
    return nb_item_label("openings", (size_t)(opening - nb_openings_of(scene)->items), opening->name);
}

/* Where the first water before the face is, in line with a point. */
static void find_front(const NbScene *scene, const NbOpening *opening, const double point[3],
                       double front[3]) {
    memcpy(front, point, 3 * sizeof *front);
    front[opening->axis] = opening->face.min[opening->axis] + opening->inward * scene->scale.spacing / 2;
}

/* A free solid may well start before an opening, and drift off. */
static const NbSolid *blocker_at(const NbScene *scene, const double front[3]) {
    const NbSolid *solid = nb_solid_around(scene, front);
    return solid && !solid->motion.is_free ? solid : NULL;
}

/* ---- Making room ---- */

static NbStatus refuse_intruder(const NbScene *scene, const NbOpening *opening, int set, size_t index,
                                NbError *error) {
    const char *name = set == NB_SOLID ? scene->solids[index].keys->name
                                       : ((const NbGroup *)scene->groups.items)[index].name;
    return nb_fail(error, NB_BAD_INPUT,
                   "%s needs the %.2g m behind its face, but %s, which %s, is there; move one",
                   label_of(scene, opening).text, opening->device.depth * scene->space.radius,
                   nb_item_label(set == NB_SOLID ? "solids" : "particles", index, name).text,
                   set == NB_SOLID ? "moves" : "lists its particles");
}

static NbStatus clear_set(NbScene *scene, int set, NbError *error) {
    NbPoints *points = &scene->points[set];
    size_t kept = 0;
    for (size_t k = 0; k < points->count; k++) {
        const NbPoint *point = &points->items[k];
        const NbOpening *opening = nb_opening_around(scene, point->position);
        double front[3];
        if (opening) find_front(scene, opening, point->position, front);
        if (!opening || (set == NB_SOLID && blocker_at(scene, front))) {
            points->items[kept++] = *point;
        } else if (set == NB_SOLID
                       ? nb_motion_displaces(&scene->solids[point->species].motion)
                       : nb_group_is_listed((const NbGroup *)scene->groups.items + point->species)) {
            return refuse_intruder(scene, opening, set, (size_t)point->species, error);
        }
    }
    int64_t left_out = set == NB_MOBILE ? (int64_t)(points->count - kept) : 0;
    points->count = kept;
    NB_TRY(nb_ranks_sum(scene->ranks, &left_out, 1, error));
    if (left_out > 0)
        nb_text_add(&scene->notes, "left out %zu particles that would be behind an opening\n",
                    (size_t)left_out);
    return NB_OK;
}

NbStatus nb_buffers_clear(NbScene *scene, NbError *error) {
    for (int set = 0; set < NB_SET_COUNT && nb_openings_of(scene)->count > 0; set++)
        NB_TRY(clear_set(scene, set, error));
    return NB_OK;
}

/* ---- Filling ---- */

static size_t column_count(const NbOpening *opening) {
    return (size_t)(opening->rows[(opening->axis + 1) % 3] * opening->rows[(opening->axis + 2) % 3]);
}

/* Gives whether the column is within the face, which a round one may not be. */
static bool find_column(const NbScene *scene, const NbOpening *opening, size_t column, double front[3]) {
    int first = (opening->axis + 1) % 3, second = (opening->axis + 2) % 3;
    int64_t at[3] = {0};
    at[first] = (int64_t)column % opening->rows[first];
    at[second] = (int64_t)column / opening->rows[first];
    double behind[3];
    for (int axis = 0; axis < 3; axis++)
        behind[axis] = opening->wet.min[axis] + ((double)at[axis] + 0.5) * opening->pitch[axis];
    behind[opening->axis] = opening->face.min[opening->axis] - opening->inward * scene->scale.spacing;
    find_front(scene, opening, behind, front);
    return nb_opening_around(scene, behind) == opening &&
           !(front[scene->space.dimensions - 1] > opening->keys->level);
}

/* As opening_speed in kernels/models/sph/crossing.cl. */
static double profile_at(const NbScene *scene, const NbOpening *opening, const double point[3]) {
    const NbDeviceOpening *device = &opening->device;
    double center[3], product = 1, rest = 1;
    nb_box_center(&opening->face, center);
    for (int axis = 0; axis < 3; axis++) {
        double off =
            ((point[axis] - center[axis]) / scene->space.radius - device->peak[axis]) * device->taper[axis];
        product *= 1 - off * off;
        rest -= off * off;
    }
    return device->is_round ? rest : product;
}

static void describe(NbScene *scene, const NbOpening *opening, double area) {
    int dimensions = scene->space.dimensions;
    nb_text_add(&scene->notes, "%s faces %c%c, with %.4g %s open", label_of(scene, opening).text,
                opening->inward > 0 ? '+' : '-', nb_axis_name(opening->axis), area,
                dimensions == 3 ? "m^2" : "m");
    if (opening->flow != 0)
        nb_text_add(&scene->notes, ", and %s %.4g m^%d/s", opening->flow > 0 ? "feeds" : "draws",
                    fabs(opening->flow), dimensions);
    nb_text_add(&scene->notes, "\n");
    double top = scene->space.box.max[dimensions - 1];
    if (opening->device.kind == NB_OPENING_LEVEL && opening->keys->level > top &&
        !nb_water_of(scene)->is_sealed)
        nb_text_add(&scene->warnings,
                    "%s: its level, %g, is above the domain, which ends at %g; check its unit\n",
                    label_of(scene, opening).text, opening->keys->level, top);
}

/* Scales the profile so that the flow is the velocity times the area that is open. */
static NbStatus measure_face(NbScene *scene, NbOpening *opening, NbError *error) {
    const NbSolid *blocker = NULL;
    double columns = 0, open = 0, profile = 0, front[3];
    for (size_t k = 0; k < column_count(opening); k++) {
        if (!find_column(scene, opening, k, front)) continue;
        const NbSolid *solid = blocker_at(scene, front);
        blocker = solid ? solid : blocker;
        columns++;
        open += !solid;
        profile += solid ? 0 : profile_at(scene, opening, front);
    }
    NbShortText label = label_of(scene, opening);
    if (blocker) {
        NbShortText wall = nb_item_label("solids", (size_t)(blocker - scene->solids), blocker->keys->name);
        if (open == 0)
            return nb_fail(error, NB_BAD_INPUT,
                           "%s is inside a wall, %s. Put it on the wall's wet face, where it makes its own "
                           "hole, or check which way it faces",
                           label.text, wall.text);
        nb_text_add(&scene->warnings,
                    "%s: %.0f%% of its face is inside a wall, %s, and lets no water through\n", label.text,
                    100 * (1 - open / columns), wall.text);
    }
    for (int axis = 0; axis < scene->space.dimensions; axis++) {
        double width = (opening->wet.max[axis] - opening->wet.min[axis]) / scene->scale.spacing;
        if (axis != opening->axis && width < NARROW)
            nb_text_add(&scene->warnings,
                        "%s is %.2g spacings across along %c, too few to resolve; water needs about 4\n",
                        label.text, width, nb_axis_name(axis));
    }
    double area_share =
        opening->keys->round ? M_PI / 4 * (double)column_count(opening) / fmax(columns, 1) : 1;
    double speed =
        opening->keys->velocity.at[opening->axis] * opening->inward * area_share * open / fmax(profile, 1e-9);
    opening->device.speed = (float)speed;
    double area = open * area_share * pow(scene->scale.spacing, scene->space.dimensions) /
                  opening->pitch[opening->axis];
    opening->flow = opening->keys->velocity.at[opening->axis] * opening->inward * area;
    opening->area = area;
    describe(scene, opening, area);
    scene->driven_speed = fmax(scene->driven_speed, fabs(speed));
    return NB_OK;
}

/* That which is near an opening. */
typedef struct {
    NbSubset near;
    NbBins bins;
} Water;

static bool is_near_opening(const NbScene *scene, size_t point, const void *unused) {
    (void)unused;
    const NbOpenings *all = nb_openings_of(scene);
    for (const NbOpening *opening = all->items; opening < all->items + all->count; opening++) {
        double center[3], offset[3],
            margin = opening->device.depth * scene->space.radius + 3 * scene->scale.spacing;
        nb_box_center(&opening->face, center);
        nb_space_offset(&scene->space, center, scene->points[NB_MOBILE].items[point].position, offset);
        bool near = true;
        for (int axis = 0; axis < 3; axis++)
            near &= fabs(offset[axis]) < opening->face.max[axis] - center[axis] + margin;
        if (near) return true;
    }
    return false;
}

static void note_found(size_t index, void *found) {
    *(size_t *)found = index;
}

/* A column starts like the water before it, in all that the opening does not prescribe. */
static NbStatus fill_column(NbScene *scene, const NbOpening *opening, const Water *water,
                            const double front[3], NbError *error) {
    NbPoints *points = &scene->points[NB_MOBILE];
    NbPoint point = opening->sample;
    uint32_t kind = opening->device.kind;
    int axis = opening->axis, up = scene->space.dimensions - 1;
    size_t found = 0;
    if (nb_bins_visit(&water->bins, front, note_found, &found) > 0) {
        const NbPoint *before = &water->near.points->items[found];
        point.velocity[axis] = before->velocity[axis];
        point.depth = kind == NB_OPENING_FREE ? 0 : before->depth;
    } else if (kind == NB_OPENING_DRAWS || kind == NB_OPENING_FREE) {
        return NB_OK;
    }
    if (kind < NB_OPENING_LEVEL)
        point.velocity[axis] =
            opening->keys->ramp > 0
                ? 0
                : (float)(opening->inward * opening->device.speed * profile_at(scene, opening, front));
    scene->top_speed = fmax(scene->top_speed, fabsf(point.velocity[axis]));
    memcpy(point.position, front, sizeof point.position);
    for (int64_t layer = 0; layer < opening->rows[axis]; layer++) {
        point.position[axis] =
            opening->face.min[axis] - opening->inward * ((double)layer + 0.5) * opening->pitch[axis];
        if (kind == NB_OPENING_LEVEL)
            point.depth =
                (float)(fmax(opening->keys->level - point.position[up], 0) *
                        nb_water_of(scene)->fluids[point.material].density / nb_sph_keys(scene)->density);
        NB_TRY(nb_points_add(points, point.position, NULL, error));
        points->items[points->count - 1] = point;
        scene->held++;
    }
    return NB_OK;
}

/* Water would be drawn after the buffer's back, where particles then appear in its midst or vanish from it.
 */
static NbStatus refuse_wet_back(const NbScene *scene, const NbOpening *opening, const NbBins *water,
                                const double front[3], NbError *error) {
    double back[3] = {front[0], front[1], front[2]}, depth = opening->device.depth * scene->space.radius;
    back[opening->axis] -= opening->inward * (depth + scene->scale.spacing);
    if (nb_bins_visit(water, back, NULL, NULL) == 0) return NB_OK;
    return nb_fail(
        error, NB_BAD_INPUT,
        "%s has water behind it. Put it on the face of a solid that is a few spacings wider, and %.2g m deep",
        label_of(scene, opening).text, depth + scene->space.radius);
}

static NbStatus fill_buffer(NbScene *scene, NbOpening *opening, const Water *water, NbError *error) {
    NB_TRY(measure_face(scene, opening, error));
    for (size_t k = 0; k < column_count(opening); k++) {
        double front[3];
        if (!find_column(scene, opening, k, front) || blocker_at(scene, front)) continue;
        NB_TRY(refuse_wet_back(scene, opening, &water->bins, front, error));
        NB_TRY(fill_column(scene, opening, water, front, error));
    }
    return NB_OK;
}

static NbStatus check_balance(const NbScene *scene, NbError *error) {
    double in = 0, out = 0;
    for (size_t k = 0; k < nb_openings_of(scene)->count; k++)
        *(nb_openings_of(scene)->items[k].flow > 0 ? &in : &out) +=
            fabs(nb_openings_of(scene)->items[k].flow);
    if (!nb_water_of(scene)->is_sealed || nb_water_of(scene)->sets_pressure || fabs(in - out) <= 0.01 * in)
        return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "openings feed %.4g m^%d/s and draw %.4g, but the vessel is full and sealed. Balance "
                   "them, or add an outlet with no velocity",
                   in, scene->space.dimensions, out);
}

/* In a full vessel, what is fed or drawn must also pass the openings that set no speed. */
static void note_passing_speed(NbScene *scene) {
    double flow = 0, area = 0;
    for (size_t k = 0; k < nb_openings_of(scene)->count; k++) {
        const NbOpening *opening = &nb_openings_of(scene)->items[k];
        flow += opening->flow;
        area += opening->device.kind >= NB_OPENING_LEVEL ? opening->area : 0;
    }
    if (nb_water_of(scene)->is_sealed && area > 0)
        scene->driven_speed = fmax(scene->driven_speed, fabs(flow) / area);
}

NbStatus nb_buffers_fill(NbScene *scene, NbError *error) {
    if (nb_openings_of(scene)->count == 0) return NB_OK;
    Water water = {0};
    NbStatus status = nb_subset_gather(&water.near, scene, is_near_opening, NULL, error);
    if (status == NB_OK)
        status = nb_bins_create(&water.bins, &scene->space, WATER_IN_REACH * scene->scale.spacing,
                                water.near.points->items, water.near.points->count, error);
    for (size_t k = 0; k < nb_openings_of(scene)->count && status == NB_OK; k++)
        status = fill_buffer(scene, &nb_openings_of(scene)->items[k], &water, error);
    nb_bins_free(&water.bins);
    nb_subset_free(&water.near);
    NB_TRY(status);
    note_passing_speed(scene);
    return check_balance(scene, error);
}
