/* From groups and solids, as the user describes them, to the first particles. */
#pragma once

#include "base/arena.h"
#include "base/matrix.h"
#include "base/problems.h"
#include "engine/comm/ranks.h"
#include "geometry/box_tree.h"
#include "geometry/hull.h"
#include "geometry/shape.h"
#include "io/snapshots/context.h"
#include "models/model.h"
#include "scene/bins.h"
#include "solids/motion.h"

typedef struct {
    const char *name;
    NbVariant shape;
    int64_t count;
    NbList positions, velocities;
    const char *file;
    NbList columns;
    int64_t species;
    NbVector velocity;
    double speed, density, viscosity, temperature;
    double shear_modulus, breaking_strain;
} NbGroup;

typedef struct {
    const char *name;
    NbVariant shape;
    int slip;
    NbVariant motion;
    bool inside;
    double drag, temperature, friction, restitution;

    bool free;
    double density, mass;
    NbVector center_of_mass, velocity, angular_velocity;
    NbNumbers inertia;
    unsigned lock;
} NbSolidKeys;

/* What a free solid is like, as it was drawn. Its motion's center is its center of mass. */
typedef struct {
    double mass;
    NbMatrix inertia;
    unsigned fixed_along, fixed_about; /* a bit for each axis */
    double mass_ratio;                 /* its inertia over that of one layer of the fluid round it */
    NbHull hull;
} NbRigid;

/* Links a free solid to the ground or to another solid. */
typedef struct {
    const char *name, *solid, *to_solid;
    NbVector at, to;
    double stiffness, damping, length;
    bool slack;
    size_t ends[2]; /* no key: the two solids' indices, or NB_NO_SOLID */
} NbSpring;

#define NB_NO_SOLID SIZE_MAX

/* An inlet or an outlet. */
typedef struct {
    const char *name, *group;
    NbVector min, max, velocity, direction;
    double level, ramp;
    int profile;
    bool round;
} NbOpeningKeys;

typedef struct {
    const char *name;
    const NbOpeningKeys *keys;
    NbBox face;
    int axis;        /* of its normal */
    double inward;   /* 1 or -1 */
    int64_t rows[3]; /* of its buffer */
    double pitch[3];
    NbBox wet;      /* the part of the face that the buffer starts behind */
    double flow;    /* inward, if it is prescribed */
    NbPoint sample; /* the kind of particle that it brings */
    float extra[NB_MAX_EXTRA_FIELDS];
    NbDeviceOpening device;
} NbOpening;

/* The springs between particles, from both ends. Ids here count from the first. */
typedef struct {
    NbRange ids;
    uint32_t *starts, *partners;
    float *lengths; /* at rest, in radii; 0 if it is broken */
    double (*rest_positions)[3];
    float (*kinds)[2]; /* for each group, as in bonds.cl */
} NbBondLists;

typedef struct {
    const NbSolidKeys *keys;
    NbBody body;
    NbPieces pieces; /* no items unless the body is plain */
    NbMotion motion;
    int material;      /* one of NB_WALL_*, or a later drag */
    NbRigid rigid;     /* only if its motion is free */
    bool is_thin;      /* in some place */
    double slack;      /* by which its body is grown for the lining and for contacts, but not for the water */
    double wave_level; /* of the still water that a wave maker is fitted to */

    /* If it goes on from a snapshot: how it was there, its pose, and how far its motion's own clock is ahead.
     */
    const NbSolidState *carried;
    NbTransform start;
    double motion_time;
} NbSolid;

/* How a free solid starts. Angles are in radians. */
typedef struct {
    double center[3], orientation[4], angle, velocity[3], spin[3];
} NbStartMotion;

/* A snapshot that groups start from. */
typedef struct NbOrigin {
    const char *path;
    NbSnapshotContext context;
    struct NbOrigin *next;
} NbOrigin;

/* The points of a lattice that a fill has reached. */
typedef struct {
    double origin[3], pitch[3], level;
    int64_t rows[3];
    int64_t least[3], most[3]; /* the rows that have any */
    uint8_t *wet;              /* a bit for each */
    double count;
} NbFlood;

/* The space that a group fills. It has none if it lists its particles. */
typedef struct {
    NbPiece piece; /* all there is to a plain shape; else its bounding box */
    NbBody body;   /* of no kind, unless the group has a shape */
    NbFlood flood;
    int material;
} NbRegion;

