/* Tables of results, as CSV or HDF5. */
#include "base/files.h"
#include "io/snapshots/snapshot.h"

#include <errno.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"

enum { DIGITS = 15 };

static bool ends_in(const char *path, const char *extension) {
    const char *dot = strrchr(path, '.');
    return dot && strcasecmp(dot, extension) == 0;
}

NbStatus nbsim_table_check(const char *path, NbError *error) {
    if (!ends_in(path, ".csv") && !ends_in(path, ".hdf") && !ends_in(path, ".hdf5") &&
        !ends_in(path, ".h5")) {
        return nb_fail(error, NB_BAD_INPUT,
                       "the output file '%s' must end in .csv, or for HDF5 in .hdf, .hdf5 or .h5", path);
    }
    struct stat found;
    if (stat(path, &found) == 0 && !S_ISREG(found.st_mode)) {
        return nb_fail(error, NB_WRITE_FAILED, "cannot write '%s': it is there, and is no plain file", path);
    }
    /* Folders that are missing will be made. */
    NbPath folder = nb_path_folder(path);
    while (access(folder.text, W_OK | X_OK) != 0) {
        if (errno != ENOENT || strcmp(folder.text, ".") == 0) {
            return nb_fail_os(error, NB_WRITE_FAILED, errno, "cannot write '%s'", path);
        }
        folder = nb_path_folder(folder.text);
    }
    return NB_OK;
}

static bool holds_search(const char *path) {
    if (ends_in(path, ".csv"))
        return nb_file_has_words(path, "id,neighbors\n", false) ||
               nb_file_has_words(path, "id,cluster\n", false) ||
               nb_file_has_words(path, "i,j,distance\n", false);
    NbH5File *file = NULL;
    if (!nb_h5_has_signature(path) || nb_h5_open(path, &file, &(NbError){0}) != NB_OK) return false;
    size_t rows = 0, columns = 0;
    bool found =
        nb_h5_integer(file, "/", "format_version", 0) > 0 &&
        (nb_h5_shape(file, "neighbors", &rows, &columns) || nb_h5_shape(file, "cluster", &rows, &columns) ||
         nb_h5_shape(file, "distance", &rows, &columns));
    nb_h5_close(file);
    return found;
}

bool nbsim_table_would_destroy(const char *path) {
    struct stat found;
    return stat(path, &found) == 0 && S_ISREG(found.st_mode) && found.st_size > 0 && !holds_search(path);
}

typedef struct {
    const NbColumn *columns;
    size_t column_count, rows;
} Table;

/* By hand, since printf would take most of the command's time. */
static void put_integer(FILE *file, int64_t value) {
    char digits[20];
    size_t count = 0;
    uint64_t size = value < 0 ? -(uint64_t)value : (uint64_t)value;
    do digits[count++] = (char)('0' + size % 10);
    while (size /= 10);
    if (value < 0) putc_unlocked('-', file);
    while (count > 0) putc_unlocked(digits[--count], file);
}

static void put_csv(FILE *file, const void *content) {
    const Table *table = content;
    for (size_t k = 0; k < table->column_count; k++) {
        fprintf(file, "%s%c", table->columns[k].name, k + 1 < table->column_count ? ',' : '\n');
    }
    for (size_t row = 0; row < table->rows && !ferror(file); row++) {
        for (size_t k = 0; k < table->column_count; k++) {
            const NbColumn *column = &table->columns[k];
            if (column->numbers) {
                fputs(nb_rounded(column->numbers[row], DIGITS).text, file);
            } else {
                put_integer(file, column->counts ? column->counts[row] : column->integers[row]);
            }
            putc_unlocked(k + 1 < table->column_count ? ',' : '\n', file);
        }
    }
}

static NbStatus write_hdf5(const char *path, const Table *table, NbError *error) {
    NbH5File *file = NULL;
    NB_TRY(nb_h5_create(path, &file, error));
    nb_add_versions(file);
    for (const NbColumn *column = table->columns; column < table->columns + table->column_count; column++) {
        NbArray array = {column->name, NB_I64, table->rows, .data = column->integers};
        if (column->counts) array = (NbArray){column->name, NB_I32, table->rows, .data = column->counts};
        if (column->numbers) array = (NbArray){column->name, NB_F64, table->rows, .data = column->numbers};
        nb_h5_add_array(file, "", &array);
    }
    return nb_h5_publish(file, NULL, error);
}

NbStatus nbsim_table_write(const char *path, const NbColumn *columns, size_t column_count, size_t rows,
                           NbError *error) {
    NB_TRY(nbsim_table_check(path, error));
    for (size_t k = 0; k < column_count; k++) {
        const char *name = columns[k].name;
        if (*name && !name[strspn(name, NAME_LETTERS)]) continue;
        return nb_fail(error, NB_BAD_INPUT,
                       "a column is named '%s'; expected letters, digits and underscores", name);
    }
    NB_TRY(nb_make_folders(nb_path_folder(path).text, &(int){0}, error));
    Table table = {columns, column_count, rows};
    return ends_in(path, ".csv") ? nb_write_file(path, put_csv, &table, error)
                                 : write_hdf5(path, &table, error);
}
