#include "solids/walls.h"

#include "solids/wall_table.h"

/* A table's values are rounded, so accelerations are averaged over at least this many steps. */
#define WINDOW_STEPS 20

/* ---- Wall particles ---- */

static bool moves(const NbSolid *solid) {
    return (solid->motion.keys || solid->motion.is_free) && !solid->elastic;
}

static void find_arm(const NbScene *scene, const NbPoint *point, float arm[4]) {
    double drawn[3];
    nb_wall_particle_as_drawn(scene, point, drawn);
    nb_solid_arm(scene, &scene->solids[point->species], drawn, arm);
}

/* ---- Poses ---- */

/* What slides in place has the velocities of its motion, but at the points where it was drawn. */
static NbPoses surface_at(const NbWalls *walls, size_t solid, double time, double ahead) {
    const NbMotion *motion = &walls->bodies.motions[solid];
    if (!motion->is_free) return nb_motion_poses(motion, time, ahead, walls->window);
    NbTransform now = nb_bodies_pose(&walls->bodies, solid, time);
    return (NbPoses){now, nb_bodies_pose(&walls->bodies, solid, time + ahead), now, now};
}

/* A free solid's acceleration is left out. It follows from the wall pressures that it would feed, and a light
 * solid would then shake itself apart. */
static NbPose pose_at(NbWalls *walls, size_t solid, double time, double ahead) {
    const NbMotion *motion = &walls->scene->solids[solid].motion;
    const NbSpace *space = &walls->scene->space;
    double window = walls->window;
    NbPoses poses = surface_at(walls, solid, time, ahead);
    NbTransform now = poses.now, next = poses.next, before = poses.before, after = poses.after;
    NbPose pose = {.displaces = nb_motion_displaces(motion),
                   .is_free = motion->is_free,
                   .impulse_slot = walls->host_poses[solid].impulse_slot};
    NbTransform place = walls->aimed[solid] = pose.displaces ? now : nb_motion_pose(motion, -1);
    double squares = 0, linear[3];
    for (int row = 0; row < 3; row++) {
        pose.center[row] = nb_space_to_fixed(space, row, place.to[row]);
        pose.velocity.at_center[row] = (float)((next.to[row] - now.to[row]) / ahead);
        linear[row] =
            pose.displaces ? (after.to[row] - 2 * now.to[row] + before.to[row]) / (window * window) : 0;
        pose.acceleration.at_center[row] = (float)linear[row];
        double rate[3], change[3];
        for (int k = 0; k < 3; k++) {
            pose.rotation[row][k] = (float)place.rotation[row][k];
            rate[k] = (next.rotation[row][k] - now.rotation[row][k]) / ahead;
            change[k] = pose.displaces
                            ? (after.rotation[row][k] - 2 * now.rotation[row][k] + before.rotation[row][k]) /
                                  (window * window)
                            : 0;
        }
        for (int k = 0; k < 3; k++) {
            pose.velocity.gradient[row][k] = (float)(space->radius * nb_dot(rate, now.rotation[k]));
            pose.acceleration.gradient[row][k] = (float)(space->radius * nb_dot(change, now.rotation[k]));
        }
        squares += nb_dot(change, change);
    }
    walls->top_speed = fmax(walls->top_speed, nb_motion_travel(motion, &now, &next) / ahead);
    walls->top_acceleration = fmax(walls->top_acceleration,
                                   nb_length(linear) + (motion->reach + 2 * space->radius) * sqrt(squares));
    return pose;
}

NbStatus nb_walls_aim(NbWalls *walls, double time, double ahead, NbError *error) {
    const NbScene *scene = walls->scene;
    walls->top_speed = walls->top_acceleration = 0;

    for (size_t k = 0; k < scene->solid_count; k++) walls->host_poses[k] = pose_at(walls, k, time, ahead);
    /* A solid comes nearer during a move, and may push a particle toward another. */
    NB_TRY(nb_colliders_place(&walls->colliders, walls->aimed, 4 * walls->top_speed * ahead, error));
    return nb_buffer_write(walls->poses, 0, scene->solid_count * sizeof(NbPose), walls->host_poses, error);
}

