#include "engine/search/search.h"

/* One in this many particles. */
enum { MOST_HIDDEN = 8 };

double nb_search_bytes(const NbSearchPlan *plan, double solids, double mobile) {
    /* Scaled up from counts that cannot overflow. */
    double particles = solids + mobile, scale = fmax(1, particles / NB_MAX_PARTICLES);
    NbGridRoom room = nb_coverage_room(plan->space, (NbSearchMethod)plan->options.search, particles / scale);
    size_t grid =
        nb_grid_bytes(&room, (size_t)(solids / scale), (size_t)(mobile / scale), plan->space->dimensions);
    return (double)grid * scale + particles * (solids > 0 ? 2 : 1) * sizeof(uint32_t[2]);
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
        .nearest = {plan->nearest},
        .counts = {(uint64_t)counts[NB_SOLID], (uint64_t)counts[NB_MOBILE]},
        .coverage = {method},
        .cell_skin = -1};
    search->grid.has_long_lists = nb_fine_cells_pay(work.crowding, work.vector_loops);
    search->grid.is_unranked = plan->is_solitary;
    if (work.skips_idle) NB_TRY(nb_active_fit(&search->grid.active, gpu, store->set[NB_MOBILE].first, error));
    NB_TRY(nb_domain_create(&search->domain, plan->ranks, gpu, store, plan->space, error));
    NB_TRY(nb_grid_create(&search->grid, files, error));
    NB_TRY(nb_motion_test_create(&search->motion_test, gpu, error));
    return nb_lists_create(&search->lists, &search->grid, error);
}

void nb_search_destroy(NbSearch *search) {
    nb_nearest_ghosts_destroy(&search->nearest);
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

NbStatus nb_search_make_room(NbSearch *search, size_t count, NbError *error) {
    NbGrid *grid = &search->grid;
    if (nb_store_has_room(grid->store, count)) return NB_OK;
    nb_lists_make_way(&search->lists, grid);
    NB_TRY(nb_store_extend(grid->store, grid->gpu, NB_MOBILE, count, error));
    grid->store->set[NB_MOBILE].count -= (uint32_t)count;
    return nb_search_fit_store(search, error);
}

static void note_added(NbSearch *search, size_t total, double distance) {
    search->counts[NB_MOBILE] += total;
    search->unsorted = true;
    search->travel += distance;
}

void nb_search_note_births(NbSearch *search, size_t total, double distance) {
    note_added(search, total, distance);
    nb_schedule_note_births(&search->schedule);
}

NbStatus nb_search_add(NbSearch *search, const NbFrame *frame, size_t total, double distance,
                       NbError *error) {
    NB_TRY(nb_search_make_room(search, frame->count, error));
    note_added(search, total, distance);
    return nb_store_append(search->grid.store, search->grid.gpu, frame, error);
}

NbStatus nb_search_keep_only(NbSearch *search, const NbFrame *frame, NbError *error) {
    NbRange *mobile = &search->grid.store->set[NB_MOBILE];
    search->counts[NB_MOBILE] = mobile->count = (uint32_t)frame->count;
    search->removed = search->hidden = 0;
    search->unsorted = true;
    return nb_store_write(search->grid.store, mobile->first, frame, error);
}

/* A sort now and then drops the removed, and keeps particles that are near each other near in memory. */
bool nb_search_may_rest(const NbSearch *search) {
    return search->grid.is_unranked && search->schedule.skin == 0 && !search->domain.ranks &&
           !search->unsorted && search->schedule.displacement <= NB_LONGEST_DISPLACEMENT &&
           search->removed <= search->counts[NB_MOBILE] / MOST_HIDDEN;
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
}
