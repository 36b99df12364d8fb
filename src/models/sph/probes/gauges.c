#include "models/sph/probes/gauges.h"

#include "models/sph/coupling.h"
#include "models/sph/tension/tension.h"
#include "probes/prober.h"

#include <string.h>

enum { MOST_BINS = 1 << 14 };

typedef struct {
    const NbProber *prober;
    const NbScene *scene;
    NbList probes;
    NbDeviceGauge *gauges; /* one for each of the scenario's probes */
    size_t first_total, first_load;
    unsigned needs;      /* of them all */
    NbTransform *poses;  /* of the solids, at the last reading */
    NbSurface *surfaces; /* of the elastic ones, then */
    NbView *views;       /* of each point and each bin */
    NbViewpoint *viewpoints;
    size_t view_count;
    bool has_looked;
    NbImpulses impulses;
    NbBuffer *device_gauges, *device_viewpoints;
} Gauges;

/* ---- Keys ---- */

const NbKey nb_point_gauge_keys[] = {
    NB_PROBE_NAME_KEY,
    {NB_KEY(NbGaugeKeys, at, VECTOR), .required = true, NB_ANY_SIGN, .help = "where it is at the start"},
    {NB_KEY(NbGaugeKeys, solid, TEXT), .help = "the name of a solid that it rides on"},
    {0}};

const NbKey nb_solid_gauge_keys[] = {
    NB_PROBE_NAME_KEY,
    {NB_KEY(NbGaugeKeys, solid, TEXT), .required = true, .help = "the name of a solid"},
    {0}};

NbStatus nb_gauge_check(NbScene *scene, void *keys, const char *path, NbError *error) {
    NbGaugeKeys *own = keys;
    nb_water_of(scene)->has_gauges = true;
    nb_water_of(scene)->has_wires |= (own->probe.kind->needs & NB_NEEDS_WIRE) != 0;
    nb_water_of(scene)->counts_collisions |= (own->probe.kind->needs & NB_NEEDS_COLLISIONS) != 0;
    if (own->solid && scene->is_whole)
        NB_TRY(nb_find_solid(scene, nb_probe_key(path, "solid").text, own->solid, &own->solid_index, error));
    double at[3] = {0};
    for (int axis = 0; axis < 3; axis++)
        at[axis] = axis < own->at.components ? own->at.at[axis] : scene->space.box.min[axis];
    return nb_require_in_domain(&scene->space, at, nb_probe_key(path, "at:").text, error);
}

/* ---- Creating ---- */

static const NbGaugeKeys *keys_of(const Gauges *all, size_t index) {
    return (const NbGaugeKeys *)nb_probe_at(all->probes, index);
}

/* A column's points are half a spacing apart, through the height of the domain. */
static void stand_column(const NbScene *scene, const NbGaugeKeys *keys, NbDeviceGauge *gauge) {
    const NbSpace *space = &scene->space;
    int up = space->dimensions - 1;
    double height = nb_space_side(space, up) + space->radius,
           step = fmax(scene->scale.spacing / 2, height / MOST_BINS);
    for (int axis = 0; axis < up; axis++) gauge->at[axis] = nb_space_to_fixed(space, axis, keys->at.at[axis]);
    gauge->bins = (uint32_t)(height / step) + 1;
    gauge->bin_size = (float)(step / space->radius);
}

static void lay_wire(const NbSpace *space, const NbWire *wire, NbDeviceGauge *gauge) {
    double middle[3];
    nb_box_center(&wire->bounds, middle);
    for (int axis = 0; axis < 3; axis++) {
        gauge->at[axis] = nb_space_to_fixed(space, axis, middle[axis]);
        gauge->wire_reach[axis] = (float)((wire->bounds.max[axis] - middle[axis]) / space->radius + 1);
    }
    gauge->bins = (uint32_t)wire->count;
    gauge->bin_size = (float)(wire->step / space->radius);
}

static bool counts_collisions(const void *values) {
    return ((const NbGaugeKeys *)values)->probe.kind->needs & NB_NEEDS_COLLISIONS;
}

static NbStatus add_gauge(Gauges *all, NbProber *prober, size_t index, NbError *error) {
    const NbGaugeKeys *keys = keys_of(all, index);
    NbDeviceGauge *gauge = &all->gauges[index];
    unsigned needs = keys->probe.kind->needs;
    all->needs |= needs;
    if (needs & NB_NEEDS_STICKY_WALLS && nb_solids_of(all->scene)->stick) all->needs |= NB_NEEDS_WALLS;
    if (needs & NB_NEEDS_SURFACES && nb_has_tension(all->scene)) all->needs |= NB_NEEDS_WALLS;
    gauge->is_point = (needs & NB_NEEDS_POINT) != 0;
    if (needs & NB_NEEDS_COLUMN) stand_column(all->scene, keys, gauge);
    if (needs & NB_NEEDS_WIRE) lay_wire(&all->scene->space, &keys->wire, gauge);
    gauge->first_sum =
        (uint32_t)nb_prober_claim_sums(prober, gauge->is_point ? NB_POINT_SUMS : 2 * (size_t)gauge->bins);
    gauge->first_viewpoint = (uint32_t)all->view_count;
    all->view_count += gauge->is_point + gauge->bins;
    if (!counts_collisions(keys)) return NB_OK;
    return nb_impulses_watch(&all->impulses, nb_walls_of(prober->stepper), keys->solid_index, &prober->arena,
                             error);
}

