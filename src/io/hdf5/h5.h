/* Named arrays and attributes in and out of HDF5 files. One file is open at a time in the process, since the
 * HDF5 library may not be thread-safe; opening another waits for the first to close. */
#pragma once

#include "base/packed_array.h"

typedef struct NbH5File NbH5File;

/* ---- Writing. A failure is remembered, and nb_h5_publish returns it. ---- */

NbStatus nb_h5_create(const char *path, NbH5File **file, NbError *error);

/* In the format of HDF5 1.8, which has checksums on all but the arrays' data. */
NbStatus nb_h5_create_checked(const char *path, NbH5File **file, NbError *error);

void nb_h5_add_group(NbH5File *file, const char *path);
void nb_h5_add_array(NbH5File *file, const char *group, const NbArray *array);
void nb_h5_add_packed_array(NbH5File *file, const char *group, const NbPackedArray *array);
void nb_h5_add_link(NbH5File *file, const char *path, const char *target);

/* A count of zero makes a scalar. */
void nb_h5_add_attribute(NbH5File *file, const char *owner, const char *name, NbElement element, size_t count,
                         const void *data);

/* ASCII, of fixed size with no terminator, which is the only kind that ParaView takes. */
void nb_h5_add_fixed_text(NbH5File *file, const char *owner, const char *name, const char *text);

/* Of variable length, which h5py returns as str. */
void nb_h5_add_text(NbH5File *file, const char *owner, const char *name, const char *text);

/* Closes the file and gives it its name, or removes it if anything failed. `backup` is as for nb_publish. */
NbStatus nb_h5_publish(NbH5File *file, const char *backup, NbError *error);

/* Likewise, but leaves the file under its partial name, for nb_publish. */
NbStatus nb_h5_finish(NbH5File *file, NbError *error);

/* ---- Reading ---- */

bool nb_h5_has_signature(const char *path);
NbStatus nb_h5_open(const char *path, NbH5File **file, NbError *error);
void nb_h5_close(NbH5File *file);

/* Refuses a group with a member that cannot be opened, which the calls below would take to be absent. */
NbStatus nb_h5_check_group(NbH5File *file, const char *group, NbError *error);

/* Returns false if there is no such array of one or two dimensions. */
bool nb_h5_shape(NbH5File *file, const char *path, size_t *rows, size_t *columns);

/* Likewise, of three; the slowest comes first. */
bool nb_h5_block_shape(NbH5File *file, const char *path, size_t shape[3]);
NbStatus nb_h5_read_array(NbH5File *file, const char *path, NbElement element, void *data, NbError *error);

/* Reads as many rows as `shape` has, from `first` on. */
NbStatus nb_h5_read_rows(NbH5File *file, const char *path, const NbArray *shape, size_t first, void *data,
                         NbError *error);

/* Visits each array in each group of the root. It must be whole in the file, and of a type that is written.
 */
typedef NbStatus (*NbArrayVisitor)(NbH5File *file, const char *group, NbArray *shape, void *context,
                                   NbError *error);
NbStatus nb_h5_visit_arrays(NbH5File *file, NbArrayVisitor visit, void *context, NbError *error);

/* An attribute, or `fallback`. */
int64_t nb_h5_integer(NbH5File *file, const char *owner, const char *name, int64_t fallback);

/* Leaves the values alone unless there is such an attribute, with so many. */
void nb_h5_numbers(NbH5File *file, const char *owner, const char *name, size_t count, double *values);
