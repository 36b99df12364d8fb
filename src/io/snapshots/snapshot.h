/* Snapshot files, in the layout of docs/output.md. */
#pragma once

#include "base/points.h"
#include "engine/comm/ranks.h"
#include "io/snapshots/context.h"

typedef struct {
    double time;
    int64_t step;
    int dimensions;
    size_t rows;
    const NbArray *arrays; /* one of them is named "position" */
    size_t array_count;
    NbRanks *ranks; /* each has its own rows, which follow those of the ranks before it */
    const NbSnapshotContext *context;
} NbSnapshot;

/* What VTK needs beside the particles. It depends only on their number, so a series keeps it from one file to
 * the next. Starts as {0}. */
typedef struct {
    size_t rows;
    NbPackedArray connectivity, offsets, types;
    NbArena arena; /* empty until they are made */
} NbVtkCells;

void nb_vtk_cells_free(NbVtkCells *cells);

/* Leaves the file under its partial name, for nb_publish. Only the first rank touches it. */
NbStatus nb_snapshot_write(const char *path, const NbSnapshot *snapshot, NbVtkCells *cells, NbError *error);

/* What all of nbsim's HDF5 files start with: the versions; those and the moment of a run; and the group that
 * VTK reads. */
void nb_add_versions(NbH5File *file);
void nb_add_moment(NbH5File *file, double time, int64_t step, int dimensions);
void nb_add_vtk_root(NbH5File *file, const char *type, const double *time);

/* That group for points with cells: links to a group's arrays, of which one is "position", and the counts. */
void nb_add_vtk_view(NbH5File *file, const char *group, const NbArray *arrays, size_t count,
                     const double *time);
void nb_add_vtk_counts(NbH5File *file, size_t points, size_t connectivity, size_t cells);

/* Refuses a file from a later nbsim. */
NbStatus nb_check_version(NbH5File *file, const char *path, NbError *error);

/* Which particles to take from a snapshot, and how. */
typedef struct {
    int dimensions;
    int64_t species; /* negative for all */

    /* If the file has this array, a point's scalar is (value - offset) / factor. May be NULL. */
    const char *scalar_name;
    double scalar_offset, scalar_factor;

    size_t first, count; /* among the rows of the species */
} NbSnapshotQuery;

/* A file that names no groups has as many as its species call for, with no names and no traits. */
NbStatus nb_snapshot_read_context(const char *path, NbSnapshotContext *context, NbArena *arena,
                                  NbError *error);

NbStatus nb_snapshot_read_domain(const char *path, NbSnapshotDomain *domain, NbError *error);

/* Free the cloud whether or not this succeeds. */
NbStatus nb_snapshot_read_cloud(const char *path, NbCloud *cloud, NbError *error);

/* Those of the points that nb_snapshot_read gives, into `ids`, which has room for `most`. */
NbStatus nb_snapshot_read_ids(const char *path, int64_t species, int64_t *ids, size_t most, NbError *error);

/* Appends to `points`. Every value read is finite. */
NbStatus nb_snapshot_read(const char *path, const NbSnapshotQuery *query, NbPoints *points, NbError *error);
