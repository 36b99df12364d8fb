#include "io/snapshots/lines_file.h"

#include "io/snapshots/snapshot.h"

#include <string.h>

enum { VTK_LINE = 3 };

typedef struct {
    int32_t *line;
    double (*position)[3], (*velocity)[3], *tension;
    int32_t *connectivity, *offsets;
    uint8_t *types;
    size_t cells;
} Columns;

/* A cell for each segment, so that ParaView can filter them. */
static bool fill(Columns *columns, const NbSnapshotLines *lines, NbArena *arena) {
    size_t count = lines->node_count;
    *columns = (Columns){nb_arena_allocate(arena, count, sizeof(int32_t)),
                         nb_arena_allocate(arena, count, sizeof(double[3])),
                         nb_arena_allocate(arena, count, sizeof(double[3])),
                         nb_arena_allocate(arena, count, sizeof(double)),
                         nb_arena_allocate(arena, count, sizeof(int32_t[2])),
                         nb_arena_allocate(arena, count, sizeof(int32_t)),
                         nb_arena_allocate(arena, count, 1)};
    if (!columns->line || !columns->position || !columns->velocity || !columns->tension ||
        !columns->connectivity || !columns->offsets || !columns->types)
        return false;
    for (size_t k = 0; k < count; k++) {
        const NbLineNodeState *node = &lines->nodes[k];
        columns->line[k] = (int32_t)node->line;
        memcpy(columns->position[k], node->position, sizeof node->position);
        memcpy(columns->velocity[k], node->velocity, sizeof node->velocity);
        columns->tension[k] = node->tension;
        if (k == 0 || node[-1].line != node->line) continue;
        size_t cell = columns->cells++;
        columns->connectivity[2 * cell] = (int32_t)k - 1;
        columns->connectivity[2 * cell + 1] = (int32_t)k;
        columns->offsets[cell + 1] = 2 * ((int32_t)cell + 1);
        columns->types[cell] = VTK_LINE;
    }
    return true;
}

static NbStatus write_file(const char *path, NbMoment moment, const Columns *columns, size_t count,
                           NbError *error) {
    const NbArray arrays[] = {
        {"line", NB_I32, count, .data = columns->line},
        {"position", NB_F64, count, 3, columns->position, "m"},
        {"velocity", NB_F64, count, 3, columns->velocity, "m/s"},
        {"tension", NB_F64, count, .data = columns->tension, .units = moment.dimensions == 2 ? "N/m" : "N"}};
    NbH5File *file = NULL;
    NB_TRY(nb_h5_create(path, &file, error));
    nb_add_moment(file, moment.time, moment.step, moment.dimensions);
    nb_h5_add_group(file, "/lines");
    for (size_t k = 0; k < sizeof arrays / sizeof *arrays; k++) nb_h5_add_array(file, "/lines", &arrays[k]);
    nb_add_vtk_view(file, "/lines", arrays, sizeof arrays / sizeof *arrays, &moment.time);
    nb_add_vtk_counts(file, count, 2 * columns->cells, columns->cells);
    nb_h5_add_array(file, "/VTKHDF",
                    &(NbArray){"Connectivity", NB_I32, 2 * columns->cells, .data = columns->connectivity});
    nb_h5_add_array(file, "/VTKHDF",
                    &(NbArray){"Offsets", NB_I32, columns->cells + 1, .data = columns->offsets});
    nb_h5_add_array(file, "/VTKHDF", &(NbArray){"Types", NB_U8, columns->cells, .data = columns->types});
    return nb_h5_publish(file, NULL, error);
}

NbStatus nb_lines_file_write(const char *path, NbMoment moment, const NbSnapshotLines *lines,
                             NbError *error) {
    NbArena arena = {0};
    Columns columns;
    NbStatus status = fill(&columns, lines, &arena)
                          ? write_file(path, moment, &columns, lines->node_count, error)
                          : nb_fail_memory(error);
    nb_arena_free(&arena);
    return status;
}
