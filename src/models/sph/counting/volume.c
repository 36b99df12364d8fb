/* The probe of the fluid's volume in a shape. The device counts the particles that are clear of its surface,
 * and the host tests the rest. */
#include "models/sph/counting/shape_cells.h"
#include "models/sph/water.h"
#include "probes/prober.h"

#include <stdlib.h>

extern const NbModule nb_volume_module;

/* The cells' size, in spacings. */
#define CELL 0.25

/* Each takes up to 16 MiB for its cells. */
enum { MOST_DRAWN = 64 };

/* A probe's sums. The kernel knows the first two. */
enum { COUNTED, LISTED, TESTED, SUMS };

typedef struct {
    NbProbe probe;
    NbVariant shape;

    /* No keys. A plain box needs no body. */
    NbBox bounds;
    const NbBody *body;
} Volume;

/* Of the shapes that are no plain boxes. */
typedef struct {
    NbBody *items[MOST_DRAWN];
    size_t count;
} Bodies;

/* ---- Keys ---- */

static const NbKey keys[] = {NB_PROBE_NAME_KEY,
                             NB_PROBE_SPECIES_KEY,
                             {NB_KEY(Volume, shape, VARIANT), .required = true, .variants = nb_shape_tables,
                              .help = "where the fluid is counted"},
                             {0}};

/* A message starts with the key at fault. */
static NbStatus make_shape(NbScene *scene, Volume *own, const char *label, NbError *error) {
    Bodies *bodies = nb_scene_part(scene, &nb_volume_module);
    const NbShapeKind *kind = nb_shape_kind(&own->shape);
    if (!kind->distance || kind->walls)
        return nb_fail(error, NB_BAD_INPUT,
                       "type is %s, which is no closed shape; use a box, or another such shape",
                       kind->table.name);
    if (bodies->count == MOST_DRAWN)
        return nb_fail(error, NB_BAD_INPUT,
                       "type is %s, but only %d volume probes may be other than plain boxes",
                       kind->table.name, MOST_DRAWN);
    NbBody *body = nb_arena_allocate(&scene->arena, 1, sizeof *body);
    if (!body) return nb_fail_memory(error);
    bodies->items[bodies->count++] = body;
    NB_TRY(nb_scene_make_body(scene, &own->shape, label, scene->scale.spacing, body, error));
    if (body->sheets > 0)
        return nb_fail(error, NB_BAD_INPUT, "file has an open surface, which holds no volume; close it");
    own->bounds = body->bounds;
    own->body = body;
    if (kind == &nb_box_kind && nb_body_is_primitive(body)) {
        nb_body_destroy(bodies->items[--bodies->count]);
        own->body = NULL;
    }
    return NB_OK;
}

static NbStatus check(NbScene *scene, void *values, const char *path, NbError *error) {
    Volume *own = values;
    const NbSpace *space = &scene->space;
    if (!scene->is_whole) return NB_OK;
    NbStatus status = make_shape(scene, own, path, error);
    if (status != NB_OK) nb_error_extend_path(error, "%s.shape", path);
    NB_TRY(status);
    double nearest[3] = {0};
    for (int axis = 0; axis < space->dimensions; axis++) {
        double *min = &own->bounds.min[axis], *max = &own->bounds.max[axis];
        nearest[axis] = nb_clamp(space->box.min[axis], *min, *max);
        if (nb_space_periodic(space, axis)) nearest[axis] = space->box.min[axis];
        if (nb_space_periodic(space, axis) || space->boundary[axis] == NB_OPEN) continue;
        *min = fmax(*min, space->box.min[axis] - space->slack - space->radius);
        *max = fmin(*max, space->box.max[axis] + space->slack + space->radius);
    }
    return nb_require_in_domain(space, nearest, nb_probe_key(path, "shape: its corner").text, error);
}

static void free_bodies(NbScene *scene) {
    Bodies *bodies = nb_scene_part(scene, &nb_volume_module);
    for (size_t k = 0; k < bodies->count; k++) nb_body_destroy(bodies->items[k]);
}

const NbModule nb_volume_module = {.family = &nb_fluid_family, .size = sizeof(Bodies), .free = free_bodies};

/* ---- Counting ---- */

typedef struct {
    NbCountingBox box;
    NbShapeCells grid;
    NbBuffer *cells;
} Shape;

typedef struct {
    Shape *shapes; /* one for each of the scenario's probes */
    NbBuffer *list;
    uint32_t room;
} Counter;

static const Volume *volume_at(const NbProber *prober, size_t probe) {
    return (const Volume *)nb_probe_at(prober->runs[0].probes, probe);
}

