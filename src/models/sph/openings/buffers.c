#include "models/sph/openings/buffers.h"

#include "models/sph/gas/gas.h"
#include "models/sph/openings/casing.h"
#include "models/sph/openings/discharge.h"
#include "models/sph/openings/flows.h"
#include "models/sph/openings/section.h"
#include "scene/bins.h"
#include "scene/shares.h"

#include <string.h>

/* In spacings. */
#define WATER_IN_REACH 0.9

/* ---- Making room ---- */

static NbStatus refuse_intruder(const NbScene *scene, const NbOpening *opening, int set, size_t index,
                                NbError *error) {
    const char *name = set == NB_SOLID ? scene->solids[index].keys->name
                                       : ((const NbGroup *)scene->groups.items)[index].name;
    return nb_fail(error, NB_BAD_INPUT,
                   "%s needs the %.2g m behind its face, but %s, which %s, is there; move one",
                   nb_opening_label(scene, opening).text, opening->device.depth * scene->space.radius,
                   nb_item_label(set == NB_SOLID ? "solids" : "particles", index, name).text,
                   set == NB_SOLID ? "moves" : "lists its particles");
}

static NbStatus clear_set(NbScene *scene, int set, NbError *error) {
    NbPoints *points = &scene->points[set];
    size_t kept = 0;
    for (size_t k = 0; k < points->count; k++) {
        const NbPoint *point = &points->items[k];
        const NbOpening *opening = nb_opening_around(scene, point->position);
        if (!opening && set == NB_MOBILE && nb_casing_around(scene, point->position)) continue;
        if (!opening || (set == NB_SOLID && nb_section_blocker(scene, opening, point->position))) {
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

/* As opening_share in kernels/models/sph/openings/crossing.cl. */
static double profile_at(const NbScene *scene, const NbOpening *opening, const double point[3]) {
    const NbDeviceOpening *device = &opening->device;
    double center[3], product = 1, rest = 1;
    nb_box_center(&opening->face, center);
    for (int axis = 0; axis < 3; axis++) {
        double off =
            ((point[axis] - center[axis]) / scene->space.radius - device->peak[axis]) * device->taper[axis];
        product *= fmax(1 - off * off, 0);
        rest -= off * off;
    }
    return device->is_round ? fmax(rest, 0) : product;
}

/* That which is near an opening. */
typedef struct {
    NbPoints near;
    NbBins bins;
} Water;

static bool is_near(const NbScene *scene, const double position[3]) {
    const NbOpenings *all = nb_openings_of(scene);
    for (const NbOpening *opening = all->items; opening < all->items + all->count; opening++) {
        double center[3], offset[3],
            margin = (opening->device.depth + 2) * scene->space.radius + 2 * scene->scale.spacing;
        nb_box_center(&opening->face, center);
        nb_space_offset(&scene->space, center, position, offset);
        bool near = true;
        for (int axis = 0; axis < 3; axis++)
            near &= fabs(offset[axis]) < opening->face.max[axis] - center[axis] + margin;
        if (near) return true;
    }
    return false;
}

static bool is_near_opening(const NbScene *scene, size_t point, const void *unused) {
    (void)unused;
    return is_near(scene, scene->points[NB_MOBILE].items[point].position);
}

/* A copy, since in a run alone the subset is the scene's own points, which the buffers will join. */
static NbStatus gather_water(NbScene *scene, Water *water, NbError *error) {
    NbSubset subset = {0};
    NbStatus status = nb_subset_gather(&subset, scene, is_near_opening, NULL, error);
    for (size_t k = 0; status == NB_OK && k < subset.points->count; k++) {
        const NbPoint *point = &subset.points->items[k];
        if (is_near(scene, point->position)) status = nb_points_append(&water->near, point, 1, error);
    }
    nb_subset_free(&subset);
    NB_TRY(status);
    return nb_bins_create(&water->bins, &scene->space, WATER_IN_REACH * scene->scale.spacing,
                          water->near.items, water->near.count, error);
}

typedef struct {
    const NbWater *fluids;
    const NbPoint *points, *sample;
    const NbPoint *found, *any; /* of the opening's own phase, and of either */
} Finding;

static void note_found(size_t index, void *user) {
    Finding *finding = user;
    const NbPoint *point = finding->any = &finding->points[index];
    if (nb_point_is_gas(finding->fluids, point) == nb_point_is_gas(finding->fluids, finding->sample))
        finding->found = point;
}

/* The fluid before a column. */
static Finding water_at(const NbScene *scene, const NbOpening *opening, const Water *water,
                        const double front[3]) {
    Finding finding = {nb_water_of(scene), water->near.items, &opening->sample};
    nb_bins_visit(&water->bins, front, note_found, &finding);
    return finding;
}

/* Means over the water just before a face, which are NaN if there is none. */
typedef struct {
    double stage, speed;
} Approach;

static Approach find_approach(const NbScene *scene, const NbOpening *opening, const Water *water) {
    double heads = 0, speeds = 0, count = 0, front[3];
    for (size_t k = 0; k < nb_section_columns(opening); k++) {
        nb_section_front(scene, opening, k, front);
        const NbPoint *before = opening->is_open[k] ? water_at(scene, opening, water, front).found : NULL;
        if (!before) continue;
        heads += before->position[scene->space.dimensions - 1] +
                 before->depth * nb_sph_keys(scene)->density /
                     nb_water_of(scene)->fluids[before->material].density;
        speeds += opening->inward * before->velocity[opening->axis];
        count++;
    }
    return count > 0 ? (Approach){heads / count, speeds / count} : (Approach){NAN, NAN};
}

/* Haste would raise a wave in a flow that is steady already, or belie an inlet's one velocity. */
static bool must_start_gently(const NbOpening *opening, Approach approach) {
    const NbPrescribed *given = &opening->given;
    bool has_one_speed = given->rate_kind == NB_GIVEN_VELOCITY && given->least_rate == given->most_rate &&
                         given->most_rate > 0;
    return has_one_speed || approach.speed * nb_prescribed_rate(given, 0) > 0;
}

static bool starts_under(const NbScene *scene, const NbOpening *opening, size_t column, double level,
                         double front[3]) {
    nb_section_front(scene, opening, column, front);
    return opening->is_open[column] && !(front[scene->space.dimensions - 1] > level);
}

/* Scales the profile so that the columns under the level carry the first flow. Gives that level. */
static double start_flow(const NbScene *scene, NbOpening *opening, const Water *water) {
    Approach approach = find_approach(scene, opening, water);
    /* With no water in its way, it starts where the count of those that enter does not lag. */
    if (isnan(approach.speed)) opening->head_start = (NB_CROSSES_FROM + 0.5) * scene->scale.spacing;
    opening->starts_gently = must_start_gently(opening, approach);
    double stage = fmax(approach.stage, nb_section_foot(opening));
    double level = nb_discharge_aim(scene, opening, 0, stage, &opening->device);
    double shares = 0, front[3];
    for (size_t k = 0; k < nb_section_columns(opening); k++) {
        if (starts_under(scene, opening, k, level, front)) shares += profile_at(scene, opening, front);
    }
    double cell = pow(scene->scale.spacing, scene->space.dimensions) / opening->pitch[opening->axis];
    opening->carrying_area = shares > 0 ? shares * cell : opening->area;
    opening->device.speed = (float)(nb_discharge_at(opening, 0, level) / opening->carrying_area);
    return level;
}

/* A column starts like the water before it, in all that the opening does not prescribe. */
static NbStatus fill_column(NbScene *scene, const NbOpening *opening, const Water *water, double level,
                            const double front[3], NbError *error) {
    NbPoint point = opening->sample;
    uint32_t kind = opening->device.kind;
    int axis = opening->axis, up = scene->space.dimensions - 1;
    Finding finding = water_at(scene, opening, water, front);
    const NbPoint *before = finding.found;
    if (finding.any) point.depth = kind == NB_OPENING_FREE ? 0 : finding.any->depth;
    if (before) {
        point.velocity[axis] = before->velocity[axis];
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
        point.position[axis] = nb_opening_layer(opening, layer) + opening->inward * opening->head_start;
        if (kind == NB_OPENING_LEVEL)
            point.depth =
                (float)(fmax(level - point.position[up], 0) *
                        nb_water_of(scene)->fluids[point.material].density / nb_sph_keys(scene)->density);
        NB_TRY(nb_points_append(&scene->points[NB_MOBILE], &point, 1, error));
        scene->held++;
    }
    return NB_OK;
}

static NbStatus fill_buffer(NbScene *scene, NbOpening *opening, const Water *water, NbError *error) {
    NB_TRY(nb_section_measure(scene, opening, error));
    opening->follows_stage &=
        !nb_is_full_of_liquid(scene) && !nb_point_is_gas(nb_water_of(scene), &opening->sample);
    double level = nb_prescribes_flow(&opening->given) ? start_flow(scene, opening, water)
                                                       : nb_prescribed_level(&opening->given, 0);
    for (size_t k = 0; k < nb_section_columns(opening); k++) {
        double front[3];
        if (starts_under(scene, opening, k, level, front))
            NB_TRY(fill_column(scene, opening, water, level, front, error));
    }
    return nb_casing_fill(scene, opening, &water->near, error);
}

NbStatus nb_buffers_fill(NbScene *scene, NbError *error) {
    if (nb_openings_of(scene)->count == 0) return NB_OK;
    Water water = {0};
    NbStatus status = gather_water(scene, &water, error);
    for (size_t k = 0; k < nb_openings_of(scene)->count && status == NB_OK; k++)
        status = fill_buffer(scene, &nb_openings_of(scene)->items[k], &water, error);
    nb_bins_free(&water.bins);
    nb_points_free(&water.near);
    NB_TRY(status);
    return nb_flows_settle(scene, error);
}
