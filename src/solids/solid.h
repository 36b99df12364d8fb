/* A scenario's solids, and how far a point is from them. */
#pragma once

#include "base/matrix.h"
#include "geometry/hull.h"
#include "scene/scene.h"
#include "solids/abi.h"
#include "solids/elastic/elastic.h"
#include "solids/elastic/keys.h"
#include "solids/motion.h"

enum { NB_SLIP_FREE, NB_SLIP_NONE, NB_SLIP_AUTO };

typedef struct {
    const char *name;
    NbVariant shape;
    int slip;
    NbVariant motion;
    bool inside;
    double drag, manning, temperature, friction, restitution;

    bool free;
    double density, mass;
    NbVector center_of_mass, velocity, angular_velocity;
    NbNumbers inertia;
    unsigned lock;
    const NbElasticKeys *elastic; /* or NULL */
    double contact_angle;
} NbSolidKeys;

enum { NB_ALL_AXES = 7 };

/* What a free solid is like, as it was drawn. Its motion's center is its center of mass. */
typedef struct {
    double mass;
    NbMatrix inertia, inverse_inertia;
    unsigned fixed_along, fixed_about; /* a bit for each axis */
    double mass_ratio;                 /* its inertia over that of one layer of the fluid round it */
    NbHull hull;
    bool is_joined; /* and then it starts with these, which its joints allow */
    double start_velocity[3], start_spin[3];
} NbRigid;

/* Links a free solid to the ground or to another solid. */
typedef struct {
    const char *name, *solid, *to_solid;
    NbVector at, to;
    double stiffness, damping, length;
    bool slack;
    size_t ends[2]; /* no key: the two solids' indices, or NB_NO_SOLID */
} NbSpring;

/* As the paddle was drawn, and in still water. In 2D nothing is across. */
typedef struct {
    double direction[3], across[3]; /* of the waves */
    double foot[3];                 /* in the middle of its wet width, at its lowest */
    double width, level;
    double lever; /* from a flap's hinge up to that level; infinite for a piston */
    double draft; /* of the part that moves */
} NbPaddleFace;

#define NB_NO_SOLID SIZE_MAX

struct NbSolid {
    const NbSolidKeys *keys;
    NbBody body;
    NbPieces pieces; /* no items unless the body is a primitive */
    NbMotion motion;
    int material;       /* one of NB_WALL_* */
    NbRigid rigid;      /* only if its motion is free */
    NbElastic *elastic; /* or NULL */
    bool is_thin;       /* in some place */
    double slack; /* by which its body is grown for wall particles and for contacts, but not for the water */
    NbPaddleFace face; /* of a wave maker */

    /* If it goes on from a snapshot: how it was there, its pose, and how far its motion's own clock is ahead.
     */
    const NbSolidState *carried;
    NbTransform start;
    double motion_time;
    size_t wall_count; /* of its wall particles, on all ranks */
};

/* How a free solid starts. Angles are in radians. */
typedef struct {
    double center[3], orientation[4], angle, velocity[3], spin[3];
} NbStartMotion;

typedef struct NbClearances NbClearances;

/* What holds for some solid of a scene. */
typedef struct {
    bool move, stick, are_free, are_elastic;
    size_t cell_count;              /* of the elastic ones */
    double elastic_substep;         /* the shortest of theirs */
    bool smooth_ones_stick;         /* their model resolves the boundary layer */
    bool have_meshes;               /* some are no box, sphere or tank */
    bool are_thin;                  /* particles would feel through some */
    double least_mass_ratio;        /* of the free ones, up to 1; see NbRigid */
    double least_pushed_ratio;      /* the same, for only the fluid that they push; see ringing.h */
    double top_density;             /* of the fluids round them, which their model gives */
    uint32_t gas_materials;         /* a bit for each of those that makes no waves */
    const NbClearances *clearances; /* NULL if there are no joints */
} NbSolids;

extern const NbModule nb_solids_module;

static inline NbSolids *nb_solids_of(const NbScene *scene) {
    return nb_scene_part(scene, &nb_solids_module);
}

/* `key` is for the message. */
NbStatus nb_find_solid(const NbScene *scene, const char *key, const char *name, size_t *index,
                       NbError *error);

/* For a joint, a spring or a line, which cannot hold an elastic one. */
NbStatus nb_find_rigid_solid(const NbScene *scene, const char *key, const char *name, size_t *index,
                             NbError *error);

/* Whether it is free, be it rigid or elastic. */
static inline bool nb_solid_is_loose(const NbSolid *solid) {
    return solid->motion.is_free || (solid->elastic && !solid->elastic->is_clamped);
}

/* Whether it goes on from a snapshot, be it rigid or elastic. */
static inline bool nb_solid_is_carried(const NbSolid *solid) {
    return solid->carried || (solid->elastic && solid->elastic->carried);
}

/* As it was drawn; negative inside. */
double nb_solid_distance(const NbSolid *solid, const double point[3]);

/* The same, in a pose. */
double nb_solid_posed_distance(const NbSolid *solid, const NbTransform *pose, const double point[3]);

/* These five are of the solids as they start. */
NbTransform nb_solid_start_pose(const NbSolid *solid);
double nb_solid_start_distance(const NbSolid *solid, const double point[3]);

/* To the nearest. */
double nb_solids_distance(const NbScene *scene, const double point[3]);

bool nb_solid_between(const NbScene *scene, const double from[3], const double to[3]);

/* `clear` is the start's distance, in spacings. Gives that of the end, or 0 if a solid is in the way. */
double nb_solids_march(const NbScene *scene, const double from[3], double clear, const double to[3]);

double nb_solid_slack(const NbSolid *solid);
bool nb_solids_move_alike(const NbSolid *a, const NbSolid *b);

/* The same, but of an elastic solid only the clamp counts. */
bool nb_motions_agree(const NbSolid *a, const NbSolid *b);

/* A solid that the point is inside, or NULL. */
const NbSolid *nb_solid_around(const NbScene *scene, const double point[3]);