static NbStatus create(void *self, NbProber *prober, NbError *error) {
    Gauges *all = self;
    const NbScene *scene = prober->runs[0].scene;
    NbList probes = prober->runs[0].probes;
    NbArena *arena = &prober->arena;
    *all = (Gauges){prober, scene, probes, nb_arena_allocate(arena, probes.count, sizeof *all->gauges)};
    if (!all->gauges) return nb_fail_memory(error);
    all->first_total = nb_prober_claim_sums(prober, NB_TOTAL_SUMS);
    all->first_load = nb_prober_claim_sums(prober, NB_LOAD_SUMS * scene->solid_count);
    for (size_t k = 0; k < probes.count; k++) {
        if (prober->slots[k].instrument == self) NB_TRY(add_gauge(all, prober, k, error));
    }
    all->poses = nb_arena_allocate(arena, scene->solid_count, sizeof *all->poses);
    all->views = nb_arena_allocate(arena, all->view_count, sizeof *all->views);
    all->viewpoints = nb_arena_allocate(arena, all->view_count, sizeof *all->viewpoints);
    if (!all->poses || !all->views || !all->viewpoints) return nb_fail_memory(error);
    NbGpu *gpu = prober->stepper->gpu;
    NB_TRY(nb_buffer_create(gpu, all->view_count * sizeof *all->viewpoints, &all->device_viewpoints, error));
    return nb_buffer_create(gpu, probes.count * sizeof *all->gauges, &all->device_gauges, error);
}

static void visit_state(void *self, NbState *state) {
    nb_impulses_state(&((Gauges *)self)->impulses, state);
}

/* ---- Measuring ---- */

static NbGaugeColumn column_of(const Gauges *all, size_t index) {
    const NbScene *scene = all->scene;
    const NbDeviceGauge *gauge = &all->gauges[index];
    NbGaugeColumn column = {{scene, all->poses, all->surfaces},
                            .step = gauge->bin_size * scene->space.radius,
                            gauge->bins,
                            all->views + gauge->first_viewpoint,
                            all->prober->sums + gauge->first_sum};
    memcpy(column.foot, keys_of(all, index)->at.at, sizeof column.foot);
    column.foot[scene->space.dimensions - 1] = scene->space.box.min[scene->space.dimensions - 1];
    return column;
}

static void place_point(Gauges *all, size_t index, const NbWalls *walls, double time) {
    const NbScene *scene = all->scene;
    const NbGaugeKeys *keys = keys_of(all, index);
    NbDeviceGauge *gauge = &all->gauges[index];
    double position[3] = {keys->at.at[0], keys->at.at[1], keys->at.at[2]}, acceleration[3] = {0};
    if (keys->solid) nb_walls_follow(walls, keys->solid_index, time, keys->at.at, position, acceleration);
    for (int axis = 0; axis < 3; axis++) {
        gauge->at[axis] = nb_space_to_fixed(&scene->space, axis, position[axis]);
        gauge->acceleration[axis] = (float)acceleration[axis];
    }
    all->views[gauge->first_viewpoint] =
        nb_view_at((NbSolidsNow){scene, all->poses, all->surfaces}, position);
}

/* It lies on the fixed solids, so it looks only once. */
static void place_wire(Gauges *all, size_t index) {
    const NbWire *wire = &keys_of(all, index)->wire;
    NbView *views = all->views + all->gauges[index].first_viewpoint;
    double middle[3];
    nb_box_center(&wire->bounds, middle);
    for (size_t k = 0; k < wire->count; k++) {
        views[k] = nb_view_at((NbSolidsNow){all->scene}, wire->points[k]);
        for (int axis = 0; axis < 3; axis++)
            views[k].device.place[axis] =
                (float)((wire->points[k][axis] - middle[axis]) / all->scene->space.radius);
    }
}

/* Once, unless solids move. */
static NbStatus place_gauges(Gauges *all, NbWalls *walls, double time, NbError *error) {
    const NbScene *scene = all->scene;
    size_t count = all->probes.count;
    if (all->has_looked && !nb_solids_of(scene)->move) return NB_OK;
    if (walls->elastics && all->view_count > 0)
        NB_TRY(nb_elastics_find_surfaces(walls->elastics, &all->surfaces, error));
    for (size_t k = 0; all->view_count > 0 && k < scene->solid_count; k++)
        all->poses[k] = nb_bodies_pose(&walls->bodies, k, time);
    for (size_t k = 0; k < count; k++) {
        if (all->gauges[k].is_point) place_point(all, k, walls, time);
        unsigned needs = nb_probe_at(all->probes, k)->kind->needs;
        if (needs & NB_NEEDS_WIRE && !all->has_looked) place_wire(all, k);
        if (!(needs & NB_NEEDS_COLUMN)) continue;
        NbGaugeColumn column = column_of(all, k);
        nb_views_of_column(column.solids, column.foot, column.step, column.count,
                           all->views + all->gauges[k].first_viewpoint);
    }
    all->has_looked = true;
    for (size_t k = 0; k < all->view_count; k++) all->viewpoints[k] = all->views[k].device;
    NB_TRY(nb_buffer_write(all->device_gauges, 0, count * sizeof *all->gauges, all->gauges, error));
    return nb_buffer_write(all->device_viewpoints, 0, all->view_count * sizeof *all->viewpoints,
                           all->viewpoints, error);
}

