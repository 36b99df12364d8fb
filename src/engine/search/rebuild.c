#include "engine/search/rebuild.h"

#include "engine/search/shared.h"

/* In rebuilds. Reviews are frequent at first, to correct the initial estimates. */
enum { LONGEST_REVIEW_GAP = 64 };

static NbCellShape shape_cells(NbSearch *search, double skin) {
    const NbSchedule *schedule = &search->schedule;
    bool fixed = !isnan(schedule->options.skin);
    search->cell_skin = fixed ? schedule->options.skin : nb_skin_for_cells(skin, search->cell_skin);
    return (NbCellShape){1 + search->cell_skin,
                         nb_fine_cells_pay(schedule->work.crowding, schedule->work.vector_loops)};
}

/* After a sort, which has put them last. */
static NbStatus drop_vacant(NbSearch *search, int set, NbError *error) {
    search->grid.store->set[set].count -= search->vacant[set];
    search->vacant[set] = 0;
    return nb_domain_follow_sort(&search->domain, set, search->grid.slots, error);
}

/* Gives whether the cells are new. */
static NbStatus lay_grid(NbSearch *search, double skin, bool reviews, bool *changed, NbError *error) {
    NbCellShape shape = shape_cells(search, skin);
    if (reviews) {
        NB_TRY(nb_coverage_update(&search->coverage, &search->grid, shape, error));
        search->travel = 0;
    }
    NbDeviceGrid layout = nb_coverage_layout(&search->coverage, &search->grid, shape);
    *changed = !nb_same_cells(&layout, &search->grid.layout) || shape.reach > search->grid.reach;
    if (!*changed && search->schedule.solid_travel == 0 && !search->solids_unsorted) return NB_OK;
    NB_TRY(nb_grid_set_layout(&search->grid, &layout, shape.reach, error));
    search->solids_unsorted = false;
    return drop_vacant(search, NB_SOLID, error);
}

static NbStatus sort_in_full(NbSearch *search, NbError *error) {
    NB_TRY(nb_grid_sort_mobile(&search->grid, error));
    if (!search->domain.ranks) search->vacant[NB_MOBILE] = search->removed;
    search->counts[NB_MOBILE] -= search->removed;
    search->removed = search->hidden = 0;
    search->unsorted = false;
    return drop_vacant(search, NB_MOBILE, error);
}

static NbStatus sort(NbSearch *search, double skin, bool same_cells, NbError *error) {
    double most_movers = nb_schedule_most_movers(&search->schedule, skin), movers = 0;
    if (most_movers >= 0 && same_cells && !search->grid.layout.hashed && search->removed == 0 &&
        !search->unsorted) {
        NB_TRY(nb_merge_movers(&search->merge, &search->grid, most_movers, &movers, error));
        bool merged = movers <= most_movers;
        nb_schedule_note_merge(&search->schedule, merged);
        search->updates += merged;
        if (merged) return NB_OK;
    }
    return sort_in_full(search, error);
}

static NbStatus measure_workload(NbSearch *search, NbError *error) {
    NbCandidateSource source = nb_search_source(search);
    NbSearchStatistics statistics;
    NB_TRY(nb_search_statistics(&search->sampler, &source, &statistics, error));
    NbSchedule *schedule = &search->schedule;
    schedule->work.crowding = statistics.neighbors;
    schedule->work.particles = (double)search->counts[NB_MOBILE] / nb_rank_count(search->domain.ranks);
    uint64_t gap = 3 * schedule->rebuilds;
    search->next_review = schedule->rebuilds + (gap < LONGEST_REVIEW_GAP ? gap : LONGEST_REVIEW_GAP);
    return NB_OK;
}

static NbStatus rebuild(NbSearch *search, double stride, bool starts_step, NbError *error) {
    NbSchedule *schedule = &search->schedule;
    nb_schedule_note_end(schedule, search->unsorted || search->removed > search->hidden);
    double skin = nb_schedule_next_skin(schedule, stride);
    search->travel += schedule->displacement;
    if (search->domain.ranks) nb_lists_make_way(&search->lists, &search->grid);
    if (search->domain.ranks) NB_TRY(nb_shared_distribute(search, stride, &skin, error));
    bool on_schedule = schedule->rebuilds >= search->next_review;
    bool reviews = on_schedule || search->must_review || search->travel > search->coverage.leeway / 2,
         changed = false, listed = false;
    search->must_review = false;
    NB_TRY(lay_grid(search, skin, reviews, &changed, error));
    NB_TRY(sort(search, skin, !changed && !reviews, error));
    NbActiveBlocks *active = &search->grid.active;
    active->stamp++;
    active->since = active->settled;
    if (skin > 0) NB_TRY(nb_lists_build(&search->lists, &search->grid, 1 + skin, &listed, error));
    if (search->domain.ranks) NB_TRY(nb_shared_finish_rebuild(search, starts_step, &listed, error));
    if (!listed || !search->lists.shelves[0].is_filled) nb_active_forget(active);
    nb_schedule_note_rebuild(schedule, skin, listed);
    schedule->some_walk = listed && !nb_lists_are_whole(&search->lists);
    return on_schedule ? measure_workload(search, error) : NB_OK;
}

static NbStatus test_relative_motion(NbSearch *search, NbError *error) {
    NbRelativeMotion motion;
    NB_TRY(nb_measure_relative_motion(&search->motion_test, &search->grid, search->coverage.window, &motion,
                                      error));
    nb_schedule_note_relative_motion(&search->schedule, &motion);
    search->motion_tests++;
    return NB_OK;
}

/* The displacement beyond which a rebuild is forced, whatever the lists hold; negative if one is already. */
static double farthest_allowed(const NbSearch *search) {
    bool forced = search->removed > search->hidden || search->unsorted || nb_shared_exceeds_halo(search) ||
                  search->schedule.solid_travel > NB_SOLID_TRAVEL;
    return forced ? -1 : search->coverage.leeway - search->travel;
}

NbAllowance nb_search_allowance(const NbSearch *search) {
    return nb_schedule_allowance(&search->schedule, farthest_allowed(search));
}

NbStatus nb_search_update(NbSearch *search, double stride, bool starts_step, NbError *error) {
    NbSchedule *schedule = &search->schedule;
    bool forced = !(schedule->displacement <= farthest_allowed(search));
    if (!forced && nb_schedule_expired(schedule, starts_step) && nb_schedule_wants_motion_test(schedule)) {
        NB_TRY(test_relative_motion(search, error));
    }
    if (!forced && !nb_schedule_expired(schedule, starts_step)) return NB_OK;
    NB_TRY(rebuild(search, stride, starts_step, error));
    /* The first boxes balance only the particle counts. The lists give the real load, so rebuild with it now:
     * particles at rest may never cause another rebuild. */
    bool cuts_by_work = search->domain.has_next_boxes && search->distributions == 1;
    return cuts_by_work ? rebuild(search, stride, starts_step, error) : NB_OK;
}

NbStatus nb_search_sort_only(NbSearch *search, NbError *error) {
    bool changed = false; /* the window must hold the particles as they are now */
    if (isfinite(search->schedule.displacement))
        NB_TRY(lay_grid(search, search->schedule.skin, true, &changed, error));
    search->schedule.displacement = INFINITY;
    return sort_in_full(search, error);
}
