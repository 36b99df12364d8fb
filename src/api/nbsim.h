/* libnbsim: particle simulation on OpenCL devices. This is the only public header.
 *
 * A function that can fail returns a status and describes the failure in its NbError. The library never
 * prints or exits. Start option structs from {0}, which means "the defaults". */
#ifndef NBSIM_H
#define NBSIM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define NBSIM_API __attribute__((visibility("default")))

/* The values are also the exit codes of the nbsim command. */
typedef enum {
    NB_OK = 0,
    NB_RUN_FAILED = 1,   /* the simulation became unstable */
    NB_BAD_INPUT = 2,    /* in the scenario, a file it names, or an argument */
    NB_NO_RESOURCES = 3, /* no usable device, or not enough memory */
    NB_WRITE_FAILED = 4,
} NbStatus;

typedef struct {
    char message[8192]; /* several problems get a line each */
} NbError;

NBSIM_API const char *nbsim_version(void);

/* ---- Ranks: the processes that an MPI launcher started, to share a run. NULL stands for one alone. ---- */

typedef struct NbRanks NbRanks;

typedef struct {
    int rank, count;
    int rank_on_node, count_on_node;
    int node_count;
} NbRankInfo;

/* Starts MPI, unless the program has. Gives NULL if no launcher started several processes, or $NBSIM_MPI is
 * "off". All ranks must then make the same calls on a scenario that was loaded with them, each from the
 * thread that joined, and all get the same status and message. */
NBSIM_API NbStatus nbsim_ranks_join(NbRanks **ranks, NbError *error);

/* Waits for all, and returns the highest of their codes. */
NBSIM_API int nbsim_ranks_leave(NbRanks *ranks, int code);

NBSIM_API NbRankInfo nbsim_ranks_info(const NbRanks *ranks);

/* For a program's own failures: gives every rank that of the first that has one. */
NBSIM_API NbStatus nbsim_ranks_agree(NbRanks *ranks, NbStatus status, NbError *error);

/* ---- Devices ---- */

typedef struct {
    int index;
    char name[128];
    char platform[128];
    bool is_gpu, is_cpu;
    int compute_units;
    uint64_t memory_bytes;
    uint64_t largest_buffer_bytes;
} NbDeviceInfo;

#define NB_MAX_DEVICES 100

/* Lists the usable devices. Finding none is a failure, whose message gives the fix. */
NBSIM_API NbStatus nbsim_list_devices(NbDeviceInfo devices[NB_MAX_DEVICES], int *count, NbError *error);

/* `selector` is "cpu", "gpu", an index or part of a name. NULL means $NBSIM_DEVICE if that is set, else the
 * best GPU, else the CPU. */
NBSIM_API NbStatus nbsim_find_device(const char *selector, NbDeviceInfo *device, NbError *error);

/* If this machine has an NVIDIA driver that OpenCL cannot see, how to fix that; else NULL. */
NBSIM_API const char *nbsim_driver_advice(void);

/* ---- Built-in examples ---- */

typedef struct {
    char name[64];
    char description[256];
    const char *json;
} NbExample;

/* Returns false once `index` is past the last example. */
NBSIM_API bool nbsim_example_at(size_t index, NbExample *example);
NBSIM_API NbStatus nbsim_find_example(const char *name, NbExample *example, NbError *error);

/* ---- Scenarios: checked input with its first particles. Only a terrain that is to be generated needs a
 * device. ---- */

typedef struct NbScenario NbScenario;

typedef struct {
    const char *path;            /* the file to read; with `json`, only a name for messages and paths */
    const char *json;            /* the scenario's text, if it is not to be read from a file */
    const char *const *settings; /* overrides, each "dotted.path=value" */
    size_t setting_count;

    /* A run that is too big for this machine is refused before any particle is made; so is one past these. */
    bool fit_device;         /* the memory of `device`, if there is such a device */
    const char *device;      /* as for nbsim_find_device */
    uint64_t most_particles; /* 0 for no limit */

    NbRanks *ranks; /* that will share its run or sweep; they must outlive it */
} NbScenarioSource;

