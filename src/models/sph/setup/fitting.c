#include "models/sph/setup/fitting.h"

#include <string.h>

/* In spacings. */
#define SHORTEST_STRIDE 0.02
#define SAME_PLACE 1e-3

/* The most by which rows are spread or closed up just to end at the level. */
#define MOST_STRETCH 0.03

enum { SAMPLES_ACROSS = 32 };

/* The coordinate at which a walk along an axis meets a solid or a reflecting face, within a little over a
 * pitch; or NaN. */
static double wall_before(const NbScene *scene, double point[3], int axis, double way) {
    const NbSpace *space = &scene->space;
    double spacing = scene->scale.spacing, start = point[axis], clear = start;
    double face = way > 0 ? space->box.max[axis] : space->box.min[axis];
    for (double gap = 0;
         fabs(point[axis] - start) < 1.1 * spacing && (gap = nb_solids_distance(scene, point)) > 0;) {
        clear = point[axis];
        point[axis] += way * fmax(gap, SHORTEST_STRIDE * spacing);
    }
    double wall = point[axis];
    bool found = fabs(wall - start) < 1.1 * spacing;
    for (int round = 0; found && round < 30; round++) {
        point[axis] = (clear + wall) / 2;
        *(nb_solids_distance(scene, point) > 0 ? &clear : &wall) = point[axis];
    }
    bool reflects = space->boundary[axis] == NB_REFLECT && fabs(face - start) < 1.1 * spacing;
    return reflects && (!found || way * (wall - face) > 0) ? face : found ? wall : NAN;
}

/* Where the wall beyond the last row is, if it is flat over most of the water's mean section; or NaN. */
static double flat_wall(const NbScene *scene, const NbFlood *flood, int axis, bool high) {
    const int across[] = {(axis + 1) % 3, (axis + 2) % 3};
    double walls[SAMPLES_ACROSS * SAMPLES_ACROSS], cells_a_sample = 1;
    int64_t samples[2];
    for (int k = 0; k < 2; k++) {
        int64_t rows = flood->most[across[k]] - flood->least[across[k]] + 1;
        samples[k] = rows < SAMPLES_ACROSS ? rows : SAMPLES_ACROSS;
        cells_a_sample *= (double)rows / (double)samples[k];
    }
    size_t count = 0;
    for (int64_t sample = 0; sample < samples[0] * samples[1]; sample++) {
        int64_t row[3], index[] = {sample % samples[0], sample / samples[0]};
        row[axis] = high ? flood->most[axis] : flood->least[axis];
        for (int k = 0; k < 2; k++)
            row[across[k]] =
                flood->least[across[k]] + (flood->most[across[k]] - flood->least[across[k]] + 1) *
                                              (2 * index[k] + 1) / (2 * samples[k]);
        double point[3];
        for (int k = 0; k < 3; k++) point[k] = flood->origin[k] + ((double)row[k] + 0.5) * flood->pitch[k];
        if (nb_flood_covers(flood, &scene->space, point))
            walls[count++] = wall_before(scene, point, axis, high ? 1 : -1);
    }
    double section = flood->count / (double)(flood->most[axis] - flood->least[axis] + 1);
    for (size_t k = 0; k < count; k += count / 8 + 1) {
        double alike = 0;
        for (size_t n = 0; n < count; n++)
            alike += fabs(walls[n] - walls[k]) < SAME_PLACE * scene->scale.spacing;
        if (alike * cells_a_sample > section / 2) return walls[k];
    }
    return NAN;
}

static double even_pitch(double length, double spacing) {
    double pitch = length / fmax(round(length / spacing), 1);
    return fabs(pitch - spacing) * length / pitch < SAME_PLACE * spacing ? spacing : pitch;
}

/* Rows are spread to meet both of two walls. The axes that have no two make up for that, so that each
 * particle keeps its volume; or else the level does, as the top of a box would. */
bool nb_flood_fit(const NbScene *scene, const NbFlood *flood, double anchor[3], double pitch[3]) {
    int dimensions = scene->space.dimensions, up = dimensions - 1, loose = 0;
    double spacing = scene->scale.spacing, level = flood->level, stretch = 1, bed = NAN;
    bool is_loose[3] = {false}, has_lid = false;
    memcpy(anchor, flood->origin, sizeof flood->origin);
    memcpy(pitch, flood->pitch, sizeof flood->pitch);
    anchor[up] = level;
    for (int axis = 0; axis < dimensions; axis++) {
        bool wraps = nb_space_periodic(&scene->space, axis) && axis != up;
        double low = wraps ? NAN : flat_wall(scene, flood, axis, false),
               high = wraps ? NAN : flat_wall(scene, flood, axis, true);
        if (axis == up) {
            bed = low;
            has_lid = high <= level + SAME_PLACE * spacing;
            if (!has_lid) high = NAN;
        }
        if (!isnan(low) || !isnan(high)) anchor[axis] = isnan(low) ? high : low;
        if (high > low) pitch[axis] = even_pitch(high - low, spacing);
        loose += is_loose[axis] = !wraps && !(high > low);
        stretch *= pitch[axis] / spacing;
    }
    double to_level = has_lid ? NAN : even_pitch(level - bed, spacing);
    if (loose > 1 && fabs(to_level / spacing - 1) < MOST_STRETCH) {
        stretch *= (pitch[up] = to_level) / spacing;
        is_loose[up] = false;
        loose--;
    }
    bool differs = false;
    for (int axis = 0; axis < dimensions; axis++) {
        if (is_loose[axis]) pitch[axis] = spacing / pow(stretch, 1.0 / loose);
        differs |= pitch[axis] != flood->pitch[axis] ||
                   fabs(remainder(anchor[axis] - flood->origin[axis], pitch[axis])) > SAME_PLACE * spacing;
    }
    return differs;
}
