/* What a snapshot holds besides its particles, so that another run can carry on from it. */
#pragma once

#include "base/arena.h"
#include "io/hdf5/h5.h"
#include "io/snapshots/grid_data.h"

#include <math.h>

typedef struct {
    bool has_domain;
    double min[3], max[3];
    bool periodic[3];
} NbSnapshotDomain;

/* What sets a group apart from the model: NaN unless the group gives it. */
typedef struct {
    double density, viscosity, shear_modulus, breaking_strain, speed, temperature;
    double yield_stress, consistency, flow_index;
} NbGroupTraits;

#define NB_NO_TRAITS ((NbGroupTraits){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN})

/* A solid that is not where it was drawn, or is moving. Angles are in degrees. */
typedef struct {
    double index;
    double drawn_min[3], drawn_max[3], drawn_center[3];
    double center[3], orientation[4], angle;
    double velocity[3], angular_velocity[3];
    double given_velocity[3], given_angular_velocity[3]; /* its keys for the start */
    double motion_time;                                  /* NaN for a free solid */
    double wave_depth, wave_level, wave_direction[3];    /* that a wave maker was fitted to */
    double wave_gauge; /* the depth that an absorbing one takes for still; else NaN */
} NbSolidState;

/* Elastic groups: where each of a range of ids was tied, and the pairs of ids that have broken. */
typedef struct {
    int64_t first_id;
    size_t count, broken_count;
    double (*rest_position)[3];
    int64_t (*broken)[2];
} NbBondState;

/* A mooring line: where its ends are tied now, and its forces on what holds them. */
typedef struct {
    double segments, length;
    double at[3], to[3], force[3], to_force[3];
} NbLineState;

typedef struct {
    double line; /* its index */
    double position[3], velocity[3], tension;
    double segment_length, segment_tension; /* of that to the next node; the first is at rest */
} NbLineNodeState;

/* The nodes are those of each line in turn, from its `at` to its `to`. */
typedef struct {
    size_t count, node_count;
    NbLineState *items;
    NbLineNodeState *nodes;
} NbSnapshotLines;

/* An elastic solid, by how it was drawn. */
typedef struct {
    double nodes, drawn_min[3], drawn_max[3];
} NbElasticState;

typedef struct {
    double displacement[3], velocity[3];
} NbNodeState;

/* The nodes are those of each solid in turn. */
typedef struct {
    size_t count, node_count;
    NbElasticState *items;
    NbNodeState *nodes;
} NbSnapshotElastics;

/* The cells of the elastic solids, for a file of their own. The stress is xx, yy, zz, xy, yz and xz. */
typedef struct {
    size_t point_count, cell_count;
    double (*position)[3], (*displacement)[3], (*velocity)[3];
    int32_t *corners, *solid;
    float (*stress)[6], *von_mises, *share;
} NbShownMesh;

/* What a file lacks is zero. */
typedef struct {
    NbSnapshotDomain domain;
    int64_t step, random_key;
    double spacing, rest_density, sound_speed;

    size_t group_count, solid_count;
    const char **group_names; /* empty where a group has none */
    NbGroupTraits *group_traits;
    size_t *group_rows; /* not written, but counted on reading */
    NbSolidState *solids;
    NbBondState bonds;
    NbSnapshotLines lines;
    NbSnapshotElastics elastics;
    NbShownMesh mesh;
    NbGridData grids; /* a rule's, for a file of their own */
} NbSnapshotContext;

NbStatus nb_context_write(NbH5File *file, const NbSnapshotContext *context, NbError *error);

/* All that it points to is in the arena. */
NbStatus nb_context_read(NbH5File *file, const char *path, NbSnapshotContext *context, NbArena *arena,
                         NbError *error);

/* Quick, since it reads only attributes. */
NbSnapshotDomain nb_domain_read(NbH5File *file);
