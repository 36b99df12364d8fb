#include "run/output/writer.h"

#include "io/snapshots/elastic_file.h"
#include "io/snapshots/lines_file.h"
#include "run/output/folder.h"
#include "scene/grids.h"

#include <stdlib.h>

static bool leads(const NbWriter *writer) {
    return nb_leads(writer->scenario->scene.ranks);
}

static NbStatus write_particles(NbWriter *writer, int set, NbError *error) {
    const NbWriterJob *job = &writer->job;
    const NbScenario *scenario = writer->scenario;
    NbSnapshotTable *table = &writer->table;
    NbRanks *ranks = scenario->scene.ranks;
    const NbFrame *frame = &job->particles[set].frame;
    NB_TRY(nb_distribute_by_id(&writer->by_id, ranks, &frame, error));
    NB_TRY(nb_table_make(table, scenario, set, frame, error));
    NbSnapshot snapshot = {job->moment.time,
                           job->moment.step,
                           scenario->scene.space.dimensions,
                           table->rows,
                           table->arrays,
                           table->array_count,
                           ranks,
                           set == NB_MOBILE ? &job->context : &(NbSnapshotContext){job->context.domain}};
    if (!nb_leads(ranks)) {
        writer->series[set].begun++;
        return nb_snapshot_write(NULL, &snapshot, NULL, error);
    }
    NbPath path;
    NB_TRY(nb_series_next_path(&writer->series[set], &path, error));
    NB_TRY(nb_snapshot_write(path.text, &snapshot, &writer->cells[set], error));
    return nb_publisher_start(&writer->publisher, &writer->series[set], &path, job->moment.time, error);
}

static NbStatus publish_grid(NbWriter *writer, int series, NbGridData grid, NbError *error) {
    if (!leads(writer)) return NB_OK;
    grid.time = writer->job.moment.time;
    grid.step = writer->job.moment.step;
    NbPath path;
    NB_TRY(nb_series_next_path(&writer->series[series], &path, error));
    NB_TRY(nb_grid_file_write(path.text, &grid, error));
    return nb_series_add(&writer->series[series], grid.time, error);
}

static NbStatus write_grid(NbWriter *writer, int series, NbArena *arena, NbError *error) {
    const NbWriterJob *job = &writer->job;
    NbGridData grid = {0};
    const NbScene *scene = &writer->scenario->scene;
    const NbOutputOptions *output = &writer->scenario->config.output;
    const NbFrame *frame = &job->particles[NB_MOBILE].frame;
    NB_TRY(series == NB_HEAT_MAPS
               ? nb_heat_map_count(&grid, scene, output->heat_map_cell, frame, arena, error)
               : scene->model->family->resample(&grid, scene, output->grid_cell, frame, arena, error));
    return publish_grid(writer, series, grid, error);
}

static NbStatus write_lines(NbWriter *writer, NbError *error) {
    const NbWriterJob *job = &writer->job;
    NbPath path;
    NB_TRY(nb_series_next_path(&writer->series[NB_LINES], &path, error));
    NB_TRY(nb_lines_file_write(path.text, job->moment, &job->context.lines, error));
    return nb_series_add(&writer->series[NB_LINES], job->moment.time, error);
}

static NbStatus write_elastic(NbWriter *writer, NbError *error) {
    const NbWriterJob *job = &writer->job;
    NbPath path;
    NB_TRY(nb_series_next_path(&writer->series[NB_ELASTIC], &path, error));
    NB_TRY(nb_shown_mesh_write(path.text, job->moment, &job->context.mesh, error));
    return nb_series_add(&writer->series[NB_ELASTIC], job->moment.time, error);
}

static NbStatus write_snapshot(NbWriter *writer, NbError *error) {
    const NbOutputOptions *output = &writer->scenario->config.output;
    if (writer->writes_particles && writer->job.context.lines.count > 0 && leads(writer))
        NB_TRY(write_lines(writer, error));
    if (writer->writes_particles && writer->job.context.mesh.cell_count > 0)
        NB_TRY(write_elastic(writer, error));
    if (writer->writes_particles && writer->job.context.grids.array_count > 0)
        NB_TRY(publish_grid(writer, NB_GRIDS, writer->job.context.grids, error));
    if (writer->job.has_solids) NB_TRY(write_particles(writer, NB_SOLID, error));
    if (writer->writes_particles) NB_TRY(write_particles(writer, NB_MOBILE, error));
    NbArena arena = {0};
    NbStatus status = output->heat_map ? write_grid(writer, NB_HEAT_MAPS, &arena, error) : NB_OK;
    if (status == NB_OK && output->grid) status = write_grid(writer, NB_GRIDS, &arena, error);
    nb_arena_free(&arena);
    return status;
}

