#include "solids/bodies/bodies.h"

#include "solids/bodies/contacts.h"
#include "solids/carried.h"
#include "solids/joints/joints.h"

#include <string.h>

static NbStatus copy_motions(NbBodies *bodies, NbError *error) {
    const NbScene *scene = bodies->scene;
    bodies->motions = nb_arena_allocate(&bodies->arena, scene->solid_count, sizeof *bodies->motions);
    if (!bodies->motions) return nb_fail_memory(error);
    for (size_t k = 0; k < scene->solid_count; k++) {
        NbMotion *motion = &bodies->motions[k];
        *motion = scene->solids[k].motion;
        if (!motion->stroke) continue;
        motion->knots = nb_arena_allocate(&bodies->arena, 1, sizeof *motion->knots);
        if (!motion->knots) return nb_fail_memory(error);
    }
    return NB_OK;
}

NbStatus nb_bodies_create(NbBodies *bodies, const NbScene *scene, NbError *error) {
    *bodies = (NbBodies){scene};
    NB_TRY(copy_motions(bodies, error));
    if (!nb_solids_of(scene)->are_free) return NB_OK;
    bodies->states = nb_arena_allocate(&bodies->arena, scene->solid_count, sizeof *bodies->states);
    bodies->foreseen = nb_arena_allocate(&bodies->arena, scene->solid_count, sizeof *bodies->foreseen);
    bodies->pulls = nb_arena_allocate(&bodies->arena, scene->springs.count, sizeof *bodies->pulls);
    bodies->leavers = nb_arena_allocate(&bodies->arena, scene->solid_count, sizeof *bodies->leavers);
    if (!bodies->states || !bodies->foreseen || !bodies->pulls || !bodies->leavers)
        return nb_fail_memory(error);
    for (size_t k = 0; k < scene->solid_count; k++) {
        const NbSolid *solid = &scene->solids[k];
        NbBodyState *state = &bodies->states[k];
        NbStartMotion start = nb_solid_start_motion(solid);
        memcpy(state->center, start.center, sizeof state->center);
        memcpy(state->orientation, start.orientation, sizeof state->orientation);
        memcpy(state->velocity, start.velocity, sizeof state->velocity);
        state->angle = start.angle;
        NbMatrix inertia = nb_rigid_inertia_at(&solid->rigid, start.orientation);
        double angular[3];
        nb_matrix_times(&inertia, start.spin, angular);
        nb_bodies_push(bodies, k, (double[3]){0}, angular);
    }
    NB_TRY(nb_contacts_create(bodies, error));
    return nb_joints_create(bodies, error);
}

void nb_bodies_destroy(NbBodies *bodies) {
    nb_contacts_destroy(bodies->contacts);
    nb_joints_destroy(bodies->joints);
    nb_arena_free(&bodies->arena);
}

void nb_bodies_state(NbBodies *bodies, NbState *state) {
    static const NbStateField fields[] = {
        NB_SAVED("time", NbBodies, time), NB_SAVED("last_dt", NbBodies, last_dt), {0}};
    if (!bodies->states) return;
    nb_state_fields(state, "bodies", fields, bodies);
    NbArray shape = {"states", NB_F64, bodies->scene->solid_count, sizeof(NbBodyState) / sizeof(double)};
    nb_state_values(state, "bodies", &shape, bodies->states);
    nb_contacts_state(bodies->contacts, state);
    nb_joints_state(bodies, state);
    shape.name = "foreseen";
    if (state->restoring && nb_state_holds(state, "bodies", shape.name))
        bodies->foresight = NB_FORESEEN_IN_CHECKPOINT;
    if (bodies->foresight != NB_NOT_FORESEEN) nb_state_values(state, "bodies", &shape, bodies->foreseen);
}

/* ---- Drifting ---- */

static bool is_outside(const NbBodies *bodies, size_t solid) {
    const NbSpace *space = &bodies->scene->space;
    const double *center = bodies->states[solid].center, reach = bodies->scene->solids[solid].motion.reach;
    for (int axis = 0; axis < space->dimensions; axis++) {
        double beyond = fmax(space->box.min[axis] - center[axis], center[axis] - space->box.max[axis]);
        if (space->boundary[axis] == NB_REMOVE && beyond > reach + space->slack + space->radius) return true;
    }
    return false;
}

