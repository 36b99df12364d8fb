#include "io/hdf5/h5.h"

#include "base/files.h"
#include "io/hdf5/trouble.h"

#include <errno.h>
#include <hdf5.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

struct NbH5File {
    hid_t id;
    NbPath path, partial;
    bool failed;
    int reason; /* errno at the first failure */
    H5E_auto2_t host_handler;
    void *host_handler_data;
};

static pthread_mutex_t library_lock = PTHREAD_MUTEX_INITIALIZER;

/* Every HDF5 result passes through here. Calls on a failed handle fail harmlessly in turn. */
static hid_t check(NbH5File *file, hid_t result) {
    if (result < 0 && !file->failed) {
        file->failed = true;
        file->reason = errno;
    }
    return result;
}

static hid_t native_type(NbElement element) {
    switch (element) {
    case NB_U8: return H5T_NATIVE_UINT8;
    case NB_I32: return H5T_NATIVE_INT32;
    case NB_I64: return H5T_NATIVE_INT64;
    case NB_U64: return H5T_NATIVE_UINT64;
    case NB_F32: return H5T_NATIVE_FLOAT;
    default: return H5T_NATIVE_DOUBLE;
    }
}

/* So that equal runs give equal bytes. */
static hid_t timeless_creation(NbH5File *file, hid_t kind) {
    hid_t creation = check(file, H5Pcreate(kind));
    check(file, H5Pset_obj_track_times(creation, false));
    return creation;
}

/* Many cluster file systems have no flock. HDF5 1.12.0 came out before 1.10.7. */
static hid_t access_without_locks(void) {
    hid_t access = H5Pcreate(H5P_FILE_ACCESS);
#if H5_VERSION_GE(1, 12, 1) || (H5_VERSION_GE(1, 10, 7) && !H5_VERSION_GE(1, 11, 0))
    H5Pset_file_locking(access, false, true);
#endif
    return access;
}

static NbStatus begin(const char *path, NbH5File **opened, NbError *error) {
    NbH5File start = {0};
    NB_TRY(nb_path_join("", path, &start.path, error));
    NB_TRY(nb_partial_path(path, &start.partial, error));
    NbH5File *file = malloc(sizeof *file);
    if (!file) return nb_fail_memory(error);
    *file = start;

    pthread_mutex_lock(&library_lock);
    H5dont_atexit(); /* after a failed close, HDF5's own clean-up crashes at exit */
    H5Eget_auto2(H5E_DEFAULT, &file->host_handler, &file->host_handler_data);
    H5Eset_auto2(H5E_DEFAULT, NULL, NULL);
    *opened = file;
    return NB_OK;
}

static void end(NbH5File *file) {
    if (file->id >= 0) check(file, H5Fclose(file->id));
    H5Eclear2(H5E_DEFAULT); /* a thread that ends would leak its messages */
    H5Eset_auto2(H5E_DEFAULT, file->host_handler, file->host_handler_data);
    pthread_mutex_unlock(&library_lock);
}

static NbStatus create(const char *path, bool checked, NbH5File **created, NbError *error) {
    NB_TRY(begin(path, created, error));
    NbH5File *file = *created;
    hid_t access = access_without_locks(), creation = timeless_creation(file, H5P_FILE_CREATE);
    if (checked) check(file, H5Pset_libver_bounds(access, H5F_LIBVER_V18, H5F_LIBVER_V18));
    errno = 0;
    file->id = check(file, H5Fcreate(file->partial.text, H5F_ACC_TRUNC, creation, access));
    H5Pclose(creation);
    H5Pclose(access);
    return NB_OK;
}

NbStatus nb_h5_create(const char *path, NbH5File **file, NbError *error) {
    return create(path, false, file, error);
}

NbStatus nb_h5_create_checked(const char *path, NbH5File **file, NbError *error) {
    return create(path, true, file, error);
}

static NbStatus end_writing(NbH5File *file, NbError *error) {
    end(file);
    if (!file->failed) return NB_OK;
    unlink(file->partial.text);
    return nb_fail_os(error, NB_WRITE_FAILED, file->reason, "cannot write '%s'", file->path.text);
}

NbStatus nb_h5_publish(NbH5File *file, const char *backup, NbError *error) {
    NbStatus status = end_writing(file, error);
    if (status == NB_OK) status = nb_publish(&file->partial, file->path.text, backup, error);
    free(file);
    return status;
}

NbStatus nb_h5_finish(NbH5File *file, NbError *error) {
    NbStatus status = end_writing(file, error);
    free(file);
    return status;
}

