#include "solids/elastic/stepping.h"

#include <string.h>

/* In substeps: the time of a viscosity that damps the modes that are as fine as the cells, and hardly those
 * that the cells resolve. With less, friction would set a soft block chattering down a slope that should hold
 * it. */
#define DAMPING 0.3

/* Contacts are as stiff as the substep allows, but there is no gain beyond this many in a usual step. */
#define CONTACT_TIMES_IN_STEP 32

/* In spacings: the gap within which contacts are followed through a step, before what speed adds. */
#define CONTACT_REACH 0.05

/* A cell that has lost this share of its volume is beyond the law of its material. */
#define CRUSHED 0.9

/* Up to so many cells, one work-group takes all the substeps, which saves two launches for each. */
static size_t most_cells_in_group(const NbElastics *all, size_t group) {
    size_t for_each = all->scene->space.dimensions == 2 ? 8 : 4;
    return group == 1 ? 1024 * for_each : group * for_each;
}

void nb_elastics_declare(NbPlan *plan) {
    nb_plan_bind(plan, NB_READ_WRITE, "NbElasticHead", "elastic");
    nb_plan_bind(plan, NB_BY_VALUE, "float", "elastic_lag");
    nb_plan_file(plan, NB_TYPES, "solids/elastic/abi.h");
    nb_plan_file(plan, NB_HELPERS, "solids/elastic/points.cl");
    nb_plan_file(plan, NB_RULES, "solids/elastic/passes.cl");
}

/* ---- Clamps ---- */

/* The displacement that a pose gives the lattice's origin, and its gradient, in the device's terms. */
typedef struct {
    double shift[3], gradient[3][3];
} Carrying;

static Carrying carrying_at(const NbBodies *bodies, size_t solid, double time) {
    const NbLattice *lattice = &bodies->scene->solids[solid].elastic->mesh.lattice;
    NbTransform pose = nb_bodies_pose(bodies, solid, time);
    Carrying found;
    double arm[3], shift[3], columns[3][3];
    nb_subtract(lattice->frame.to, pose.from, arm);
    for (int row = 0; row < 3; row++) {
        shift[row] = (pose.to[row] - pose.from[row] + nb_dot(pose.rotation[row], arm) - arm[row]) /
                     bodies->scene->space.radius;
        double turned[3];
        nb_lattice_turn_in(lattice, pose.rotation[row], turned);
        for (int k = 0; k < 3; k++) columns[k][row] = turned[k];
    }
    nb_lattice_turn_in(lattice, shift, found.shift);
    for (int k = 0; k < 3; k++) {
        nb_lattice_turn_in(lattice, columns[k], arm);
        for (int row = 0; row < 3; row++) found.gradient[row][k] = arm[row];
    }
    return found;
}

/* The parabola through three values, at the start, the middle and the end of a step. */
static void fit_parabola(double first, double middle, double last, double dt, float *rate, float *bend) {
    *rate = (float)((4 * (middle - first) - (last - first)) / dt);
    *bend = (float)(4 * ((last - middle) - (middle - first)) / (dt * dt));
}

static void steer_clamp(const NbBodies *bodies, size_t solid, double start, double dt, NbElasticSolid *row) {
    Carrying at[3];
    for (int k = 0; k < 3; k++) at[k] = carrying_at(bodies, solid, start + k * dt / 2);
    for (int i = 0; i < 3; i++) {
        fit_parabola(at[0].shift[i], at[1].shift[i], at[2].shift[i], dt, &row->velocity.at_center[i],
                     &row->acceleration.at_center[i]);
        for (int k = 0; k < 3; k++)
            fit_parabola(at[0].gradient[i][k], at[1].gradient[i][k], at[2].gradient[i][k], dt,
                         &row->velocity.gradient[i][k], &row->acceleration.gradient[i][k]);
    }
}

static NbStatus steer_clamps(NbElastics *all, const NbBodies *bodies, const NbStageTime *time,
                             NbError *error) {
    bool any = false;
    for (size_t k = 0; k < all->scene->solid_count; k++) {
        const NbSolid *solid = &all->scene->solids[k];
        if (!solid->elastic || !solid->motion.keys) continue;
        steer_clamp(bodies, k, time->start, time->dt, &all->storage.solids[k]);
        any = true;
    }
    return any ? nb_elastic_write(&all->storage, NB_ELASTIC_SOLIDS, all->storage.solids, error) : NB_OK;
}

/* ---- Creating ---- */

/* A solid whose clamp moves from the first instant starts with that velocity throughout, as a rigid one does.
 */
