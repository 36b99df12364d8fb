/* A run is a list of modules. Each plans and fills its part of the scene, declares its stages to the engine,
 * and keeps its own state while the run lasts. docs/architecture.md shows how to write one. */
#pragma once

#include "base/warnings.h"
#include "engine/stages/stepper.h"
#include "io/snapshots/grid_file.h"
#include "io/snapshots/snapshot.h"
#include "scene/scene.h"

/* Planning makes every check that needs no particles, and counts them. It goes on after a problem. */
enum { NB_PLAN_START, NB_PLAN_SOLIDS, NB_PLAN_FIELDS, NB_PLAN_GROUPS, NB_PLAN_EXTRAS, NB_PLAN_PHASES };

/* Filling makes the particles, once the run is known to fit. */
enum {
    NB_FILL_SOLIDS,
    NB_FILL_GROUPS,
    NB_FILL_MOTIONS, /* that depend on the particles */
    NB_FILL_ADJUST,  /* the last chance to move or drop points; the state fields get their values next */
    NB_FILL_INSPECT, /* what follows from the whole; held points come last */
    NB_FILL_SETTLE,  /* defaults and scalars; the points now have their ids */
    NB_FILL_PHASES
};

/* A key of the model whose value is not used, mostly since other keys take its place. */
typedef struct NbOverruledKey {
    const char *path, *reason; /* the reason names the fix too */
    bool is_ramped;
    bool misleads; /* its value is neither a default nor what is used instead */
    const struct NbOverruledKey *next;
} NbOverruledKey;

/* What the modules declare. */
typedef struct {
    NbPlan plan;
    NbArena *arena;   /* for whatever the plan points to */
    NbText *warnings; /* NULL if they have been given already */
    const NbOverruledKey *overruled;
    char summary[320]; /* for the user */

    /* If the keys have changed in a run: its plan, and whether all but the params and the table is dropped.
     */
    const NbPlan *running;
    bool wants_only_constants;
} NbSetup;

/* What a family of models shares: how it lays particles out, and how those meet solids. */
typedef struct {
    const char *noun;        /* completes "forces need ..." */
    const char *size_advice; /* for a run that is too large */
    int default_boundary;
    bool si_units, has_wall_particles, takes_ramps;
    bool is_continuum; /* its particles are parcels of a material, and not individuals */

    /* What is wrong with a group's keys, completing "particles.0", or NULL. */
    const char *(*group_conflict)(const NbScene *scene, const NbGroup *group);

    /* The first comes after the region is made, and the second is not for a group that lists its particles.
     */
    NbStatus (*plan_group)(NbScene *scene, size_t index, double *count, NbError *error);
    NbStatus (*fill_group)(NbScene *scene, size_t index, NbError *error);

    /* Checks a solid's keys, and may give it a material. A message starts with the key at fault. */
    NbStatus (*plan_solid)(NbScene *scene, NbSolid *solid, NbError *error);

    /* These may be NULL. The first says which array of a snapshot restores the scalar; the second fills in
     * the grid of output.grid, but for its moment. */
    void (*ask_for_scalar)(const NbScene *scene, const NbGroup *group, NbSnapshotQuery *query);
    NbStatus (*resample)(NbGridData *grid, const NbScene *scene, double cell, const NbFrame *frame,
                         NbArena *arena, NbError *error);
} NbFamily;

/* Every function may be NULL. Within a phase, modules take their turns in the order of the registry. */
struct NbModule {
    const NbFamily *family; /* whose models have it; NULL for all */

    /* For a model of another family: notes any of its keys that the scenario has. */
    void (*refuse)(const NbScene *scene, NbProblems *problems);

    /* Set-up. nb_scene_part gives its struct of this size, which starts as zeros. */
    size_t size;
    NbStatus (*inherit)(NbScene *scene, size_t group, const NbGroupTraits *traits, NbError *error);
    void (*plan[NB_PLAN_PHASES])(NbScene *scene, NbProblems *problems);
    NbStatus (*fill[NB_FILL_PHASES])(NbScene *scene, NbError *error);
    void (*check_end)(NbScene *scene, double end,
                      NbProblems *problems); /* once the run's last time is known */
    void (*free)(NbScene *scene);

