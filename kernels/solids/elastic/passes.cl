/* A step of the elastic solids, as passes over their cells, nodes and discs. No item of a pass reads what
 * another writes, and a node adds up its cells' forces in a fixed order, so the bits repeat. */
#include "solids/elastic/cells.cl"
#include "solids/elastic/contacts.cl"

INLINE global float4 *node_rows(const Elastic *elastic, int part) {
    return ELASTIC_PART(float4, elastic, part);
}

INLINE uint force_index(const Elastic *elastic, uint node, int corner) {
    return ELASTIC_PART(uint, elastic, NB_NODE_FORCES)[corner * elastic->head.node_count + node];
}

/* The cells see the nodes where they will be in the middle of the substep, and then a little later still,
 * which gives the stress a viscous part. */
INLINE float lead_time(const NbElasticStep *step) {
    return 0.5f * step->substep + step->damping;
}

/* ---- Beginning ---- */

INLINE float3 load_on_node(const Elastic *elastic, uint node) {
    float3 total = 0.0f;
    for (int corner = 0; corner < CORNERS; corner++) {
        uint cell = force_index(elastic, node, corner) - corner * elastic->head.cell_count;
        if (cell >= elastic->head.cell_count) continue;
        total += corner_weight(ELASTIC_PART(float4, elastic, NB_CELL_CENTROIDS)[cell].xyz, corner) *
                 convert_float3(vload3(cell, ELASTIC_PART(long, elastic, NB_CELL_LOADS)));
    }
    return total;
}

INLINE void begin_node(const Elastic *elastic, const NbElasticStep *step, uint node) {
    const global NbElasticSolid *solid =
        ELASTIC_SOLID(elastic, ELASTIC_PART(uint, elastic, NB_NODE_SOLIDS)[node]);
    global float4 *velocity = &NODE_STATES(elastic, NB_VELOCITIES)[node];
    float4 rest = node_rows(elastic, NB_NODE_RESTS)[node], pull;
    if (rest.w == 0.0f || solid->is_gone) {
        *velocity = (float4)(field_at(&solid->velocity, rest.xyz), 0.0f);
        NODE_STATES(elastic, NB_VELOCITY_RESIDUES)[node] = 0.0f;
        pull = (float4)(field_at(&solid->acceleration, rest.xyz), 0.0f);
    } else {
        float3 outside = FLOAT3(step->gravity) + rest.w * step->load_unit * load_on_node(elastic, node);
        pull = (float4)(times_transposed(solid->rotation, outside), rest.w);
    }
    node_rows(elastic, NB_NODE_PULLS)[node] = pull;
    node_rows(elastic, NB_NODE_LEADS)[node] =
        NODE_STATES(elastic, NB_DISPLACEMENT_RESIDUES)[node] + lead_time(step) * *velocity;
}

/* ---- Substeps: half a drift, a kick, and half a drift ---- */

INLINE void stress_cell(const Elastic *elastic, const NbElasticStep *step, uint cell, bool is_first) {
    uint2 owners = ELASTIC_PART(uint2, elastic, NB_CELL_OWNERS)[cell];
    float3 forces[CORNERS];
    find_corner_forces(elastic, ELASTIC_SOLID(elastic, owners.x), cell, step->damping, forces);
    if (owners.y != NB_NO_DISC) add_contact_forces(elastic, step, owners.y, is_first, forces);
    global float4 *stored = ELASTIC_PART(float4, elastic, NB_CELL_FORCES) + cell;
    uint count = elastic->head.cell_count;
    FOR_CORNERS (corner) stored[corner * count] = (float4)(forces[corner], 0.0f);
}

/* Kahan's sum. A substep of steel changes a value by less than its last digit. */
INLINE void add_with_residue(float4 *value, float4 *residue, float4 change) {
    float4 small = *residue + change, sum = *value + small;
    *residue = small - (sum - *value);
    *value = sum;
}

