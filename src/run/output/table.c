#include "run/output/table.h"

#include "base/parallel.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    uint64_t id;
    uint32_t index;
} Row;

static int compare_rows(const void *left, const void *right) {
    const Row *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

/* For a flow that has been renewed many times, whose ids are far apart. */
static bool sort_by_id(NbSnapshotTable *table, const NbFrame *frame) {
    table->order = nb_scratch_reserve(&table->order_memory, frame->count, sizeof *table->order);
    Row *rows = table->order ? malloc(frame->count * sizeof *rows) : NULL;
    if (!rows) return false;
    for (size_t k = 0; k < frame->count; k++) {
        if (nb_frame_is_shown(frame, k)) rows[table->rows++] = (Row){frame->id[k][0], (uint32_t)k};
    }
    qsort(rows, table->rows, sizeof *rows, compare_rows);
    for (size_t row = 0; row < table->rows; row++) table->order[row] = rows[row].index;
    free(rows);
    return true;
}

static bool order_by_id(NbSnapshotTable *table, const NbFrame *frame) {
    size_t least = frame->count ? frame->id[0][0] : 0, end = 0, rows = 0;
    for (size_t k = 0; k < frame->count; k++) {
        least = frame->id[k][0] < least ? frame->id[k][0] : least;
        end = frame->id[k][0] < end ? end : frame->id[k][0] + 1;
    }
    size_t ids = end - least;
    if (ids > 4 * frame->count) return sort_by_id(table, frame);
    uint32_t *order = nb_scratch_reserve(&table->order_memory, ids, sizeof *order);
    if (!order) return false;
    memset(order, 0, ids * sizeof *order);
    for (size_t k = 0; k < frame->count; k++) {
        if (nb_frame_is_shown(frame, k)) order[frame->id[k][0] - least] = (uint32_t)k + 1;
    }
    for (size_t id = 0; id < ids; id++) {
        if (order[id]) order[rows++] = order[id] - 1;
    }
    table->order = order;
    table->rows = rows;
    return true;
}

/* A table that is being filled. */
typedef struct {
    NbSnapshotTable *table;
    const NbScenario *scenario;
    int set;
    const NbFrame *frame;
    bool lacks_memory;
    int64_t *id;
    double (*position)[3];
    float (*velocity)[3];
    int32_t *species;
    char *fields[NB_MAX_FIELDS]; /* NULL for those that are not shown */
} Filling;

static void *add_array(Filling *filling, const char *name, NbElement element, size_t columns,
                       const char *units) {
    NbSnapshotTable *table = filling->table;
    NbArray array = {
        name, element, table->rows, columns, NULL, units, filling->scenario->config.output.compress};
    void *data =
        nb_scratch_reserve(&table->array_memory[table->array_count], array.rows, nb_array_row_bytes(&array));
    filling->lacks_memory |= !data;
    array.data = data;
    table->arrays[table->array_count++] = array;
    return data;
}

static void add_arrays(Filling *filling) {
    const NbScene *scene = &filling->scenario->scene;
    bool si = scene->model->family->si_units;
    filling->id = add_array(filling, "id", NB_I64, 0, NULL);
    filling->position = add_array(filling, "position", NB_F64, 3, si ? "m" : "length");
    filling->velocity = add_array(filling, "velocity", NB_F32, 3, si ? "m/s" : "length/time");
    filling->species = add_array(filling, "species", NB_I32, 0, NULL);
    for (size_t k = 0; k < scene->fields.count; k++) {
        const NbField *field = &scene->fields.rows[k];
        if (nb_field_is_shown(field, filling->set))
            filling->fields[k] = add_array(filling, field->name, field->type,
                                           field->width > 1 ? field->width : 0, field->unit);
    }
}

static void fill_row(const Filling *filling, size_t row, size_t at) {
    const NbScenario *scenario = filling->scenario;
    const NbFrame *frame = filling->frame;
    filling->id[row] = (int64_t)frame->id[at][0];
    nb_frame_position(frame, &scenario->scene.space, at, filling->position[row]);
    memcpy(filling->velocity[row], frame->velocity[at], sizeof filling->velocity[row]);
    filling->species[row] = nb_frame_species(frame, at);
    for (size_t k = 0; k < scenario->scene.fields.count; k++) {
        const NbField *field = &scenario->scene.fields.rows[k];
        if (filling->fields[k])
            nb_frame_get(frame, field, filling->set, at,
                         filling->fields[k] + row * field->width * nb_element_bytes(field->type));
    }
}

/* The frame is in the order of the cells, so each row is far from the last, and is fetched ahead of time. */
static void fill_rows(void *context, size_t first, size_t end) {
    enum { ROWS_AHEAD = 16 };
    const Filling *filling = context;
    const NbFrame *frame = filling->frame;
    const uint32_t *order = filling->table->order;
    for (size_t row = first; row < end; row++) {
        size_t ahead = order[row + ROWS_AHEAD < end ? row + ROWS_AHEAD : row];
        __builtin_prefetch(frame->id[ahead]);
        __builtin_prefetch(frame->low[ahead]);
        __builtin_prefetch(frame->high[ahead]);
        __builtin_prefetch(frame->velocity[ahead]);
        fill_row(filling, row, order[row]);
    }
}

NbStatus nb_table_make(NbSnapshotTable *table, const NbScenario *scenario, int set, const NbFrame *frame,
                       NbError *error) {
    enum { ROWS_WORTH_A_THREAD = 1 << 16 };
    table->rows = table->array_count = 0;
    if (!order_by_id(table, frame)) return nb_fail_memory(error);
    Filling filling = {table, scenario, set, frame};
    add_arrays(&filling);
    if (filling.lacks_memory) return nb_fail_memory(error);
    nb_parallel_in_background(table->rows, ROWS_WORTH_A_THREAD, fill_rows, &filling);
    return NB_OK;
}

void nb_table_free(NbSnapshotTable *table) {
    nb_scratch_free(&table->order_memory);
    for (size_t k = 0; k < NB_MOST_ARRAYS; k++) nb_scratch_free(&table->array_memory[k]);
    *table = (NbSnapshotTable){0};
}
