#include "solids/lines/loads.h"

/* In spacings. The surface is known no better, and a thinner line would rattle on it. */
#define SURFACE_BLUR 0.25

typedef struct {
    double share, per_depth;
} Wetness;

/* Of the half segments on either side of a node. The slope leads to the middle of the surface, so that a step
 * toward it does not overshoot. */
static Wetness wetness_of(const NbLine *line, const NbLineNode *before, const NbLineNode *node,
                          const NbLineNode *after, double stride) {
    double back = before->water.depth - node->water.depth, on = after->water.depth - node->water.depth;
    double depth = node->water.depth + (back + on) / (before == node || after == node ? 4 : 8);
    double blur = fmax(line->keys->diameter, SURFACE_BLUR * line->scene->scale.spacing);
    double height = fmax((fabs(back) + fabs(on)) / 2, blur), slope = 1 / fmax(height, 2 * fabs(depth));
    return (Wetness){nb_clamp(0.5 + depth / height, 0, 1), fabs(depth) < height / 2 + 2 * stride ? slope : 0};
}

/* Drag is taken along its tangent at the present speed, which is stable for a step of any length. */
static void add_drag(const NbLine *line, const NbLineNode *node, const double tangent[3], double wet_length,
                     double dt, NbNodeLoad *load) {
    const NbLineKeys *keys = line->keys;
    double flow[3], across[3], size = 0.5 * node->water.density * keys->diameter * wet_length;
    nb_subtract(node->water.velocity, node->velocity, flow);
    double along = nb_dot(flow, tangent);
    nb_add_scaled(flow, -along, tangent, across);
    double normal = size * keys->drag * nb_length(across),
           axial = size * M_PI * keys->axial_drag * fabs(along);
    nb_add_scaled(flow, 2, node->velocity, flow);
    nb_add_scaled(load->force, normal, flow, load->force);
    nb_add_scaled(load->force, (axial - normal) * nb_dot(flow, tangent), tangent, load->force);
    nb_stiffen(&load->stiffness, tangent, 2 * axial / dt, 2 * normal / dt);
}

NbNodeLoad nb_node_load(const NbLine *line, size_t index, const double gravity[3], double dt, double stride) {
    const NbLineKeys *keys = line->keys;
    const NbLineNode *node = &line->nodes[index], *before = node - (index > 0),
                     *after = node + (index < line->segments);
    double length = nb_line_segment(line) * (double)(after - before) / 2,
           mass = keys->mass_per_length * length;
    NbNodeLoad load = {0};
    for (int axis = 0; axis < 3; axis++) {
        load.force[axis] = mass * (gravity[axis] + node->velocity[axis] / dt);
        load.stiffness.at[axis][axis] = mass / (dt * dt);
    }
    if (node->water.density == 0) return load;

    Wetness wet = wetness_of(line, before, node, after, stride);
    double whole = node->water.density * M_PI / 4 * keys->diameter * keys->diameter * length;
    if (wet.per_depth > 0)
        nb_stiffen(&load.stiffness, line->up, whole * wet.per_depth * fabs(nb_dot(gravity, line->up)), 0);
    double displaced = wet.share * whole, added = keys->added_mass * displaced, tangent[3], carried[3];
    nb_subtract(after->position, before->position, tangent);
    nb_normalize(tangent);
    nb_add_scaled(node->water.acceleration, 1 / dt, node->velocity, carried);
    nb_add_scaled(carried, -nb_dot(carried, tangent), tangent, carried);
    for (int axis = 0; axis < 3; axis++)
        load.force[axis] +=
            displaced * (node->water.acceleration[axis] - gravity[axis]) + added * carried[axis];
    nb_stiffen(&load.stiffness, tangent, 0, added / (dt * dt));
    add_drag(line, node, tangent, wet.share * length, dt, &load);
    return load;
}
