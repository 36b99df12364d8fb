#include "solids/elastic/storage.h"

#include <stdlib.h>
#include <string.h>

/* To the water, the balls along an edge are this much larger, so that no drop fits between them. */
#define EDGE_GROWTH 1.3

typedef float Row[4];

/* The buffer on its way to the device, and how far the solids before the one in hand have filled it. */
typedef struct {
    NbElasticStorage *storage;
    char *bytes;
    const NbSolid *solid;
    uint32_t index, first_cell, first_node, first_wall, first_disc;
    double radius, unit_volume;
} Draft;

#define PART(type, draft, part) ((type *)(void *)((draft)->bytes + nb_elastic_offset((draft)->storage, part)))

size_t nb_elastic_bytes(const NbElasticStorage *storage, int part) {
    const NbElasticHead *head = &storage->head;
    int dimensions = storage->scene->space.dimensions;
    size_t solids = head->solid_count + 1, cells = head->cell_count, nodes = head->node_count,
           discs = head->disc_count, corners = (size_t)1 << dimensions;
    const size_t bytes[NB_ELASTIC_PARTS] = {
        [NB_ELASTIC_SOLIDS] = solids * sizeof(NbElasticSolid),
        [NB_ELASTIC_TALLIES] = solids * sizeof(NbElasticTally),
        [NB_ELASTIC_WRENCHES] = solids * sizeof(int64_t[NB_LOAD_SUMS]),
        [NB_CELL_NODES] = corners * cells * sizeof(uint32_t),
        [NB_CELL_SCALES] = cells * sizeof(Row),
        [NB_CELL_OWNERS] = cells * sizeof(uint32_t[2]),
        [NB_CELL_CENTROIDS] = cells * sizeof(Row),
        [NB_CELL_SPINS] = cells * sizeof(Row),
        [NB_CELL_LOADS] = cells * sizeof(int64_t[3]),
        [NB_CELL_FORCES] = (corners * cells + 1) * sizeof(Row),
        [NB_NODE_FORCES] = corners * nodes * sizeof(uint32_t),
        [NB_NODE_SOLIDS] = nodes * sizeof(uint32_t),
        [NB_NODE_RESTS] = nodes * sizeof(Row),
        [NB_NODE_PULLS] = nodes * sizeof(Row),
        [NB_NODE_LEADS] = nodes * sizeof(Row),
        [NB_NODE_STATES] = NB_NODE_STATE_ROWS * nodes * sizeof(Row),
        [NB_ELASTIC_POINTS] = (head->wall_count + discs) * sizeof(NbElasticPoint),
        [NB_ELASTIC_DISCS] = discs * sizeof(NbElasticDisc),
        [NB_ELASTIC_CONTACTS] = discs * NB_MOST_CONTACTS(dimensions) * sizeof(NbElasticContact),
        [NB_ELASTIC_LINKS] = corners * discs * sizeof(int32_t[4]),
        [NB_ELASTIC_BUCKETS] = head->bucket_count * sizeof(uint32_t)};
    return bytes[part];
}

/* Gives the size of the buffer. */
static size_t lay_out(NbElasticStorage *storage) {
    const NbScene *scene = storage->scene;
    NbElasticHead *head = &storage->head;
    *head = (NbElasticHead){.solid_count = (uint32_t)scene->solid_count,
                            .bucket_count = 1,
                            .spacing = (float)(scene->scale.spacing / scene->space.radius),
                            .margin = (float)(nb_scene_collision_margin(scene) / scene->space.radius)};
    for (size_t k = 0; k < scene->solid_count; k++) {
        const NbElastic *elastic = scene->solids[k].elastic;
        if (!elastic) continue;
        head->cell_count += (uint32_t)elastic->mesh.cell_count;
        head->node_count += (uint32_t)elastic->mesh.node_count;
        head->wall_count += (uint32_t)elastic->lined_count;
        head->disc_count += (uint32_t)elastic->discs.count;
    }
    while (head->bucket_count < 2 * head->disc_count) head->bucket_count *= 2;
    for (int axis = 0; axis < scene->space.dimensions; axis++)
        head->bins[axis] =
            (uint32_t)(0x1p32 * scene->space.unit[axis] / (2.01 * NB_DISC_REACH * scene->scale.spacing));
    const size_t line = 128;
    size_t bytes = sizeof *head;
    for (int part = 0; part < NB_ELASTIC_PARTS; part++) {
        bytes = (bytes + line - 1) / line * line;
        head->parts[part] = (uint32_t)(bytes / 16);
        bytes += nb_elastic_bytes(storage, part);
    }
    return bytes;
}