static NbStatus read_set(const Gauges *all, const NbProber *prober, uint32_t set, NbError *error) {
    const NbStepper *stepper = prober->stepper;
    uint32_t adds_totals = all->needs & NB_NEEDS_TOTALS && set == NB_MOBILE,
             first_total = (uint32_t)all->first_total, count = (uint32_t)all->probes.count;
    float margin = (float)(nb_scene_collision_margin(all->scene) / all->scene->space.radius);
    NbArguments arguments = {{NB_VALUE(step, stepper->step), NB_VALUE(set, set),
                              NB_VALUE(adds_totals, adds_totals), NB_VALUE(first_total, first_total),
                              NB_BUFFER(probes, all->device_gauges), NB_VALUE(probe_count, count),
                              NB_BUFFER(sums, prober->device_sums),
                              NB_BUFFER(viewpoints, all->device_viewpoints), NB_VALUE(margin, margin)}};
    nb_stepper_offer(stepper, &arguments);
    return nb_launch_stretches(stepper->program, "read_gauges", stepper->store->set[set], &arguments, error);
}

static NbStatus measure(void *self, NbProber *prober, double time, NbError *error) {
    Gauges *all = self;
    NbWalls *walls = nb_walls_of(prober->stepper);
    NB_TRY(place_gauges(all, walls, time, error));
    NB_TRY(nb_impulses_read(&all->impulses, time, prober->peeks, error));
    if (all->needs & (NB_NEEDS_LOADS | NB_NEEDS_WALLS))
        NB_TRY(nb_walls_refresh(walls, time, error));
    else if (all->view_count > 0 && nb_solids_of(all->scene)->move)
        NB_TRY(nb_walls_place(walls, time, error));
    if (all->needs & NB_NEEDS_LOADS) {
        NB_TRY(nb_walls_fetch(walls, error));
        NB_TRY(nb_add_loads(prober->stepper, prober->device_sums, all->first_load, error));
    }
    if (all->needs & NB_NEEDS_SURFACES && nb_has_tension(all->scene))
        NB_TRY(nb_add_surface_energy(prober->stepper, prober->device_sums, all->first_total, error));
    if (all->needs & NB_NEEDS_WALLS) NB_TRY(read_set(all, prober, NB_SOLID, error));
    return all->view_count > 0 || all->needs & NB_NEEDS_TOTALS ? read_set(all, prober, NB_MOBILE, error)
                                                               : NB_OK;
}

const NbInstrument nb_gauges = {sizeof(Gauges), create, measure, visit_state, counts_collisions};

/* Its kernel goes in the program of the stages, since it needs the water's constants. */
static bool is_used(const NbScene *scene) {
    return nb_water_of(scene)->has_gauges;
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    nb_plan_switch(&setup->plan, "HAS_WIRES", nb_water_of(scene)->has_wires);
    if (nb_water_of(scene)->counts_collisions) nb_plan_switch(&setup->plan, "COUNTS_COLLISIONS", true);
    nb_plan_file(&setup->plan, NB_TYPES, "models/sph/probes/abi.h");
    nb_plan_file(&setup->plan, NB_RULES, "solids/visibility.cl");
    nb_plan_file(&setup->plan, NB_RULES, "models/sph/probes/gauges.cl");
    return NB_OK;
}

const NbModule nb_gauges_module = {.family = &nb_fluid_family, .is_used = is_used, .declare = declare};

/* ---- What was measured ---- */

const int64_t *nb_gauge_point_sums(const NbReading *reading) {
    const Gauges *all = reading->instrument;
    const int64_t *sums = all->prober->sums + all->gauges[reading->index].first_sum;
    return sums[NB_POINT_FLUID] || sums[NB_POINT_GAS] ? sums : NULL;
}

NbGaugeColumn nb_gauge_column(const NbReading *reading) {
    return column_of(reading->instrument, reading->index);
}

const int64_t *nb_gauge_totals(const NbReading *reading) {
    const Gauges *all = reading->instrument;
    return all->prober->sums + all->first_total;
}

const int64_t *nb_gauge_load_sums(const NbReading *reading) {
    const Gauges *all = reading->instrument;
    return all->prober->sums + all->first_load +
           NB_LOAD_SUMS * ((const NbGaugeKeys *)reading->keys)->solid_index;
}

const double *nb_gauge_collisions(const NbReading *reading) {
    const double *means = ((const Gauges *)reading->instrument)->impulses.means;
    return means ? means + NB_LOAD_SUMS * ((const NbGaugeKeys *)reading->keys)->solid_index : NULL;
}