typedef struct {
    const char *model;
    uint64_t members;  /* of its sweep, or 0; the rest is then about the first of them */
    bool has_own_rule; /* which only a device can compile, in nbsim_create */
    int dimensions;
    uint64_t particles;               /* fluid or agents */
    uint64_t solid_particles;         /* walls */
    uint64_t device_bytes;            /* the least that a run needs, on each rank */
    uint64_t list_bytes;              /* an estimate of what neighbor lists add, if there is room for them */
    uint64_t snapshots, output_bytes; /* estimates */
    double radius;
    double time_step;             /* at the start */
    bool adaptive;                /* the time step follows the flow */
    int64_t steps;                /* an estimate, if the time step adapts and the run ends at a time */
    const char *constants;        /* what the model derived, as one line */
    const char *notes;            /* what was left out or adjusted, a line each */
    const char *warnings;         /* what may spoil the run, a line each */
    const char *extents;          /* each group's and solid's count and bounding box, a line each */
    const char *output_directory; /* the scenario's own, else out/<file stem> */
} NbScenarioInfo;

NBSIM_API NbStatus nbsim_scenario_load(const NbScenarioSource *source, NbScenario **scenario, NbError *error);
NBSIM_API void nbsim_scenario_destroy(NbScenario *scenario);

/* The strings live as long as the scenario. */
NBSIM_API NbScenarioInfo nbsim_scenario_info(const NbScenario *scenario);

/* From each point to the nearest solid, where its motion has it at this time, and a free one where it starts.
 * It is negative inside, exact near a surface and never too large. A point has a value for each dimension. */
NBSIM_API void nbsim_solid_distances(const NbScenario *scenario, double time, const double *points,
                                     size_t count, double *distances);

/* Where that motion has a solid: a point that was drawn at x is at rotation * x + shift. False if there is no
 * solid of this index. */
NBSIM_API bool nbsim_solid_pose(const NbScenario *scenario, size_t index, double time, double rotation[3][3],
                                double shift[3]);

/* The JSON Schema of a scenario. Free it with free(). */
NBSIM_API NbStatus nbsim_schema(char **json, NbError *error);

/* ---- Shapes: one by itself and as it was drawn, to show it. No particles are made. ---- */

typedef struct NbShape NbShape;

/* `json` has a scenario's `domain` and a `shape`; the `spacing`, which says how fine its detail is; and the
 * interaction `radius`, which is how thick a tank is. Paths start from the current folder. */
NBSIM_API NbStatus nbsim_shape_load(const char *json, NbShape **shape, NbError *error);
NBSIM_API void nbsim_shape_destroy(NbShape *shape);

/* Those of a tank are its inner faces. Along a periodic axis they span the one period that counts. */
NBSIM_API void nbsim_shape_bounds(const NbShape *shape, double min[3], double max[3]);

/* As for nbsim_solid_distances. An open sheet has no thickness. */
NBSIM_API void nbsim_shape_distances(const NbShape *shape, const double *points, size_t count,
                                     double *distances);

/* Nine numbers for each triangle, which live as long as the shape. In 2D each is a segment, whose last two
 * corners are the same. A mesh with no cuts gives its file's own triangles, and land a closed block. Any
 * other shape's face outward, follow a cut to a third of a spacing, and may include some faces inside it. */
NBSIM_API NbStatus nbsim_shape_triangles(NbShape *shape, const double **corners, size_t *count,
                                         NbError *error);

/* ---- Simulations ---- */

typedef struct NbSimulation NbSimulation;

typedef enum {
    NB_LOOPS_AUTO,   /* $NBSIM_LOOPS if that is set, else whichever suits the device */
    NB_LOOPS_SCALAR, /* tuned for GPUs */
    NB_LOOPS_VECTOR, /* tuned for CPUs */
} NbLoops;

