/* A model is tables and a few formulas. The engine owns every loop; see docs/architecture.md. */
#pragma once

#include "base/arena.h"
#include "base/keys.h"
#include "base/space.h"
#include "base/text.h"

/* One sweep of a pair rule over a set. Its functions are <name>_bounds, <name>_pair and <name>_update. */
typedef struct {
    const char *name;
    const char *const *sums; /* ends with NULL */
    int over;                /* the set that is updated */
    unsigned with;           /* the sets whose particles are its neighbors */
    int writes;              /* one of NB_WRITES_* */
    bool chooses;            /* its terms have a rank too, and a particle is told its lowest neighbor */
} NbPass;

/* A reason for a kernel to stop the run. Kernels see the name as FAULT_<name>. */
typedef struct {
    const char *name;
    const char *problem; /* completes "particle 7 ..." */
} NbFault;

/* An array in the snapshots: offset + factor * the particle's scalar. */
typedef struct {
    const char *name, *units;
    double offset, factor;
    bool by_density; /* both are in units of the particle's own rest density */
} NbScalarOutput;

typedef struct {
    double density, viscosity;
} NbFluid;

/* What placing the particles needs to know of the model. */
typedef struct {

    double radius;
    double spacing; /* 0 for agents; otherwise the particles are a fluid, on a lattice */
    double gravity[3];
    NbFluid fluid;                /* of a group that names none */
    NbScalarOutput scalar_source; /* the array of a snapshot that restores the scalar, if it has a name */
    double speed;       /* if not 0, agents keep it, or their group's own; their velocity is only a heading */
    double usual_range; /* if not 0, what a user thinks of as the radius */
    int nearest;        /* if not 0, the neighbors are this many of the nearest, at any distance */
    /* Of NbNamedNumbers: what each particle keeps besides, and what that starts as. Output lacks one that has
     * no name. */
    NbList fields;
    const char *field_units; /* may be NULL */
    bool asks_for_heat;
    double temperature; /* the reference, or NaN */
    bool carries_waves; /* given to the model: some solid makes them */
} NbModelScale;

enum { NB_MAX_EXTRA_FIELDS = 16 };

/* Where the heading is kept as the velocity, that is never quite zero. */
#define NB_LEAST_SPEED 1e-15

#define NB_TEMPERATURE .min = -1e9, .max = 1e9, .unit = "K"

typedef struct {
    const char *name; /* may be NULL */
    bool is_empty;
    double speed; /* NaN if it gives none */
} NbGroupFacts;

/* What a model may derive its constants from. */
typedef struct {
    double top_speed;    /* of the particles */
    double driven_speed; /* that solids or pushes may give them */
    double depth;        /* of the deepest fluid */
    double fall_height;  /* from the highest fluid to the floor */
    bool filled;         /* there is no free surface */
    bool solids_move, solids_stick, solids_are_free;
    bool has_forces, has_dampers, has_openings;
    bool sets_pressure;       /* some opening does */
    double shear_speed;       /* of waves in the stiffest bonded group, or 0 */
    double least_mass_ratio;  /* of the free solids, up to 1; see NbRigid */
    double longest_step;      /* that springs and bonds allow */
    bool solids_are_drawn;    /* some are no plain box, sphere or tank */
    bool solids_are_thin;     /* water would feel through some */
    double least_sound_speed; /* that of the snapshots that it starts from, or 0 */
    NbFluid fluids[NB_MAX_MATERIALS];
    int fluid_count;
    double drags[NB_MAX_MATERIALS - NB_WALL_FIRST_DRAG]; /* the solids' different coefficients */
    int drag_count;
    bool has_heat;
    double temperature, temperature_range; /* the reference, and the most by which any two differ */
    bool has_solids;
    double origin[3]; /* the domain's low corner */
    NbGroupFacts *groups;
    size_t group_count;
    const NbGroupFacts **named_groups; /* sorted by name */
    size_t named_group_count;
    NbList ramps;
    NbText *warnings; /* may be NULL */
} NbSceneFacts;

enum { NB_MAX_PARAMS = 48, NB_MAX_SWITCHES = 16, NB_MAX_SCALAR_OUTPUTS = 4, NB_MAX_PASSES = 8 };

/* A key of the model whose value is not used, mostly since other keys take its place. */
typedef struct NbOverruledKey {
    const char *path, *reason; /* the reason names the fix too */
    bool is_ramped;
    bool misleads; /* its value is neither a default nor what is used instead */
    const struct NbOverruledKey *next;
} NbOverruledKey;