size_t nb_elastic_device_bytes(const NbScene *scene) {
    return nb_solids_of(scene)->are_elastic ? lay_out(&(NbElasticStorage){scene}) : 0;
}

/* ---- Solids ---- */

/* The trace of the inverse inertia is at least its largest value. */
static double least_mass_met(const NbSolid *solid, int dimensions) {
    const NbMatrix *inverse = &solid->rigid.inverse_inertia;
    double turning = dimensions == 2 ? inverse->at[2][2] : nb_matrix_trace(inverse);
    return 1 / (1 / solid->rigid.mass + turning * solid->motion.reach * solid->motion.reach);
}

static NbElasticSolid row_of(const Draft *draft, size_t first_id) {
    const NbScene *scene = draft->storage->scene;
    const NbSolid *solid = draft->solid;
    NbElasticSolid row = {.friction = (float)solid->keys->friction};
    if (solid->motion.is_free)
        row.free_mass = (float)(least_mass_met(solid, scene->space.dimensions) / draft->unit_volume);
    if (!solid->elastic) return row;
    const NbMaterial *material = &solid->elastic->material;
    const NbTransform *frame = &solid->elastic->mesh.lattice.frame;
    double area = draft->radius * draft->radius;
    for (int k = 0; k < 9; k++) row.rotation[k / 3][k % 3] = (float)frame->rotation[k / 3][k % 3];
    for (int axis = 0; axis < 3; axis++)
        row.origin[axis] = nb_space_to_fixed(&scene->space, axis, frame->to[axis]);
    row.density = (float)material->density;
    row.shear = (float)(material->shear / area);
    row.lame = (float)(material->lame / area);
    row.plate = (float)(2 * material->shear / (1 - material->poisson) / area);
    row.poisson = (float)material->poisson;
    row.density_ratio = (float)(material->density / nb_solids_of(scene)->top_density);
    row.is_elastic = true;
    row.point_offset = draft->first_wall - (uint32_t)first_id;
    return row;
}

/* ---- Cells and nodes ---- */

/* From a vector in the domain to one in radii, along the lattice's axes. */
static void turn_in(const Draft *draft, const double vector[3], double own[3]) {
    nb_lattice_turn_in(&draft->solid->elastic->mesh.lattice, vector, own);
    for (int axis = 0; axis < 3; axis++) own[axis] /= draft->radius;
}

static void store_rest(const Draft *draft, const double position[3], float rest[3]) {
    double arm[3], own[3];
    nb_subtract(position, draft->solid->elastic->mesh.lattice.frame.to, arm);
    turn_in(draft, arm, own);
    for (int axis = 0; axis < 3; axis++) rest[axis] = (float)own[axis];
}

static void store_with_residue(const Draft *draft, const double vector[3], Row value, Row residue) {
    double own[3];
    turn_in(draft, vector, own);
    for (int axis = 0; axis < 3; axis++) {
        value[axis] = (float)own[axis];
        residue[axis] = (float)(own[axis] - value[axis]);
    }
}

static void add_node(const Draft *draft, size_t own, const NbNodeState *start) {
    const NbElastic *elastic = draft->solid->elastic;
    const NbNode *node = &elastic->mesh.nodes[own];
    const NbElasticHead *head = &draft->storage->head;
    size_t index = draft->first_node + own, count = head->node_count,
           corners = (size_t)nb_corner_count(&elastic->mesh);
    float *rest = PART(Row, draft, NB_NODE_RESTS)[index];
    store_rest(draft, node->rest, rest);
    rest[3] = node->is_held ? 0 : (float)(draft->unit_volume / (node->volume * elastic->material.density));
    PART(uint32_t, draft, NB_NODE_SOLIDS)[index] = draft->index;
    for (size_t corner = 0; corner < corners; corner++)
        PART(uint32_t, draft, NB_NODE_FORCES)[corner * count + index] = (uint32_t)corners * head->cell_count;
    Row *states = PART(Row, draft, NB_NODE_STATES) + index;
    store_with_residue(draft, start->displacement, states[NB_DISPLACEMENTS * count],
                       states[NB_DISPLACEMENT_RESIDUES * count]);
    store_with_residue(draft, start->velocity, states[NB_VELOCITIES * count],
                       states[NB_VELOCITY_RESIDUES * count]);
}

