#include "models/sph/setup/flood.h"

#include "base/reserve.h"
#include "models/sph/setup/fitting.h"

#include <stdlib.h>

#define MOST_CELLS 0x1p34

/* A lattice of over this many cells is first tried with about so few, in case the water is far too much. */
#define LARGE_LATTICE 0x1p24
#define TRIAL_CELLS 0x1p16

/* In spacings. No row lies on a face of the domain, and a leak is looked for a little beyond the next one. */
#define FACE_MARGIN 0.02

typedef struct {
    int32_t at[3];
    float clear; /* at least this far from any solid, in spacings */
} Visit;

typedef struct {
    Visit *items;
    size_t count, capacity;
} Stack;

static void center_of(const NbFlood *flood, const int32_t at[3], double point[3]) {
    for (int axis = 0; axis < 3; axis++)
        point[axis] = flood->origin[axis] + (at[axis] + 0.5) * flood->pitch[axis];
}

static NbStatus wet(NbFlood *flood, Stack *stack, Visit visit, NbError *error) {
    if (!NB_RESERVE(stack->items, stack->capacity, stack->count + 1)) return nb_fail_memory(error);
    stack->items[stack->count++] = visit;
    size_t cell = nb_flood_cell_number(flood, visit.at);
    flood->wet[cell / 8] |= (uint8_t)(1U << cell % 8);
    for (int axis = 0; axis < 3; axis++) {
        if (flood->count == 0 || visit.at[axis] < flood->least[axis]) flood->least[axis] = visit.at[axis];
        if (flood->count == 0 || visit.at[axis] > flood->most[axis]) flood->most[axis] = visit.at[axis];
    }
    flood->count++;
    return NB_OK;
}

static NbStatus spread(const NbScene *scene, NbFlood *flood, Stack *stack, NbError *error) {
    const NbSpace *space = &scene->space;
    Visit visit = stack->items[--stack->count];
    double from[3], to[3];
    center_of(flood, visit.at, from);
    for (int side = 0; side < 2 * space->dimensions; side++) {
        Visit next = visit;
        next.at[side / 2] += side % 2 ? 1 : -1;
        center_of(flood, next.at, to);
        int off = nb_flood_wrap(flood, space, next.at);
        if (off < 0 ? nb_flood_is_wet(flood, next.at)
                    : side == 2 * space->dimensions - 1 || space->boundary[off] == NB_REFLECT)
            continue;
        if (off >= 0) to[off] += (side % 2 ? 1 : -1) * FACE_MARGIN * scene->scale.spacing;
        next.clear = (float)nb_solids_march(scene, from, visit.clear, to);
        if (next.clear == 0) continue;
        if (off >= 0) {
            return nb_fail(error, NB_BAD_INPUT,
                           "level: the water runs out of the domain at %s. Lower the level, close the "
                           "vessel, or enlarge the domain. "
                           "'nbsim check' with a box of water reports any holes in a mesh",
                           nb_point(to, space->dimensions).text);
        }
        NB_TRY(wet(flood, stack, next, error));
    }
    return NB_OK;
}

/* The top row lies half a spacing under the level. */
static double lay_lattice(const NbScene *scene, const NbFill *fill, double spacing, NbFlood *flood) {
    const NbSpace *space = &scene->space;
    *flood = (NbFlood){.level = fill->level, .rows = {1, 1, 1}};
    double cells = 1;
    for (int axis = 0; axis < space->dimensions; axis++) {
        bool up = axis == space->dimensions - 1;
        double side = up ? fill->level - space->box.min[axis] : nb_space_side(space, axis),
               rows = fmax(floor(side / spacing + 0.5 - FACE_MARGIN / 2), 1);
        flood->pitch[axis] = nb_space_periodic(space, axis) && !up ? side / rows : spacing;
        flood->origin[axis] = up ? fill->level - rows * spacing : space->box.min[axis];
        flood->rows[axis] = (int64_t)fmin(rows, 1e9);
        cells *= rows < 1e9 ? rows : INFINITY;
    }
    return cells;
}

