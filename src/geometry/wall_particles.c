#include "geometry/wall_particles.h"

#include "base/reserve.h"

#include <stdlib.h>

/* A wall far thinner than a cell still gets particles, since they tell the collision clamp where to act. */
#define LEAST_VOLUME 1e-3

enum { CELLS_IN_A_JOB = 4096 };

typedef struct {
    int64_t first[3], end[3];
} Block;

typedef struct {
    Block *items;
    size_t count, capacity;
} Blocks;

/* A first visit only lists the blocks that the surface is near, and each of those is then a job. */
typedef struct {
    NbWallFill fill;
    int dimensions;
    double origin[3], pitch[3];
    Blocks *jobs;
    size_t first_job;
    NbPoints *points; /* NULL in the first visit */
} Lattice;

/* Of a small cube whose center is this many of its sides outside a flat surface. */
static double share_inside(double distance) {
    return nb_clamp(0.5 - distance, 0, 1);
}

static double own_distance(const NbWallFill *fill, const double point[3]) {
    return fmax(nb_body_distance(fill->body, point), -fill->taken(fill->user, point));
}

/* Samples the cell in parts, each taken to be cut by a plane. Returns the share of it that is solid. */
static double measure_cut_cell(const Lattice *lattice, const double center[3], double centroid[3]) {
    int along = lattice->dimensions == 2 ? 6 : 2,
        parts = lattice->dimensions == 2 ? along * along : along * along * along;
    double side = lattice->fill.body->shell.spacing / along, volume = 0, sunk = 0, moment[3] = {0},
           outward[3] = {0};
    for (int k = 0; k < parts; k++) {
        double offset[3] = {0}, point[3];
        for (int axis = 0, rest = k; axis < lattice->dimensions; axis++, rest /= along) {
            offset[axis] = ((rest % along + 0.5) / along - 0.5) * lattice->pitch[axis];
        }
        nb_add_scaled(center, 1, offset, point);
        double distance = own_distance(&lattice->fill, point), share = share_inside(distance / side);
        volume += share;
        sunk += share * (1 - share) / 2 * side;
        nb_add_scaled(moment, share, offset, moment);
        nb_add_scaled(outward, distance, offset, outward);
    }
    nb_normalize(outward);
    nb_add_scaled(moment, -sunk, outward, moment);
    nb_add_scaled(center, volume > 0 ? 1 / volume : 0, moment, centroid);
    return volume / parts;
}

/* Whether a surface comes near the center, and yet half a spacing beyond it is outside again. */
static bool finds_sliver(const Lattice *lattice, const double center[3], double distance, double surface[3]) {
    double spacing = lattice->fill.body->shell.spacing, outward[3], beyond[3];
    if (distance > 0.87 * spacing) return false;
    nb_forward_normal(nb_body_field(lattice->fill.body), 1e-4 * spacing, center, distance, outward);
    nb_add_scaled(center, -distance, outward, surface);
    nb_add_scaled(surface, -0.5 * spacing, outward, beyond);
    return nb_body_distance(lattice->fill.body, surface) < 0.05 * spacing &&
           nb_body_distance(lattice->fill.body, beyond) > 0;
}

static NbStatus add_cell(const Lattice *lattice, const double center[3], double distance, double reach,
                         NbError *error) {
    const NbWallFill *fill = &lattice->fill;
    double centroid[3] = {center[0], center[1], center[2]}, taken = fill->taken(fill->user, center),
           volume = 1;
    if (taken < -reach) return NB_OK;
    if (distance > -reach || taken < reach) volume = measure_cut_cell(lattice, center, centroid);
    if (volume < LEAST_VOLUME && !(taken > reach && finds_sliver(lattice, center, distance, centroid)))
        return NB_OK;
    for (int axis = 0; axis < lattice->dimensions; axis++)
        volume *= lattice->pitch[axis] / fill->body->shell.spacing;
    NB_TRY(nb_points_add(lattice->points, centroid, NULL, error));
    lattice->points->items[lattice->points->count - 1].shortfall = (float)(1 - fmax(volume, LEAST_VOLUME));
    return NB_OK;
}