static void add_cell(const Draft *draft, size_t own) {
    const NbCellMesh *mesh = &draft->solid->elastic->mesh;
    const NbMeshCell *cell = &mesh->cells[own];
    const NbElasticHead *head = &draft->storage->head;
    size_t index = draft->first_cell + own;
    float *scale = PART(Row, draft, NB_CELL_SCALES)[index];
    for (int axis = 0; axis < mesh->lattice.dimensions; axis++)
        scale[axis] = (float)(2 * draft->radius / nb_lattice_pitch(&mesh->lattice, cell->site, axis));
    scale[3] = (float)(nb_cell_volume(mesh, cell) / draft->unit_volume);
    memcpy(PART(Row, draft, NB_CELL_CENTROIDS)[index], cell->centroid, sizeof cell->centroid);
    PART(uint32_t, draft, NB_CELL_OWNERS)[2 * index] = draft->index;
    PART(uint32_t, draft, NB_CELL_OWNERS)[2 * index + 1] = NB_NO_DISC;
    for (size_t corner = 0; corner < (size_t)nb_corner_count(mesh); corner++) {
        uint32_t node = draft->first_node + cell->nodes[corner];
        size_t place = corner * head->cell_count + index;
        PART(uint32_t, draft, NB_CELL_NODES)[place] = node;
        PART(uint32_t, draft, NB_NODE_FORCES)[corner * head->node_count + node] = (uint32_t)place;
    }
}

/* ---- Points ---- */

static void add_point(const Draft *draft, size_t index, NbMaterialPoint own) {
    NbElasticPoint *point = PART(NbElasticPoint, draft, NB_ELASTIC_POINTS) + index;
    *point = (NbElasticPoint){.cell = draft->first_cell + own.cell, .solid = draft->index};
    double position[3];
    nb_rest_position(&draft->solid->elastic->mesh, own, position);
    store_rest(draft, position, point->rest);
    for (int axis = 0; axis < 3; axis++) point->in_cell[axis] = (float)own.in_cell[axis];
}

/* That of its cell, or less if it is near a corner. */
static double mass_at(const NbElastic *elastic, NbMaterialPoint point) {
    const NbCellMesh *mesh = &elastic->mesh;
    double squares = 0;
    for (int corner = 0; corner < nb_corner_count(mesh); corner++)
        squares += pow(nb_corner_weight(mesh, point.in_cell, corner), 2);
    return elastic->material.density * nb_cell_volume(mesh, &mesh->cells[point.cell]) /
           (nb_corner_count(mesh) * squares);
}

static void add_disc(const Draft *draft, size_t own) {
    const NbElastic *elastic = draft->solid->elastic;
    const NbDisc *disc = &elastic->discs.items[own];
    size_t index = draft->first_disc + own;
    double normal[3];
    nb_lattice_turn_in(&elastic->mesh.lattice, disc->normal, normal);
    PART(NbElasticDisc, draft, NB_ELASTIC_DISCS)
    [index] = (NbElasticDisc){
        .rest_normal = {(float)normal[0], (float)normal[1], (float)normal[2]},
        .radius = (float)((disc->spread > 0 ? 1 : EDGE_GROWTH) * disc->radius / draft->radius),
        .spread = (float)(disc->spread / draft->radius),
        .contact_radius = (float)(disc->contact_radius / draft->radius),
        .mass = (float)(mass_at(elastic, disc->center) / draft->unit_volume),
        .slides = disc->slides};
    add_point(draft, draft->storage->head.wall_count + index, disc->center);
    PART(uint32_t, draft, NB_CELL_OWNERS)
    [2 * ((size_t)draft->first_cell + disc->center.cell) + 1] = (uint32_t)index;
}

