#include "solids/lines/loads.h"

/* In spacings. The surface is known no better, and a thinner line would rattle on it. */
#define SURFACE_BLUR 0.1

/* Of a step over the last. The formula is stable up to 2.41. */
#define MOST_GROWTH 2.1

NbDifference nb_difference(double dt, double last_dt) {
    if (dt > MOST_GROWTH * last_dt) return (NbDifference){dt, 0, dt};
    double growth = dt / last_dt;
    return (NbDifference){dt, growth * growth / (1 + 2 * growth), dt * (1 + growth) / (1 + 2 * growth)};
}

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

NbNodeLoad nb_node_load(const NbLine *line, size_t index, const double gravity[3], NbDifference rule,
                        double stride) {
    const NbLineKeys *keys = line->keys;
    const NbLineNode *node = &line->nodes[index], *before = node - (index > 0),
                     *after = node + (index < line->segments);
    double length = nb_line_segment(line) * (double)(after - before) / 2,
           mass = keys->mass_per_length * length;
    double rate = 1 / rule.span, braking[3]; /* the deceleration that would keep it where it is */
    NbNodeLoad load = {0};
    for (int axis = 0; axis < 3; axis++) {
        braking[axis] = rate * (node->velocity[axis] +
                                rule.carry * (node->last_gain[axis] + rate * node->last_move[axis]));
        load.force[axis] = mass * (gravity[axis] + braking[axis]);
        load.stiffness.at[axis][axis] = mass * rate * rate;
    }
    if (node->water.density == 0) return load;

    Wetness wet = wetness_of(line, before, node, after, stride);
    double whole = node->water.density * M_PI / 4 * keys->diameter * keys->diameter * length;
    if (wet.per_depth > 0)
        nb_stiffen(&load.stiffness, line->up, whole * wet.per_depth * fabs(nb_dot(gravity, line->up)), 0);
    double displaced = wet.share * whole, added = keys->added_mass * displaced, tangent[3], carried[3];
    nb_subtract(after->position, before->position, tangent);
    nb_normalize(tangent);
    nb_add_scaled(node->water.acceleration, 1, braking, carried);
    nb_add_scaled(carried, -nb_dot(carried, tangent), tangent, carried);
    for (int axis = 0; axis < 3; axis++)
        load.force[axis] +=
            displaced * (node->water.acceleration[axis] - gravity[axis]) + added * carried[axis];
    nb_stiffen(&load.stiffness, tangent, 0, added * rate * rate);
    add_drag(line, node, tangent, wet.share * length, rule.dt, &load);
    return load;
}
