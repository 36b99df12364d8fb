#include "engine/search/shared.h"

/* The ranks are weighed after this many rebuilds; or sooner, while the load runs away past this imbalance. */
enum { LONGEST_WEIGHING_GAP = 4 };
#define HURRYING_IMBALANCE 1.07

/* In radii. Fixed walls get ghosts for a larger skin than today's, so that they are seldom dealt again. */
#define SPARE_WALL_REACH 0.15

/* In radii. Below this the window is laid anew. */
#define LEAST_LEEWAY 2

/* Without lists, the ghosts are to last for the other moves of a step. */
static double ghost_reach(const NbSchedule *schedule, double skin, double stride) {
    const double margin = 1.5;
    double walk = fmin(margin * stride * (schedule->work.moves_per_step - 1) + 1e-3, NB_LONGEST_WALK);
    return 1 + (skin > 0 ? skin : 2 * walk);
}

static NbStatus deal(NbSearch *search, double reach, NbError *error) {
    NbSubdomain *domain = &search->domain;
    bool recut = nb_domain_take_boxes(domain), solids_moved = search->schedule.solid_travel > 0;
    search->must_review |= recut;
    search->solids_unsorted =
        search->counts[NB_SOLID] > 0 && (recut || solids_moved || reach > domain->halos[NB_SOLID].reach);
    if (search->solids_unsorted)
        NB_TRY(nb_domain_deal(domain, NB_SOLID, reach + (solids_moved ? 0 : SPARE_WALL_REACH),
                              &search->vacant[NB_SOLID], error));
    search->unsorted = true;
    return nb_domain_deal(domain, NB_MOBILE, reach, &search->vacant[NB_MOBILE], error);
}

NbStatus nb_shared_trade(NbSearch *search, double stride, double *skin, NbError *error) {
    NB_TRY(nb_ranks_most(search->domain.ranks, skin, error)); /* unlike devices would choose differently */
    if (search->deals++ == 0) NB_TRY(nb_domain_weigh(&search->domain, search->lists.heads, 0, true, error));
    size_t capacity = search->grid.store->capacity;
    NB_TRY(deal(search, ghost_reach(&search->schedule, *skin, stride), error));
    if (search->grid.store->capacity != capacity) NB_TRY(nb_search_fit_store(search, error));

    search->travel = 0;
    if (!search->must_review) NB_TRY(nb_coverage_remeasure(&search->coverage, &search->grid, error));
    search->must_review |= search->coverage.leeway < LEAST_LEEWAY;
    return NB_OK;
}

NbStatus nb_shared_settle(NbSearch *search, bool starts_step, bool *listed, NbError *error) {
    NbSubdomain *domain = &search->domain;
    NbReduction tally = {{-search->coverage.leeway}, {!*listed}};
    NB_TRY(nb_ranks_reduce(domain->ranks, &tally, error));
    search->coverage.leeway = -tally.most[0];
    *listed = tally.sum[0] == 0;

    /* A wall that was idle here may have been active at its owner's, which has since reset its velocity. */
    if (!starts_step && search->counts[NB_SOLID] > 0) {
        NB_TRY(nb_domain_start_update(domain, NB_SOLID, error));
        NB_TRY(nb_domain_finish_update(domain, NB_SOLID, error));
    }
    if (search->deals < search->next_weighing) return NB_OK;
    const NbTuning *tuning = nb_gpu_tuning(domain->gpu);
    unsigned batch_size = !*listed ? 0 : tuning->vector_loops ? tuning->lanes : NB_TEAM_SIZE;
    NB_TRY(nb_domain_weigh(domain, search->lists.heads, batch_size, false, error));
    bool hurries = search->deals == 1 || (domain->has_next_boxes && domain->imbalance > HURRYING_IMBALANCE);
    uint64_t gap = hurries ? 1 : 2 * search->weighing_gap;
    search->weighing_gap = gap < LONGEST_WEIGHING_GAP ? gap : LONGEST_WEIGHING_GAP;
    search->next_weighing = search->deals + search->weighing_gap;
    if (search->deals > 1 || !domain->has_next_boxes)
        search->worst_imbalance = fmax(search->worst_imbalance, domain->imbalance);
    return NB_OK;
}