void nb_h5_add_group(NbH5File *file, const char *path) {
    hid_t creation = timeless_creation(file, H5P_GROUP_CREATE);
    hid_t group = check(file, H5Gcreate2(file->id, path, H5P_DEFAULT, creation, H5P_DEFAULT));
    check(file, H5Gclose(group));
    H5Pclose(creation);
}

void nb_h5_add_link(NbH5File *file, const char *path, const char *target) {
    check(file, H5Lcreate_soft(target, file->id, path, H5P_DEFAULT, H5P_DEFAULT));
}

static void add_attribute(NbH5File *file, const char *owner, const char *name, hid_t type, hsize_t count,
                          const void *data) {
    hid_t space = check(file, count ? H5Screate_simple(1, &count, NULL) : H5Screate(H5S_SCALAR));
    hid_t attribute = check(
        file, H5Acreate_by_name(file->id, owner, name, type, space, H5P_DEFAULT, H5P_DEFAULT, H5P_DEFAULT));
    check(file, H5Awrite(attribute, type, data));
    check(file, H5Aclose(attribute));
    H5Sclose(space);
}

void nb_h5_add_attribute(NbH5File *file, const char *owner, const char *name, NbElement element, size_t count,
                         const void *data) {
    add_attribute(file, owner, name, native_type(element), count, data);
}

static void add_string(NbH5File *file, const char *owner, const char *name, size_t size, const void *data) {
    hid_t type = check(file, H5Tcopy(H5T_C_S1));
    check(file, H5Tset_size(type, size));
    if (size != H5T_VARIABLE) check(file, H5Tset_strpad(type, H5T_STR_NULLPAD));
    add_attribute(file, owner, name, type, 0, data);
    H5Tclose(type);
}

void nb_h5_add_fixed_text(NbH5File *file, const char *owner, const char *name, const char *text) {
    add_string(file, owner, name, strlen(text), text);
}

void nb_h5_add_text(NbH5File *file, const char *owner, const char *name, const char *text) {
    add_string(file, owner, name, H5T_VARIABLE, &text);
}

static void write_chunks(NbH5File *file, hid_t set, const NbPackedArray *packed) {
    for (size_t k = 0; k < packed->chunk_count; k++) {
        const hsize_t start[] = {k * NB_CHUNK_ROWS, 0};
        check(file,
              H5Dwrite_chunk(set, H5P_DEFAULT, 0, start, packed->chunks[k].bytes, packed->chunks[k].data));
    }
}

/* Selects in a dataset's space the rows that a piece has, and returns the piece's own space. */
static hid_t select_rows(hid_t space, const NbArray *piece, size_t first) {
    const hsize_t start[] = {first, 0}, shape[] = {piece->rows, piece->columns};
    H5Sselect_hyperslab(space, H5S_SELECT_SET, start, NULL, shape, NULL);
    return H5Screate_simple(piece->columns ? 2 : 1, shape, NULL);
}

/* Every piece is asked for, even after a failure, since whoever gives it is waiting. */
static void write_fed_rows(NbH5File *file, hid_t set, hid_t space, const NbArray *array) {
    for (size_t k = 0, first = 0; k < array->feed->piece_count; k++) {
        NbArray piece;
        if (!array->feed->give(array->feed, array, k, &piece)) file->failed = true;
        if (file->failed || piece.rows == 0) continue;
        hid_t own = select_rows(space, &piece, first);
        check(file, H5Dwrite(set, native_type(piece.element), own, space, H5P_DEFAULT, piece.data));
        H5Sclose(own);
        first += piece.rows;
    }
}

/* The values are the array's own, unless they come packed. */
static void add_array(NbH5File *file, const char *group, const NbArray *array, const NbPackedArray *packed) {
    char path[256];
    snprintf(path, sizeof path, "%s/%s", group, array->name);
    int skipped = array->layers ? 0 : 1, rank = (array->columns ? 3 : 2) - skipped;
    hsize_t shape[] = {array->layers, array->rows, array->columns};
    hid_t space = check(file, H5Screate_simple(rank, shape + skipped, NULL));
    hid_t creation = timeless_creation(file, H5P_DATASET_CREATE);
    if (array->compressed && array->rows > 0) {
        hsize_t chunk[] = {1, nb_chunk_rows(array->rows), array->columns};
        check(file, H5Pset_chunk(creation, rank, chunk + skipped));
        check(file, H5Pset_shuffle(creation));
        check(file, H5Pset_deflate(creation, NB_DEFLATE_LEVEL));
    }
    hid_t type = native_type(array->element);
    hid_t set = check(file, H5Dcreate2(file->id, path, type, space, H5P_DEFAULT, creation, H5P_DEFAULT));
    if (packed) {
        write_chunks(file, set, packed);
    } else if (array->feed) {
        write_fed_rows(file, set, space, array);
    } else if (array->rows > 0) {
        check(file, H5Dwrite(set, type, H5S_ALL, H5S_ALL, H5P_DEFAULT, array->data));
    }
    check(file, H5Dclose(set));
    H5Pclose(creation);
    H5Sclose(space);
    if (array->units) nb_h5_add_text(file, path, "units", array->units);
}

