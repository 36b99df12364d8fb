/* What the modules of a run ask of the engine: stages, terms, constants and kernel files. A plan holds no
 * memory of its own, and does not change during a run. docs/architecture.md shows how to fill one. */
#pragma once

#include "base/space.h"
#include "engine/fields/frame.h"
#include "engine/tracks/track.h"

/* The order of a step. Within a phase, stages run in the order that they were added in. */
typedef enum {
    NB_PHASE_PREPARE,    /* what follows from the time alone, such as poses and outside forces */
    NB_PHASE_POPULATION, /* births and removals */
    NB_PHASE_FIELDS,     /* values that the moves will read */
    NB_PHASE_COUPLE,     /* the particles act on whatever the host moves */
    NB_PHASE_MOVE,
    NB_PHASE_MIDSTEP, /* between the two moves of a scheme that has two */
    NB_PHASE_SECOND_MOVE,
    NB_PHASE_FINISH,
    NB_PHASE_ON_DEMAND, /* no part of a step */
} NbPhase;

typedef struct NbStepper NbStepper;

/* Where in a step a stage runs. */
typedef struct {
    double start, dt; /* of the step */
    double now;       /* that the particles have been moved to */
    double ahead;     /* the `advance` of the next move, as a time; half a step if it gives none */
} NbStageTime;

/* `reads` has the state fields that a pair rule takes from a neighbor. `writes` has the fields that an update
 * changes, and any of "position", "velocity" and "scalar"; the first takes in the other two. Like the sums,
 * each list ends with NULL, and these two may be NULL. */
typedef struct {
    const char *name;
    NbPhase phase;

    /* A pair stage: one sweep of <name>_bounds, <name>_pair and <name>_update over a set. */
    const char *const *sums;
    size_t rough_sums; /* so many of the first are rough; kernels/engine/sums.cl says what that is */
    int over;          /* the set that is updated */
    unsigned with;     /* the sets whose particles are its neighbors; solids are never their own */
    const char *const *reads, *const *writes;
    double advance;   /* the share of a step that it moves the particles by */
    bool begins;      /* <name>_begin comes first, and over solids may skip the particle */
    bool chooses;     /* its terms have a rank too, and a particle is told its lowest neighbor */
    bool has_factors; /* its rule gives each term as a product, with the second factor in `times` */
    bool is_in_range; /* it takes all within the radius, even if the plan's neighbors are the nearest */

    /* Hints, for speed: its rule takes no velocity from a mobile neighbor; it has another rule for
     * held particles. */
    bool needs_no_velocity, held_differ;

    /* Or a host stage, which may launch kernels of its own. */
    NbStatus (*run)(NbStepper *stepper, const NbStageTime *time, NbError *error);
    bool is_early; /* it waits for nothing, and leaves the mobile particles alone, so it need not wait for a
                      move before it */

    unsigned every; /* if not 0, it runs only in steps whose number is a multiple of this */

    /* nb_plan_finish sets these from what it and its terms write: packs, and what ghosts need of them. */
    NbPackWords sent;
    unsigned written;
    bool sets_velocity;
} NbStage;

/* More sums for a pair stage, which are added up in its loop. */
typedef struct {
    const char *name, *stage;
    const char *const *sums, *const *reads, *const *writes;
    bool updates_last; /* after the stage's own update, and not before */
} NbTerm;

typedef enum { NB_BY_VALUE, NB_READ_ONLY, NB_READ_WRITE } NbAccess;

/* A value or a buffer that rules see as context->NAME. Its module gives it with nb_stepper_bind. */
typedef struct {
    const char *type, *name;
    NbAccess access;
} NbBinding;

/* A member of the kernels' Params: one float, or a table of them with named columns. */
typedef struct {
    const char *name;
    const char *const *columns;
    size_t rows;
} NbParam;

/* In floats. */
size_t nb_param_size(const NbParam *param);

/* Where a kernel file goes in the program. */
typedef enum { NB_TYPES, NB_HELPERS, NB_RULES } NbFilePlace;

enum {
    NB_MAX_STAGES = 48,
    NB_MAX_TERMS = 16,
    NB_MAX_BINDINGS = 24,
    NB_MAX_PARAMS = 128,
    NB_MAX_SWITCHES = 48,
    NB_MAX_FILES = 64,
    NB_MAX_FAULTS = NB_FAULT_COUNT - NB_FIRST_MODEL_FAULT
};

