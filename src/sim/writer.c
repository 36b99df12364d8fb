#include "sim/writer.h"

#include "sim/folder.h"
#include "sim/heat_map.h"
#include "snapshot/snapshot.h"

#include <stdlib.h>
#include <string.h>

enum { ENGINE_ARRAYS = 5, MOST_ARRAYS = ENGINE_ARRAYS + NB_MAX_SCALAR_OUTPUTS + NB_MAX_EXTRA_FIELDS };

/* A snapshot in the making. */
typedef struct {
    uint32_t *order; /* each row's index in the frame */
    size_t rows;
    NbArray arrays[MOST_ARRAYS];
    size_t array_count;
    NbArena arena;
} Table;

typedef struct {
    uint64_t id;
    uint32_t index;
} Row;

static int compare_rows(const void *left, const void *right) {
    const Row *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

/* For a flow that has been renewed many times, whose ids are far apart. */
static bool sort_by_id(Table *table, const NbFrame *frame) {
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

static bool order_by_id(Table *table, const NbFrame *frame) {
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

static void *add_array(Table *table, const char *name, NbElement element, size_t columns, const char *units) {
    void *data =
        nb_arena_allocate(&table->arena, table->rows, (columns ? columns : 1) * nb_element_bytes(element));
    table->arrays[table->array_count++] = (NbArray){name, element, table->rows, columns, data, units, false};
    return data;
}

static bool add_motion(Table *table, const NbScenario *scenario, const NbFrame *frame) {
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

static bool add_scalars(Table *table, const NbScenario *scenario, const NbWriterJob *job) {
    const NbModelSetup *setup = &scenario->setup;
    const NbScene *scene = &scenario->scene;
    const NbFrame *frame = &job->frame;
    for (size_t k = 0; k < setup->output_count; k++) {
        const NbScalarOutput *output = &setup->outputs[k];
        float *values = add_array(table, output->name, NB_F32, 0, output->units);
        if (!values) return false;
        for (size_t row = 0; row < table->rows; row++) {
            size_t at = table->order[row];
            const NbFluid *fluid = job->set == NB_MOBILE ? &scene->facts.fluids[nb_frame_material(frame, at)]
                                                         : &scene->scale.fluid;
            values[row] = (float)((output->by_density ? fluid->density : 1) *
                                  (output->offset + output->factor * nb_frame_scalar(frame, at)));
        }
    }
    return true;
}

static bool add_fields(Table *table, const NbScenario *scenario, const NbFrame *frame) {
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

static bool add_volumes(Table *table, const NbScenario *scenario, const NbWriterJob *job) {
    if (job->set != NB_SOLID || !scenario->scene.facts.solids_are_drawn) return true;
    float *shares = add_array(table, "volume_share", NB_F32, 0, NULL);
    for (size_t row = 0; shares && row < table->rows; row++)
        shares[row] = nb_frame_volume(&job->frame, table->order[row]);
    return shares != NULL;
}

static bool add_neighbors(Table *table, const NbWriterJob *job) {
    if (!job->neighbors || job->set != NB_MOBILE) return true;
    int32_t *counts = add_array(table, "neighbors", NB_I32, 0, NULL);
    for (size_t row = 0; counts && row < table->rows; row++) counts[row] = job->neighbors[table->order[row]];
    return counts != NULL;
}

static NbStatus write_particles(NbWriter *writer, Table *table, NbError *error) {
    const NbWriterJob *job = &writer->job;
    const NbScenario *scenario = writer->scenario;
    bool whole = order_by_id(table, &job->frame) && add_motion(table, scenario, &job->frame) &&
                 add_scalars(table, scenario, job) && add_fields(table, scenario, &job->frame) &&
                 add_volumes(table, scenario, job) && add_neighbors(table, job);
    if (!whole) return nb_fail_memory(error);
    NbSnapshot snapshot = {job->moment.time, job->moment.step, scenario->scene.space.dimensions,
                           table->rows,      table->arrays,    table->array_count};
    NbPath path;
    NB_TRY(nb_series_next_path(&writer->series[job->set], &path, error));
    NB_TRY(nb_snapshot_write(path.text, &snapshot, error));
    return nb_series_add(&writer->series[job->set], job->moment.time, error);
}

static NbStatus write_heat_map(NbWriter *writer, NbArena *arena, NbError *error) {
    const NbWriterJob *job = &writer->job;
    const NbScenario *scenario = writer->scenario;
    NbGridData map = {job->moment.time, job->moment.step};
    NB_TRY(nb_heat_map_count(&map, &scenario->scene.space, &job->frame, scenario->config.output.heat_map_cell,
                             arena, error));
    NbPath path;
    NB_TRY(nb_series_next_path(&writer->series[NB_HEAT_MAPS], &path, error));
    NB_TRY(nb_grid_file_write(path.text, &map, error));
    return nb_series_add(&writer->series[NB_HEAT_MAPS], job->moment.time, error);
}

static NbStatus write_snapshot(NbWriter *writer, NbError *error) {
    Table table = {0};
    NbStatus status = writer->writes_particles ? write_particles(writer, &table, error) : NB_OK;
    if (status == NB_OK && writer->job.set == NB_MOBILE && writer->scenario->config.output.heat_map) {
        status = write_heat_map(writer, &table.arena, error);
    }
    nb_arena_free(&table.arena);
    return status;
}

static NbStatus flush_indexes(NbWriter *writer, NbError *error) {
    for (int k = 0; k < NB_SERIES_COUNT; k++) NB_TRY(nb_series_flush(&writer->series[k], error));
    return NB_OK;
}

static NbStatus write_checkpoint(NbWriter *writer, NbError *error) {
    NbWriterJob *job = &writer->job;
    NbStatus status = nb_checkpoint_write(writer->series[0].folder, job->moment, &job->checkpoint, error);
    nb_state_free(&job->checkpoint);
    return status == NB_OK ? flush_indexes(writer, error) : status;
}

static void *write_job(void *argument) {
    NbWriter *writer = argument;
    writer->status =
        (writer->job.checkpoint.first ? write_checkpoint : write_snapshot)(writer, &writer->error);
    atomic_store(&writer->failed, writer->status != NB_OK);
    return NULL;
}

void nb_writer_create(NbWriter *writer, const NbScenario *scenario, const char *folder,
                      bool writes_particles) {
    writer->scenario = scenario;
    writer->writes_particles = writes_particles;
    for (int k = 0; k < NB_SERIES_COUNT; k++)
        writer->series[k] = (NbSeries){folder, k == NB_HEAT_MAPS ? NB_HEAT_MAP_STEM : nb_set_stems[k]};
}

void nb_writer_destroy(NbWriter *writer) {
    NbError ignored;
    nb_writer_wait(writer, &ignored);
    for (int k = 0; k < NB_SERIES_COUNT; k++) nb_series_free(&writer->series[k]);
    nb_state_free(&writer->job.checkpoint);
    nb_frame_free(&writer->job.frame);
    free(writer->job.neighbors);
}

void nb_writer_state(NbWriter *writer, NbState *state) {
    for (int k = 0; k < NB_SERIES_COUNT; k++) nb_series_state(&writer->series[k], state);
}

NbStatus nb_writer_open(NbWriter *writer, NbError *error) {
    for (int k = 0; k < NB_SERIES_COUNT; k++) NB_TRY(nb_series_start(&writer->series[k], error));
    return NB_OK;
}

void nb_writer_start(NbWriter *writer, const NbClock *clock) {
    writer->job.moment = (NbMoment){clock->now, clock->step, writer->scenario->scene.space.dimensions};
    writer->running = pthread_create(&writer->thread, NULL, write_job, writer) == 0;
    if (!writer->running) write_job(writer);
}

NbStatus nb_writer_finish(NbWriter *writer, NbError *error) {
    NbError later;
    NbStatus status = nb_writer_wait(writer, error),
             flushed = flush_indexes(writer, status == NB_OK ? error : &later);
    return status == NB_OK ? flushed : status;
}

NbStatus nb_writer_wait(NbWriter *writer, NbError *error) {
    if (writer->running) pthread_join(writer->thread, NULL);
    writer->running = false;
    if (writer->status != NB_OK) *error = writer->error;
    return writer->status;
}