static void add_elastic(Draft *draft, const NbNodeState *starts) {
    const NbElastic *elastic = draft->solid->elastic;
    const NbCellMesh *mesh = &elastic->mesh;
    for (size_t k = 0; k < mesh->node_count; k++) add_node(draft, k, &starts[draft->first_node + k]);
    for (size_t k = 0; k < mesh->cell_count; k++) add_cell(draft, k);
    for (size_t k = 0; k < elastic->lined_count; k++)
        add_point(draft, draft->first_wall + k, nb_cell_centroid(mesh, elastic->lined[k]));
    for (size_t k = 0; k < elastic->discs.count; k++) add_disc(draft, k);
    draft->first_cell += (uint32_t)mesh->cell_count;
    draft->first_node += (uint32_t)mesh->node_count;
    draft->first_wall += (uint32_t)elastic->lined_count;
    draft->first_disc += (uint32_t)elastic->discs.count;
}

static void fill(Draft *draft, const NbNodeState *starts) {
    NbElasticStorage *storage = draft->storage;
    const NbScene *scene = storage->scene;
    memcpy(draft->bytes, &storage->head, sizeof storage->head);
    for (size_t id = 0; draft->index < scene->solid_count; id += scene->solids[draft->index++].wall_count) {
        draft->solid = &scene->solids[draft->index];
        storage->solids[draft->index] = row_of(draft, id);
        storage->first_nodes[draft->index] = draft->first_node;
        if (draft->solid->elastic) add_elastic(draft, starts);
    }
    storage->solids[scene->solid_count].friction = NAN;
    memcpy(PART(char, draft, NB_ELASTIC_SOLIDS), storage->solids,
           nb_elastic_bytes(storage, NB_ELASTIC_SOLIDS));
}

NbStatus nb_elastic_storage_create(NbElasticStorage *storage, const NbScene *scene, const NbNodeState *starts,
                                   NbGpu *gpu, NbArena *arena, NbError *error) {
    *storage = (NbElasticStorage){
        scene, .solids = nb_arena_allocate(arena, scene->solid_count + 1, sizeof *storage->solids),
        .first_nodes = nb_arena_allocate(arena, scene->solid_count, sizeof *storage->first_nodes)};
    if (!storage->solids || !storage->first_nodes) return nb_fail_memory(error);
    size_t bytes = lay_out(storage);
    Draft draft = {storage, calloc(bytes, 1), .radius = scene->space.radius,
                   .unit_volume = pow(scene->space.radius, scene->space.dimensions)};
    if (draft.bytes) fill(&draft, starts);
    NbStatus status = nb_buffer_create_from(gpu, draft.bytes, bytes, &storage->buffer, error);
    free(draft.bytes);
    return status;
}

/* ---- Reading and writing ---- */

NbStatus nb_elastic_read(const NbElasticStorage *storage, int part, void *data, NbError *error) {
    return nb_buffer_read(storage->buffer, nb_elastic_offset(storage, part), nb_elastic_bytes(storage, part),
                          data, error);
}

NbStatus nb_elastic_write(const NbElasticStorage *storage, int part, const void *data, NbError *error) {
    return nb_buffer_write(storage->buffer, nb_elastic_offset(storage, part), nb_elastic_bytes(storage, part),
                           data, error);
}

static void turn_out(const NbScene *scene, const NbLattice *lattice, const Row value, const Row residue,
                     double vector[3]) {
    double own[3];
    for (int axis = 0; axis < 3; axis++)
        own[axis] = scene->space.radius * ((double)value[axis] + residue[axis]);
    nb_lattice_turn_out(lattice, own, vector);
}

NbStatus nb_elastic_read_nodes(const NbElasticStorage *storage, NbNodeState *nodes, NbError *error) {
    const NbScene *scene = storage->scene;
    size_t count = storage->head.node_count;
    Row *rows = malloc(nb_elastic_bytes(storage, NB_NODE_STATES));
    if (!rows) return nb_fail_memory(error);
    NbStatus status = nb_elastic_read(storage, NB_NODE_STATES, rows, error);
    for (size_t solid = 0, k = 0; status == NB_OK && solid < scene->solid_count; solid++) {
        const NbElastic *elastic = scene->solids[solid].elastic;
        for (; elastic && k < storage->first_nodes[solid] + elastic->mesh.node_count; k++) {
            turn_out(scene, &elastic->mesh.lattice, rows[NB_DISPLACEMENTS * count + k],
                     rows[NB_DISPLACEMENT_RESIDUES * count + k], nodes[k].displacement);
            turn_out(scene, &elastic->mesh.lattice, rows[NB_VELOCITIES * count + k],
                     rows[NB_VELOCITY_RESIDUES * count + k], nodes[k].velocity);
        }
    }
    free(rows);
    return status;
}
