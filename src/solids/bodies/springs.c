#include "solids/bodies/springs.h"

#include <string.h>

NbPull nb_spring_pull(const NbBodies *bodies, size_t index) {
    const NbSpring *spring = (const NbSpring *)bodies->scene->springs.items + index;
    NbPull pull;
    double velocities[2][3];
    for (int end = 0; end < 2; end++) {
        memcpy(pull.ends[end], end ? spring->to.at : spring->at.at, sizeof pull.ends[end]);
        if (spring->ends[end] != NB_NO_SOLID) {
            NbTransform pose = nb_bodies_pose(bodies, spring->ends[end], bodies->time);
            nb_transform_apply(&pose, pull.ends[end], pull.ends[end]);
        }
        nb_bodies_point_velocity(bodies, spring->ends[end], pull.ends[end], -bodies->last_dt,
                                 velocities[end]);
    }
    nb_subtract(pull.ends[1], pull.ends[0], pull.direction);
    double stretch = nb_normalize(pull.direction) - spring->length;
    double rate = nb_dot(velocities[1], pull.direction) - nb_dot(velocities[0], pull.direction);
    pull.tension = spring->stiffness * stretch + spring->damping * rate;
    if (spring->slack && (stretch < 0 || pull.tension < 0)) pull.tension = 0;
    return pull;
}

/* All are measured before any pulls, so that their order does not matter. */
void nb_springs_kick(NbBodies *bodies, double dt) {
    NbList springs = bodies->scene->springs;
    for (size_t k = 0; k < springs.count; k++) bodies->pulls[k] = nb_spring_pull(bodies, k);
    for (size_t k = 0; k < 2 * springs.count; k++) {
        const NbPull *pull = &bodies->pulls[k / 2];
        size_t solid = ((const NbSpring *)springs.items)[k / 2].ends[k % 2];
        if (!nb_bodies_is_loose(bodies, solid)) continue;
        double impulse[3] = {0}, arm[3], angular[3];
        nb_add_scaled(impulse, (k % 2 ? -dt : dt) * pull->tension, pull->direction, impulse);
        nb_subtract(pull->ends[k % 2], bodies->states[solid].center, arm);
        nb_cross(arm, impulse, angular);
        nb_bodies_push(bodies, solid, impulse, angular);
    }
}
