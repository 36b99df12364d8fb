#include "models/sph/moorings/immersion.h"

#include "models/sph/water.h"

/* Shares of a node's kernel that water fills. Even in a tank's corner there is more than the first. With more
 * than the second, a node is under the surface whatever the pressure. */
#define LEAST_FILLED 0.1
#define COVERED 0.6

/* In radii: a node with too little water round it is at least so far above the surface. */
#define CLEAR 0.25

/* The pressure tells the depth where a bed or a hull takes up part of the kernel too. */
static double depth_of(const NbScene *scene, double filled, double head, double density) {
    double gravity = nb_length(scene->scale.gravity), radius = scene->space.radius;
    if (gravity == 0) return (filled - 2 * LEAST_FILLED) * radius;
    double depth = head * nb_water_of(scene)->pressure_unit / (density * gravity);
    return filled > COVERED ? fmax(depth, (filled - COVERED) * radius) : depth;
}

static void take_sample(const NbScene *scene, const int64_t *sums, double elapsed, NbNodeWater *water) {
    double weight = (double)sums[NB_NODE_WEIGHT], filled = weight / NB_NODE_UNIT;
    if (filled < LEAST_FILLED) {
        *water = (NbNodeWater){.depth = -CLEAR * scene->space.radius};
        return;
    }
    NbNodeWater now = {.density = nb_sph_keys(scene)->density * (double)sums[NB_NODE_MASS_RATIO] / weight,
                       .is_sampled = true};
    now.depth = depth_of(scene, filled, (double)sums[NB_NODE_HEAD] / weight, now.density);
    for (int axis = 0; axis < 3; axis++) {
        now.velocity[axis] = nb_water_of(scene)->sound_speed * (double)sums[NB_NODE_VELOCITY + axis] / weight;
        if (elapsed > 0 && water->is_sampled != 0)
            now.acceleration[axis] = (now.velocity[axis] - water->velocity[axis]) / elapsed;
    }
    *water = now;
}

static bool is_in_own_solid(const NbLine *line, size_t index, const NbBodies *bodies, double time) {
    double place[3];
    nb_line_node_place(line, index, place);
    for (const NbLineEnd *end = line->ends; end < line->ends + 2; end++) {
        if (end->solid == NB_NO_SOLID) continue;
        const NbSolid *solid = &line->scene->solids[end->solid];
        NbTransform pose = bodies ? nb_bodies_pose(bodies, end->solid, time) : solid->start;
        if ((bodies ? nb_solid_posed_distance(solid, &pose, place) : nb_solid_start_distance(solid, place)) <
            0)
            return true;
    }
    return false;
}

/* A node without water takes the level from its neighbor, which places the surface between them. It stays
 * dry, unless only the solid that it is tied in has kept the water from it. */
static void infer(NbLine *line, size_t index, const NbLineNode *from, const NbBodies *bodies, double time) {
    NbLineNode *node = &line->nodes[index];
    if (node->water.density > 0 || from->water.density == 0) return;
    double rise[3], dry = node->water.depth;
    nb_subtract(node->position, from->position, rise);
    double depth = from->water.depth - nb_dot(rise, line->up);
    node->water = from->water;
    node->water.is_sampled = false;
    node->water.depth = depth <= dry || is_in_own_solid(line, index, bodies, time)
                            ? depth
                            : fmin(dry, -fmax(from->water.depth, line->keys->diameter / 2));
}

void nb_line_immerse(NbLine *line, const int64_t *sums, double elapsed, const NbBodies *bodies, double time) {
    NbLineNode *nodes = line->nodes;
    size_t last = line->segments;
    for (size_t k = 0; k <= last; k++)
        take_sample(line->scene, sums + NB_NODE_SUMS * k, elapsed, &nodes[k].water);
    /* First those beside the water, from whichever side it is on. */
    for (size_t k = 0; k < last; k++) {
        if (nodes[k + 1].water.is_sampled != 0) infer(line, k, &nodes[k + 1], bodies, time);
    }
    for (size_t k = 1; k <= last; k++) infer(line, k, &nodes[k - 1], bodies, time);
    for (size_t k = last; k-- > 0;) infer(line, k, &nodes[k + 1], bodies, time);
}