static void add_clamp_velocity(const NbBodies *bodies, size_t solid, double dt, NbNodeState *nodes) {
    const NbCellMesh *mesh = &bodies->scene->solids[solid].elastic->mesh;
    NbTransform poses[3];
    for (int k = 0; k < 3; k++) poses[k] = nb_bodies_pose(bodies, solid, k * dt / 2);
    for (size_t node = 0; node < mesh->node_count; node++) {
        double places[3][3];
        for (int k = 0; k < 3; k++) nb_transform_apply(&poses[k], mesh->nodes[node].rest, places[k]);
        for (int axis = 0; axis < 3; axis++)
            nodes[node].velocity[axis] +=
                (4 * (places[1][axis] - places[0][axis]) - (places[2][axis] - places[0][axis])) / dt;
    }
}

static NbStatus gather_starts(NbElastics *all, const NbBodies *bodies, NbError *error) {
    const NbSolid *solids = all->scene->solids;
    size_t count = 0;
    for (size_t k = 0; k < all->scene->solid_count; k++)
        count += solids[k].elastic ? solids[k].elastic->mesh.node_count : 0;
    NbNodeState *nodes = all->nodes = nb_arena_allocate(&all->arena, count, sizeof *nodes);
    if (!nodes) return nb_fail_memory(error);
    for (size_t k = 0; k < all->scene->solid_count; k++) {
        const NbElastic *elastic = solids[k].elastic;
        if (!elastic) continue;
        memcpy(nodes, elastic->start, elastic->mesh.node_count * sizeof *nodes);
        if (solids[k].motion.keys && !elastic->carried) add_clamp_velocity(bodies, k, all->dt, nodes);
        nodes += elastic->mesh.node_count;
    }
    return NB_OK;
}

static size_t report_bytes(const NbElasticStorage *storage) {
    return nb_elastic_offset(storage, NB_ELASTIC_WRENCHES + 1) -
           nb_elastic_offset(storage, NB_ELASTIC_TALLIES);
}

NbStatus nb_elastics_create(NbElastics *all, const NbBodies *bodies, NbStepper *stepper, NbError *error) {
    const NbScene *scene = bodies->scene;
    *all = (NbElastics){scene, stepper, .dt = stepper->step.dt, .is_stale = true};
    NB_TRY(gather_starts(all, bodies, error));
    NB_TRY(nb_elastic_storage_create(&all->storage, scene, all->nodes, stepper->gpu, &all->arena, error));
    all->tallies = nb_arena_allocate(&all->arena, 1, report_bytes(&all->storage));
    all->loads = nb_arena_allocate(&all->arena, 1, nb_elastic_bytes(&all->storage, NB_CELL_LOADS));
    all->news = nb_arena_allocate(&all->arena, scene->solid_count, sizeof *all->news);
    nb_stepper_bind(stepper, NB_BUFFER(elastic, all->storage.buffer));
    nb_stepper_bind(stepper, NB_VALUE(elastic_lag, all->lag));
    return all->tallies && all->loads && all->news ? NB_OK : nb_fail_memory(error);
}

void nb_elastics_destroy(NbElastics *all) {
    if (!all) return;
    nb_arena_free(&all->arena);
    nb_arena_free(&all->surface_arena);
}

/* ---- Launching ---- */

static NbStatus launch_pass(const NbElastics *all, const NbElasticStep *step, uint32_t pass, uint32_t items,
                            NbError *error) {
    NbArguments arguments = {{NB_VALUE(elastic_step, *step), NB_VALUE(pass, pass)}};
    return nb_stepper_launch(all->stepper, "elastic_pass", (NbRange){0, items}, &arguments, error);
}

static NbStatus launch_substeps(const NbElastics *all, const NbElasticStep *step, NbError *error) {
    const NbElasticHead *head = &all->storage.head;
    const NbTuning *tuning = nb_gpu_tuning(all->stepper->gpu);
    NbProgram *program = all->stepper->program;
    size_t group = NB_ELASTIC_GROUP(tuning->group_size, tuning->recent_nvidia);
    uint32_t is_first = true;
    NbArguments arguments = {{NB_VALUE(elastic_step, *step), NB_VALUE(is_first, is_first),
                              NB_BUFFER(elastic, all->storage.buffer)}};
    if (head->cell_count <= most_cells_in_group(all, group))
        return nb_launch_groups(program, "elastic_substeps", 1, group, &arguments, error);
    for (uint32_t k = 0; k < step->substeps; k++) {
        is_first = k == 0;
        NB_TRY(nb_launch(program, "elastic_cells", (NbRange){0, head->cell_count}, &arguments, error));
        NB_TRY(nb_launch(program, "elastic_nodes", (NbRange){0, head->node_count}, &arguments, error));
    }
    return NB_OK;
}

static double float_of(uint32_t bits) {
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return isnan(value) ? INFINITY : value;
}

static double substep_of(const NbElastics *all, size_t solid) {
    return fmin(all->scene->solids[solid].elastic->substep,
                NB_SUBSTEP_RADIANS / sqrt(float_of(all->tallies[solid].frequency_squared)));
}