/* One that was held alone would anchor those that it is joined to. */
static bool has_left(const NbBodies *bodies, size_t solid) {
    if (!is_outside(bodies, solid)) return false;
    const NbMechanism *mechanism = nb_mechanism_of(bodies, solid);
    for (size_t k = 0; mechanism && k < mechanism->member_count; k++) {
        if (!is_outside(bodies, mechanism->members[k].solid)) return false;
    }
    return true;
}

void nb_bodies_drift(NbBodies *bodies, double time, double dt) {
    const NbScene *scene = bodies->scene;
    bodies->leaver_count = 0;
    for (size_t k = 0; k < scene->solid_count; k++) {
        if (nb_bodies_is_loose(bodies, k)) bodies->states[k] = nb_bodies_drifted(bodies, k, dt);
    }
    for (size_t k = 0; k < scene->solid_count; k++) {
        if (!nb_bodies_is_loose(bodies, k) || !has_left(bodies, k)) continue;
        NbBodyState *state = &bodies->states[k];
        memset(state->velocity, 0, sizeof state->velocity);
        memset(state->momentum, 0, sizeof state->momentum);
        state->is_gone = true;
        bodies->leavers[bodies->leaver_count++] = k;
    }
    bodies->time = time + dt;
    bodies->last_dt = dt;
}

/* ---- Looking ahead ---- */

static NbStatus find_foreseen(NbBodies *bodies, NbError *error) {
    NbBodies then = *bodies;
    then.states = bodies->foreseen;
    bodies->foresight = NB_FORESEEN;
    return nb_contacts_find(&then, bodies->last_dt, error);
}

NbStatus nb_bodies_look_ahead(NbBodies *bodies, NbError *error) {
    memcpy(bodies->foreseen, bodies->states, bodies->scene->solid_count * sizeof *bodies->states);
    return find_foreseen(bodies, error);
}

static NbStatus update_contacts(NbBodies *bodies, double dt, NbError *error) {
    if (bodies->foresight == NB_FORESEEN_IN_CHECKPOINT) NB_TRY(find_foreseen(bodies, error));
    bool hold = bodies->foresight == NB_FORESEEN && nb_contacts_follow_kick(bodies, dt);
    bodies->foresight = NB_NOT_FORESEEN;
    return hold ? NB_OK : nb_contacts_find(bodies, dt, error);
}

/* ---- Kicking ---- */

static NbStatus check_speed(const NbBodies *bodies, size_t index, double dt, NbError *error) {
    const NbSpace *space = &bodies->scene->space;
    const NbSolid *solid = &bodies->scene->solids[index];
    const NbBodyState *state = &bodies->states[index];
    double spin[3];
    nb_rigid_spin(&solid->rigid, state->orientation, state->momentum, spin);
    double speed = nb_length(state->velocity) + nb_length(spin) * solid->motion.reach;
    if (speed * dt <= space->radius) return NB_OK;
    return nb_fail(error, NB_RUN_FAILED,
                   "%s at %s has a velocity that moves it over an interaction radius in one step. Leave "
                   "time.dt on \"auto\", or raise model.sound_speed to ten times the top speed",
                   nb_item_label("solids", index, solid->keys->name).text,
                   nb_point(state->center, space->dimensions).text);
}

NbStatus nb_bodies_kick(NbBodies *bodies, const double acceleration[3], double dt, NbError *error) {
    const NbScene *scene = bodies->scene;
    nb_springs_kick(bodies, dt);
    for (size_t k = 0; k < scene->solid_count; k++) {
        if (!nb_bodies_is_loose(bodies, k)) continue;
        double impulse[3];
        for (int axis = 0; axis < 3; axis++)
            impulse[axis] =
                scene->solids[k].rigid.mass * (scene->scale.gravity[axis] + acceleration[axis]) * dt;
        nb_bodies_push(bodies, k, impulse, (double[3]){0});
        NB_TRY(check_speed(bodies, k, dt, error));
    }
    NB_TRY(update_contacts(bodies, dt, error));
    nb_joints_start_step(bodies, dt);
    NB_TRY(nb_contacts_resolve(bodies, dt, error));
    return nb_joints_finish_step(bodies, error);
}
