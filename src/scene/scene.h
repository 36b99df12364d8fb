/* A scenario's groups and solids, on their way to the first particles. Modules plan and fill it; module.h has
 * the order. */
#pragma once

#include "base/points.h"
#include "base/problems.h"
#include "engine/comm/ranks.h"
#include "engine/fields/field.h"
#include "geometry/box_tree.h"
#include "geometry/shape.h"
#include "io/snapshots/context.h"

/* Stress = yield_stress + consistency * shear rate ^ index. */
typedef struct {
    double yield_stress, consistency, index;
} NbFlowCurve;

typedef struct {
    const char *name;
    NbVariant shape;
    int64_t count;
    NbList positions, velocities;
    const char *file;
    NbList columns;
    int64_t species;
    NbVector velocity;
    double speed, density, viscosity, temperature, pressure;
    const char *fluid;
    double surface_tension;
    double shear_modulus, breaking_strain;
    NbVariant rheology; /* of an NbFlowCurve */
} NbGroup;

/* Where the heading is kept as the velocity, that is never quite zero. */
#define NB_LEAST_SPEED 1e-15

#define NB_TEMPERATURE .min = -1e9, .max = 1e9, .unit = "K"

#define NB_SURFACE_TENSION .min = 0, .max = 1e9, .unit = "N/m"

/* A snapshot that groups start from. */
typedef struct NbOrigin {
    const char *path;
    NbSnapshotContext context;
    struct NbOrigin *next;
} NbOrigin;

/* The space that a group fills. It has none if it lists its particles. */
typedef struct {
    NbPiece piece; /* all there is to a primitive shape; else its bounding box */
    NbBody body;   /* of no kind, unless the group has a shape */
    int material;
    size_t species_item;  /* its place in model.species, from 1; or 0 */
    double species_speed; /* that this gives it to keep; or 0 */
} NbRegion;

/* What placing the particles needs to know of the model. */
typedef struct {
    double radius;  /* the widest range; with ramps, that of the search may be wider */
    double spacing; /* of the lattice, if the particles start on one */
    double gravity[3];
    double speed;       /* if not 0, agents keep it, or their group's own; their velocity is only a heading */
    double usual_range; /* if not 0, what a user thinks of as the radius */
    int nearest;        /* if not 0, the neighbors are this many of the nearest, at any distance */
    bool species_change; /* so a group that starts empty need not stay so */
} NbModelScale;

typedef struct NbSolid NbSolid;
typedef struct NbModel NbModel;
typedef struct NbModule NbModule;

enum { NB_MAX_MODULES = 32 };

typedef struct {
    /* Given. A list that could not be read is empty, and then `is_whole` is false. */
    NbSpace space;
    const NbModel *model;
    void *model_keys;            /* with ramps, a copy that has their first values */
    const void *undeclared_keys; /* a copy from before `declare` filled in any default, if keys may change */
    NbModelScale scale;
    NbList groups, solid_keys, springs, joints, lines, openings, forces, ramps;
    bool is_whole;
    double fixed_step;     /* or NaN */
    uint64_t seed;         /* planning mixes in the snapshots that the run starts from */
    const char *device;    /* that a terrain is made on, while the scene is planned */
    double most_particles; /* past this a plan may stop short, since the run will be refused */
    NbRanks *ranks;        /* each makes a share of the points */

    /* The run's modules, each with a struct of its own. */
    const NbModule *modules[NB_MAX_MODULES];
    void *parts[NB_MAX_MODULES];
    size_t module_count;

    /* Planned. */
    double counts[NB_SET_COUNT];         /* of the particles, from above */
    double solid_detail, shape_detail;   /* how finely solids, and the shapes of groups, are drawn */
    double grid_bytes, shown_grid_bytes; /* that a model's grids take on the device, and in a snapshot */
    uint64_t given_seed;
    NbOrigin *origins;
    bool inherits_keys;  /* some group has taken a key from its snapshot */
    NbList named_groups; /* pointers to those that have a name, sorted by it */
    NbRegion *regions;   /* one for each group */
    NbSolid *solids;
    size_t solid_count;
    NbBoxTree solid_tree;
    NbFields fields;

    /* Filled. */
    NbPoints points[NB_SET_COUNT];
    float *species_state[NB_SET_COUNT]; /* the state fields that each species starts with; NULL if none */
    float *state; /* in place of those, each mobile point's own; NULL unless a snapshot may give some */
    NbBox bounds; /* of the groups' points on all ranks */
    size_t mobile_count;             /* of the points on all ranks */
    size_t held;                     /* the last of the mobile points, which belong to no group's shape */
    size_t wall_count;               /* of the solid points on all ranks */
    uint64_t *ids[NB_SET_COUNT];     /* of this rank's points; NULL if it is alone */
    double crowding;                 /* an estimate of the neighbors that a particle has */
    double masses[NB_MAX_MATERIALS]; /* of a particle of each material; 0 if the model has none */
    double viscosity, numerical_viscosity; /* of a fluid, in m^2/s: the largest given, and the scheme's own */
    float top_scalar;
    double mean_scalar;

    /* Any module may raise the first two, and lower the last. */
    double top_speed;    /* of the particles */
    double driven_speed; /* that solids or pushes may give them */
    double longest_step;

    NbText warnings, extents; /* like the notes: what may spoil the run, and where each group and solid is */
    NbText notes;             /* for the user, a line each */
    NbArena arena;
} NbScene;

/* NULL if the run does not have this module. */
void *nb_scene_part(const NbScene *scene, const NbModule *module);

/* Explains that a point is beyond a face of the domain, unless it is not. `what` starts the message. */
NbStatus nb_require_in_domain(const NbSpace *space, const double point[3], const char *what, NbError *error);

NbStatus nb_scene_make_body(NbScene *scene, const NbVariant *shape, const char *label, double spacing,
                            NbBody *body, NbError *error);

/* "particles.0 (water)", to start a message or a note. */
NbShortText nb_item_label(const char *list, size_t index, const char *name);

void nb_scene_add_extent(NbScene *scene, NbShortText label, size_t count, NbBox box);

static inline const NbGroup *nb_scene_group(const NbScene *scene, size_t index) {
    return (const NbGroup *)scene->groups.items + index;
}

/* Those that the groups start with. */
static inline size_t nb_scene_particles(const NbScene *scene) {
    return scene->mobile_count - scene->held;
}

/* How near a particle may come to a solid. */
static inline double nb_scene_collision_margin(const NbScene *scene) {
    return 0.1 * scene->solid_detail;
}

static inline bool nb_region_is_primitive(const NbRegion *region) {
    return !region->body.kind || nb_body_is_primitive(&region->body);
}

static inline bool nb_region_is_box(const NbRegion *region) {
    return nb_region_is_primitive(region) && !region->piece.round;
}

static inline bool nb_group_is_listed(const NbGroup *group) {
    return group->positions.items || group->file;
}

static inline bool nb_group_is_snapshot(const NbGroup *group) {
    return group->file && nb_h5_has_signature(group->file);
}

static inline bool nb_group_is_fill(const NbGroup *group) {
    return group->shape.values && !nb_shape_kind(&group->shape)->distance;
}