static NbStatus flush_indexes(NbWriter *writer, NbError *error) {
    for (int k = 0; leads(writer) && k < NB_SERIES_COUNT; k++)
        NB_TRY(nb_series_flush(&writer->series[k], error));
    return NB_OK;
}

static NbStatus write_checkpoint(NbWriter *writer, NbError *error) {
    NbWriterJob *job = &writer->job;
    NbStatus status = nb_checkpoint_write(writer->series[0].folder, job->moment, &job->checkpoint,
                                          writer->scenario->scene.ranks, error);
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

static NbStatus wait_for_job(NbWriter *writer, NbError *error) {
    if (writer->running) pthread_join(writer->thread, NULL);
    writer->running = false;
    if (writer->status != NB_OK) *error = writer->error;
    return writer->status;
}

/* The publisher's file is the earlier one, so its failure is the one to give. */
static NbStatus wait_for_disk(NbWriter *writer, NbError *error) {
    NbStatus status = wait_for_job(writer, error);
    NB_TRY(nb_publisher_wait(&writer->publisher, error));
    return status;
}

void nb_writer_create(NbWriter *writer, const NbScenario *scenario, const char *folder,
                      bool writes_particles) {
    writer->scenario = scenario;
    writer->writes_particles = writes_particles;
    for (int k = 0; k < NB_SERIES_COUNT; k++) writer->series[k] = (NbSeries){folder, nb_series_stems[k]};
}

void nb_writer_destroy(NbWriter *writer) {
    NbError ignored;
    wait_for_disk(writer, &ignored);
    for (int k = 0; k < NB_SERIES_COUNT; k++) nb_series_free(&writer->series[k]);
    nb_state_free(&writer->job.checkpoint);
    for (int set = 0; set < NB_SET_COUNT; set++) {
        nb_mirror_free(&writer->job.particles[set]);
        nb_vtk_cells_free(&writer->cells[set]);
    }
    nb_by_id_free(&writer->by_id);
    nb_table_free(&writer->table);
    nb_arena_free(&writer->job.context_memory);
}

void nb_writer_state(NbWriter *writer, NbState *state) {
    for (int k = 0; k < NB_SERIES_COUNT; k++) {
        /* A run without grids, lines or elastic solids saves no series of them. */
        bool has_any = state->restoring ? nb_state_holds(state, "series", nb_series_stems[k])
                                        : writer->series[k].count > 0;
        if (k < NB_GRIDS || has_any) nb_series_state(&writer->series[k], state);
    }
}

NbStatus nb_writer_open(NbWriter *writer, NbError *error) {
    for (NbSeries *series = writer->series; series < writer->series + NB_SERIES_COUNT; series++) {
        series->begun = series->count;
        if (leads(writer)) NB_TRY(nb_series_start(series, error));
    }
    return NB_OK;
}

NbStatus nb_writer_prepare_snapshot(NbWriter *writer, NbError *error) {
    return wait_for_job(writer, error);
}

NbStatus nb_writer_prepare_checkpoint(NbWriter *writer, NbError *error) {
    NB_TRY(wait_for_disk(writer, error));
    nb_table_free(&writer->table); /* the host's budget has room for a table or a checkpoint, not both */
    nb_by_id_free(&writer->by_id);
    return NB_OK;
}

NbStatus nb_writer_start(NbWriter *writer, const NbClock *clock, NbError *error) {
    writer->job.moment = (NbMoment){clock->now, clock->step, writer->scenario->scene.space.dimensions};
    writer->running =
        !writer->scenario->scene.ranks && pthread_create(&writer->thread, NULL, write_job, writer) == 0;
    if (writer->running) return NB_OK;
    write_job(writer);
    return wait_for_job(writer, error);
}

NbStatus nb_writer_check(NbWriter *writer, NbError *error) {
    bool failed = atomic_load(&writer->failed) || atomic_load(&writer->publisher.failed);
    return failed ? wait_for_disk(writer, error) : NB_OK;
}

NbStatus nb_writer_finish(NbWriter *writer, NbError *error) {
    NbError later;
    NbStatus status = wait_for_disk(writer, error),
             flushed = flush_indexes(writer, status == NB_OK ? error : &later);
    return status == NB_OK ? flushed : status;
}
