/* The solids as a module, which every run has. */
#include "scene/module.h"
#include "solids/carried.h"
#include "solids/describing.h"
#include "solids/elastic/planning.h"
#include "solids/elastic/saving.h"
#include "solids/elastic/snapshots.h"
#include "solids/joints/clearances.h"
#include "solids/joints/joints.h"
#include "solids/joints/planning.h"
#include "solids/joints/trials.h"
#include "solids/planning.h"
#include "solids/rigid.h"
#include "solids/springs.h"
#include "solids/tags.h"
#include "solids/wall_fill.h"
#include "solids/walls.h"
#include "solids/waves/paddles.h"

static void plan_solids(NbScene *scene, NbProblems *problems) {
    nb_solids_plan(scene, problems);
    nb_joints_plan(scene, problems);
    nb_springs_plan(scene, problems);
}

static NbStatus fill_solids(NbScene *scene, NbError *error) {
    NB_TRY(nb_rigids_prepare(scene, error));
    NB_TRY(nb_joints_place(scene, error));
    NB_TRY(nb_clearances_create(scene, error));
    NB_TRY(nb_rigids_check_overlaps(scene, error));
    NB_TRY(nb_elastics_meet_others(scene, error));
    NB_TRY(nb_springs_prepare(scene, error));
    return scene->model->family->has_wall_particles ? nb_wall_particles_fill(scene, error) : NB_OK;
}

static NbStatus fit_motions(NbScene *scene, NbError *error) {
    NB_TRY(nb_paddles_fit(scene, error));
    NB_TRY(nb_carried_motions_continue(scene, error));
    return nb_joints_try(scene, error);
}

static float volume_share(const void *context, const NbFrame *frame, int set, size_t index) {
    (void)context, (void)set;
    return nb_tag_volume(nb_frame_tag(frame, index));
}

static NbStatus inspect(NbScene *scene, NbError *error) {
    NB_TRY(nb_wall_particles_count(scene, error)); /* openings may have taken some */
    bool any = false;
    for (size_t index = 0; index < scene->solid_count; index++) {
        const NbSolid *solid = &scene->solids[index];
        nb_scene_add_extent(scene, nb_item_label("solids", index, solid->keys->name), solid->wall_count,
                            solid->body.bounds);
        any |= solid->wall_count > 0;
    }
    const NbSolids *all = nb_solids_of(scene);
    if (!any || !(all->have_meshes || all->are_thin)) return NB_OK;
    return nb_fields_add(
        &scene->fields,
        (NbField){"volume_share", NB_VIEW, NB_F32, 1, .is_for_solids = true, .view = volume_share}, error);
}

static void check_end(NbScene *scene, double end, NbProblems *problems) {
    for (size_t k = 0; k < scene->solid_count; k++) {
        NbError error;
        NbStatus status = nb_record_check_times(&scene->solids[k].motion.record, end, &error);
        if (status != NB_OK) nb_error_prefix(&error, "solids.%zu.motion.file", k);
        nb_problems_note(problems, status, &error);
    }
}

static void free_solids(NbScene *scene) {
    for (size_t k = 0; k < scene->solid_count; k++) nb_body_destroy(&scene->solids[k].body);
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    const NbSolids *all = nb_solids_of(scene);
    NbPlan *plan = &setup->plan;
    nb_plan_switch(plan, "SOLIDS_MOVE", all->move);
    nb_plan_switch(plan, "SOLIDS_ARE_FREE", all->are_free);
    if (all->are_elastic) nb_plan_switch(plan, "SOLIDS_ARE_ELASTIC", true);
    nb_plan_switch(plan, "SOLIDS_STICK", all->stick);
    nb_plan_switch(plan, "SMOOTH_WALLS_STICK", all->smooth_ones_stick);
    nb_plan_switch(plan, "SOLIDS_HAVE_MESHES", all->have_meshes);
    nb_plan_switch(plan, "SOLIDS_ARE_THIN", all->are_thin);
    nb_plan_switch(plan, "SOLIDS_ARE_BARE",
                   scene->solid_count > 0 && !scene->model->family->has_wall_particles);
    nb_walls_declare(plan, all);
    if (nb_walls_change(scene))
        nb_plan_stage(plan, (NbStage){"place walls", NB_PHASE_PREPARE, .run = nb_walls_place_stage});
    return NB_OK;
}

static NbStatus start(void *walls, const NbScene *scene, NbStepper *stepper, NbError *error) {
    return nb_walls_create(walls, scene, stepper, error);
}

static void stop(void *walls) {
    nb_walls_destroy(walls);
}

static void visit_state(void *part, NbState *state) {
    NbWalls *walls = part;
    nb_state_values(state, "stepper", &(NbArray){"wall_window", NB_F64, 1}, &walls->window);
    nb_bodies_state(&walls->bodies, state);
    if (walls->elastics) nb_elastics_state(walls->elastics, state);
    nb_paddles_state(walls->scene, walls->bodies.motions, state);
}

static void watch(void *part, double time, NbWarnings *warnings) {
    const NbWalls *walls = part;
    const NbBodies *bodies = &walls->bodies;
    if (walls->elastics) nb_elastics_watch(walls->elastics, time, warnings);
    for (size_t k = 0; k < bodies->leaver_count; k++) {
        size_t left = bodies->leavers[k];
        nb_warn(warnings,
                "at time %.4g, %s had left the domain, and is held where it was then. If that is not meant, "
                "enlarge the domain",
                time, nb_item_label("solids", left, bodies->scene->solids[left].keys->name).text);
    }
}

static void sum_up(const void *walls, double time, NbWarnings *warnings) {
    (void)time;
    nb_joints_sum_up(&((const NbWalls *)walls)->bodies, warnings);
}

static NbStatus describe(const void *walls, double time, NbSnapshotContext *context, NbArena *arena,
                         NbError *error) {
    NbElastics *elastics = ((const NbWalls *)walls)->elastics;
    if (elastics) NB_TRY(nb_elastics_describe(elastics, context, arena, error));
    return nb_solids_describe(&((const NbWalls *)walls)->bodies, time, context, arena)
               ? NB_OK
               : nb_fail_memory(error);
}

const NbModule nb_solids_module = {
    .size = sizeof(NbSolids),
    .plan = {[NB_PLAN_SOLIDS] = plan_solids},
    .fill = {[NB_FILL_SOLIDS] = fill_solids, [NB_FILL_MOTIONS] = fit_motions, [NB_FILL_INSPECT] = inspect},
    .check_end = check_end,
    .free = free_solids,
    .declare = declare,
    .run_size = sizeof(NbWalls),
    .start = start,
    .stop = stop,
    .state = visit_state,
    .watch = watch,
    .sum_up = sum_up,
    .describe = describe,
};
