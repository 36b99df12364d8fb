/* Friends-of-friends clusters, by the union-find of run/clouds/cloud.cl. */
#include "run/clouds/finder.h"

#include <stdlib.h>

static NbStatus label_on_device(NbFinder *finder, const NbCloudSearch *search, uint32_t *labels,
                                NbError *error) {
    NbRange range = finder->store.set[NB_MOBILE];
    size_t bytes = range.count * sizeof *labels;
    NbProgram *program = finder->grid.program;
    NbBuffer *parents = NULL, *lowest_rows = NULL, *results = finder->grid.arrivals;
    NB_TRY(nb_buffer_create(finder->gpu, bytes, &parents, error));
    NB_TRY(nb_buffer_create(finder->gpu, bytes, &lowest_rows, error));
    NbArguments arguments = {
        {NB_BUFFER(parents, parents), NB_BUFFER(lowest_rows, lowest_rows), NB_BUFFER(labels, results)}};
    nb_store_add_arguments(&finder->store, &arguments);
    NB_TRY(nb_launch(program, "start_clusters", range, &arguments, error));
    NB_TRY(nb_finder_launch(finder, search, "join_clusters", &(NbArguments){{NB_BUFFER(parents, parents)}},
                            error));
    NB_TRY(nb_launch(program, "name_clusters", range, &arguments, error));
    NB_TRY(nb_launch(program, "label_points", range, &arguments, error));
    return nb_buffer_read(results, 0, bytes, labels, error);
}

static NbStatus label(NbFinder *finder, const NbCloudSearch *search, void *result, NbError *error) {
    size_t count = search->points->count;
    uint32_t *rows = malloc((count + 1) * sizeof *rows);
    if (!rows) return nb_fail_memory(error);
    NbStatus status = label_on_device(finder, search, rows, error);
    int64_t *labels = result;
    for (size_t k = 0; status == NB_OK && k < count; k++) labels[k] = rows[k];
    free(rows);
    return status;
}

NbStatus nbsim_find_clusters(NbFinder *finder, const NbCloudSearch *search, int64_t *labels, NbError *error) {
    if (search->queries)
        return nb_fail(error, NB_BAD_INPUT, "clusters are of one set of points; give no queries");
    return nb_finder_perform(finder, search, label, labels, error);
}
