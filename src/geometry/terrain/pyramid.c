#include "geometry/terrain/pyramid.h"

#include "base/vector.h"

enum { HAS_AIR = 1, HAS_GROUND = 2 };

static uint8_t content_of(const NbPyramid *pyramid, int level, const int64_t at[3]) {
    const int64_t *size = pyramid->size[level];
    uint8_t cell = pyramid->cells[level][(at[2] * size[1] + at[1]) * size[0] + at[0]];
    return level > 0 ? cell : cell ? HAS_GROUND : HAS_AIR;
}

NbStatus nb_pyramid_create(NbPyramid *pyramid, const NbVoxels *voxels, NbArena *arena, NbError *error) {
    *pyramid = (NbPyramid){{{(int64_t)voxels->size[0], (int64_t)voxels->size[1], (int64_t)voxels->size[2]}},
                           {voxels->materials}};
    for (const int64_t *fine = pyramid->size[0]; fine[0] * fine[1] * fine[2] > 1;
         fine = pyramid->size[pyramid->top]) {
        int64_t *size = pyramid->size[++pyramid->top], at[3];
        for (int axis = 0; axis < 3; axis++) size[axis] = (fine[axis] + 1) / 2;
        uint8_t *cells = nb_arena_allocate(arena, (size_t)(size[0] * size[1] * size[2]), 1);
        if (!cells) return nb_fail_memory(error);
        for (at[2] = 0; at[2] < fine[2]; at[2]++) {
            for (at[1] = 0; at[1] < fine[1]; at[1]++) {
                uint8_t *row = cells + (at[2] / 2 * size[1] + at[1] / 2) * size[0];
                for (at[0] = 0; at[0] < fine[0]; at[0]++)
                    row[at[0] / 2] |= content_of(pyramid, pyramid->top - 1, at);
            }
        }
        pyramid->cells[pyramid->top] = cells;
    }
    return NB_OK;
}

typedef struct {
    const NbPyramid *pyramid;
    double point[3], exact_to;
    uint8_t wanted;
    double reach, reach_squared; /* nothing farther than this need be found */
} Search;

static void offer(Search *search, double distance) {
    search->reach =
        fmin(search->reach, distance > search->exact_to ? (distance + search->exact_to) / 2 : distance);
    search->reach_squared = search->reach * search->reach;
}

static double gap_squared(const Search *search, int level, int axis, int64_t at) {
    double low = (double)(at << level),
           high = fmin((double)((at + 1) << level), (double)search->pyramid->size[0][axis]);
    double point = search->point[axis], gap = point < low ? low - point : point > high ? point - high : 0;
    return gap * gap;
}

/* Goes through up to three cells each way from `first`, by the steps that each axis lists. */
// NOLINTNEXTLINE(misc-no-recursion): it goes down a level each time
static void visit(Search *search, int level, const int64_t first[3], const int ways[3], int count) {
    const int64_t *size = search->pyramid->size[level];
    int64_t places[3][3];
    double gaps[3][3];
    for (int axis = 0; axis < 3; axis++) {
        for (int k = 0; k < count; k++) {
            int64_t at = places[axis][k] = first[axis] + (k == 2 ? -ways[axis] : k * ways[axis]);
            gaps[axis][k] = at < 0 || at >= size[axis] ? INFINITY : gap_squared(search, level, axis, at);
        }
    }
    for (int z = 0; z < count; z++) {
        for (int y = 0; y < count && gaps[2][z] + gaps[1][y] < search->reach_squared; y++) {
            for (int x = 0; x < count && gaps[2][z] + gaps[1][y] + gaps[0][x] < search->reach_squared; x++) {
                int64_t at[3] = {places[0][x], places[1][y], places[2][z]};
                uint8_t content = content_of(search->pyramid, level, at);
                if (content == search->wanted) offer(search, sqrt(gaps[2][z] + gaps[1][y] + gaps[0][x]));
                if (content != (HAS_AIR | HAS_GROUND)) continue;
                int on[3];
                for (int axis = 0; axis < 3; axis++) {
                    int64_t upper = 2 * at[axis] + 1;
                    bool is_nearer = search->point[axis] >= (double)(upper << (level - 1)) &&
                                     upper < search->pyramid->size[level - 1][axis];
                    at[axis] = upper - !is_nearer;
                    on[axis] = is_nearer ? -1 : 1;
                }
                visit(search, level - 1, at, on, 2);
            }
        }
    }
}

/* From the cells round the point, at ever coarser levels, until those hold all that is within reach. */
static void widen(Search *search) {
    const NbPyramid *pyramid = search->pyramid;
    for (int level = 0; level <= pyramid->top; level++) {
        int64_t own[3];
        int ways[3];
        double side = (double)((int64_t)1 << level), covered = INFINITY;
        for (int axis = 0; axis < 3; axis++) {
            int64_t last = pyramid->size[level][axis] - 1;
            own[axis] = (int64_t)nb_clamp(search->point[axis] / side, 0, (double)last);
            double within = search->point[axis] / side - (double)own[axis];
            ways[axis] = own[axis] == 0 || (within > 0.5 && own[axis] < last) ? 1 : -1;
            covered = fmin(covered, side * (1 + fmax(fmin(within, 1 - within), 0)));
        }
        visit(search, level, own, ways, 3);
        if (search->reach <= covered) return;
    }
}

double nb_pyramid_distance(const NbPyramid *pyramid, const double point[3], double exact_to) {
    Search search = {pyramid, .exact_to = exact_to, .wanted = HAS_GROUND, .reach = INFINITY,
                     .reach_squared = INFINITY};
    int64_t own[3];
    double to_outside = INFINITY;
    for (int axis = 0; axis < 3; axis++) {
        const bool *endless = pyramid->endless[axis];
        double side = (double)pyramid->size[0][axis];
        search.point[axis] = nb_clamp(point[axis], endless[0] ? 0 : -INFINITY, endless[1] ? side : INFINITY);
        own[axis] = (int64_t)nb_clamp(point[axis], 0, side - 1);
        to_outside = fmin(to_outside, fmin(endless[0] ? INFINITY : point[axis],
                                           endless[1] ? INFINITY : side - point[axis]));
    }
    bool inside = to_outside > 0 && content_of(pyramid, 0, own) == HAS_GROUND;
    if (inside) {
        search.wanted = HAS_AIR;
        offer(&search, to_outside);
    }
    widen(&search);
    return inside ? -search.reach : search.reach;
}
