/* A plan on a device: its program, its constants, and what its modules keep during the run. step.h steps one
 * run with it, and batch.h many small ones at once. */
#pragma once

#include "base/state.h"
#include "engine/population/population.h"
#include "engine/search/far.h"
#include "engine/stages/ahead.h"
#include "engine/stages/source.h"

enum { NB_MAX_PARTS = 32 };

struct NbStepper {
    /* Given. A batch has a plan for each member, all with the same program, and no search. */
    NbGpu *gpu;
    NbStore *store;
    const NbPlan *const *plans; /* NULL for a run of its own */
    size_t member_count;
    const NbPlan *plan; /* the first */
    NbSearch *search;
    NbRanks *ranks;
    bool verifies; /* checks the neighbors against brute force before every pair stage */

    NbProgram *program;
    NbTeams teams;
    NbShortText kernel_names[NB_MAX_STAGES][2]; /* while the search walks, and while it has lists */
    NbDeviceSpace space;
    NbDeviceStep step;
    double step_share; /* of the model's stable step, that an automatic one takes; a module may lower it */
    NbAhead ahead;
    NbFar far;
    unsigned tree_passes; /* that will build it, since one has needed it */
    NbPopulation population;
    NbBuffer *reports;

    /* Each member's constants. */
    float *params, *tables;
    double constants_time;
    bool constants_change;
    NbBuffer *device_params, *device_tables;

    NbArgument bound[NB_MAX_BINDINGS];
    struct {
        const void *owner;
        void *state;
    } parts[NB_MAX_PARTS];
    size_t part_count;
    NbArena arena;
};

/* Modules start between these two. Destroy it whether or not they succeed. `dt` is about the first step. */
NbStatus nb_stepper_create(NbStepper *stepper, double dt, NbError *error);
NbStatus nb_stepper_build(NbStepper *stepper, NbError *error);

void nb_stepper_destroy(NbStepper *stepper);
void nb_stepper_state(NbStepper *stepper, NbState *state);

/* Zeroed memory for a module, which lasts as long as the stepper; NULL if there is none to be had. */
void *nb_stepper_add_part(NbStepper *stepper, const void *owner, size_t size);

/* NULL if the owner has added none. */
void *nb_stepper_part(const NbStepper *stepper, const void *owner);

/* Gives one of the plan's bindings its buffer, or the place of its value. It may be given again. */
void nb_stepper_bind(NbStepper *stepper, NbArgument argument);

/* Changes a constant that the plan has, in a run of its own. The module must do so again on resuming. */
void nb_stepper_set_param(NbStepper *stepper, const char *name, double value);

/* Between the steps of a run of its own: goes on with the constants of a plan that has the same program. */
NbStatus nb_stepper_change_plan(NbStepper *stepper, const NbPlan *plan, NbError *error);

/* The plan's table, with the values of this step. */
static inline const float *nb_stepper_table(const NbStepper *stepper) {
    return stepper->tables;
}

/* Offers all that a kernel needs for CONTEXT_ARGUMENTS, but for the step. */
void nb_stepper_offer(const NbStepper *stepper, NbArguments *arguments);

/* For a module's own kernel, which loops with FOR_MY_PARTICLES. It may take any of CONTEXT_ARGUMENTS too. */
NbStatus nb_stepper_launch(const NbStepper *stepper, const char *kernel, NbRange range,
                           NbArguments *arguments, NbError *error);

/* Makes the constants those of this time. */
NbStatus nb_stepper_follow_tracks(NbStepper *stepper, double time, NbError *error);

/* Rebuilds the search if that is due. */
NbStatus nb_stepper_update_search(NbStepper *stepper, bool starts_step, NbError *error);

/* How far the fastest particle goes in a move, in radii. */
double nb_stepper_stride(const NbStepper *stepper);

/* On any rank. */
static inline bool nb_stepper_has_any(const NbStepper *stepper, int set) {
    return stepper->search->counts[set] > 0;
}
