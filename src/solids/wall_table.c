#include "solids/wall_table.h"

#include "base/parallel.h"

#include <stdlib.h>
#include <string.h>

/* A row may take a hundred distances to a mesh. */
enum { ROWS_WORTH_A_THREAD = 1024 };

typedef float Row[4];

/* The table starts with one of these for each solid. */
typedef struct {
    uint32_t first_id, first_row, has_rows, unused;
} Heading;

typedef struct {
    const NbScene *scene;
    NbWallTable table;
    const NbPoint *points;
    Row *rows;
} Finding;

void nb_wall_particle_as_drawn(const NbScene *scene, const NbPoint *point, double drawn[3]) {
    const NbSolid *solid = &scene->solids[point->species];
    const NbElastic *elastic = solid->elastic;
    memcpy(drawn, point->position, sizeof point->position);
    if (solid->carried) nb_transform_undo(&solid->start, drawn, drawn);
    if (!elastic || !elastic->carried) return;
    const NbPoints *walls = &scene->points[NB_SOLID];
    size_t first = point->species > 0 ? nb_species_end(walls, (size_t)point->species - 1) : 0,
           index =
               nb_slice_of(scene->ranks, elastic->lined_count).first + (size_t)(point - walls->items) - first;
    nb_rest_position(&elastic->mesh, nb_cell_centroid(&elastic->mesh, elastic->lined[index]), drawn);
}

static void find_rows(void *context, size_t first, size_t end) {
    const Finding *finding = context;
    for (size_t k = first; k < end; k++)
        finding->table.find_row(finding->scene, &finding->points[k], finding->rows[k]);
}

/* A solid's ids go through the ranks in turn. */
static NbStatus write_rows(const NbScene *scene, NbWallTable table, size_t solid, NbBuffer *buffer,
                           size_t first_row, NbError *error) {
    const NbPoints *walls = &scene->points[NB_SOLID];
    size_t first = solid > 0 ? nb_species_end(walls, solid - 1) : 0,
           count = nb_species_end(walls, solid) - first;
    Row *own = calloc(count + 1, sizeof *own);
    if (!own) return nb_fail_memory(error);
    nb_parallel_for(count, ROWS_WORTH_A_THREAD, find_rows,
                    &(Finding){scene, table, walls->items + first, own});
    NbGathered all = {0};
    NbStatus status = nb_ranks_gather(scene->ranks, own, count, sizeof *own, &all, error);
    if (status == NB_OK)
        status = nb_buffer_write(buffer, first_row * sizeof(Row), all.count * sizeof(Row), all.items, error);
    free(own);
    free(all.items);
    return status;
}

NbStatus nb_wall_table_create(const NbScene *scene, NbWallTable table, NbGpu *gpu, NbBuffer **buffer,
                              NbError *error) {
    _Static_assert(sizeof(Heading) == sizeof(Row), "the kernels index both alike");
    Heading *headings = calloc(scene->solid_count + 1, sizeof *headings);
    if (!headings) return nb_fail_memory(error);
    size_t rows = scene->solid_count;
    for (size_t k = 0, id = 0; k < scene->solid_count; id += scene->solids[k++].wall_count) {
        const NbSolid *solid = &scene->solids[k];
        headings[k] = (Heading){(uint32_t)id, (uint32_t)rows, solid->wall_count > 0 && table.has_rows(solid)};
        rows += headings[k].has_rows ? solid->wall_count : 0;
    }
    NbStatus status = nb_buffer_create(gpu, rows * sizeof(Row), buffer, error);
    if (status == NB_OK)
        status = nb_buffer_write(*buffer, 0, scene->solid_count * sizeof *headings, headings, error);
    for (size_t k = 0; k < scene->solid_count && status == NB_OK; k++) {
        if (headings[k].has_rows) status = write_rows(scene, table, k, *buffer, headings[k].first_row, error);
    }
    free(headings);
    return status;
}