INLINE void move_node(const Elastic *elastic, const NbElasticStep *step, uint node) {
    global float4 *states = NODE_STATES(elastic, 0) + node, *lead = node_rows(elastic, NB_NODE_LEADS) + node;
    size_t count = elastic->head.node_count;
    float4 force = 0.0f, pull = node_rows(elastic, NB_NODE_PULLS)[node], state[NB_NODE_STATE_ROWS];
    FOR_CORNERS (corner)
        force += ELASTIC_PART(float4, elastic, NB_CELL_FORCES)[force_index(elastic, node, corner)];
#pragma unroll
    for (int row = 0; row < NB_NODE_STATE_ROWS; row++) state[row] = states[row * count];
    float4 kick = step->substep * ((float4)(pull.xyz, 0.0f) + pull.w * force);
    add_with_residue(&state[NB_DISPLACEMENTS], &state[NB_DISPLACEMENT_RESIDUES],
                     step->substep * (state[NB_VELOCITIES] + 0.5f * kick));
    add_with_residue(&state[NB_VELOCITIES], &state[NB_VELOCITY_RESIDUES], kick);
#pragma unroll
    for (int row = 0; row < NB_NODE_STATE_ROWS; row++) states[row * count] = state[row];
    *lead = state[NB_DISPLACEMENT_RESIDUES] + lead_time(step) * state[NB_VELOCITIES];
}

/* ---- Finishing ---- */

INLINE void clear_item(const Elastic *elastic, uint item) {
    if (item < elastic->head.bucket_count) ELASTIC_PART(uint, elastic, NB_ELASTIC_BUCKETS)[item] = 0;
    if (item < elastic->head.cell_count) vstore3((long3)0, item, ELASTIC_PART(long, elastic, NB_CELL_LOADS));
    if (item >= elastic->head.solid_count) return;
    *ELASTIC_TALLY(elastic, item) = (NbElasticTally){0};
    for (int k = 0; k < NB_LOAD_SUMS; k++)
        ELASTIC_PART(long, elastic, NB_ELASTIC_WRENCHES)[NB_LOAD_SUMS * item + k] = 0;
}

/* NaN counts as the largest. Few values raise a maximum, and NVIDIA's cards allow a look at it first. */
INLINE void tally_most(volatile global uint *most, float value) {
    if (!NVIDIA || as_uint(value) > *most) atomic_max(most, as_uint(value));
}

INLINE void review_cell(const Elastic *elastic, uint cell) {
    uint solid = ELASTIC_PART(uint2, elastic, NB_CELL_OWNERS)[cell].x;
    float4 scale = ELASTIC_PART(float4, elastic, NB_CELL_SCALES)[cell];
    Deformation d = deformation_now(elastic, cell);
    ELASTIC_PART(float4, elastic, NB_CELL_SPINS)
    [cell] = (float4)(cell_spin(elastic, cell, &d, scale.xyz), 0.0f);
    global NbElasticTally *tally = ELASTIC_TALLY(elastic, solid);
    tally_most(&tally->frequency_squared, frequency_squared(ELASTIC_SOLID(elastic, solid), &d, scale.xyz));
    bool is_mostly_solid = scale.w * scale.x * scale.y * (DIMENSIONS == 3 ? scale.z : 1.0f) > 0.5f * CORNERS;
    if (is_mostly_solid && d.swelling < 0.0f) tally_most(&tally->crush, -d.swelling);
}

INLINE bool is_in_domain(const NbDeviceSpace *space, long3 position) {
    long3 slack = LONG3(space->slack) + convert_long3(FLOAT3(space->units_per_radius));
    long3 removes = (long3)(space->boundary[0], space->boundary[1], space->boundary[2]) == NB_REMOVE;
    return !any(removes & (position<-slack | position> LONG3(space->size) + slack));
}

INLINE long3 move_point(const Elastic *elastic, const NbDeviceSpace *space, global NbElasticPoint *point) {
    const global NbElasticSolid *solid = ELASTIC_SOLID(elastic, point->solid);
    float3 units = FLOAT3(space->units_per_radius),
           velocity = point_velocity(elastic, point) / space->radii_per_length,
           displacement = interpolate(elastic, NODE_STATES(elastic, NB_DISPLACEMENTS), point->cell,
                                      FLOAT3(point->in_cell));
    long3 position =
        (LONG3(solid->origin) + convert_long3(times(solid->rotation, FLOAT3(point->rest)) * units) +
         convert_long3(times(solid->rotation, displacement) * units)) &
        LONG3(space->wrap);
    float3 move = arm_from(space, LONG3(point->position), position);
    vstore3(position, 0, point->position);
    store3(point->arm, times(solid->rotation, FLOAT3(point->rest) + displacement));
    store3(point->move, move);
    store3(point->velocity, velocity);
    global NbElasticTally *tally = ELASTIC_TALLY(elastic, point->solid);
    tally_most(&tally->move, length(move));
    tally_most(&tally->speed, length(velocity));
    if (is_in_domain(space, position)) tally_most(&tally->stays, 1.0f);
    return position;
}