typedef struct {
    const char *device;           /* as for nbsim_find_device */
    const char *output_directory; /* NULL: write nothing */
    bool overwrite;               /* replace a run that is already there */
    bool resume;                  /* or go on with it, from its last checkpoint; with none, start afresh */
    bool preview; /* write snapshots even if the scenario turns them off, and no checkpoints */
    bool profile; /* time every kernel */
    bool verify;  /* check the neighbors against brute force before every pass */
    NbLoops loops;
} NbRunOptions;

typedef struct {
    int64_t steps;
    int64_t resumed_at_step; /* -1 for a run that started afresh */
    double time;
    double fraction; /* of the run that is done, 0 to 1 */
    uint64_t particles, removed;
    uint64_t captured;        /* of those removed */
    uint64_t entered, exited; /* by the inlets and outlets */
    uint64_t rebuilds;
    uint64_t verified; /* neighbor sets that were checked against brute force */
    uint64_t snapshots;
    uint64_t device_bytes;                           /* the most held at one time */
    double step_seconds;                             /* wall time spent stepping */
    size_t warnings;                                 /* so far */
    uint64_t members, members_ended, members_failed; /* of a sweep, or of its shard */
    bool finished;

    /* Of a run that ranks share. The traffic is that of all together while stepping, as of the last stop. */
    double imbalance, worst_imbalance; /* the heaviest rank's load over the mean: now, and since the start */
    uint64_t sent_bytes, sent_messages;
    uint64_t collectives; /* the times that each rank has waited for all the others */

    uint64_t born;      /* by a rule, or by nbsim_add_agents */
    uint64_t withdrawn; /* of those removed, by nbsim_remove_agents */
} NbProgress;

/* Called before the first step and after each. Return false to stop the run; on several ranks it may take
 * one more step. */
typedef bool (*NbProgressCallback)(const NbProgress *progress, void *user);

/* Locks the output folder, builds the kernels and fills the device. The scenario must outlive the simulation.
 * Of a sweep, this makes the first member, on this rank alone. */
NBSIM_API NbStatus nbsim_create(const NbScenario *scenario, const NbRunOptions *options,
                                NbSimulation **simulation, NbError *error);
NBSIM_API void nbsim_destroy(NbSimulation *simulation);

/* Steps until the end, or until the callback (which may be NULL) says to stop; a later call goes on from
 * there. Either way it writes a checkpoint. When it returns, all files are complete, after a failure too. */
NBSIM_API NbStatus nbsim_run(NbSimulation *simulation, NbProgressCallback callback, void *user,
                             NbError *error);

/* Takes this many steps, or fewer if the run ends. Output is written as it falls due, and at the end as by
 * nbsim_run. */
NBSIM_API NbStatus nbsim_step(NbSimulation *simulation, int64_t steps, NbError *error);

/* Writes a checkpoint, and waits for all output so far. */
NBSIM_API NbStatus nbsim_checkpoint(NbSimulation *simulation, NbError *error);

/* The arrays of a snapshot, by index; NULL past the last. */
NBSIM_API const char *nbsim_array_name(const NbSimulation *simulation, size_t index);

/* The values in a row of an array: one for each dimension in "position" and "velocity", 3 in any other
 * vector, and else 1. */
NBSIM_API size_t nbsim_array_width(const NbSimulation *simulation, const char *name);

/* An array has a row for each particle that nbsim_progress counts, in the order of their ids. `count` is of
 * all the values. */
NBSIM_API NbStatus nbsim_read_array(NbSimulation *simulation, const char *name, double *values, size_t count,
                                    NbError *error);

/* For "position", "velocity", "temperature", a rule's fields and the "species" of agents. If any value is
 * refused, nothing changes. */
NBSIM_API NbStatus nbsim_write_array(NbSimulation *simulation, const char *name, const double *values,
                                     size_t count, NbError *error);

NBSIM_API NbProgress nbsim_progress(const NbSimulation *simulation);

/* NULL once `index` is past the last. The text lives as long as the simulation. */
NBSIM_API const char *nbsim_warning(const NbSimulation *simulation, size_t index);

/* The derived values that a resumed run keeps, though its scenario would now give others; a line each. */
NBSIM_API const char *nbsim_resume_notes(const NbSimulation *simulation);