void nb_h5_add_array(NbH5File *file, const char *group, const NbArray *array) {
    add_array(file, group, array, NULL);
}

void nb_h5_add_packed_array(NbH5File *file, const char *group, const NbPackedArray *array) {
    add_array(file, group, &array->shape, array);
}

bool nb_h5_has_signature(const char *path) {
    static const char signature[] = "\x89HDF\r\n\x1a\n";
    char start[sizeof signature] = "";
    if (!nb_is_plain_file(path)) return false; /* peeking into a pipe would take its first bytes */
    FILE *file = fopen(path, "rb");
    if (!file) return false;
    /* It comes after any user block, whose size is a power of two from 512 up. */
    bool found = false;
    for (off_t at = 0;
         !found && fseeko(file, at, SEEK_SET) == 0 && fread(start, sizeof signature - 1, 1, file) == 1;
         at = at ? 2 * at : 512)
        found = strcmp(start, signature) == 0;
    fclose(file);
    return found;
}

static hid_t open_for_reading(const char *path, NbH5Trouble *trouble) {
    hid_t access = access_without_locks(), id = H5Fopen(path, H5F_ACC_RDONLY, access);
    if (id < 0) *trouble = nb_h5_trouble();
    H5Pclose(access);
    /* HDF5 shares a file that the host program has open, but only on the same terms of locking. */
    return id < 0 && trouble->is_lock ? H5Fopen(path, H5F_ACC_RDONLY, H5P_DEFAULT) : id;
}

NbStatus nb_h5_open(const char *path, NbH5File **file, NbError *error) {
    NB_TRY(nb_require_readable(path, error));
    NbH5File *opened = NULL;
    NB_TRY(begin(path, &opened, error));
    NbH5Trouble trouble = {0};
    opened->id = open_for_reading(path, &trouble);
    if (opened->id < 0) {
        nb_h5_close(opened);
        return nb_fail(error, NB_BAD_INPUT, "cannot open '%s': %s", path,
                       trouble.cause ? trouble.cause : "the HDF5 file is damaged or cut short");
    }
    *file = opened;
    return NB_OK;
}

void nb_h5_close(NbH5File *file) {
    if (!file) return;
    end(file);
    free(file);
}

typedef struct {
    NbH5File *file;
    const char *group;
    NbError *error;
} GroupCheck;

static herr_t check_link(hid_t parent, const char *name, const H5L_info_t *link, void *argument) {
    (void)link;
    const GroupCheck *within = argument;
    hid_t object = H5Oopen(parent, name, H5P_DEFAULT);
    if (object >= 0) return H5Oclose(object);
    const char *cause = nb_h5_trouble().cause;
    return (herr_t)nb_fail(within->error, NB_BAD_INPUT, "cannot open %s/%s in '%s': %s", within->group,
                           nb_excerpt(name).text, within->file->path.text,
                           cause ? cause : "it is damaged, or a link to something that is missing");
}

NbStatus nb_h5_check_group(NbH5File *file, const char *group, NbError *error) {
    herr_t result = H5Literate_by_name(file->id, group, H5_INDEX_NAME, H5_ITER_INC, NULL, check_link,
                                       &(GroupCheck){file, group, error}, H5P_DEFAULT);
    return result > 0 ? (NbStatus)result : NB_OK;
}

static bool read_shape(hid_t space, size_t *rows, size_t *columns) {
    int rank = H5Sget_simple_extent_ndims(space);
    hsize_t shape[2] = {0, 0};
    bool found = (rank == 1 || rank == 2) && H5Sget_simple_extent_dims(space, shape, NULL) >= 0;
    *rows = shape[0];
    *columns = shape[1];
    return found;
}

bool nb_h5_shape(NbH5File *file, const char *path, size_t *rows, size_t *columns) {
    hid_t set = H5Dopen2(file->id, path, H5P_DEFAULT), space = H5Dget_space(set);
    bool found = read_shape(space, rows, columns);
    H5Sclose(space);
    H5Dclose(set);
    return found;
}

bool nb_h5_block_shape(NbH5File *file, const char *path, size_t shape[3]) {
    hid_t set = H5Dopen2(file->id, path, H5P_DEFAULT), space = H5Dget_space(set);
    hsize_t sides[3] = {0};
    bool found = H5Sget_simple_extent_ndims(space) == 3 && H5Sget_simple_extent_dims(space, sides, NULL) >= 0;
    for (int k = 0; k < 3; k++) shape[k] = sides[k];
    H5Sclose(space);
    H5Dclose(set);
    return found;
}

