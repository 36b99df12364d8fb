/* From rectangles to triangles that share their edges, and the files of those. */
#include "geometry/terrain/faces.h"

#include "base/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const uint8_t colors[][3] = {
    [NB_GRASS] = {96, 156, 64}, [NB_DIRT] = {134, 96, 60}, [NB_STONE] = {140, 140, 146}};

typedef struct {
    uint16_t at[3];
} Vertex;

typedef struct {
    const NbVoxels *voxels;
    NbFaces faces;
    uint64_t *is_vertex; /* a bit for each corner of a voxel */
    uint32_t *earlier;   /* for each word of those, the vertices before it */
    size_t words;
    uint64_t vertices, triangles;
    Vertex *paths[2]; /* round either side of the rectangle in hand */
} Mesh;

typedef void (*Emit)(const Mesh *mesh, const NbFace *face, const Vertex corners[3], void *target);

static size_t place_of(const Mesh *mesh, Vertex vertex) {
    const size_t *size = mesh->voxels->size;
    return (vertex.at[2] * (size[1] + 1) + vertex.at[1]) * (size[0] + 1) + vertex.at[0];
}

static Vertex corner_of(const NbFace *face, int number) {
    Vertex vertex = {{face->corner[0], face->corner[1], face->corner[2]}};
    for (int side = 0; side < 2; side++) {
        if (number >> side & 1) vertex.at[(face->axis + 1 + side) % 3] += face->sides[side];
    }
    return vertex;
}

/* The vertices from the low corner to the high one, along one side first and then the other. The low one is
 * left out. */
static size_t walk(const Mesh *mesh, const NbFace *face, int first_side, Vertex *path) {
    Vertex vertex = corner_of(face, 0);
    size_t count = 0;
    for (int leg = 0; leg < 2; leg++) {
        int side = first_side ^ leg;
        for (int step = 0; step < face->sides[side]; step++) {
            vertex.at[(face->axis + 1 + side) % 3]++;
            size_t place = place_of(mesh, vertex);
            if (mesh->is_vertex[place / 64] >> place % 64 & 1) path[count++] = vertex;
        }
    }
    return count;
}

static int way_of(Vertex vertex) {
    return vertex.at[0] + vertex.at[1] + vertex.at[2];
}

/* Zips the two paths together. They meet only at their ends, so no triangle is flat. */
static void triangulate(const Mesh *mesh, const NbFace *face, Emit emit, void *target) {
    const Vertex *right = mesh->paths[0], *left = mesh->paths[1];
    const Vertex *last_right = right + walk(mesh, face, !face->faces_up, mesh->paths[0]) - 2,
                 *last_left = left + walk(mesh, face, face->faces_up, mesh->paths[1]) - 2;
    emit(mesh, face, (Vertex[]){corner_of(face, 0), *right, *left}, target);
    while (right < last_right || left < last_left) {
        bool takes_right = left == last_left || (right < last_right && way_of(right[1]) < way_of(left[1]));
        emit(mesh, face, (Vertex[]){*right, takes_right ? right[1] : left[1], *left}, target);
        right += takes_right;
        left += !takes_right;
    }
    emit(mesh, face, (Vertex[]){*right, right[1], *left}, target);
}

static void triangulate_all(const Mesh *mesh, Emit emit, void *target) {
    for (size_t k = 0; k < mesh->faces.count; k++) triangulate(mesh, &mesh->faces.items[k], emit, target);
}

static void count_triangle(const Mesh *mesh, const NbFace *face, const Vertex corners[3], void *count) {
    (void)mesh, (void)face, (void)corners;
    ++*(uint64_t *)count;
}

static NbStatus find_vertices(Mesh *mesh, NbArena *arena, NbError *error) {
    const size_t *size = mesh->voxels->size;
    mesh->words = (size[0] + 1) * (size[1] + 1) * (size[2] + 1) / 64 + 1;
    mesh->is_vertex = nb_arena_allocate(arena, mesh->words, sizeof *mesh->is_vertex);
    mesh->earlier = nb_arena_allocate(arena, mesh->words, sizeof *mesh->earlier);
    for (int k = 0; k < 2; k++)
        mesh->paths[k] = nb_arena_allocate(arena, size[0] + size[1] + size[2], sizeof(Vertex));
    if (!mesh->is_vertex || !mesh->earlier || !mesh->paths[0] || !mesh->paths[1])
        return nb_fail_memory(error);
    for (size_t k = 0; k < 4 * mesh->faces.count; k++) {
        size_t place = place_of(mesh, corner_of(&mesh->faces.items[k / 4], (int)(k % 4)));
        mesh->is_vertex[place / 64] |= (uint64_t)1 << place % 64;
    }
    for (size_t word = 0; word < mesh->words; word++) {
        mesh->earlier[word] = (uint32_t)mesh->vertices;
        mesh->vertices += (uint64_t)__builtin_popcountll(mesh->is_vertex[word]);
    }
    triangulate_all(mesh, count_triangle, &mesh->triangles);
    if (mesh->triangles <= INT32_MAX) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "the surface has %" PRIu64 " triangles, too many for a mesh file; set meshes to []",
                   mesh->triangles);
}