static NbStatus add_job(Blocks *jobs, Block block, NbError *error) {
    if (!NB_RESERVE(jobs->items, jobs->capacity, jobs->count + 1)) return nb_fail_memory(error);
    jobs->items[jobs->count++] = block;
    return NB_OK;
}

// NOLINTNEXTLINE(misc-no-recursion): it halves the block each time
static NbStatus visit(const Lattice *lattice, Block block, NbError *error) {
    double center[3] = {0}, half[3] = {0};
    double all_cells = 1;
    int longest = 0;
    for (int axis = 0; axis < lattice->dimensions; axis++) {
        half[axis] = (double)(block.end[axis] - block.first[axis]) / 2 * lattice->pitch[axis];
        center[axis] = lattice->origin[axis] + (double)block.first[axis] * lattice->pitch[axis] + half[axis];
        if (block.end[axis] - block.first[axis] > block.end[longest] - block.first[longest]) longest = axis;
        all_cells *= (double)(block.end[axis] - block.first[axis]);
    }
    const NbShell *shell = &lattice->fill.body->shell;
    double distance = nb_body_distance(lattice->fill.body, center), reach = nb_length(half);
    double depth = shell->layers * shell->spacing;
    if (distance > reach || distance < -depth - reach) return NB_OK;
    int64_t cells = block.end[longest] - block.first[longest];
    if (!lattice->points && (cells == 1 || all_cells <= CELLS_IN_A_JOB))
        return add_job(lattice->jobs, block, error);
    if (cells == 1) return distance < -depth ? NB_OK : add_cell(lattice, center, distance, reach, error);
    Block upper = block;
    block.end[longest] = upper.first[longest] = block.first[longest] + cells / 2;
    NB_TRY(visit(lattice, block, error));
    return visit(lattice, upper, error);
}

static NbStatus fill_block(const void *context, size_t job, NbPoints *points, NbError *error) {
    Lattice lattice = *(const Lattice *)context;
    lattice.points = points;
    return visit(&lattice, lattice.jobs->items[lattice.first_job + job], error);
}

NbStatus nb_wall_particles_add(const NbWallFill *fill, NbPoints *points, NbError *error) {
    const NbBody *body = fill->body;
    const NbSpace *space = body->space;
    double spacing = body->shell.spacing, margin = (body->shell.layers + 1) * spacing;
    Blocks jobs = {0};
    Lattice lattice = {*fill, space->dimensions, .jobs = &jobs};
    Block block = {{0}, {1, 1, 1}};
    for (int axis = 0; axis < space->dimensions; axis++) {
        double side = nb_space_side(space, axis), origin = lattice.origin[axis] = space->box.min[axis];
        bool periodic = nb_space_periodic(space, axis);
        double rows = fmax(round(side / spacing), 1),
               pitch = lattice.pitch[axis] = periodic ? side / rows : spacing;
        double first = floor((body->bounds.min[axis] - margin - origin) / pitch);
        double end = ceil((body->bounds.max[axis] + margin - origin) / pitch);
        if (periodic && end - first > rows) {
            first = round((first + end - rows) / 2);
            end = first + rows;
        } else if (!periodic && !fill->moves && space->boundary[axis] != NB_OPEN) {
            first = fmax(first, -ceil(margin / pitch));
            end = fmin(end, ceil((side + margin) / pitch));
        }
        if (end <= first) return NB_OK;
        block.first[axis] = (int64_t)nb_clamp(first, -1e18, 1e18);
        block.end[axis] = (int64_t)nb_clamp(end, -1e18, 1e18);
    }
    NbStatus status = visit(&lattice, block, error);
    size_t rank = (size_t)nb_rank(fill->ranks), ranks = (size_t)nb_rank_count(fill->ranks);
    lattice.first_job = (jobs.count * rank + fill->turn % ranks) / ranks;
    size_t end_job = (jobs.count * (rank + 1) + fill->turn % ranks) / ranks;
    if (status == NB_OK)
        status = nb_points_make(points, end_job - lattice.first_job, fill_block, &lattice, error);
    free(jobs.items);
    return status;
}