static NbStatus fail_to_read(const NbH5File *file, const char *path, hid_t set, NbError *error) {
    nb_error_set(error, "cannot read %s in '%s'", path, file->path.text);
    if (!nb_h5_explain_filters(set, error)) nb_error_append(error, " as numbers");
    return NB_BAD_INPUT;
}

NbStatus nb_h5_read_array(NbH5File *file, const char *path, NbElement element, void *data, NbError *error) {
    hid_t set = H5Dopen2(file->id, path, H5P_DEFAULT);
    herr_t result = H5Dread(set, native_type(element), H5S_ALL, H5S_ALL, H5P_DEFAULT, data);
    NbStatus status = result >= 0 ? NB_OK : fail_to_read(file, path, set, error);
    H5Dclose(set);
    return status;
}

NbStatus nb_h5_read_rows(NbH5File *file, const char *path, const NbArray *shape, size_t first, void *data,
                         NbError *error) {
    hid_t set = H5Dopen2(file->id, path, H5P_DEFAULT), space = H5Dget_space(set),
          own = select_rows(space, shape, first);
    herr_t result = H5Dread(set, native_type(shape->element), own, space, H5P_DEFAULT, data);
    H5Sclose(own);
    H5Sclose(space);
    NbStatus status = result >= 0 ? NB_OK : fail_to_read(file, path, set, error);
    H5Dclose(set);
    return status;
}

static bool describe_array(hid_t set, NbArray *shape) {
    hid_t type = H5Dget_type(set), native = H5Tget_native_type(type, H5T_DIR_ASCEND),
          space = H5Dget_space(set);
    while (shape->element < NB_ELEMENT_COUNT && H5Tequal(native, native_type(shape->element)) <= 0)
        shape->element++;
    bool known = shape->element < NB_ELEMENT_COUNT && read_shape(space, &shape->rows, &shape->columns);
    H5Sclose(space);
    H5Tclose(native);
    H5Tclose(type);
    return known && H5Dget_storage_size(set) == shape->rows * nb_array_row_bytes(shape);
}

typedef struct {
    NbH5File *file;
    const char *group; /* NULL at the root */
    NbArrayVisitor visit;
    void *context;
    NbError *error;
} Walk;

/* Gives HDF5 a status, which ends the walk unless it is NB_OK. */
static herr_t visit_link(hid_t parent, const char *name, const H5L_info_t *link,
                         void *argument) { // NOLINT(misc-no-recursion)
    Walk walk = *(const Walk *)argument;
    if (link->type != H5L_TYPE_HARD) return -1;
    if (!walk.group) {
        walk.group = name;
        return H5Literate_by_name(parent, name, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_link, &walk,
                                  H5P_DEFAULT);
    }
    NbArray shape = {name};
    hid_t set = H5Dopen2(parent, name, H5P_DEFAULT);
    bool known = describe_array(set, &shape);
    H5Dclose(set);
    return known ? (herr_t)walk.visit(walk.file, walk.group, &shape, walk.context, walk.error) : -1;
}

NbStatus nb_h5_visit_arrays(NbH5File *file, NbArrayVisitor visit, void *context, NbError *error) {
    Walk walk = {file, NULL, visit, context, error};
    herr_t result = H5Literate(file->id, H5_INDEX_NAME, H5_ITER_INC, NULL, visit_link, &walk);
    return result >= 0 ? (NbStatus)result : nb_fail(error, NB_BAD_INPUT, "its arrays cannot be listed");
}

int64_t nb_h5_integer(NbH5File *file, const char *owner, const char *name, int64_t fallback) {
    hid_t attribute = H5Aopen_by_name(file->id, owner, name, H5P_DEFAULT, H5P_DEFAULT),
          space = H5Aget_space(attribute);
    int64_t value = fallback;
    if (H5Sget_simple_extent_npoints(space) != 1 || H5Aread(attribute, H5T_NATIVE_INT64, &value) < 0) {
        value = fallback;
    }
    H5Sclose(space);
    H5Aclose(attribute);
    return value;
}

void nb_h5_numbers(NbH5File *file, const char *owner, const char *name, size_t count, double *values) {
    hid_t attribute = H5Aopen_by_name(file->id, owner, name, H5P_DEFAULT, H5P_DEFAULT),
          space = H5Aget_space(attribute);
    if (H5Sget_simple_extent_npoints(space) == (hssize_t)count) H5Aread(attribute, H5T_NATIVE_DOUBLE, values);
    H5Sclose(space);
    H5Aclose(attribute);
}