/* ---- Both formats are little-endian ---- */

static uint8_t *put_word(uint8_t *at, uint32_t word) {
    for (int k = 0; k < 4; k++) *at++ = (uint8_t)(word >> 8 * k);
    return at;
}

static uint8_t *put_float(uint8_t *at, double value) {
    float single = (float)value;
    uint32_t bits = 0;
    memcpy(&bits, &single, sizeof bits);
    return put_word(at, bits);
}

static uint8_t *put_vertex(uint8_t *at, const Mesh *mesh, Vertex vertex) {
    for (int axis = 0; axis < 3; axis++) at = put_float(at, vertex.at[axis] * mesh->voxels->voxel);
    return at;
}

static void put_facet(const Mesh *mesh, const NbFace *face, const Vertex corners[3], void *file) {
    uint8_t record[50] = {0}, *at = record;
    for (int axis = 0; axis < 3; axis++) at = put_float(at, axis != face->axis ? 0 : face->faces_up ? 1 : -1);
    for (int k = 0; k < 3; k++) at = put_vertex(at, mesh, corners[k]);
    fwrite(record, sizeof record, 1, file);
}

static void put_stl(FILE *file, const void *content) {
    const Mesh *mesh = content;
    uint8_t header[84] = NB_STL_MARK;
    put_word(header + 80, (uint32_t)mesh->triangles);
    fwrite(header, sizeof header, 1, file);
    triangulate_all(mesh, put_facet, file);
}

static void put_ply_face(const Mesh *mesh, const NbFace *face, const Vertex corners[3], void *file) {
    uint8_t record[17] = {3}, *at = record + 1;
    for (int k = 0; k < 3; k++) {
        size_t place = place_of(mesh, corners[k]);
        uint64_t lower = mesh->is_vertex[place / 64] & (((uint64_t)1 << place % 64) - 1);
        at = put_word(at, mesh->earlier[place / 64] + (uint32_t)__builtin_popcountll(lower));
    }
    memcpy(at, colors[face->material], 3);
    at[3] = face->material;
    fwrite(record, sizeof record, 1, file);
}

static void put_ply(FILE *file, const void *content) {
    const Mesh *mesh = content;
    fprintf(file,
            "ply\nformat binary_little_endian 1.0\n" NB_PLY_MARK "\n"
            "element vertex %" PRIu64 "\nproperty float x\nproperty float y\nproperty float z\n"
            "element face %" PRIu64 "\nproperty list uchar int vertex_indices\n"
            "property uchar red\nproperty uchar green\nproperty uchar blue\nproperty uchar "
            "material\nend_header\n",
            mesh->vertices, mesh->triangles);
    size_t wide = mesh->voxels->size[0] + 1, deep = mesh->voxels->size[1] + 1;
    for (size_t word = 0; word < mesh->words; word++) {
        for (uint64_t bits = mesh->is_vertex[word]; bits; bits &= bits - 1) {
            size_t place = 64 * word + (size_t)__builtin_ctzll(bits);
            uint8_t record[12];
            put_vertex(record, mesh,
                       (Vertex){{(uint16_t)(place % wide), (uint16_t)(place / wide % deep),
                                 (uint16_t)(place / wide / deep)}});
            fwrite(record, sizeof record, 1, file);
        }
    }
    triangulate_all(mesh, put_ply_face, file);
}

NbStatus nb_faces_write(const NbVoxels *voxels, unsigned format, const char *path, uint64_t *triangles,
                        NbError *error) {
    Mesh mesh = {voxels};
    NbArena arena = {0};
    NbStatus status = nb_faces_find(&mesh.faces, voxels, format == NB_MESH_PLY, error);
    if (status == NB_OK) status = find_vertices(&mesh, &arena, error);
    if (status == NB_OK)
        status = nb_write_file(path, format == NB_MESH_PLY ? put_ply : put_stl, &mesh, error);
    *triangles = mesh.triangles;
    free(mesh.faces.items);
    nb_arena_free(&arena);
    return status;
}