/* It waits for the device, since the search must know how far the wall particles will go. */
static NbStatus finish(NbElastics *all, const NbElasticStep *step, NbError *error) {
    const NbElasticStorage *storage = &all->storage;
    const NbElasticHead *head = &storage->head;
    NB_TRY(launch_pass(all, step, NB_PASS_CLEAR,
                       (uint32_t)fmax(fmax(head->bucket_count, head->cell_count), head->solid_count), error));
    NB_TRY(launch_pass(all, step, NB_PASS_FINISH, head->cell_count, error));
    NB_TRY(nb_buffer_read(storage->buffer, nb_elastic_offset(storage, NB_ELASTIC_TALLIES),
                          report_bytes(storage), all->tallies, error));
    all->top_move = all->top_speed = 0;
    all->substep = INFINITY;
    for (size_t k = 0; k < all->scene->solid_count; k++) {
        if (!all->scene->solids[k].elastic) continue;
        all->top_move = fmax(all->top_move, float_of(all->tallies[k].move));
        all->top_speed = fmax(all->top_speed, float_of(all->tallies[k].speed));
        all->substep = fmin(all->substep, substep_of(all, k));
    }
    all->is_stale = all->has_nodes = false;
    return NB_OK;
}

NbStatus nb_elastics_refresh(NbElastics *all, NbError *error) {
    NB_TRY(finish(all, &(NbElasticStep){0}, error));
    nb_schedule_note_solid_move(&all->stepper->search->schedule, 2 * NB_LONGEST_DISPLACEMENT);
    all->top_move = all->lag = all->wall_lag = 0;
    return NB_OK;
}

NbStatus nb_elastics_aim(NbElastics *all, double time, double *moved, NbError *error) {
    const double rounding = 1e-6;
    if (all->is_stale) NB_TRY(nb_elastics_refresh(all, error));
    double lag = (all->end - time) / all->dt;
    all->lag = lag > rounding ? (float)lag : 0;
    *moved = all->lag == all->wall_lag ? 0 : (all->wall_lag - all->lag) * all->top_move + rounding;
    all->wall_lag = all->lag;
    return NB_OK;
}

/* ---- A step ---- */

static NbStatus share_loads(NbElastics *all, NbError *error) {
    if (!all->scene->ranks) return NB_OK;
    NB_TRY(nb_elastic_read(&all->storage, NB_CELL_LOADS, all->loads, error));
    NB_TRY(nb_ranks_sum(all->scene->ranks, all->loads, 3 * (size_t)all->storage.head.cell_count, error));
    return nb_elastic_write(&all->storage, NB_CELL_LOADS, all->loads, error);
}

static NbElasticStep plan_step(const NbElastics *all, const NbElasticSurroundings *round, double dt) {
    const NbScene *scene = all->scene;
    double radius = scene->space.radius, spacing = scene->scale.spacing,
           at_rest = fmin(nb_solids_of(scene)->elastic_substep, round->usual_step),
           longest = fmin(all->substep, at_rest), count = fmax(ceil(dt / longest - 1e-6), 1);
    double approach = 2 * dt * (all->top_speed + fmax(all->top_speed, round->rigid_speed));
    NbElasticStep step = {.dt = (float)dt,
                          .substep = (float)(dt / count),
                          .damping = (float)(DAMPING * longest),
                          .contact_time = (float)fmax(at_rest, round->usual_step / CONTACT_TIMES_IN_STEP),
                          .body_time = (float)fmax(round->usual_step, dt),
                          .contact_reach = (float)(fmin(CONTACT_REACH * spacing + approach, radius) / radius),
                          .load_unit = (float)(round->impulse_unit / NB_LOAD_UNIT / dt /
                                               pow(radius, scene->space.dimensions + 1)),
                          .substeps = (uint32_t)count};
    for (int axis = 0; axis < 3; axis++) step.gravity[axis] = (float)(round->gravity[axis] / radius);
    return step;
}

static void push_free_solids(const NbElastics *all, NbBodies *bodies, const NbElasticStep *step) {
    const NbElasticStorage *storage = &all->storage;
    size_t offset =
        nb_elastic_offset(storage, NB_ELASTIC_WRENCHES) - nb_elastic_offset(storage, NB_ELASTIC_TALLIES);
    const int64_t *sums = (const int64_t *)(const void *)all->tallies + offset / sizeof *sums;
    double radius = all->scene->space.radius, unit = pow(radius, all->scene->space.dimensions + 1) /
                                                     (NB_LOAD_UNIT * NB_WRENCH_SCALE * step->body_time);
    for (size_t k = 0; k < all->scene->solid_count; k++, sums += NB_LOAD_SUMS) {
        double scale = unit * storage->solids[k].free_mass, impulse[3], angular[3];
        for (int axis = 0; axis < 3; axis++) {
            impulse[axis] = scale * (double)sums[axis];
            angular[axis] = scale * radius * (double)sums[3 + axis];
        }
        nb_bodies_push(bodies, k, impulse, angular);
    }
}