/* ---- Between the steps of a run on one rank. A call that is refused changes nothing. ---- */

/* The columns of probes.csv after the time, by index; NULL past the last. */
NBSIM_API const char *nbsim_probe_name(const NbSimulation *simulation, size_t index);

/* A value for each of those, as it is now. It needs no output folder, and adds no row. */
NBSIM_API NbStatus nbsim_read_probes(NbSimulation *simulation, double *values, size_t count, NbError *error);

/* A row for each new agent, as wide as nbsim_array_width says. */
typedef struct {
    const char *name; /* "position", "velocity", "species" or a rule's field */
    const double *values;
} NbAgentArray;

/* Only the position is needed. The species is 0 by default, and the rest start as in that group of the
 * scenario. The new ids count up from `first_id`, which may be NULL. */
NBSIM_API NbStatus nbsim_add_agents(NbSimulation *simulation, size_t count, const NbAgentArray *arrays,
                                    size_t array_count, int64_t *first_id, NbError *error);

/* The ids may come in any order, and more than once. */
NBSIM_API NbStatus nbsim_remove_agents(NbSimulation *simulation, const int64_t *ids, size_t count,
                                       NbError *error);

/* The index of the group with this name. */
NBSIM_API NbStatus nbsim_find_species(const NbSimulation *simulation, const char *name, size_t *species,
                                      NbError *error);

/* A number among the keys of a model of agents. */
typedef struct {
    const char *path; /* such as "model.noise", "model.wind.0" or "model.parameters.rate" */
    double value;
} NbParameter;

#define NB_MAX_PARAMETERS 10000 /* different paths that may be set in one run */

/* All take effect together, from the next step on. Checkpoints keep them. */
NBSIM_API NbStatus nbsim_set_parameters(NbSimulation *simulation, const NbParameter *parameters, size_t count,
                                        NbError *error);

/* As the next step will have it, ramps included; NaN for a key that has no value. */
NBSIM_API NbStatus nbsim_get_parameter(const NbSimulation *simulation, const char *path, double *value,
                                       NbError *error);

/* A rule's grids share their cells, which fill the domain. */
typedef struct {
    int dimensions;
    size_t cells[3];
    double first_center[3], spacing[3];
} NbGridShape;

/* By index; NULL past the last. */
NBSIM_API const char *nbsim_grid_name(const NbSimulation *simulation, size_t index);

/* All zeros if the run has no grids. */
NBSIM_API NbGridShape nbsim_grid_shape(const NbSimulation *simulation);

/* A value for each cell, with x fastest. A closed cell reads as NaN, and stays closed whatever is written. */
NBSIM_API NbStatus nbsim_read_grid(NbSimulation *simulation, const char *name, double *values, size_t count,
                                   NbError *error);
NBSIM_API NbStatus nbsim_write_grid(NbSimulation *simulation, const char *name, const double *values,
                                    size_t count, NbError *error);

/* ---- Sweeps ---- */

typedef struct {
    uint64_t shard, shard_count; /* every so many members, from this one; shards count from 0 or from 1 */
    NbProgressCallback progress; /* called after each few steps */
    void (*warn)(const char *message, void *user);
    void *user;
} NbSweepOptions;

/* Runs the members, or resumes them, and writes sweep.csv. If some fail, the rest still run and it then gives
 * NB_RUN_FAILED. `sweep_options` and `outcome` may be NULL. */
NBSIM_API NbStatus nbsim_run_sweep(const NbScenario *scenario, const NbRunOptions *options,
                                   const NbSweepOptions *sweep_options, NbProgress *outcome, NbError *error);

/* ---- Point clouds: neighbors and clusters, with no simulation ---- */

typedef enum { NB_SEARCH_AUTO, NB_SEARCH_GRID, NB_SEARCH_HASH, NB_SEARCH_BRUTE } NbSearchMethod;

/* As in a scenario; NULL past the last method. */
NBSIM_API const char *nbsim_search_name(NbSearchMethod method);

