#include "sim/table.h"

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
    Row *rows = nb_arena_allocate(&table->arena, frame->count, sizeof *rows);
    table->order = nb_arena_allocate(&table->arena, frame->count, sizeof *table->order);
    if (!rows || !table->order) return false;
    for (size_t k = 0; k < frame->count; k++) {
        if (nb_frame_is_shown(frame, k)) rows[table->rows++] = (Row){frame->id[k][0], (uint32_t)k};
    }
    qsort(rows, table->rows, sizeof *rows, compare_rows);
    for (size_t row = 0; row < table->rows; row++) table->order[row] = rows[row].index;
    return true;
}

static bool order_by_id(NbSnapshotTable *table, const NbFrame *frame) {
    size_t ids = 0;
    for (size_t k = 0; k < frame->count; k++) ids = frame->id[k][0] < ids ? ids : frame->id[k][0] + 1;
    if (ids > 4 * frame->count) return sort_by_id(table, frame);
    table->order = nb_arena_allocate(&table->arena, ids, sizeof *table->order);
    if (!table->order) return false;
    for (size_t k = 0; k < frame->count; k++) {
        if (nb_frame_is_shown(frame, k)) table->order[frame->id[k][0]] = (uint32_t)k + 1;
    }
    for (size_t id = 0; id < ids; id++) {
        if (table->order[id]) table->order[table->rows++] = table->order[id] - 1;
    }
    return true;
}

static void *add_array(NbSnapshotTable *table, const char *name, NbElement element, size_t columns,
                       const char *units) {
    void *data =
        nb_arena_allocate(&table->arena, table->rows, (columns ? columns : 1) * nb_element_bytes(element));
    table->arrays[table->array_count++] =
        (NbArray){name, element, table->rows, columns, data, units, table->compressed};
    return data;
}

static bool add_motion(NbSnapshotTable *table, const NbScenario *scenario, const NbFrame *frame) {
    bool si = scenario->model->si_units;
    int64_t *id = add_array(table, "id", NB_I64, 0, NULL);
    double *position = add_array(table, "position", NB_F64, 3, si ? "m" : "length");
    float *velocity = add_array(table, "velocity", NB_F32, 3, si ? "m/s" : "length/time");
    int32_t *species = add_array(table, "species", NB_I32, 0, NULL);
    if (!id || !position || !velocity || !species) return false;
    for (size_t row = 0; row < table->rows; row++) {
        size_t k = table->order[row];
        id[row] = (int64_t)frame->id[k][0];
        nb_frame_position(frame, &scenario->scene.space, k, &position[3 * row]);
        memcpy(&velocity[3 * row], frame->velocity[k], 3 * sizeof *velocity);
        species[row] = nb_frame_species(frame, k);
    }
    return true;
}

static bool add_scalars(NbSnapshotTable *table, const NbScenario *scenario, const NbSnapshotSource *source) {
    const NbModelSetup *setup = &scenario->setup;
    const NbScene *scene = &scenario->scene;
    const NbFrame *frame = source->frame;
    for (size_t k = 0; k < setup->output_count; k++) {
        const NbScalarOutput *output = &setup->outputs[k];
        float *values = add_array(table, output->name, NB_F32, 0, output->units);
        if (!values) return false;
        for (size_t row = 0; row < table->rows; row++) {
            size_t at = table->order[row];
            const NbFluid *fluid = source->set == NB_MOBILE
                                       ? &scene->facts.fluids[nb_frame_material(frame, at)]
                                       : &scene->scale.fluid;
            values[row] = (float)((output->by_density ? fluid->density : 1) *
                                  (output->offset + output->factor * nb_frame_scalar(frame, at)));
        }
    }
    return true;
}

static bool add_fields(NbSnapshotTable *table, const NbScenario *scenario, const NbFrame *frame) {
    NbList fields = scenario->scene.scale.fields;
    for (size_t k = 0; k < fields.count; k++) {
        const char *name = ((const NbNamedNumbers *)fields.items)[k].name;
        if (!name) continue;
        float *values = add_array(table, name, NB_F32, 0, scenario->scene.scale.field_units);
        if (!values) return false;
        for (size_t row = 0; row < table->rows; row++)
            values[row] = nb_frame_extra(frame, table->order[row])[k];
    }
    return true;
}

static bool add_volumes(NbSnapshotTable *table, const NbScenario *scenario, const NbSnapshotSource *source) {
    if (source->set != NB_SOLID || !scenario->scene.facts.solids_are_drawn) return true;
    float *shares = add_array(table, "volume_share", NB_F32, 0, NULL);
    for (size_t row = 0; shares && row < table->rows; row++)
        shares[row] = nb_frame_volume(source->frame, table->order[row]);
    return shares != NULL;
}

static bool add_neighbors(NbSnapshotTable *table, const NbSnapshotSource *source) {
    if (!source->neighbors || source->set != NB_MOBILE) return true;
    int32_t *counts = add_array(table, "neighbors", NB_I32, 0, NULL);
    for (size_t row = 0; counts && row < table->rows; row++)
        counts[row] = source->neighbors[table->order[row]];
    return counts != NULL;
}

NbStatus nb_table_make(NbSnapshotTable *table, const NbScenario *scenario, const NbSnapshotSource *source,
                       NbError *error) {
    table->compressed = scenario->config.output.compress;
    bool whole = order_by_id(table, source->frame) && add_motion(table, scenario, source->frame) &&
                 add_scalars(table, scenario, source) && add_fields(table, scenario, source->frame) &&
                 add_volumes(table, scenario, source) && add_neighbors(table, source);
    return whole ? NB_OK : nb_fail_memory(error);
}
