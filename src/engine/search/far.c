#include "engine/search/far.h"

#include "base/embedded.h"

enum { KEY_BITS = 32 };

double nb_far_bytes(double particles) {
    return particles * (2 * sizeof(uint64_t) + sizeof(uint32_t) + 16.0 / 3 * sizeof(NbFarNode) / NB_FAR_LEAF);
}

static NbStatus build_program(NbFar *far, const NbStore *store, int dimensions, NbError *error) {
    static const char *const files[] = {"engine/prefix_sum.cl", "engine/radix_sort.cl", "engine/far.cl",
                                        "engine/far_build.cl"};
    NbText source = {0};
    NbFieldSet fields = NB_USUAL_FIELDS;
    fields.has_ghosts = store->fields.has_ghosts;
    nb_store_begin_source(&source, fields, dimensions);
    for (size_t k = 0; k < NB_COUNT(files); k++) nb_add_kernel_file(&source, files[k]);
    return nb_program_build(far->scan.gpu, &source, &far->scan.program, error);
}

NbStatus nb_far_create(NbFar *far, NbGpu *gpu, const NbStore *store, int dimensions, NbError *error) {
    *far = (NbFar){{gpu}};
    NB_TRY(nb_buffer_create(gpu, 0, &far->keys, error));
    NB_TRY(nb_buffer_create(gpu, 0, &far->places, error));
    NB_TRY(nb_buffer_create(gpu, 0, &far->nodes, error));
    far->order = far->keys;
    return store && store->set[NB_MOBILE].count > NB_FAR_FEW ? build_program(far, store, dimensions, error)
                                                             : NB_OK;
}

/* One scale for all axes, so that leaves are about as wide as they are long. */
static NbFarWindow scale_window(const NbSpace *space, const NbWindow *window) {
    NbFarWindow scaled = {0};
    double longest = space->radius;
    for (int axis = 0; axis < space->dimensions; axis++)
        longest = fmax(longest, (double)window->extent[axis] * space->unit[axis]);
    for (int axis = 0; axis < space->dimensions; axis++) {
        scaled.origin[axis] = window->min[axis];
        scaled.shares_per_unit[axis] = (float)(space->unit[axis] / longest);
    }
    return scaled;
}

static NbStatus sort_particles(NbFar *far, const NbStore *store, const NbSpace *space, const NbWindow *window,
                               NbError *error) {
    NbRange all = far->shape.among;
    NB_TRY(nb_buffer_reserve(far->scan.gpu, all.count * sizeof(uint64_t), &far->keys, error));
    NbDeviceSpace device_space = nb_space_for_device(space);
    NbFarWindow scaled = scale_window(space, window);
    NbArguments arguments = {{NB_VALUE(space, device_space), NB_VALUE(window, scaled),
                              NB_VALUE(species, far->shape.species), NB_BUFFER(keys, far->keys)}};
    nb_store_add_arguments(store, &arguments);
    uint32_t is_second = 0;
    nb_arguments_add(&arguments, NB_VALUE(is_second, is_second));
    /* Each sort takes an even number of passes, so it ends in the buffer that it began in. */
    far->order = far->keys;
    for (; is_second <= (uint32_t)far->is_fine; is_second++) {
        NB_TRY(nb_launch(far->scan.program, far->is_fine ? "far_fine_keys" : "far_keys", all, &arguments,
                         error));
        NB_TRY(nb_radix_sort(&far->sort, &far->scan, &far->order, all.count, KEY_BITS, error));
    }
    return NB_OK;
}

NbStatus nb_far_build(NbFar *far, const NbStore *store, const NbSpace *space, const NbWindow *window,
                      int species, NbError *error) {
    NbRange all = store->set[NB_MOBILE], level = {0, 1};
    far->shape = (NbDeviceFar){all, species, .has_tree = all.count > NB_FAR_FEW};
    if (!far->shape.has_tree) return NB_OK;
    /* A run that began with few particles may have gained more. */
    if (!far->scan.program) NB_TRY(build_program(far, store, space->dimensions, error));
    NB_TRY(sort_particles(far, store, space, window, error));

    while ((uint64_t)level.count * NB_FAR_LEAF < all.count)
        level = (NbRange){4 * level.first + 1, 4 * level.count};
    far->shape.first_leaf = level.first;
    NB_TRY(nb_buffer_reserve(far->scan.gpu, store->capacity * sizeof(uint32_t), &far->places, error));
    NB_TRY(nb_buffer_reserve(far->scan.gpu, ((size_t)level.first + level.count) * sizeof(NbFarNode),
                             &far->nodes, error));
    NbArguments arguments = {{NB_VALUE(count, all.count)}};
    nb_store_add_arguments(store, &arguments);
    nb_far_add_arguments(far, &arguments);
    NB_TRY(nb_launch(far->scan.program, "far_leaves", level, &arguments, error));
    while (level.first > 0) {
        level = (NbRange){level.first / 4, level.count / 4};
        NB_TRY(nb_launch(far->scan.program, "far_parents", level, &arguments, error));
    }
    return NB_OK;
}

NbStatus nb_far_place_solids(const NbFar *far, const NbStore *store, const NbSpace *space,
                             const NbWindow *window, NbError *error) {
    if (!far->shape.has_tree) return NB_OK;
    NbDeviceSpace device_space = nb_space_for_device(space);
    NbFarWindow scaled = scale_window(space, window);
    NbArguments arguments = {
        {NB_VALUE(space, device_space), NB_VALUE(window, scaled), NB_VALUE(count, far->shape.among.count)}};
    nb_store_add_arguments(store, &arguments);
    nb_far_add_arguments(far, &arguments);
    return nb_launch(far->scan.program, "far_place_others", store->set[NB_SOLID], &arguments, error);
}

void nb_far_skip(NbFar *far, const NbStore *store) {
    far->shape = (NbDeviceFar){store->set[NB_MOBILE], .species = -1};
}

void nb_far_add_arguments(const NbFar *far, NbArguments *arguments) {
    nb_arguments_add(arguments, NB_VALUE(far_shape, far->shape));
    nb_arguments_add(arguments, NB_BUFFER(far_nodes, far->nodes));
    nb_arguments_add(arguments, NB_BUFFER(far_order, far->order));
    nb_arguments_add(arguments, NB_BUFFER(far_places, far->places));
}
