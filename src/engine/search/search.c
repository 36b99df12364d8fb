#include "engine/search/search.h"

#include "engine/search/shared.h"

/* In rebuilds. Reviews are frequent at first, to correct the initial estimates. */
enum { LONGEST_REVIEW_GAP = 64 };

/* One in this many particles. */
enum { MOST_HIDDEN = 8 };

double nb_search_bytes(const NbSearchPlan *plan, double solids, double mobile) {
    /* Scaled up from counts that cannot overflow. */
    double particles = solids + mobile, scale = fmax(1, particles / NB_MAX_PARTICLES);
    NbGridRoom room = nb_coverage_room(plan->space, (NbSearchMethod)plan->options.search, particles / scale);
    size_t grid =
        nb_grid_bytes(&room, (size_t)(solids / scale), (size_t)(mobile / scale), plan->space->dimensions);
    return (double)grid * scale + particles * 2 * sizeof(uint32_t);
}

double nb_search_list_bytes(const NbSearchPlan *plan, double mobile) {
    const double usual_skin = 0.1, padding = 1.2;
    double skin = isnan(plan->options.skin) ? usual_skin : plan->options.skin;
    double length = fmin(plan->crowding * pow(1 + skin, plan->space->dimensions), mobile);
    return skin > 0 ? padding * mobile * length * sizeof(uint32_t) : 0;
}

NbStatus nb_search_create(NbSearch *search, const NbSearchPlan *plan, NbGpu *gpu, NbStore *store,
                          NbError *error) {
    static const char *const files[] = {"engine/merge.cl", "engine/lists.cl", "engine/motion.cl",
                                        "engine/statistics.cl", NULL};
    NbSearchMethod method = (NbSearchMethod)plan->options.search;
    int64_t counts[NB_SET_COUNT] = {store->set[NB_SOLID].count, store->set[NB_MOBILE].count};
    NB_TRY(nb_ranks_sum(plan->ranks, counts, NB_SET_COUNT, error));
    double ranks = nb_rank_count(plan->ranks);
    NbWorkload work = {
        nb_gpu_tuning(gpu)->vector_loops, plan->space->dimensions, (double)counts[NB_MOBILE] / ranks,
        (double)counts[NB_SOLID] / ranks, plan->crowding,          plan->moves_per_step,
        .is_shared = plan->ranks != NULL};
    work.skips_idle = nb_skipping_pays(work.solids, work.particles);
    *search = (NbSearch){
        .grid = {gpu, store, plan->space, nb_coverage_room(plan->space, method, (double)store->capacity)},
        .schedule = nb_schedule_start(&plan->options, &work),
        .sampler = {plan->ranks},
        .counts = {(uint64_t)counts[NB_SOLID], (uint64_t)counts[NB_MOBILE]},
        .coverage = {method},
        .cell_skin = -1};
    search->grid.has_long_lists = nb_fine_cells_pay(work.crowding, work.vector_loops);
    if (work.skips_idle) NB_TRY(nb_active_fit(&search->grid.active, gpu, store->set[NB_MOBILE].first, error));
    NB_TRY(nb_domain_create(&search->domain, plan->ranks, gpu, store, plan->space, error));
    NB_TRY(nb_grid_create(&search->grid, files, error));
    NB_TRY(nb_motion_test_create(&search->motion_test, gpu, error));
    return nb_lists_create(&search->lists, &search->grid, error);
}

void nb_search_destroy(NbSearch *search) {
    nb_domain_destroy(&search->domain);
}

void nb_search_note_pass(NbSearch *search, const float *peak, uint32_t removed) {
    nb_schedule_note_pass(&search->schedule, peak[NB_PEAK_DISPLACEMENT], peak[NB_PEAK_MOVE]);
    search->removed += removed;
}

NbStatus nb_search_hide_removed(NbSearch *search, NbError *error) {
    const NbGrid *grid = &search->grid;
    NbRange mobile = grid->store->set[NB_MOBILE];
    bool has_room = false;
    for (int axis = 0; axis < grid->space->dimensions; axis++)
        has_room |= !nb_space_periodic(grid->space, axis);
    if (!has_room || search->removed > search->counts[NB_MOBILE] / MOST_HIDDEN ||
        search->schedule.skin == 0 || search->removed == search->hidden)
        return NB_OK;
    search->hidden = search->removed;
    NbDeviceSpace space = nb_space_for_device(grid->space);
    NbArguments arguments = {{NB_VALUE(space, space)}};
    return nb_grid_launch(grid, "hide_removed", mobile, &arguments, error);
}

void nb_search_note_jump(NbSearch *search) {
    search->unsorted = true;
    search->travel = INFINITY;
}

void nb_search_note_solid_pass(NbSearch *search) {
    if (search->schedule.skin > 0) search->grid.active.settled = search->grid.active.stamp;
}

NbStatus nb_search_fit_store(NbSearch *search, NbError *error) {
    NbGrid *grid = &search->grid;
    grid->room.most_cells =
        nb_coverage_room(grid->space, search->coverage.method, (double)grid->store->capacity).most_cells;
    search->must_review = true;
    if (grid->active.stamps)
        NB_TRY(nb_active_fit(&grid->active, grid->gpu, grid->store->set[NB_MOBILE].first, error));
    NB_TRY(nb_grid_fit_store(grid, error));
    return nb_lists_fit_store(&search->lists, grid, error);
}

NbStatus nb_search_add(NbSearch *search, const NbFrame *frame, size_t total, double distance,
                       NbError *error) {
    NbGrid *grid = &search->grid;
    size_t capacity = grid->store->capacity;
    NB_TRY(nb_store_append(grid->store, grid->gpu, frame, error));
    search->counts[NB_MOBILE] += total;
    search->unsorted = true;
    search->travel += distance;
    return grid->store->capacity == capacity ? NB_OK : nb_search_fit_store(search, error);
}

/* ---- Rebuilding ---- */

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
    double skin = nb_schedule_next_skin(schedule, stride);
    search->travel += schedule->displacement;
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
    if (!listed) nb_active_forget(active);
    nb_schedule_note_rebuild(schedule, skin, listed);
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

NbStatus nb_search_update(NbSearch *search, double stride, bool starts_step, NbError *error) {
    NbSchedule *schedule = &search->schedule;
    bool forced = search->removed > search->hidden || search->unsorted || nb_shared_exceeds_halo(search) ||
                  schedule->solid_travel > NB_SOLID_TRAVEL ||
                  search->travel + schedule->displacement > search->coverage.leeway;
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

void nb_search_state(NbSearch *search, NbState *state) {
    static const NbStateField fields[] = {NB_SAVED("rebuilds", NbSearch, schedule.rebuilds),
                                          NB_SAVED("updates", NbSearch, updates),
                                          NB_SAVED("motion_tests", NbSearch, motion_tests),
                                          {0}};
    nb_state_fields(state, "search", fields, search);
}

NbCandidateSource nb_search_source(const NbSearch *search) {
    /* A walk starts from where a particle is now, and finds the others by where they were sorted. */
    double reach = 1 + search->schedule.displacement;
    return (NbCandidateSource){&search->grid, search->schedule.skin > 0 ? &search->lists : NULL,
                               nb_grid_search(&search->grid, reach, reach * NB_ROUNDING_MARGIN)};
}

void nb_search_add_arguments(const NbSearch *search, const NbCandidateSource *source,
                             NbArguments *arguments) {
    nb_arguments_add(arguments, NB_VALUE(search, source->walk));
    nb_grid_add_arguments(&search->grid, arguments);
    nb_lists_add_arguments(&search->lists, arguments);
}
