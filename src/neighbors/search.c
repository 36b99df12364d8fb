#include "neighbors/search.h"

/* Cells are coarsened beyond these, so that memory follows the particle count. */
#define CELLS_PER_PARTICLE 5
#define CELLS_IN_ANY_CASE 0x1p17
#define CELLS_AT_MOST 0x1p30

/* From here on, testing fewer candidates pays for visiting more rows of cells. */
#define CROWDED 60

static NbGridRequest request_for(const NbSearchPlan *plan, double particles, double skin, bool vector_loops) {
    bool fine = !vector_loops && plan->crowding >= CROWDED;
    NbGridRequest request = {1 + skin,
                             {4, fine ? 2 : 1, fine ? 2 : 1},
                             nb_clamp(CELLS_PER_PARTICLE * particles, CELLS_IN_ANY_CASE, CELLS_AT_MOST)};
    if (plan->options.search == NB_SEARCH_BRUTE) request.most_cells = 1;
    return request;
}

/* The cells without a skin. Any skin is then held to as many. */
static size_t most_cells(const NbSearchPlan *plan, double particles, bool vector_loops) {
    NbGridRequest request = request_for(plan, particles, 0, vector_loops);
    return nb_grid_layout(plan->space, &request).cell_count;
}

double nb_search_bytes(const NbSearchPlan *plan, double solids, double mobile) {
    /* Scaled up from a count that cannot overflow. */
    double particles = solids + mobile, counted = fmin(particles, NB_MAX_PARTICLES);
    size_t cells = most_cells(plan, counted, false);
    double bytes = (double)nb_grid_bytes((size_t)counted, cells, plan->space->dimensions, solids > 0);
    return bytes * fmax(1, particles / NB_MAX_PARTICLES) + particles * 2 * sizeof(uint32_t);
}

double nb_search_list_bytes(const NbSearchPlan *plan, double mobile) {
    const double usual_skin = 0.1, padding = 1.2;
    double skin = isnan(plan->options.skin) ? usual_skin : plan->options.skin;
    double length = fmin(plan->crowding * pow(1 + skin, plan->space->dimensions), mobile);
    return skin > 0 ? padding * mobile * length * sizeof(uint32_t) : 0;
}

NbStatus nb_search_create(NbSearch *search, const NbSearchPlan *plan, NbGpu *gpu, NbStore *store,
                          NbError *error) {
    const NbTuning *tuning = nb_gpu_tuning(gpu);
    *search = (NbSearch){.plan = *plan,
                         .grid = {.gpu = gpu, .store = store, .space = plan->space},
                         .most_cells = most_cells(plan, (double)store->capacity, tuning->vector_loops),
                         .cell_skin = -1,
                         .displacement = INFINITY};
    NbText source = {0};
    nb_store_begin_source(&source, plan->space->dimensions);
    nb_grid_add_search_source(&source, tuning);
    nb_grid_add_sort_source(&source);
    nb_lists_add_source(&source);
    NbProgram *program = NULL;
    NbStatus status = nb_program_build(gpu, &source, &program, error);
    nb_text_free(&source);
    NB_TRY(status);
    NB_TRY(nb_grid_create(&search->grid, program, search->most_cells, error));
    NB_TRY(nb_lists_create(&search->lists, &search->grid, program, error));
    return plan->options.skin == 0 ? NB_OK : nb_lists_warm_up(&search->lists, &search->grid, error);
}

void nb_search_note_motion(NbSearch *search, double displacement, uint32_t removed) {
    search->displacement = displacement;
    search->removed += removed;
}

static NbStatus size_cells(NbSearch *search, double skin, NbError *error) {
    bool fixed = !isnan(search->plan.options.skin);
    double cell_skin = fixed ? search->plan.options.skin : nb_skin_for_cells(skin, search->cell_skin);
    if (cell_skin == search->cell_skin) return NB_OK;
    search->cell_skin = cell_skin;
    NbGrid *grid = &search->grid;
    NbGridRequest request = request_for(&search->plan, (double)grid->store->capacity, cell_skin,
                                        nb_gpu_tuning(grid->gpu)->vector_loops);
    request.most_cells = (double)search->most_cells;
    NbDeviceGrid layout = nb_grid_layout(grid->space, &request);
    return nb_grid_set_layout(grid, &layout, request.reach, error);
}

static NbStatus sort(NbSearch *search, NbError *error) {
    NB_TRY(nb_grid_sort_mobile(&search->grid, error));
    search->grid.store->set[NB_MOBILE].count -= search->removed;
    search->removed = 0;
    return NB_OK;
}

static double next_skin(const NbSearch *search, double stride) {
    const NbSearchPlan *plan = &search->plan;
    if (search->rebuilds < search->retry_lists_at) return 0;
    if (!isnan(plan->options.skin)) return plan->options.skin;
    if (plan->options.search == NB_SEARCH_BRUTE)
        return 0; /* the reference is to rest on as little as it can */
    return nb_choose_skin(stride, plan->space->dimensions, nb_gpu_tuning(search->grid.gpu)->vector_loops);
}

static NbStatus rebuild(NbSearch *search, double stride, NbError *error) {
    double skin = next_skin(search, stride);
    NB_TRY(size_cells(search, skin, error));
    NB_TRY(sort(search, error));
    search->displacement = 0;
    search->rebuilds++;
    bool listed = false;
    if (skin > 0) NB_TRY(nb_lists_build(&search->lists, &search->grid, 1 + skin, &listed, error));
    search->skin = listed ? skin : 0;
    if (listed) {
        search->list_failures = 0;
    } else if (skin > 0) {
        /* Crowds disperse, so lists are tried again, ever less often. */
        search->list_failures += search->list_failures < 8;
        search->retry_lists_at = search->rebuilds + (2U << search->list_failures);
    }
    return NB_OK;
}

NbStatus nb_search_update(NbSearch *search, double stride, bool starts_step, NbError *error) {
    NbOutlook outlook = {search->displacement, stride, starts_step};
    bool due = search->removed > 0 || nb_rebuild_is_due(search->skin, &outlook);
    return due ? rebuild(search, stride, error) : NB_OK;
}

NbStatus nb_search_sort_only(NbSearch *search, NbError *error) {
    search->displacement = INFINITY;
    return sort(search, error);
}

void nb_search_add_arguments(const NbSearch *search, NbDeviceSearch *storage, NbArguments *arguments) {
    /* A walk starts from where a particle is now, and finds the others by where they were sorted. */
    *storage = nb_grid_search(&search->grid, 1 + search->displacement);
    nb_grid_add_arguments(&search->grid, storage, arguments);
    nb_arguments_add(arguments, NB_BUFFER(search->lists.heads));
    nb_arguments_add(arguments, NB_BUFFER(search->lists.pool));
}