INLINE void move_disc(const Elastic *elastic, const NbDeviceSpace *space, uint index) {
    global NbElasticDisc *disc = ELASTIC_DISC(elastic, index);
    global NbElasticPoint *point = DISC_POINT(elastic, index);
    list_disc(elastic, space, index, move_point(elastic, space, point));
    store3(disc->normal, normalize(area_in_cell(elastic, point, FLOAT3(disc->rest_normal))));
}

/* ---- Kernels ---- */

/* A cell has at most one wall particle and one disc. */
INLINE void take_item(const Elastic *elastic, const NbDeviceSpace *space, Walls walls,
                      const NbElasticStep *step, int pass, uint item) {
    if (pass == NB_PASS_BEGIN) {
        begin_node(elastic, step, item);
        if (item < elastic->head.disc_count) find_contacts(elastic, space, walls, step, item);
    } else if (pass == NB_PASS_CLEAR) {
        clear_item(elastic, item);
    } else {
        review_cell(elastic, item);
        if (item < elastic->head.wall_count) move_point(elastic, space, ELASTIC_POINT(elastic, item));
        if (item >= elastic->head.disc_count) return;
        if (SOLIDS_ARE_FREE) push_free_solids(elastic, space, walls, step, item);
        move_disc(elastic, space, item);
    }
}

GROUP_KERNEL void elastic_pass(NbRange range, NbDeviceSpace space, NbElasticStep elastic_step, uint pass,
                               global NbElasticHead *elastic, NbDeviceSolids solids,
                               const global NbCollider *restrict colliders, const global uint *restrict slabs,
                               const global NbColliderNode *restrict nodes,
                               const global float *restrict corners, const global NbPose *restrict poses) {
    Walls walls = {colliders, slabs, nodes, corners, poses, 0, solids.collider_count};
    const Elastic all = open_elastic(elastic);
    FOR_MY_PARTICLES (item, range) take_item(&all, &space, walls, &elastic_step, pass, item);
}

GROUP_KERNEL void elastic_cells(NbRange range, NbElasticStep elastic_step, uint is_first,
                                global NbElasticHead *elastic) {
    const Elastic all = open_elastic(elastic);
    FOR_MY_PARTICLES (cell, range) stress_cell(&all, &elastic_step, cell, is_first);
}

GROUP_KERNEL void elastic_nodes(NbRange range, NbElasticStep elastic_step, global NbElasticHead *elastic) {
    const Elastic all = open_elastic(elastic);
    FOR_MY_PARTICLES (node, range) move_node(&all, &elastic_step, node);
}

/* All the substeps of a small mesh, by one work-group. */
#define ELASTIC_GROUP NB_ELASTIC_GROUP(GROUP_SIZE, RECENT_NVIDIA)
kernel __attribute__((reqd_work_group_size(ELASTIC_GROUP, 1, 1))) void
elastic_substeps(NbElasticStep elastic_step, global NbElasticHead *elastic) {
    const Elastic all = open_elastic(elastic);
    for (uint substep = 0; substep < elastic_step.substeps; substep++) {
        for (uint cell = get_local_id(0); cell < all.head.cell_count; cell += ELASTIC_GROUP)
            stress_cell(&all, &elastic_step, cell, substep == 0);
        if (ELASTIC_GROUP > 1) barrier(CLK_GLOBAL_MEM_FENCE);
        for (uint node = get_local_id(0); node < all.head.node_count; node += ELASTIC_GROUP)
            move_node(&all, &elastic_step, node);
        if (ELASTIC_GROUP > 1) barrier(CLK_GLOBAL_MEM_FENCE);
    }
}
