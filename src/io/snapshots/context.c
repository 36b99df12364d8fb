#include "io/snapshots/context.h"

#include "base/keys.h"
#include "base/limits.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* One array of a table whose rows are structs of doubles. */
typedef struct {
    const char *name;
    size_t offset, bytes;
    bool may_lack; /* and is then NaN */
    bool is_rare;  /* it is written only if some row has a number */
} Column;

#define COLUMN(Struct, member)                                                                               \
    { #member, offsetof(Struct, member), sizeof((Struct *)0)->member }
#define RARE_COLUMN(Struct, member)                                                                          \
    { #member, offsetof(Struct, member), sizeof(double), true, true }

typedef struct {
    const char *group;
    size_t row_bytes;
    const Column *columns; /* ends with {0} */
    bool may_lack_columns; /* which are then NaN */
    size_t most_rows;      /* if not as many as a scenario may list */
} Table;

static const Column trait_columns[] = {COLUMN(NbGroupTraits, density),
                                       COLUMN(NbGroupTraits, viscosity),
                                       COLUMN(NbGroupTraits, shear_modulus),
                                       COLUMN(NbGroupTraits, breaking_strain),
                                       COLUMN(NbGroupTraits, speed),
                                       COLUMN(NbGroupTraits, temperature),
                                       RARE_COLUMN(NbGroupTraits, yield_stress),
                                       RARE_COLUMN(NbGroupTraits, consistency),
                                       RARE_COLUMN(NbGroupTraits, flow_index),
                                       {0}};

static const Column solid_columns[] = {
    COLUMN(NbSolidState, index),
    COLUMN(NbSolidState, drawn_min),
    COLUMN(NbSolidState, drawn_max),
    COLUMN(NbSolidState, drawn_center),
    COLUMN(NbSolidState, center),
    COLUMN(NbSolidState, orientation),
    COLUMN(NbSolidState, angle),
    COLUMN(NbSolidState, velocity),
    COLUMN(NbSolidState, angular_velocity),
    COLUMN(NbSolidState, given_velocity),
    COLUMN(NbSolidState, given_angular_velocity),
    COLUMN(NbSolidState, motion_time),
    COLUMN(NbSolidState, wave_depth),
    COLUMN(NbSolidState, wave_level),
    COLUMN(NbSolidState, wave_direction),
    {"wave_gauge", offsetof(NbSolidState, wave_gauge), sizeof(double), true},
    {0}};

static const Column line_columns[] = {COLUMN(NbLineState, segments),
                                      COLUMN(NbLineState, length),
                                      COLUMN(NbLineState, at),
                                      COLUMN(NbLineState, to),
                                      COLUMN(NbLineState, force),
                                      COLUMN(NbLineState, to_force),
                                      {0}};

static const Column node_columns[] = {COLUMN(NbLineNodeState, line),
                                      COLUMN(NbLineNodeState, position),
                                      COLUMN(NbLineNodeState, velocity),
                                      COLUMN(NbLineNodeState, tension),
                                      COLUMN(NbLineNodeState, segment_length),
                                      COLUMN(NbLineNodeState, segment_tension),
                                      {0}};

static const Column elastic_columns[] = {
    COLUMN(NbElasticState, nodes), COLUMN(NbElasticState, drawn_min), COLUMN(NbElasticState, drawn_max), {0}};

static const Column elastic_node_columns[] = {
    COLUMN(NbNodeState, displacement), COLUMN(NbNodeState, velocity), {0}};

/* Far more than a run may have. */
enum { MOST_LINE_NODES = 1 << 22, MOST_ELASTIC_NODES = 1 << 24 };

static const Table traits = {"/groups", sizeof(NbGroupTraits), trait_columns, .may_lack_columns = true};
static const Table solids = {"/solids", sizeof(NbSolidState), solid_columns};
static const Table line_ends = {"/line_ends", sizeof(NbLineState), line_columns};
static const Table line_nodes = {"/lines", sizeof(NbLineNodeState), node_columns,
                                 .most_rows = MOST_LINE_NODES};
static const Table elastic_solids = {"/elastic_solids", sizeof(NbElasticState), elastic_columns};
static const Table elastic_nodes = {"/elastic_nodes", sizeof(NbNodeState), elastic_node_columns,
                                    .most_rows = MOST_ELASTIC_NODES};

static NbArray shape_of(const Column *column, size_t rows, const void *values) {
    size_t width = column->bytes / sizeof(double);
    return (NbArray){column->name, NB_F64, rows, width > 1 ? width : 0, values};
}

/* ---- Writing ---- */

static bool has_a_number(const double *values, size_t count) {
    bool found = false;
    for (size_t k = 0; k < count; k++) found |= !isnan(values[k]);
    return found;
}

static bool add_table(NbH5File *file, const Table *table, const void *rows, size_t count, NbArena *arena) {
    char *values = nb_arena_allocate(arena, count, table->row_bytes);
    if (!values) return false;
    nb_h5_add_group(file, table->group);
    for (const Column *column = table->columns; column->name; column++) {
        size_t bytes = column->bytes;
        for (size_t row = 0; row < count; row++)
            memcpy(values + row * bytes, (const char *)rows + row * table->row_bytes + column->offset, bytes);
        if (column->is_rare && !has_a_number((const void *)values, count)) continue;
        NbArray array = shape_of(column, count, values);
        nb_h5_add_array(file, table->group, &array);
    }
    return true;
}

static bool add_groups(NbH5File *file, const NbSnapshotContext *context, NbArena *arena) {
    size_t bytes = 0;
    for (size_t k = 0; k < context->group_count; k++) bytes += strlen(context->group_names[k]) + 1;
    char *names = nb_arena_allocate(arena, bytes, 1), *end = names;
    if (!names || !add_table(file, &traits, context->group_traits, context->group_count, arena)) return false;
    for (size_t k = 0; k < context->group_count; k++) end = stpcpy(end, context->group_names[k]) + 1;
    nb_h5_add_array(file, traits.group, &(NbArray){"names", NB_U8, bytes, .data = names});
    return true;
}

static bool add_lines(NbH5File *file, const NbSnapshotLines *lines, NbArena *arena) {
    return add_table(file, &line_ends, lines->items, lines->count, arena) &&
           add_table(file, &line_nodes, lines->nodes, lines->node_count, arena);
}

static bool add_elastics(NbH5File *file, const NbSnapshotElastics *all, NbArena *arena) {
    return add_table(file, &elastic_solids, all->items, all->count, arena) &&
           add_table(file, &elastic_nodes, all->nodes, all->node_count, arena);
}

static void add_bonds(NbH5File *file, const NbBondState *bonds) {
    nb_h5_add_group(file, "/bonds");
    nb_h5_add_attribute(file, "/bonds", "first_id", NB_I64, 0, &bonds->first_id);
    nb_h5_add_array(file, "/bonds",
                    &(NbArray){"rest_position", NB_F64, bonds->count, 3, bonds->rest_position});
    nb_h5_add_array(file, "/bonds", &(NbArray){"broken", NB_I64, bonds->broken_count, 2, bonds->broken});
}

NbStatus nb_context_write(NbH5File *file, const NbSnapshotContext *context, NbError *error) {
    const NbSnapshotDomain *domain = &context->domain;
    const int32_t periodic[] = {domain->periodic[0], domain->periodic[1], domain->periodic[2]};
    nb_h5_add_attribute(file, "/", "domain_min", NB_F64, 3, domain->min);
    nb_h5_add_attribute(file, "/", "domain_max", NB_F64, 3, domain->max);
    nb_h5_add_attribute(file, "/", "periodic", NB_I32, 3, periodic);
    nb_h5_add_attribute(file, "/", "random_key", NB_I64, 0, &context->random_key);
    if (context->spacing > 0) {
        nb_h5_add_attribute(file, "/", "spacing", NB_F64, 0, &context->spacing);
        nb_h5_add_attribute(file, "/", "rest_density", NB_F64, 0, &context->rest_density);
        nb_h5_add_attribute(file, "/", "sound_speed", NB_F64, 0, &context->sound_speed);
    }
    if (context->bonds.count > 0) add_bonds(file, &context->bonds);
    NbArena arena = {0};
    bool done =
        (!context->group_count || add_groups(file, context, &arena)) &&
        (!context->lines.count || add_lines(file, &context->lines, &arena)) &&
        (!context->elastics.count || add_elastics(file, &context->elastics, &arena)) &&
        (!context->solid_count || add_table(file, &solids, context->solids, context->solid_count, &arena));
    nb_arena_free(&arena);
    return done ? NB_OK : nb_fail_memory(error);
}

/* ---- Reading ---- */

typedef struct {
    NbH5File *file;
    const char *path;
    NbArena *arena;
} Reader;

/* `shape` gives the most rows, and gets the true number. Leaves `values` alone if there is no such array. */
static NbStatus read_array(const Reader *reader, const char *group, NbArray *shape, void **values,
                           NbError *error) {
    char name[64];
    snprintf(name, sizeof name, "%s/%s", group, shape->name);
    size_t most = shape->rows, columns = 0;
    if (!nb_h5_shape(reader->file, name, &shape->rows, &columns)) {
        shape->rows = 0;
        return NB_OK;
    }
    if (shape->rows > most || columns != shape->columns)
        return nb_fail(error, NB_BAD_INPUT, "%s in '%s' has the wrong shape", name, reader->path);
    *values = nb_arena_allocate(reader->arena, shape->rows + 1, nb_array_row_bytes(shape));
    if (!*values) return nb_fail_memory(error);
    return shape->rows ? nb_h5_read_array(reader->file, name, shape->element, *values, error) : NB_OK;
}

static NbStatus read_table(const Reader *reader, const Table *table, void **rows, size_t *count,
                           NbError *error) {
    for (const Column *column = table->columns; column->name; column++) {
        NbArray shape = shape_of(column, table->most_rows ? table->most_rows : NB_MAX_LISTED_OBJECTS, NULL);
        double *values = NULL;
        NB_TRY(read_array(reader, table->group, &shape, (void **)&values, error));
        if (!values && (table->may_lack_columns || column->may_lack)) continue;
        if (!*rows) {
            *count = shape.rows;
            double *cells = *rows = nb_arena_allocate(reader->arena, *count, table->row_bytes);
            if (!cells) return nb_fail_memory(error);
            for (size_t k = 0; k < *count * table->row_bytes / sizeof *cells; k++) cells[k] = NAN;
        }
        bool sound = shape.rows == *count;
        size_t width = column->bytes / sizeof *values;
        for (size_t k = 0; sound && values && k < *count * width; k++) {
            sound = !(fabs(values[k]) > NB_LARGEST);
            ((double *)((char *)*rows + k / width * table->row_bytes + column->offset))[k % width] =
                values[k];
        }
        if (!sound)
            return nb_fail(error, NB_BAD_INPUT, "%s/%s in '%s' is damaged", table->group, column->name,
                           reader->path);
    }
    return NB_OK;
}

static NbStatus read_groups(const Reader *reader, NbSnapshotContext *context, NbError *error) {
    NB_TRY(read_table(reader, &traits, (void **)&context->group_traits, &context->group_count, error));
    NbArray shape = {"names", NB_U8, NB_MAX_SCENARIO_BYTES};
    char *names = NULL;
    NB_TRY(read_array(reader, traits.group, &shape, (void **)&names, error));
    context->group_names = nb_arena_allocate(reader->arena, context->group_count, sizeof(char *));
    if (!context->group_names) return nb_fail_memory(error);
    for (size_t k = 0, at = 0; k < context->group_count; at += strlen(context->group_names[k++]) + 1)
        context->group_names[k] = names && at < shape.rows ? names + at : "";
    return NB_OK;
}

static NbStatus read_bonds(const Reader *reader, NbBondState *bonds, NbError *error) {
    NbArray rest = {"rest_position", NB_F64, INT32_MAX, 3}, broken = {"broken", NB_I64, INT32_MAX, 2};
    NB_TRY(read_array(reader, "/bonds", &rest, (void **)&bonds->rest_position, error));
    NB_TRY(read_array(reader, "/bonds", &broken, (void **)&bonds->broken, error));
    bonds->first_id = nb_h5_integer(reader->file, "/bonds", "first_id", 0);
    bonds->count = rest.rows;
    bonds->broken_count = broken.rows;
    return NB_OK;
}

static bool are_finite(const void *rows, size_t bytes) {
    bool finite = true;
    for (size_t k = 0; k < bytes / sizeof(double); k++) finite &= isfinite(((const double *)rows)[k]) != 0;
    return finite;
}

static NbStatus read_lines(const Reader *reader, NbSnapshotLines *lines, NbError *error) {
    NB_TRY(read_table(reader, &line_ends, (void **)&lines->items, &lines->count, error));
    NB_TRY(read_table(reader, &line_nodes, (void **)&lines->nodes, &lines->node_count, error));
    double nodes = 0;
    bool sound = are_finite(lines->items, lines->count * sizeof *lines->items) &&
                 are_finite(lines->nodes, lines->node_count * sizeof *lines->nodes);
    for (size_t k = 0; k < lines->count; k++) {
        sound &= lines->items[k].segments >= 2;
        nodes += floor(lines->items[k].segments) + 1;
    }
    if (sound && nodes == (double)lines->node_count) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "%s in '%s' is damaged", line_nodes.group, reader->path);
}

static NbStatus read_elastics(const Reader *reader, NbSnapshotElastics *all, NbError *error) {
    NB_TRY(read_table(reader, &elastic_solids, (void **)&all->items, &all->count, error));
    NB_TRY(read_table(reader, &elastic_nodes, (void **)&all->nodes, &all->node_count, error));
    double nodes = 0;
    bool sound = are_finite(all->nodes, all->node_count * sizeof *all->nodes);
    for (size_t k = 0; k < all->count; k++) {
        sound &= all->items[k].nodes >= 1;
        nodes += floor(all->items[k].nodes);
    }
    if (sound && nodes == (double)all->node_count) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "%s in '%s' is damaged", elastic_nodes.group, reader->path);
}

