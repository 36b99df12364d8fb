#include "engine/search/shared.h"

/* The load is measured after this many rebuilds at most, and after each one while the imbalance is above
 * this. */
enum { LONGEST_LOAD_CHECK_GAP = 4 };
#define URGENT_IMBALANCE 1.07

/* In radii. Fixed walls get ghosts for a larger skin than the current one, so that they are seldom
 * distributed again. */
#define SPARE_WALL_REACH 0.15

/* In radii. With less leeway than this, a new window is chosen. */
#define LEAST_LEEWAY 2

/* Without lists, the ghosts are to last for the other moves of a step. */
static double ghost_reach(const NbSchedule *schedule, double skin, double stride) {
    const double margin = 1.5;
    double walk = fmin(margin * stride * (schedule->work.moves_per_step - 1) + 1e-3, NB_LONGEST_WALK);
    return 1 + (skin > 0 ? skin : 2 * walk);
}

static NbStatus distribute(NbSearch *search, double reach, NbError *error) {
    NbSubdomain *domain = &search->domain;
    bool recut = nb_domain_take_boxes(domain), solids_moved = search->schedule.solid_travel > 0;
    search->must_review |= recut;
    search->solids_unsorted =
        search->counts[NB_SOLID] > 0 && (recut || solids_moved || reach > domain->halos[NB_SOLID].reach);
    if (search->solids_unsorted)
        NB_TRY(nb_domain_distribute(domain, NB_SOLID, reach + (solids_moved ? 0 : SPARE_WALL_REACH),
                                    &search->vacant[NB_SOLID], error));
    search->unsorted = true;
    return nb_domain_distribute(domain, NB_MOBILE, reach, &search->vacant[NB_MOBILE], error);
}

NbStatus nb_shared_distribute(NbSearch *search, double stride, double *skin, NbError *error) {
    NB_TRY(nb_ranks_most(search->domain.ranks, skin, error)); /* devices may differ */
    if (search->distributions++ == 0)
        NB_TRY(nb_domain_measure_load(&search->domain, search->lists.heads, false, true, error));
    size_t capacity = search->grid.store->capacity;
    NB_TRY(distribute(search, ghost_reach(&search->schedule, *skin, stride), error));
    if (search->grid.store->capacity != capacity) NB_TRY(nb_search_fit_store(search, error));

    search->travel = 0;
    if (!search->must_review) NB_TRY(nb_coverage_remeasure(&search->coverage, &search->grid, error));
    search->must_review |= search->coverage.leeway < LEAST_LEEWAY;
    return NB_OK;
}

NbStatus nb_shared_finish_rebuild(NbSearch *search, bool starts_step, bool *listed, NbError *error) {
    NbSubdomain *domain = &search->domain;
    NbReduction reduction = {{-search->coverage.leeway}, {!*listed}};
    NB_TRY(nb_ranks_reduce(domain->ranks, &reduction, error));
    search->coverage.leeway = -reduction.most[0];
    *listed = reduction.sum[0] == 0;

    /* A solid that was idle here may have been active on its own rank, which has since reset its velocity. */
    if (!starts_step && search->counts[NB_SOLID] > 0) {
        NB_TRY(nb_domain_start_update(domain, NB_SOLID, NB_PACK_BIT(velocity) | NB_PACK_BIT(state), error));
        NB_TRY(nb_domain_finish_update(domain, NB_SOLID, NB_PACK_BIT(velocity) | NB_PACK_BIT(state), error));
    }
    if (search->distributions < search->next_load_check) return NB_OK;
    NB_TRY(nb_domain_measure_load(domain, search->lists.heads, *listed && nb_lists_are_whole(&search->lists),
                                  false, error));
    bool is_urgent =
        search->distributions == 1 || (domain->has_next_boxes && domain->imbalance > URGENT_IMBALANCE);
    uint64_t gap = is_urgent ? 1 : 2 * search->load_check_gap;
    search->load_check_gap = gap < LONGEST_LOAD_CHECK_GAP ? gap : LONGEST_LOAD_CHECK_GAP;
    search->next_load_check = search->distributions + search->load_check_gap;
    if (search->distributions > 1 || !domain->has_next_boxes)
        search->worst_imbalance = fmax(search->worst_imbalance, domain->imbalance);
    return NB_OK;
}