typedef struct {
    int dimensions; /* 2 or 3 */
    size_t count;
    const double *coordinates; /* `dimensions` for each point */
    const int64_t *ids;        /* a snapshot's, rising; else NULL. The calls below speak only of rows */
} NbCloud;

typedef struct {
    const char *path;           /* of a CSV file or a snapshot */
    const char *const *columns; /* names for all of a CSV file's columns, such as "x" or "skip"; or none */
    size_t column_count;
} NbCloudSource;

typedef struct {
    bool is_snapshot, knows_period;
    double period[3];   /* of a snapshot's domain, as for NbCloudSearch */
    char note[1024];    /* how the file was taken; may be empty */
    char warning[1024]; /* what may be amiss; may be empty */
} NbCloudInfo;

/* The second is short for the first, with only a path. Free only clouds that came from these. */
NBSIM_API NbStatus nbsim_cloud_load(const NbCloudSource *source, NbCloud *cloud, NbCloudInfo *info,
                                    NbError *error);
NBSIM_API NbStatus nbsim_cloud_read(const char *path, NbCloud *cloud, NbError *error);
NBSIM_API void nbsim_cloud_free(NbCloud *cloud);

typedef struct {
    const NbCloud *points;
    const NbCloud *queries; /* if given, these are the ones whose neighbors among the points are found */
    double radius;
    double period[3]; /* the side of a periodic box, wherever it starts; 0 for an open axis */
    NbSearchMethod method;
} NbCloudSearch;

/* Keeps a device and its kernels ready between calls. It serves one thread at a time. */
typedef struct NbFinder NbFinder;

/* `device` is as for nbsim_find_device. */
NBSIM_API NbStatus nbsim_finder_create(const char *device, NbFinder **finder, NbError *error);
NBSIM_API void nbsim_finder_destroy(NbFinder *finder);

/* The most device memory that the finder has held. */
NBSIM_API uint64_t nbsim_finder_peak_bytes(const NbFinder *finder);

/* Fills a count for each query, or else for each point. `pairs` may be NULL; two points make one pair, not
 * two. */
NBSIM_API NbStatus nbsim_count_neighbors(NbFinder *finder, const NbCloudSearch *search, int32_t *counts,
                                         uint64_t *pairs, NbError *error);

/* Sorted by i, then j. Both are rows of the points, with i < j; or i is a row of the queries. */
typedef struct {
    uint64_t count;
    int64_t *i, *j;
    double *distance;
} NbPairs;

/* If the pairs would not fit, it fails before storing any, and gives the bytes needed. */
NBSIM_API NbStatus nbsim_find_pairs(NbFinder *finder, const NbCloudSearch *search, NbPairs *pairs,
                                    NbError *error);
NBSIM_API void nbsim_pairs_free(NbPairs *pairs);

/* The pairs among a simulation's particles as they are now, as rows of its arrays, and across any periodic
 * face. A radius of 0 gives those that the model uses: the pairs in which at least one sees the other. */
NBSIM_API NbStatus nbsim_find_neighbors(NbSimulation *simulation, double radius, NbPairs *pairs,
                                        NbError *error);

/* The same, but i sees j. So two that see each other make two pairs, and i may be above j. */
NBSIM_API NbStatus nbsim_find_directed_neighbors(NbSimulation *simulation, double radius, NbPairs *pairs,
                                                 NbError *error);

#define NB_MAX_NEAREST 128

/* Fills k rows and distances for each query, or else for each point, which is not its own neighbor. The
 * nearest comes first, and of two at one distance the lower row. If there are too few, the rest are -1 and
 * infinite. The search's radius and method are not used. */
NBSIM_API NbStatus nbsim_find_nearest(NbFinder *finder, const NbCloudSearch *search, size_t k, int64_t *rows,
                                      double *distances, NbError *error);

/* The same among a simulation's particles. `count` is of the values that each array has room for. */
NBSIM_API NbStatus nbsim_find_nearest_neighbors(NbSimulation *simulation, size_t k, int64_t *rows,
                                                double *distances, size_t count, NbError *error);