extern const NbTable nb_group_table, nb_solid_table, nb_spring_table;
extern const NbTable *const nb_opening_tables[];

typedef struct {
    /* Given. */
    NbSpace space;
    NbModelScale scale;
    NbList groups, solid_keys, springs, opening_keys;
    uint64_t seed;         /* planning mixes in the snapshots that the run starts from */
    const char *device;    /* that a terrain is made on, while the scene is planned */
    double most_particles; /* past this a plan may stop short, since the run will be refused */
    NbRanks *ranks;        /* each has all the solid points, and a share of the mobile ones */

    /* Made. */
    uint64_t given_seed;
    NbOrigin *origins;
    bool inherits_keys; /* some group has taken a key from its snapshot */
    NbPoints points[NB_SET_COUNT];
    size_t mobile_count; /* of the points on all ranks */
    uint64_t *ids;       /* of this rank's mobile points; NULL if it is alone */
    NbRanks *makers;     /* the ranks, unless each must make all the points before it keeps its share */
    float *extra, *solid_extra; /* the values of the model's fields, for each particle */
    NbSolid *solids;
    NbRegion *regions; /* one for each group */
    size_t solid_count;
    NbBoxTree solid_tree, region_tree;
    NbOpening *openings;
    size_t opening_count;
    size_t buffered; /* the last of the mobile points, which are in the openings' buffers */
    NbBondLists bonds;
    NbBins placed; /* the groups' points so far, while they are filled */
    NbPoints cuts; /* lattice points left out next to a solid or an earlier group */
    NbSceneFacts facts;
    double crowding;          /* an estimate of the neighbors that a particle has */
    NbText warnings, extents; /* like the notes: what may spoil the run, and where each group and solid is */
    NbText notes;             /* for the user, a line each */
    NbArena arena;
} NbScene;

/* Checks what the key tables cannot, and counts from above the particles of each set, without making any. */
void nb_scene_plan(NbScene *scene, double counts[NB_SET_COUNT], NbProblems *problems);

/* Whether ranks can each make only their own share of the mobile points. */
bool nb_scene_fills_in_shares(const NbScene *scene);

/* Whether the first snapshot that a group starts from had this very period along an axis. */
bool nb_snapshots_wrap(NbList groups, const NbBox *domain, int axis);

/* Water from a snapshot keeps its pressure, if this run is stiffer or softer. */
void nb_origins_keep_pressure(NbScene *scene, double pressure_unit);

NbStatus nb_scene_fill(NbScene *scene, NbError *error);
void nb_scene_free(NbScene *scene);

/* Explains that a point is beyond a face of the domain, unless it is not. `what` starts the message. */
NbStatus nb_require_in_domain(const NbSpace *space, const double point[3], const char *what, NbError *error);

/* `key` is for the message. */
NbStatus nb_find_solid(const NbScene *scene, const char *key, const char *name, size_t *index,
                       NbError *error);

/* As it was drawn; negative inside. */
double nb_solid_distance(const NbSolid *solid, const double point[3]);

/* The same, in a pose. */
double nb_solid_posed_distance(const NbSolid *solid, const NbTransform *pose, const double point[3]);

NbStartMotion nb_solid_start_motion(const NbSolid *solid);

/* Of a prescribed motion, just before this time. The second is in degrees a second. */
void nb_solid_rates(const NbSolid *solid, double time, double velocity[3], double angular_velocity[3]);

/* "particles.0 (water)", to start a message or a note. */
NbShortText nb_item_label(const char *list, size_t index, const char *name);

static inline bool nb_scene_is_fluid(const NbScene *scene) {
    return scene->scale.spacing > 0;
}

/* Those that the groups start with. */
static inline size_t nb_scene_particles(const NbScene *scene) {
    return scene->mobile_count - scene->buffered;
}

/* How finely solids are drawn. */
static inline double nb_scene_solid_detail(const NbScene *scene) {
    return nb_scene_is_fluid(scene) ? scene->scale.spacing : scene->space.radius / 8;
}

/* How near the guard lets a particle come to a solid. */
static inline double nb_scene_collision_margin(const NbScene *scene) {
    return 0.1 * nb_scene_solid_detail(scene);
}