/* Starts with only its space, fields and seed set. */
typedef struct NbPlan {
    const NbSpace *space;
    const NbFields *fields;
    uint64_t seed;

    NbStage stages[NB_MAX_STAGES];
    NbTerm terms[NB_MAX_TERMS];
    NbBinding bindings[NB_MAX_BINDINGS], locals[NB_MAX_BINDINGS];
    NbParam params[NB_MAX_PARAMS];
    struct {
        const char *name;
        int value;
    } switches[NB_MAX_SWITCHES];
    struct {
        const char *name;
        NbFilePlace place;
    } files[NB_MAX_FILES];
    struct {
        const char *name, *problem;
    } faults[NB_MAX_FAULTS];
    size_t stage_count, term_count, binding_count, local_count, param_count, switch_count, file_count,
        fault_count;
    const char *overflow; /* what there were too many of, or NULL */

    /* The constants: the params' values, and a table for what those have no room for. */
    float values[NB_MAX_PARAMS], *table;
    size_t value_count, table_count;

    /* If they change over time: turns copies of both, which are those of `since`, into those of `time`. */
    NbStatus (*follow)(const struct NbPlan *plan, double since, double time, float *params, float *table,
                       NbError *error);
    const void *follower; /* for that function */

    const char *prelude;    /* text for before the rules; may be NULL */
    const char *users_rule; /* and for the end of the program */
    const char *users_hint; /* for when that does not compile; may be NULL */
    const char *advice;     /* for a run that fails */

    int nearest;            /* if not 0, the neighbors are this many of the nearest, at any distance */
    bool also_in_range;     /* after those, a stage takes all within the radius */
    bool removes, captures; /* an update may */
    bool breeds;            /* the last move's update may call particle_breed, which takes the scalar */
    bool shifts;            /* an update may set a particle's shift */
    bool holds;             /* some particles have a holder */
    bool collides;          /* the helpers define collide_with_solids, which every move goes through */
    bool watches_moves;     /* and watch_move, which is told of each move exactly once */

    /* A step that is too long is taken in substeps. A model gives its excess for a step of 1. */
    NbStepExcess excess;
    double dt;              /* that it has since been scaled to */
    const char *stiff_keys; /* those that the excess follows from, for messages */

    float peak[NB_PEAK_COUNT]; /* of the first state */
} NbPlan;

/* Past their limits these add nothing, and nb_plan_finish fails. All texts must outlive the plan. */
void nb_plan_stage(NbPlan *plan, NbStage stage);
void nb_plan_term(NbPlan *plan, NbTerm term);
void nb_plan_bind(NbPlan *plan, NbAccess access, const char *type, const char *name);
void nb_plan_file(NbPlan *plan, NbFilePlace place, const char *name);

/* A member of Particle that lasts for one stage, and starts as zero. */
void nb_plan_local(NbPlan *plan, const char *type, const char *name);

/* Rules see these as context->params.NAME, and context->params.NAME[row].COLUMN. */
void nb_plan_param(NbPlan *plan, const char *name, double value);
void nb_plan_vector(NbPlan *plan, const char *const names[3], const double vector[3], double factor);
void nb_plan_rows(NbPlan *plan, const char *name, const char *const *columns, size_t rows,
                  const double *values);

/* A macro that is fixed for a run, so that the kernels of other runs lack what it turns on. */
void nb_plan_switch(NbPlan *plan, const char *name, int value);

/* A reason for a kernel to stop the run, as FAULT_<name>. The problem completes "particle 7 ...". */
void nb_plan_fault(NbPlan *plan, const char *name, const char *problem);

/* Checks all that was added, and works out what each stage writes. */
NbStatus nb_plan_finish(NbPlan *plan, NbError *error);

/* Whether some pair rule takes this field from a neighbor. */
bool nb_plan_reads(const NbPlan *plan, const NbField *field);

static inline bool nb_stage_moves(const NbStage *stage) {
    return stage->written & NB_PACK_BIT(low);
}

/* The stages of a step come first. */
size_t nb_plan_step_length(const NbPlan *plan);
int nb_plan_moves_per_step(const NbPlan *plan);

/* Whether no stage of a step looks at neighbors. */
bool nb_plan_is_solitary(const NbPlan *plan);

/* Whether two plans that the same modules made need the same kernels. */
bool nb_plans_share_program(const NbPlan *a, const NbPlan *b);

void nb_plan_copy_constants(const NbPlan *plan, float *params, float *table);

void nb_plan_scale_excess(NbPlan *plan, double dt);
bool nb_plan_may_split_steps(const NbPlan *plan);

/* From the NB_PEAK_* values. It fails if too many are needed, and names the largest step that would do. */
NbStatus nb_plan_count_substeps(const NbPlan *plan, const float *peak, uint32_t *count, NbError *error);
