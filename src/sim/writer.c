#include "sim/writer.h"

#include "sim/folder.h"
#include "sim/grids.h"
#include "sim/table.h"
#include "snapshot/snapshot.h"

#include <stdlib.h>

static NbStatus write_particles(NbWriter *writer, NbSnapshotTable *table, NbError *error) {
    const NbWriterJob *job = &writer->job;
    const NbScenario *scenario = writer->scenario;
    NB_TRY(nb_table_make(table, scenario, &(NbSnapshotSource){job->set, &job->frame, job->neighbors}, error));
    NbSnapshot snapshot = {job->moment.time, job->moment.step, scenario->scene.space.dimensions,
                           table->rows,      table->arrays,    table->array_count};
    NbPath path;
    NB_TRY(nb_series_next_path(&writer->series[job->set], &path, error));
    NB_TRY(nb_snapshot_write(path.text, &snapshot, error));
    return nb_series_add(&writer->series[job->set], job->moment.time, error);
}

static NbStatus write_grid(NbWriter *writer, int series, NbArena *arena, NbError *error) {
    const NbWriterJob *job = &writer->job;
    NbGridData grid = {job->moment.time, job->moment.step};
    NB_TRY((series == NB_HEAT_MAPS ? nb_heat_map_count : nb_resample)(&grid, writer->scenario, &job->frame,
                                                                      arena, error));
    NbPath path;
    NB_TRY(nb_series_next_path(&writer->series[series], &path, error));
    NB_TRY(nb_grid_file_write(path.text, &grid, error));
    return nb_series_add(&writer->series[series], job->moment.time, error);
}

static NbStatus write_snapshot(NbWriter *writer, NbError *error) {
    const NbOutputOptions *output = &writer->scenario->config.output;
    bool is_mobile = writer->job.set == NB_MOBILE;
    NbSnapshotTable table = {0};
    NbStatus status = writer->writes_particles ? write_particles(writer, &table, error) : NB_OK;
    if (status == NB_OK && is_mobile && output->heat_map)
        status = write_grid(writer, NB_HEAT_MAPS, &table.arena, error);
    if (status == NB_OK && is_mobile && output->grid)
        status = write_grid(writer, NB_GRIDS, &table.arena, error);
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
    for (int k = 0; k < NB_SERIES_COUNT; k++) writer->series[k] = (NbSeries){folder, nb_series_stems[k]};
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
    for (int k = 0; k < NB_SERIES_COUNT; k++) {
        /* A run without grids saves no series of them. */
        bool has_any = state->restoring ? nb_state_holds(state, "series", nb_series_stems[k])
                                        : writer->series[k].count > 0;
        if (k != NB_GRIDS || has_any) nb_series_state(&writer->series[k], state);
    }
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