/* Friends of friends: gives each point the lowest row of its cluster. It takes no queries. */
NBSIM_API NbStatus nbsim_find_clusters(NbFinder *finder, const NbCloudSearch *search, int64_t *labels,
                                       NbError *error);

/* A column of a table. Exactly one of the arrays is given. */
typedef struct {
    const char *name; /* letters, digits and underscores */
    const int32_t *counts;
    const int64_t *integers;
    const double *numbers;
} NbColumn;

/* Changes nothing. Refuses a path that does not end in .csv, .hdf, .hdf5 or .h5, or whose folder cannot be
 * written to. */
NBSIM_API NbStatus nbsim_table_check(const char *path, NbError *error);

/* Whether writing there would destroy anything but the table of an earlier search. */
NBSIM_API bool nbsim_table_would_destroy(const char *path);

/* As CSV or HDF5, by the extension. The file appears whole or not at all. */
NBSIM_API NbStatus nbsim_table_write(const char *path, const NbColumn *columns, size_t column_count,
                                     size_t rows, NbError *error);

/* ---- Measured data: a CSV file, read by the rules of a scenario's tables, with any columns ---- */

typedef struct {
    char heading[256]; /* empty if there is no header */
    char unit[64];     /* from a row of units under the header; or empty */
    int time_merit;    /* how surely the heading names the time; 0 if it does not */
    NbError fault;     /* about its first cell that is neither a number nor a gap; or empty */
} NbMeasuredColumn;

typedef struct {
    size_t column_count, row_count;
    NbMeasuredColumn *columns;
    double *values; /* row after row, in the file's own units; NaN for a gap or a fault */
    char *titles;   /* the lines above the data that were passed over */
} NbMeasured;

NBSIM_API NbStatus nbsim_measured_read(const char *path, NbMeasured *table, NbError *error);
NBSIM_API void nbsim_measured_free(NbMeasured *table);

/* How many of the usual unit, which is "m", "s", "deg" or "m/s", make one of those named; or NaN. */
NBSIM_API double nbsim_unit_size(const char *name, const char *usual);

/* ---- Terrain ---- */

typedef struct NbTerrain NbTerrain;

typedef struct {
    size_t size[3]; /* voxels along x, y and z */
    double voxel;   /* the side of one */
    const uint8_t
        *materials; /* x fastest: 0 air, 1 grass, 2 dirt, 3 stone. They live as long as the terrain */
    const char *device;
    double seconds;     /* to generate and read back, without the device's start and the kernels' build */
    uint64_t triangles; /* of the mesh that was written last */
} NbTerrainInfo;

/* The source is a terrain's JSON, and names the device. */
NBSIM_API NbStatus nbsim_terrain_generate(const NbScenarioSource *source, NbTerrain **terrain,
                                          NbError *error);
NBSIM_API void nbsim_terrain_destroy(NbTerrain *terrain);
NBSIM_API NbTerrainInfo nbsim_terrain_info(const NbTerrain *terrain);

/* Changes nothing. Refuses a folder that holds a terrain, unless that may be overwritten. */
NBSIM_API NbStatus nbsim_terrain_check_folder(const char *directory, bool overwrite, NbError *error);

/* Writes terrain.hdf and the meshes. */
NBSIM_API NbStatus nbsim_terrain_write(NbTerrain *terrain, const char *directory, bool overwrite,
                                       NbError *error);

/* ---- Measuring ---- */

typedef struct {
    const char *name;
    uint64_t launches;
    double seconds;
} NbKernelTime;

/* Needs the `profile` option. Returns false once `index` is past the last kernel. */
NBSIM_API bool nbsim_kernel_time(NbSimulation *simulation, size_t index, NbKernelTime *time);

/* Rebuilds the grid once, without lists, and gives the wall time. The run's results do not change. */
NBSIM_API NbStatus nbsim_time_grid_build(NbSimulation *simulation, double *seconds, NbError *error);

#ifdef __cplusplus
}
#endif

#endif