typedef struct {
    /* At first the model's own. */
    const NbPass *passes;
    const NbFault *faults;
    NbArena *arena; /* for whatever it points to */

    float *table; /* for the kernels, if the params will not do */
    size_t table_count;
    const char *prelude;    /* text for before the model's file; may be NULL */
    const char *users_rule; /* and for the end of the program */
    bool removes, captures; /* an update may */
    bool also_in_range;     /* after the nearest, a pass takes all within the radius */
    const NbOverruledKey *overruled;

    /* A step that is too long is taken in substeps. The model gives its excess for a step of 1. */
    NbStepExcess excess;
    double dt;                 /* that it has since been scaled to */
    const char *stiff_keys;    /* those that the excess follows from, for messages */
    bool scalar_counts_nearby; /* so that its first peak can be estimated */

    /* The members of the kernels' Params struct. */
    const char *param_names[NB_MAX_PARAMS];
    float params[NB_MAX_PARAMS];
    size_t param_count;

    /* Macros that the kernels are built with. */
    const char *switch_names[NB_MAX_SWITCHES];
    int switches[NB_MAX_SWITCHES];
    size_t switch_count;
    bool sums_scalar; /* passes are told the drift of the scalar's mean */
    bool shifts;      /* an update may set a particle's shift */

    double advance[NB_MAX_PASSES]; /* the share of a step that each pass moves the particles by */

    NbScalarOutput outputs[NB_MAX_SCALAR_OUTPUTS];
    size_t output_count;
    double scalar_per_depth; /* gives the scalar's first value */
    double volume, pressure_unit,
        sound_speed;   /* of a fluid: a particle's, and the pressure of a scalar of 1 */
    double heat_unit;  /* the watts of a load pass's heat of 1 */
    char summary[320]; /* for the user */
} NbModelSetup;

typedef struct {
    NbTable table; /* first, so that a variant's table is also its model */
    const char *kernel_file;
    const NbPass *passes;    /* in the order of a step; ends with {0} */
    const NbPass *load_pass; /* gives the loads on solids; NULL if the model has no probes */
    const NbFault *faults;   /* ends with {0}; may be NULL */
    int default_boundary;
    bool si_units;
    const char *stability_advice;

    /* Checks keys against each other, and fills the defaults that need no particles. */
    NbStatus (*resolve)(void *keys, int dimensions, NbModelScale *scale, NbError *error);

    /* Fills the remaining defaults, and the setup. */
    NbStatus (*derive)(void *keys, int dimensions, const NbSceneFacts *facts, NbModelSetup *setup,
                       NbError *error);

    /* Adds to a list of paths the files that those named by its keys name in turn. May be NULL. */
    NbStatus (*list_included_files)(const void *keys, NbArena *arena, NbList *paths, NbError *error);

    /* The largest safe step, from the NB_PEAK_* values. NULL if the user must give one. */
    double (*stable_step)(const void *keys, const float *peaks);
} NbModel;

/* The registry, as the variants of the "model" key. */
extern const NbTable *const nb_model_tables[];

static inline const NbModel *nb_model_of(const NbVariant *variant) {
    return (const NbModel *)nb_model_tables[variant->kind];
}

/* Calls the model's `derive`, and refuses a setup that is more than the engine has room for. */
NbStatus nb_model_derive(const NbModel *model, void *keys, int dimensions, const NbSceneFacts *facts,
                         NbArena *arena, NbModelSetup *setup, NbError *error);

/* Readies the facts' groups for nb_find_group. */
NbStatus nb_sort_groups(NbSceneFacts *facts, NbArena *arena, NbError *error);

/* By name, or else by index. `key` is for the message, and for a warning if the group is empty. */
NbStatus nb_find_group(const NbSceneFacts *facts, const char *key, const char *name, size_t *index,
                       NbError *error);

/* Past their limits these only count, and nb_model_derive fails. */
void nb_setup_param(NbModelSetup *setup, const char *name, double value);
void nb_setup_vector(NbModelSetup *setup, const char *const names[3], const double vector[3], double factor);
void nb_setup_switch(NbModelSetup *setup, const char *name, int value);

/* Copies the key's texts. */
NbStatus nb_setup_overrule(NbModelSetup *setup, NbOverruledKey key, NbError *error);

void nb_setup_scale_excess(NbModelSetup *setup, double dt);
bool nb_setup_may_split_steps(const NbModelSetup *setup);

/* From the NB_PEAK_* values. It fails if too many are needed, and names the largest step that would do. */
NbStatus nb_setup_count_substeps(const NbModelSetup *setup, const float *peak, uint32_t *count,
                                 NbError *error);