static size_t load_bytes(const NbScene *scene) {
    return NB_LOAD_SUMS * scene->solid_count * sizeof(int64_t);
}

static NbStatus fill_buffers(NbWalls *walls, NbGpu *gpu, NbError *error) {
    const NbScene *scene = walls->scene;
    size_t solids = scene->solid_count;
    walls->host_poses = nb_arena_allocate(&walls->arena, solids, sizeof *walls->host_poses);
    walls->placed = nb_arena_allocate(&walls->arena, solids, sizeof *walls->placed);
    walls->aimed = nb_arena_allocate(&walls->arena, solids, sizeof *walls->aimed);
    walls->host_loads = nb_arena_allocate(&walls->arena, 1, load_bytes(scene));
    walls->taken_loads = nb_arena_allocate(&walls->arena, 1, load_bytes(scene));
    if (nb_solids_of(scene)->are_free) walls->pinned_loads = nb_pinned_create(gpu, load_bytes(scene));
    if (!walls->host_poses || !walls->placed || !walls->aimed || !walls->host_loads || !walls->taken_loads)
        return nb_fail_memory(error);
    NB_TRY(nb_bodies_create(&walls->bodies, scene, error));
    for (size_t k = 0; k < solids; k++) walls->placed[k] = nb_bodies_pose(&walls->bodies, k, 0);
    if (nb_solids_of(scene)->are_elastic) {
        walls->elastics = nb_arena_allocate(&walls->arena, 1, sizeof *walls->elastics);
        NB_TRY(walls->elastics ? nb_elastics_create(walls->elastics, &walls->bodies, walls->stepper, error)
                               : nb_fail_memory(error));
    }
    NB_TRY(nb_colliders_create(&walls->colliders, scene, gpu, error));
    walls->device.collider_count = (uint32_t)walls->colliders.count;
    NB_TRY(nb_wall_table_create(scene, (NbWallTable){moves, find_arm}, gpu, &walls->arms, error));
    NB_TRY(nb_buffer_create(gpu, solids * sizeof(NbPose), &walls->poses, error));
    /* The second half has the collisions that probes count. */
    NB_TRY(nb_buffer_create(gpu, 2 * load_bytes(scene), &walls->loads, error));
    return nb_walls_aim(walls, 0, walls->window, error);
}

void nb_walls_declare(NbPlan *plan, const NbSolids *solids) {
    bool have_meshes = solids->have_meshes;
    plan->collides = true;
    nb_plan_bind(plan, NB_BY_VALUE, "NbDeviceSolids", "solids");
    nb_plan_bind(plan, NB_READ_ONLY, "NbCollider", "colliders");
    nb_plan_bind(plan, NB_READ_ONLY, "uint", "slabs");
    if (have_meshes) nb_plan_bind(plan, NB_READ_ONLY, "NbColliderNode", "nodes");
    if (have_meshes) nb_plan_bind(plan, NB_READ_ONLY, "float", "corners");
    nb_plan_bind(plan, NB_READ_ONLY, "NbPose", "poses");
    nb_plan_bind(plan, NB_READ_WRITE, "uint", "impulses");
    nb_plan_file(plan, NB_TYPES, "solids/abi.h");
    if (solids->are_elastic) nb_elastics_declare(plan);
    nb_plan_file(plan, NB_HELPERS, "solids/walls.cl");
    nb_plan_file(plan, NB_HELPERS, "solids/casts.cl");
    nb_plan_file(plan, NB_HELPERS, "solids/colliders.cl");
}

