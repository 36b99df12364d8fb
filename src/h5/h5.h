/* Named arrays and attributes in and out of HDF5 files. One file is open at a time in the process, since the
 * HDF5 library may not be thread-safe; opening another waits for the first to close. */
#pragma once

#include "base/error.h"

typedef struct NbH5File NbH5File;

typedef enum { NB_U8, NB_I32, NB_I64, NB_F32, NB_F64 } NbElement;

typedef struct {
    const char *name;
    NbElement element;
    size_t rows, columns; /* no columns: one dimension */
    const void *data;
    const char *units; /* may be NULL */
    bool compressed;
    size_t layers; /* if any, a third dimension, which comes first */
} NbArray;

/* ---- Writing. A failure is remembered, and nb_h5_publish returns it. ---- */

NbStatus nb_h5_create(const char *path, NbH5File **file, NbError *error);
void nb_h5_add_group(NbH5File *file, const char *path);
void nb_h5_add_array(NbH5File *file, const char *group, const NbArray *array);
void nb_h5_add_link(NbH5File *file, const char *path, const char *target);

/* A count of zero makes a scalar. */
void nb_h5_add_attribute(NbH5File *file, const char *owner, const char *name, NbElement element, size_t count,
                         const void *data);

/* ASCII, of fixed size with no terminator, which is the only kind that ParaView takes. */
void nb_h5_add_fixed_text(NbH5File *file, const char *owner, const char *name, const char *text);

/* Of variable length, which h5py returns as str. */
void nb_h5_add_text(NbH5File *file, const char *owner, const char *name, const char *text);

/* Closes the file and gives it its name, or removes it if anything failed. */
NbStatus nb_h5_publish(NbH5File *file, NbError *error);

/* ---- Reading ---- */

bool nb_h5_has_signature(const char *path);
NbStatus nb_h5_open(const char *path, NbH5File **file, NbError *error);
void nb_h5_close(NbH5File *file);

/* Returns false if there is no such array of one or two dimensions. */
bool nb_h5_shape(NbH5File *file, const char *path, size_t *rows, size_t *columns);
NbStatus nb_h5_read_array(NbH5File *file, const char *path, NbElement element, void *data, NbError *error);

/* An attribute of the root, or `fallback`. */
int64_t nb_h5_integer(NbH5File *file, const char *name, int64_t fallback);