    /* If this is false, none of the rest is called, so that the module costs the run nothing. */
    bool (*is_used)(const NbScene *scene);
    NbStatus (*declare)(const NbScene *scene, NbSetup *setup, NbError *error);

    /* The run. `part` is its struct of this size, which nb_stepper_part gives too. Only a module that has
     * `start` has one, and it is stopped even if that fails. */
    size_t run_size;
    NbStatus (*start)(void *part, const NbScene *scene, NbStepper *stepper, NbError *error);
    void (*stop)(void *part);
    void (*state)(void *part, NbState *state);                           /* saves it, or restores it */
    void (*watch)(void *part, double time, NbWarnings *warnings);        /* after each step */
    void (*sum_up)(const void *part, double time, NbWarnings *warnings); /* at the end */
    NbStatus (*describe)(const void *part, double time, NbSnapshotContext *context, NbArena *arena,
                         NbError *error);
};

/* Which agents of one species are neighbors of an agent of another. */
typedef struct {
    double range;       /* 0 for none; it may be infinite among the nearest */
    bool among_nearest; /* they must also be among its `nearest`, of all species */
    double view;        /* in degrees, about its velocity */
    double all_round;   /* within this range the view does not matter */
} NbSight;

/* A value of the key "model". */
struct NbModel {
    NbTable table; /* first, so that a variant's table is also its model */
    const NbFamily *family;
    const char *stability_advice;

    /* Checks keys against each other, and fills the defaults that need no particles. Of the scene it may
     * read the lists, the number of dimensions and the domain's box. */
    NbStatus (*resolve)(void *keys, const NbScene *scene, NbModelScale *scale, NbError *error);

    /* Adds its stages, constants and kernel file. Its family's first module calls this. The kernels' unit
     * of length is the space's radius, which with ramps may be more than the model's. */
    NbStatus (*declare)(void *keys, const NbScene *scene, NbSetup *setup, NbError *error);

    /* These may be NULL. The first adds its state fields to the scene. The second adds to a list of paths the
     * files that those named by its keys name in turn. The last gives the largest safe step, from the
     * NB_PEAK_* values; without it, the user must give one. */
    NbStatus (*add_fields)(const void *keys, NbScene *scene, NbError *error);
    NbStatus (*list_included_files)(const void *keys, NbArena *arena, NbList *paths, NbError *error);
    double (*stable_step)(const NbScene *scene, const float *peaks);

    /* Corrects what one species sees of each, from all within the radius; NULL if that is right. */
    void (*sights)(const void *keys, const NbScene *scene, size_t who, NbSight *sights);
};

/* Copies the key's texts. */
NbStatus nb_setup_overrule(NbSetup *setup, NbOverruledKey key, NbError *error);

/* Adds a switch for a feature that does no harm where it is not needed, so that it stays on in a run whose
 * keys change. Returns whether it is on. */
bool nb_setup_feature(NbSetup *setup, const char *name, bool is_needed);

/* Has the modules fill a setup, of which the plan and the summary are not given. */
NbStatus nb_modules_declare(const NbScene *scene, NbSetup *setup, NbError *error);

/* ---- Each calls that function of every module in use ---- */

NbStatus nb_modules_start(const NbScene *scene, NbStepper *stepper, NbError *error);
void nb_modules_stop(const NbScene *scene, const NbStepper *stepper);
void nb_modules_state(const NbScene *scene, const NbStepper *stepper, NbState *state);
void nb_modules_watch(const NbScene *scene, const NbStepper *stepper, double time, NbWarnings *warnings);
void nb_modules_sum_up(const NbScene *scene, const NbStepper *stepper, double time, NbWarnings *warnings);
NbStatus nb_modules_describe(const NbScene *scene, const NbStepper *stepper, double time,
                             NbSnapshotContext *context, NbArena *arena, NbError *error);