/* The point may be next to a wall or the level, so any cell round it that it can reach will do. */
static NbStatus start(const NbScene *scene, const NbFill *fill, NbFlood *flood, Stack *stack,
                      NbError *error) {
    int dimensions = scene->space.dimensions;
    int32_t own[3];
    nb_flood_cell_at(flood, dimensions, fill->from.at, own);
    for (int k = 0; k < (dimensions == 2 ? 9 : 27); k++) {
        const int32_t steps[] = {0, -1, 1};
        Visit visit = {{own[0] + steps[k % 3], own[1] + steps[k / 3 % 3], own[2] + steps[k / 9]}};
        double center[3];
        center_of(flood, visit.at, center);
        if (nb_flood_wrap(flood, &scene->space, visit.at) >= 0) continue;
        visit.clear = (float)nb_solids_march(
            scene, fill->from.at, nb_solids_distance(scene, fill->from.at) / scene->scale.spacing, center);
        if (visit.clear > 0) return wet(flood, stack, visit, error);
    }
    return nb_fail(
        error, NB_BAD_INPUT,
        "from is %s, which is in a solid, or in a gap too narrow for a particle; move it into the water",
        nb_point(fill->from.at, dimensions).text);
}

/* Over the same space, through a given corner. */
static void shift_lattice(const NbScene *scene, const NbFill *fill, const double anchor[3],
                          const double pitch[3], NbFlood *flood) {
    const NbSpace *space = &scene->space;
    flood->count = 0;
    for (int axis = 0; axis < space->dimensions; axis++) {
        bool up = axis == space->dimensions - 1;
        if (nb_space_periodic(space, axis) && !up) continue;
        double first = ceil((space->box.min[axis] - anchor[axis]) / pitch[axis] - 0.5 + FACE_MARGIN / 2);
        flood->pitch[axis] = pitch[axis];
        flood->origin[axis] = anchor[axis] + first * pitch[axis];
        double side = (up ? fill->level : space->box.max[axis]) - flood->origin[axis];
        flood->rows[axis] = (int64_t)fmax(floor(side / pitch[axis] + 0.5 - FACE_MARGIN / 2), 1);
    }
}

static NbStatus pour(NbScene *scene, const NbFill *fill, NbFlood *flood, NbError *error) {
    int64_t cells = flood->rows[0] * flood->rows[1] * flood->rows[2];
    flood->wet = nb_arena_allocate(&scene->arena, (size_t)cells / 8 + 1, 1);
    if (!flood->wet) return nb_fail_memory(error);
    Stack stack = {0};
    NbStatus status = start(scene, fill, flood, &stack, error);
    while (status == NB_OK && stack.count > 0) status = spread(scene, flood, &stack, error);
    free(stack.items);
    return status;
}

/* From a coarse lattice; 0 if the water leaks out of that, or does not fit into it. */
static double estimate_count(NbScene *scene, const NbFill *fill, double cells) {
    double spacing = scene->scale.spacing;
    NbFlood trial;
    while (lay_lattice(scene, fill, spacing, &trial) > TRIAL_CELLS) spacing *= 1.2;
    double share = cells / lay_lattice(scene, fill, spacing, &trial);
    NbError ignored;
    return pour(scene, fill, &trial, &ignored) == NB_OK ? round(trial.count * share) : 0;
}

NbStatus nb_flood(NbScene *scene, const NbFill *fill, NbFlood *flood, NbError *error) {
    int up = scene->space.dimensions - 1;
    NB_TRY(nb_require_in_domain(&scene->space, fill->from.at, "from, at", error));
    if (fill->from.at[up] > fill->level) {
        return nb_fail(error, NB_BAD_INPUT, "level is %.15g; expected at least the height of from, %.15g",
                       fill->level, fill->from.at[up]);
    }
    double cells = lay_lattice(scene, fill, scene->scale.spacing, flood);
    if (cells > MOST_CELLS) {
        return nb_fail(
            error, NB_NO_RESOURCES,
            "level: the domain below it holds over %.3g spacings cubed; shrink it, or raise model.spacing",
            MOST_CELLS);
    }
    double estimate =
        cells > fmin(LARGE_LATTICE, scene->most_particles) ? estimate_count(scene, fill, cells) : 0;
    if (estimate > 1.5 * scene->most_particles) {
        flood->count = estimate;
        return NB_OK;
    }
    double anchor[3], pitch[3];
    NbStatus status = pour(scene, fill, flood, error);
    if (status == NB_OK && nb_flood_fit(scene, flood, anchor, pitch)) {
        shift_lattice(scene, fill, anchor, pitch, flood);
        status = pour(scene, fill, flood, error);
    }
    for (size_t k = 0; k < scene->solid_count && status == NB_BAD_INPUT; k++) {
        const NbBody *body = &scene->solids[k].body;
        if (body->kind->is_ground)
            nb_error_append(error, ". solids.%zu spans %s to %s", k, nb_point(body->bounds.min, 3).text,
                            nb_point(body->bounds.max, 3).text);
    }
    return status;
}
