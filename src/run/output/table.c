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

/* A table that is being filled. The arrays that it does not have are NULL. */
typedef struct {
    NbSnapshotTable *table;
    const NbScenario *scenario;
    const NbSnapshotSource *source;
    bool lacks_memory;
    int64_t *id;
    double (*position)[3];
    float (*velocity)[3];
    int32_t *species, *neighbors;
    float *scalars[NB_MAX_SCALAR_OUTPUTS], *fields[NB_MAX_EXTRA_FIELDS], *volume_share;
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
    const NbModelSetup *setup = &filling->scenario->setup;
    const NbScene *scene = &filling->scenario->scene;
    bool si = filling->scenario->model->si_units;
    filling->id = add_array(filling, "id", NB_I64, 0, NULL);
    filling->position = add_array(filling, "position", NB_F64, 3, si ? "m" : "length");
    filling->velocity = add_array(filling, "velocity", NB_F32, 3, si ? "m/s" : "length/time");
    filling->species = add_array(filling, "species", NB_I32, 0, NULL);
    for (size_t k = 0; k < setup->output_count; k++)
        filling->scalars[k] = add_array(filling, setup->outputs[k].name, NB_F32, 0, setup->outputs[k].units);
    for (size_t k = 0; k < scene->scale.fields.count; k++) {
        const char *name = ((const NbNamedNumbers *)scene->scale.fields.items)[k].name;
        if (name) filling->fields[k] = add_array(filling, name, NB_F32, 0, scene->scale.field_units);
    }
    if (filling->source->set == NB_SOLID && (scene->facts.solids_are_drawn || scene->facts.solids_are_thin))
        filling->volume_share = add_array(filling, "volume_share", NB_F32, 0, NULL);
    if (filling->source->set == NB_MOBILE && filling->source->neighbors)
        filling->neighbors = add_array(filling, "neighbors", NB_I32, 0, NULL);
}

static float scalar_output(const Filling *filling, const NbScalarOutput *output, size_t at) {
    const NbScene *scene = &filling->scenario->scene;
    const NbFrame *frame = filling->source->frame;
    const NbFluid *fluid = filling->source->set == NB_MOBILE
                               ? &scene->facts.fluids[nb_frame_material(frame, at)]
                               : &scene->scale.fluid;
    return (float)((output->by_density ? fluid->density : 1) *
                   (output->offset + output->factor * nb_frame_scalar(frame, at)));
}

static void fill_row(const Filling *filling, size_t row, size_t at) {
    const NbScenario *scenario = filling->scenario;
    const NbFrame *frame = filling->source->frame;
    filling->id[row] = (int64_t)frame->id[at][0];
    nb_frame_position(frame, &scenario->scene.space, at, filling->position[row]);
    memcpy(filling->velocity[row], frame->velocity[at], sizeof filling->velocity[row]);
    filling->species[row] = nb_frame_species(frame, at);
    for (size_t k = 0; k < scenario->setup.output_count; k++)
        filling->scalars[k][row] = scalar_output(filling, &scenario->setup.outputs[k], at);
    for (size_t k = 0; k < scenario->scene.scale.fields.count; k++) {
        if (filling->fields[k]) filling->fields[k][row] = nb_frame_extra(frame, at)[k];
    }
    if (filling->volume_share) filling->volume_share[row] = nb_frame_volume(frame, at);
    if (filling->neighbors) filling->neighbors[row] = filling->source->neighbors[at];
}

/* The frame is in the order of the cells, so each row is far from the last, and is fetched ahead of time. */
static void fill_rows(void *context, size_t first, size_t end) {
    enum { ROWS_AHEAD = 16 };
    const Filling *filling = context;
    const NbFrame *frame = filling->source->frame;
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

NbStatus nb_table_make(NbSnapshotTable *table, const NbScenario *scenario, const NbSnapshotSource *source,
                       NbError *error) {
    enum { ROWS_WORTH_A_THREAD = 1 << 16 };
    table->rows = table->array_count = 0;
    if (!order_by_id(table, source->frame)) return nb_fail_memory(error);
    Filling filling = {table, scenario, source};
    add_arrays(&filling);
    if (filling.lacks_memory) return nb_fail_memory(error);
    nb_parallel_for(table->rows, ROWS_WORTH_A_THREAD, fill_rows, &filling);
    return NB_OK;
}

void nb_table_free(NbSnapshotTable *table) {
    nb_scratch_free(&table->order_memory);
    for (size_t k = 0; k < NB_MOST_ARRAYS; k++) nb_scratch_free(&table->array_memory[k]);
    *table = (NbSnapshotTable){0};
}