NbStatus nb_walls_create(NbWalls *walls, const NbScene *scene, NbStepper *stepper, NbError *error) {
    *walls = (NbWalls){scene, stepper, .window = WINDOW_STEPS * (double)stepper->step.dt};
    NbStatus status = fill_buffers(walls, stepper->gpu, error);
    nb_stepper_bind(stepper, NB_VALUE(solids, walls->device));
    nb_stepper_bind(stepper, NB_BUFFER(colliders, walls->colliders.device_items));
    nb_stepper_bind(stepper, NB_BUFFER(slabs, walls->colliders.device_slabs));
    nb_stepper_bind(stepper, NB_BUFFER(nodes, walls->colliders.nodes));
    nb_stepper_bind(stepper, NB_BUFFER(corners, walls->colliders.corners));
    nb_stepper_bind(stepper, NB_BUFFER(poses, walls->poses));
    nb_stepper_bind(stepper, NB_BUFFER(impulses, walls->loads));
    return status;
}

void nb_walls_destroy(NbWalls *walls) {
    nb_pinned_destroy(walls->pinned_loads);
    nb_elastics_destroy(walls->elastics);
    nb_bodies_destroy(&walls->bodies);
    nb_colliders_destroy(&walls->colliders);
    nb_arena_free(&walls->arena);
}

void nb_walls_accelerate(NbWalls *walls, const float acceleration[3]) {
    for (int axis = 0; axis < 3; axis++) walls->outside[axis] = acceleration[axis];
    walls->device.top_acceleration = (float)(walls->placed_acceleration + nb_length(walls->outside));
}

/* Once they are aimed. Gives the most that a wall particle will move, in radii. */
static double note_poses(NbWalls *walls) {
    const NbScene *scene = walls->scene;
    double moved = 0;
    for (size_t k = 0; k < scene->solid_count; k++) {
        const NbMotion *motion = &scene->solids[k].motion;
        if (!nb_motion_displaces(motion)) continue;
        NbTransform pose = walls->aimed[k];
        moved = fmax(moved, nb_motion_travel(motion, &walls->placed[k], &pose) / scene->space.radius);
        walls->placed[k] = pose;
    }
    return moved;
}

/* With the velocities that take them to where they are `ahead` later. */
static NbStatus place(NbWalls *walls, double time, double ahead, NbError *error) {
    NbStepper *stepper = walls->stepper;
    if (!nb_walls_change(walls->scene)) return NB_OK;
    if (nb_solids_of(walls->scene)->move) NB_TRY(nb_walls_aim(walls, time, ahead, error));
    double bent = 0;
    if (walls->elastics) NB_TRY(nb_elastics_aim(walls->elastics, time, &bent, error));
    double moved = fmax(note_poses(walls), bent);
    walls->placed_acceleration = walls->top_acceleration;
    walls->device.top_speed = (float)fmax(walls->top_speed, walls->elastics ? walls->elastics->top_speed : 0);
    walls->device.top_acceleration = (float)(walls->placed_acceleration + nb_length(walls->outside));
    if (moved > 0 && nb_stepper_has_any(stepper, NB_SOLID))
        nb_schedule_note_solid_move(&stepper->search->schedule, moved);
    const NbGrid *grid = &stepper->search->grid;
    NbArguments arguments = {{NB_BUFFER(arms, walls->arms), NB_VALUE(active_since, grid->active.since)}};
    nb_grid_add_arguments(grid, &arguments);
    return nb_stepper_launch(stepper, "place_walls", stepper->store->set[NB_SOLID], &arguments, error);
}

NbStatus nb_walls_place_stage(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    return place(nb_walls_of(stepper), time->now, time->ahead, error);
}

NbStatus nb_walls_place(NbWalls *walls, double time, NbError *error) {
    return place(walls, time, walls->stepper->step.dt / 2, error);
}

NbStatus nb_walls_refresh(NbWalls *walls, double time, NbError *error) {
    NB_TRY(nb_walls_place(walls, time, error));
    return nb_stepper_refresh_solids(walls->stepper, error);
}