static NbStatus prepare_shape(const NbProber *prober, const Volume *volume, Shape *shape, NbError *error) {
    const NbScene *scene = prober->runs[0].scene;
    shape->box = nb_counting_box(scene, &volume->bounds, volume->probe.species_index);
    shape->grid =
        nb_shape_cells_for(&scene->space, &shape->box, volume->body ? CELL * scene->scale.spacing : INFINITY);
    size_t count = nb_shape_cell_count(&shape->grid);
    uint8_t *cells = malloc(count); // NOLINT(clang-analyzer-optin.portability.UnixAPI): never 0
    if (!cells) return nb_fail_memory(error);
    cells[0] = NB_CELL_INSIDE;
    if (volume->body) nb_shape_cells_fill(volume->body, &shape->box, &shape->grid, cells);
    NbStatus status = nb_buffer_create_from(prober->stepper->gpu, cells, count, &shape->cells, error);
    free(cells);
    return status;
}

static NbStatus create(void *self, NbProber *prober, NbError *error) {
    Counter *counter = self;
    size_t count = prober->runs[0].probes.count;
    counter->shapes = nb_arena_allocate(&prober->arena, count, sizeof *counter->shapes);
    if (!counter->shapes) return nb_fail_memory(error);
    for (size_t k = 0; k < count; k++) {
        if (prober->slots[k].instrument == self)
            NB_TRY(prepare_shape(prober, volume_at(prober, k), &counter->shapes[k], error));
    }
    return nb_buffer_create(prober->stepper->gpu, sizeof(int64_t[3]), &counter->list, error);
}

static NbStatus launch(const Counter *counter, const NbProber *prober, size_t probe, NbError *error) {
    const NbStepper *stepper = prober->stepper;
    const Shape *shape = &counter->shapes[probe];
    uint32_t first_sum = (uint32_t)prober->slots[probe].first_sum;
    NbArguments arguments = {{NB_VALUE(space, stepper->space), NB_VALUE(box, shape->box),
                              NB_VALUE(grid, shape->grid), NB_BUFFER(cells, shape->cells),
                              NB_BUFFER(sums, prober->device_sums), NB_VALUE(first_sum, first_sum),
                              NB_BUFFER(list, counter->list), NB_VALUE(room, counter->room)}};
    nb_store_add_arguments(stepper->store, &arguments);
    return nb_launch_stretches(prober->program, "count_in_shape", stepper->store->set[NB_MOBILE], &arguments,
                               error);
}

static NbStatus test_listed(const Counter *counter, const NbBody *body, size_t count, int64_t *inside,
                            NbError *error) {
    if (count == 0) return NB_OK;
    int64_t(*list)[3] = calloc(count, sizeof *list);
    if (!list) return nb_fail_memory(error);
    NbStatus status = nb_buffer_read(counter->list, 0, count * sizeof *list, list, error);
    for (size_t k = 0; k < count && status == NB_OK; k++) {
        double point[3] = {0};
        for (int axis = 0; axis < body->space->dimensions; axis++)
            point[axis] = nb_space_to_world(body->space, axis, list[k][axis]);
        *inside += nb_body_distance(body, point) < 0;
    }
    free(list);
    return status;
}

/* The host's count joins the device's sums, so that one reduction serves all ranks. */
static NbStatus count_near_surface(Counter *counter, const NbProber *prober, size_t probe, NbError *error) {
    int64_t sums[SUMS];
    size_t offset = prober->slots[probe].first_sum * sizeof *sums;
    NB_TRY(nb_buffer_read(prober->device_sums, offset, sizeof sums, sums, error));
    if (sums[LISTED] > counter->room) {
        counter->room = (uint32_t)fmin(2 * (double)sums[LISTED], UINT32_MAX);
        NB_TRY(nb_buffer_reserve(prober->stepper->gpu, counter->room * sizeof(int64_t[3]), &counter->list,
                                 error));
        NB_TRY(nb_buffer_write(prober->device_sums, offset, sizeof sums, (int64_t[SUMS]){0}, error));
        NB_TRY(launch(counter, prober, probe, error));
    }
    NB_TRY(test_listed(counter, volume_at(prober, probe)->body, (size_t)sums[LISTED], &sums[TESTED], error));
    return nb_buffer_write(prober->device_sums, offset, sizeof sums, sums, error);
}

static NbStatus measure(void *self, NbProber *prober, double time, NbError *error) {
    (void)time;
    for (size_t k = 0; k < prober->runs[0].probes.count; k++) {
        if (prober->slots[k].instrument != self) continue;
        NB_TRY(launch(self, prober, k, error));
        if (volume_at(prober, k)->body) NB_TRY(count_near_surface(self, prober, k, error));
    }
    return NB_OK;
}

static size_t count_sums(const void *values) {
    (void)values;
    return SUMS;
}

static void finish(const NbReading *reading, double *values) {
    values[0] =
        nb_water_of(reading->scene)->volume * (double)(reading->sums[COUNTED] + reading->sums[TESTED]);
}

static const NbInstrument instrument = {sizeof(Counter), create, measure};

const NbProbeKind nb_volume_probe = {{"volume", keys, sizeof(Volume)},
                                     &nb_fluid_family,
                                     .check = check,
                                     .digits = 12,
                                     .kernel_file = "models/sph/counting/volume.cl",
                                     .count_sums = count_sums,
                                     .instrument = &instrument,
                                     .finish = finish};
