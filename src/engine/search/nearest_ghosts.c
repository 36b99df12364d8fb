#include "engine/search/nearest_ghosts.h"

#include "base/embedded.h"
#include "engine/search/coverage.h"

static NbStatus create(NbNearestGhosts *ghosts, const NbSubdomain *domain, NbError *error) {
    static const char *const files[] = {"engine/boxes.cl", "engine/far.cl", "engine/nearest_ghosts.cl"};
    NB_TRY(nb_far_create(&ghosts->far, domain->gpu, domain->store, domain->space->dimensions, error));
    NbText source = {0};
    nb_store_begin_source(&source, domain->store->fields, domain->space->dimensions);
    nb_text_add(&source, "#define NEAREST %d\n", ghosts->count);
    for (size_t k = 0; k < NB_COUNT(files); k++) nb_add_kernel_file(&source, files[k]);
    return nb_program_build(domain->gpu, &source, &ghosts->program, error);
}

void nb_nearest_ghosts_destroy(NbNearestGhosts *ghosts) {
    nb_queries_destroy(&ghosts->queries);
}

/* The search's own window does not hold the particles that have just come. */
static NbStatus build_tree(NbNearestGhosts *ghosts, NbGrid *grid, NbError *error) {
    NbCoverage coverage = {NB_SEARCH_GRID};
    NB_TRY(nb_coverage_update(&coverage, grid, (NbCellShape){1}, error));
    return nb_far_build(&ghosts->far, grid->store, grid->space, &coverage.window, -1, error);
}

NbStatus nb_nearest_ghosts_find(NbNearestGhosts *ghosts, NbSubdomain *domain, NbGrid *grid, double reach,
                                NbError *error) {
    NbQueries *queries = &ghosts->queries;
    if (!ghosts->program) NB_TRY(create(ghosts, domain, error));
    NB_TRY(build_tree(ghosts, grid, error));
    NB_TRY(nb_queries_begin(queries, domain, error));
    NB_TRY(nb_wanted_clear(&ghosts->wanted, domain, error));
    ghosts->wanted.queries = &queries->all;

    float usual_reach = (float)reach;
    NbArguments arguments = {{NB_VALUE(reach, usual_reach), NB_BUFFER(bounds, queries->bounds),
                              NB_BUFFER(wanted, ghosts->wanted.bits)}};
    nb_domain_add_arguments(domain, &arguments);
    nb_far_add_arguments(&ghosts->far, &arguments);
    NB_TRY(nb_launch(ghosts->program, "ask_for_nearest", domain->store->set[NB_MOBILE], &arguments, error));

    NbRange received;
    NB_TRY(nb_queries_count(queries, 0, error));
    NB_TRY(nb_queries_send(queries, NB_TO_ALL_RANKS, &received, error));
    nb_arguments_add(&arguments, NB_BUFFER(queries, nb_queries_at_hand(queries)));
    return nb_launch_shares(ghosts->program, "mark_nearest", received, 1, &arguments, error);
}
