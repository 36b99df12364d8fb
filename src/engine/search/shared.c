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

double nb_shared_drift(const NbSearch *search) {
    return search->unsorted ? INFINITY : search->schedule.displacement;
}

static NbStatus distribute(NbSearch *search, double reach, NbError *error) {
    NbSubdomain *domain = &search->domain;
    bool recut = domain->has_next_boxes, solids_moved = search->schedule.solid_travel > 0;
    double drift = recut ? INFINITY : nb_shared_drift(search);
    if (recut) NB_TRY(nb_domain_take_boxes(domain, error));
    search->must_review |= recut;
    search->solids_unsorted =
        search->counts[NB_SOLID] > 0 && (recut || solids_moved || reach > domain->halos[NB_SOLID].reach);
    if (search->solids_unsorted) {
        NB_TRY(nb_domain_migrate(domain, NB_SOLID, recut ? INFINITY : search->schedule.solid_travel, error));
        NB_TRY(nb_domain_send_ghosts(domain, NB_SOLID, reach + (solids_moved ? 0 : SPARE_WALL_REACH), NULL,
                                     &search->vacant[NB_SOLID], error));
    }
    search->unsorted = true;
    NB_TRY(nb_domain_migrate(domain, NB_MOBILE, drift, error));
    NbNearestGhosts *nearest = &search->nearest;
    if (nearest->count) NB_TRY(nb_nearest_ghosts_find(nearest, domain, &search->grid, reach, error));
    return nb_domain_send_ghosts(domain, NB_MOBILE, reach, nearest->count ? &nearest->wanted : NULL,
                                 &search->vacant[NB_MOBILE], error);
}

/* Without lists. The result has the heaviest rank's load and the total, each first of its kind. */
static NbStatus count_particles(NbSearch *search, NbReduction *loads, NbError *error) {
    NB_TRY(nb_domain_sample_load(&search->domain, search->lists.heads, false, &loads->most[0], error));
    loads->sum[0] = llround(loads->most[0]);
    return nb_ranks_reduce(search->domain.ranks, loads, error);
}

static NbStatus begin_sharing(NbSearch *search, NbError *error) {
    NbReduction all = {.sum = {0, search->schedule.work.vector_loops}};
    NB_TRY(count_particles(search, &all, error));
    search->devices_differ = all.sum[1] % nb_rank_count(search->domain.ranks) != 0;
    return nb_domain_rebalance(&search->domain, all.most[0], (double)all.sum[0], true, error);
}

NbStatus nb_shared_distribute(NbSearch *search, double stride, double *skin, NbError *error) {
    if (search->distributions++ == 0) NB_TRY(begin_sharing(search, error));
    if (search->devices_differ) NB_TRY(nb_ranks_most(search->domain.ranks, skin, error));
    size_t capacity = search->grid.store->capacity;
    NB_TRY(distribute(search, ghost_reach(&search->schedule, *skin, stride), error));
    if (search->grid.store->capacity != capacity) NB_TRY(nb_search_fit_store(search, error));

    search->travel = 0;
    if (!search->must_review) NB_TRY(nb_coverage_remeasure(&search->coverage, &search->grid, error));
    search->must_review |= search->coverage.leeway < LEAST_LEEWAY;
    return NB_OK;
}

/* A solid that was idle here may have been active on its own rank, which has since reset its velocity. */
static NbStatus refresh_solids(NbSubdomain *domain, NbError *error) {
    const NbPackWords velocity = {NB_PACK_BIT(velocity)};
    if (!domain->halos[NB_SOLID].has_sent_velocities) return NB_OK;
    NB_TRY(nb_domain_start_update(domain, NB_SOLID, velocity, error));
    return nb_domain_finish_update(domain, NB_SOLID, velocity, error);
}

static NbStatus check_balance(NbSearch *search, double heaviest, double total, NbError *error) {
    NbSubdomain *domain = &search->domain;
    NB_TRY(nb_domain_rebalance(domain, heaviest, total, false, error));
    bool is_urgent =
        search->distributions == 1 || (domain->has_next_boxes && domain->imbalance > URGENT_IMBALANCE);
    uint64_t gap = is_urgent ? 1 : 2 * search->load_check_gap;
    search->load_check_gap = gap < LONGEST_LOAD_CHECK_GAP ? gap : LONGEST_LOAD_CHECK_GAP;
    search->next_load_check = search->distributions + search->load_check_gap;
    if (search->distributions > 1 || !domain->has_next_boxes)
        search->worst_imbalance = fmax(search->worst_imbalance, domain->imbalance);
    return NB_OK;
}

NbStatus nb_shared_finish_rebuild(NbSearch *search, bool starts_step, bool *listed, NbError *error) {
    enum { HEAVIEST, LESS_LEEWAY, REACH, LESS_REACH };
    enum { LOAD, LISTED, COUNTS_LISTS };
    NbSubdomain *domain = &search->domain;
    bool counts_lists = *listed && nb_lists_are_whole(&search->lists);
    bool checks_load = search->distributions >= search->next_load_check;
    double load = 0, reach = domain->halos[NB_MOBILE].reach;
    if (checks_load) NB_TRY(nb_domain_sample_load(domain, search->lists.heads, counts_lists, &load, error));
    if (!starts_step) NB_TRY(refresh_solids(domain, error));

    NbReduction all = {
        {[LESS_LEEWAY] = -search->coverage.leeway, [HEAVIEST] = load, [REACH] = reach, [LESS_REACH] = -reach},
        {[LISTED] = *listed, [COUNTS_LISTS] = counts_lists, [LOAD] = llround(load)}};
    NB_TRY(nb_ranks_reduce(domain->ranks, &all, error));
    if (all.most[REACH] != -all.most[LESS_REACH])
        return nb_fail(error, NB_RUN_FAILED, "the ranks have chosen different skins. " NB_OWN_FAULT);
    search->coverage.leeway = -all.most[LESS_LEEWAY];
    *listed = all.sum[LISTED] == nb_rank_count(domain->ranks);

    if (!checks_load) return NB_OK;
    /* Loads with lists and without cannot be compared. */
    if (all.sum[COUNTS_LISTS] % nb_rank_count(domain->ranks) != 0)
        NB_TRY(count_particles(search, &all, error));
    return check_balance(search, all.most[HEAVIEST], (double)all.sum[LOAD], error);
}