NbStatus nb_walls_request_loads(NbWalls *walls, NbError *error) {
    void *room = walls->pinned_loads ? nb_pinned_data(walls->pinned_loads) : walls->host_loads;
    return nb_buffer_start_read(walls->loads, 0, load_bytes(walls->scene), room, error);
}

/* The device's sums only grow, and wrap round, which saves clearing them. */
static NbStatus collect_loads(NbWalls *walls, NbError *error) {
    size_t count = NB_LOAD_SUMS * walls->scene->solid_count;
    NB_TRY(nb_gpu_await_read(walls->stepper->gpu, error));
    const uint64_t *read = walls->pinned_loads ? nb_pinned_data(walls->pinned_loads) : walls->host_loads;
    for (size_t k = 0; k < count; k++) {
        uint64_t total = read[k];
        walls->host_loads[k] = (int64_t)(total - walls->taken_loads[k]);
        walls->taken_loads[k] = total;
    }
    return nb_ranks_sum(walls->scene->ranks, walls->host_loads, count, error);
}

NbStatus nb_walls_take_loads(NbWalls *walls, double unit, bool from_collisions, NbError *error) {
    const NbScene *scene = walls->scene;
    NB_TRY(collect_loads(walls, error));
    for (size_t k = 0; k < scene->solid_count; k++) {
        const int64_t *sums = walls->host_loads + NB_LOAD_SUMS * k;
        double scale =
                   unit / NB_LOAD_UNIT * (from_collisions ? fmin(scene->solids[k].rigid.mass_ratio, 1) : 1),
               impulse[3], angular[3];
        for (int axis = 0; axis < 3; axis++) {
            impulse[axis] = scale * (double)sums[axis];
            angular[axis] = scale * scene->space.radius * (double)sums[3 + axis];
        }
        nb_bodies_push(&walls->bodies, k, impulse, angular);
    }
    return NB_OK;
}

NbStatus nb_walls_count_impulses(NbWalls *walls, size_t solid, NbError *error) {
    NbPose *pose = &walls->host_poses[solid];
    pose->impulse_slot = (uint32_t)(walls->scene->solid_count + solid);
    return nb_buffer_write(walls->poses, solid * sizeof *pose, sizeof *pose, pose, error);
}

NbStatus nb_walls_read_impulses(const NbWalls *walls, int64_t *sums, NbError *error) {
    const NbScene *scene = walls->scene;
    NB_TRY(nb_buffer_read(walls->loads, load_bytes(scene), load_bytes(scene), sums, error));
    return nb_ranks_sum(scene->ranks, sums, load_bytes(scene) / sizeof *sums, error);
}

NbStatus nb_walls_fetch(NbWalls *walls, NbError *error) {
    return walls->elastics ? nb_elastics_fetch(walls->elastics, error) : NB_OK;
}

NbTransform nb_walls_pose(const NbWalls *walls, size_t solid, double time) {
    return walls->scene->solids[solid].elastic
               ? nb_deformed_pose(nb_elastics_deformed(walls->elastics, solid))
               : nb_bodies_pose(&walls->bodies, solid, time);
}

void nb_walls_follow(const NbWalls *walls, size_t solid, double time, const double point[3],
                     double position[3], double acceleration[3]) {
    const NbMotion *motion = &walls->scene->solids[solid].motion;
    double places[3][3];
    for (int k = 0; k < 3; k++) {
        NbTransform pose =
            nb_bodies_pose(&walls->bodies, solid, motion->is_free ? time : time + (k - 1) * walls->window);
        nb_transform_apply(&pose, point, places[k]);
    }
    for (int axis = 0; axis < 3; axis++) {
        position[axis] = places[1][axis];
        acceleration[axis] =
            (places[0][axis] - 2 * places[1][axis] + places[2][axis]) / (walls->window * walls->window);
    }
    if (!walls->scene->solids[solid].elastic) return;
    NbDeformed deformed = nb_elastics_deformed(walls->elastics, solid);
    nb_deformed_position(deformed, nb_cell_mesh_locate(deformed.mesh, point), position);
}