NbSnapshotDomain nb_domain_read(NbH5File *file) {
    NbSnapshotDomain domain = {.min = {NAN}, .max = {NAN}};
    double periodic[3] = {0};
    nb_h5_numbers(file, "/", "domain_min", 3, domain.min);
    nb_h5_numbers(file, "/", "domain_max", 3, domain.max);
    nb_h5_numbers(file, "/", "periodic", 3, periodic);
    domain.has_domain = domain.min[0] < domain.max[0];
    for (int axis = 0; axis < 3; axis++)
        domain.periodic[axis] = periodic[axis] != 0 && domain.min[axis] < domain.max[axis];
    return domain.has_domain ? domain : (NbSnapshotDomain){0};
}

NbStatus nb_context_read(NbH5File *file, const char *path, NbSnapshotContext *context, NbArena *arena,
                         NbError *error) {
    *context = (NbSnapshotContext){nb_domain_read(file), nb_h5_integer(file, "/", "step", 0),
                                   nb_h5_integer(file, "/", "random_key", 0)};
    nb_h5_numbers(file, "/", "spacing", 1, &context->spacing);
    nb_h5_numbers(file, "/", "rest_density", 1, &context->rest_density);
    nb_h5_numbers(file, "/", "sound_speed", 1, &context->sound_speed);
    Reader reader = {file, path, arena};
    NB_TRY(read_groups(&reader, context, error));
    NB_TRY(read_bonds(&reader, &context->bonds, error));
    NB_TRY(read_lines(&reader, &context->lines, error));
    NB_TRY(read_elastics(&reader, &context->elastics, error));
    return read_table(&reader, &solids, (void **)&context->solids, &context->solid_count, error);
}
