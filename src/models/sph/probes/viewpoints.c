#include "models/sph/probes/viewpoints.h"

#include <string.h>

/* In spacings: how far from a surface a viewpoint stays, which is within the colliders' margin; and how deep
 * in a wall a gauge may be. */
#define STANDOFF 0.05
#define SHALLOW 0.5
#define NORMAL_STEP 1e-3

/* The least rise of a unit normal that makes a surface a floor or a roof, and no wall. */
#define LEVEL_ENOUGH 0.3

static double distance_if_fixed(const void *solids, size_t index, const double point[3]) {
    const NbSolid *solid = (const NbSolid *)solids + index;
    return nb_motion_displaces(&solid->motion) ? INFINITY : nb_solid_distance(solid, point);
}

double nb_fixed_solids_distance(const NbScene *scene, const double point[3]) {
    return nb_box_tree_nearest(&scene->solid_tree, point, 8 * scene->space.radius, distance_if_fixed,
                               scene->solids)
        .distance;
}

static double distance_at(const void *now, const double point[3]) {
    const NbSolidsNow *solids = now;
    const NbScene *scene = solids->scene;
    double nearest = nb_fixed_solids_distance(scene, point);
    for (size_t k = 0; solids->poses && nb_solids_of(scene)->move && k < scene->solid_count; k++) {
        const NbSolid *solid = &scene->solids[k];
        if (solid->elastic) nearest = fmin(nearest, nb_surface_distance(&solids->surfaces[k], point));
        if (solid->elastic || !nb_motion_displaces(&solid->motion)) continue;
        double arm[3];
        nb_space_offset(&scene->space, solids->poses[k].to, point, arm);
        if (nb_length(arm) - solid->motion.reach < nearest)
            nearest = fmin(nearest, nb_solid_posed_distance(solid, &solids->poses[k], point));
    }
    return nearest;
}

static void normal_at(const NbSolidsNow *solids, const double point[3], double normal[3]) {
    const NbScene *scene = solids->scene;
    nb_central_normal((NbDistanceField){distance_at, solids, scene->space.dimensions},
                      NORMAL_STEP * scene->scale.spacing, point, normal);
    /* In the very middle of a plate, either side will do. */
    if (nb_length(normal) == 0) normal[0] = 1;
}

NbView nb_view_at(NbSolidsNow solids, const double point[3]) {
    enum { ROUNDS = 6 };
    const NbScene *scene = solids.scene;
    double spacing = scene->scale.spacing, radius = scene->space.radius, eye[3], normal[3] = {0};
    int up = scene->space.dimensions - 1;
    NbView view = {.clear = distance_at(&solids, point)};
    if (fabs(view.clear) < radius) normal_at(&solids, point, normal);
    view.is_buried = view.clear < 0 && (view.clear < -SHALLOW * spacing || fabs(normal[up]) > LEVEL_ENOUGH);
    view.has_ground = view.clear < spacing && normal[up] > LEVEL_ENOUGH;
    for (int axis = 0; axis < 3; axis++) view.device.away[axis] = (float)normal[axis];
    memcpy(eye, point, sizeof eye);
    double clear = view.clear;
    for (int round = 0; round < ROUNDS && clear < STANDOFF / 2 * spacing && clear > -radius; round++) {
        normal_at(&solids, eye, normal);
        nb_add_scaled(eye, STANDOFF * spacing - clear, normal, eye);
        clear = distance_at(&solids, eye);
    }
    for (int axis = 0; axis < 3; axis++)
        view.device.shift[axis] = (float)((eye[axis] - point[axis]) / radius);
    view.device.clear = (float)(clear / radius);
    return view;
}

/* A bin that is far from any solid vouches for the next ones. */
void nb_views_of_column(NbSolidsNow solids, const double foot[3], double step, size_t count, NbView *views) {
    const NbSpace *space = &solids.scene->space;
    double point[3] = {foot[0], foot[1], foot[2]}, known = 0;
    for (size_t bin = 0; bin < count; bin++) {
        point[space->dimensions - 1] = foot[space->dimensions - 1] + (double)bin * step;
        if (fabs(known) - step > space->radius) {
            known -= copysign(step, known);
            views[bin] = (NbView){{.clear = (float)(known / space->radius)}, known, known < 0};
        } else {
            views[bin] = nb_view_at(solids, point);
            known = views[bin].clear;
        }
    }
}