static NbShortText label_of(const NbElastics *all, size_t solid) {
    return nb_item_label("solids", solid, all->scene->solids[solid].keys->name);
}

static void note_news(NbElastics *all, size_t solid, int64_t news) {
    if (!(all->news[solid] & news)) all->news[solid] |= news << NB_NEWS_SHIFT;
}

static NbStatus review(NbElastics *all, size_t solid, NbError *error) {
    const NbElasticTally *tally = &all->tallies[solid];
    const NbElastic *elastic = all->scene->solids[solid].elastic;
    if (!(substep_of(all, solid) > 1e-3 * elastic->substep))
        return nb_fail(
            error, NB_RUN_FAILED,
            "%s has a strain that is out of all bounds. Its load is far more than it can bear; check "
            "that elastic.youngs_modulus is in Pa",
            label_of(all, solid).text);
    if (float_of(tally->move) > 1)
        return nb_fail(
            error, NB_RUN_FAILED,
            "%s has a velocity that moves it over an interaction radius in one step. Leave time.dt on "
            "\"auto\", or raise model.sound_speed to ten times the top speed",
            label_of(all, solid).text);
    if (float_of(tally->crush) > CRUSHED) note_news(all, solid, NB_WAS_CRUSHED);
    if (tally->stays || elastic->is_clamped || all->storage.solids[solid].is_gone) return NB_OK;
    note_news(all, solid, NB_HAS_LEFT);
    all->storage.solids[solid].is_gone = true;
    return nb_elastic_write(&all->storage, NB_ELASTIC_SOLIDS, all->storage.solids, error);
}

NbStatus nb_elastics_step(NbElastics *all, const NbElasticSurroundings *round, const NbStageTime *time,
                          NbError *error) {
    NbElasticStep step = plan_step(all, round, time->dt);
    NB_TRY(share_loads(all, error));
    NB_TRY(steer_clamps(all, round->bodies, time, error));
    NB_TRY(launch_pass(all, &step, NB_PASS_BEGIN, all->storage.head.node_count, error));
    NB_TRY(launch_substeps(all, &step, error));
    NB_TRY(finish(all, &step, error));
    all->end = time->start + time->dt;
    all->dt = time->dt;
    all->lag = all->wall_lag = 1;
    for (size_t k = 0; k < all->scene->solid_count; k++) {
        if (all->scene->solids[k].elastic) NB_TRY(review(all, k, error));
    }
    push_free_solids(all, round->bodies, &step);
    return NB_OK;
}

NbStatus nb_elastics_fetch(NbElastics *all, NbError *error) {
    if (!all->has_nodes) NB_TRY(nb_elastic_read_nodes(&all->storage, all->nodes, error));
    all->has_nodes = true;
    return NB_OK;
}

NbStatus nb_elastics_find_surfaces(NbElastics *all, NbSurface **surfaces, NbError *error) {
    const NbScene *scene = all->scene;
    NB_TRY(nb_elastics_fetch(all, error));
    nb_arena_free(&all->surface_arena);
    *surfaces = nb_arena_allocate(&all->surface_arena, scene->solid_count, sizeof **surfaces);
    if (!*surfaces) return nb_fail_memory(error);
    for (size_t k = 0; k < scene->solid_count; k++) {
        const NbElastic *elastic = scene->solids[k].elastic;
        if (elastic)
            NB_TRY(nb_surface_create(&(*surfaces)[k], &elastic->discs, nb_elastics_deformed(all, k),
                                     &scene->space, &all->surface_arena, error));
    }
    return NB_OK;
}

void nb_elastics_watch(NbElastics *all, double time, NbWarnings *warnings) {
    for (size_t k = 0; k < all->scene->solid_count; k++) {
        int64_t fresh = all->news[k] >> NB_NEWS_SHIFT;
        all->news[k] = (all->news[k] | fresh) & ((1 << NB_NEWS_SHIFT) - 1);
        if (fresh & NB_HAS_LEFT)
            nb_warn(
                warnings,
                "at time %.4g, %s had left the domain, and is held where it was then. If that is not meant, "
                "enlarge the domain",
                time, label_of(all, k).text);
        if (fresh & NB_WAS_CRUSHED)
            nb_warn(
                warnings,
                "at time %.4g, part of %s was squeezed to a tenth of its volume, which no real solid bears. "
                "Check that elastic.youngs_modulus is in Pa",
                time, label_of(all, k).text);
    }
}
