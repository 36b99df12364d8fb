/* The shape "terrain". */
#include "geometry/ground.h"

#include "geometry/terrain/faces.h"
#include "geometry/terrain/pyramid.h"
#include "io/hdf5/h5.h"

#include <stdlib.h>

typedef struct {
    NbShapeKeys common;
    const char *file;
    NbTerrainKeys terrain;
} Keys;

typedef struct {
    NbVoxels voxels;
    NbPyramid pyramid;
} Ground;

static const NbKey keys[] = {
    {NB_KEY(Keys, file, PATH), .help = "a terrain.hdf, or a terrain's JSON file; or else give its keys here"},
    NB_TERRAIN_KEYS(Keys),
    NB_SHAPE_KEYS,
    {0}};

static NbStatus generate(NbVoxels *voxels, const NbTerrainKeys *resolved, const NbBuildContext *build,
                         NbError *error) {
    return nb_voxels_generate(voxels, resolved, build->device, &(double){0}, &(NbShortText){""}, error);
}

static NbStatus read_file(NbVoxels *voxels, const char *path, const NbBuildContext *build, NbError *error) {
    if (nb_h5_has_signature(path)) return nb_voxels_read(voxels, path, error);
    NbTerrainFile file;
    NbStatus status = nb_terrain_file_load(&(NbScenarioSource){path}, &file, build->arena, error);
    if (status == NB_BAD_INPUT)
        nb_error_append(error, "\n  A terrain's file is a terrain.hdf, or the JSON that makes one");
    return status == NB_OK ? generate(voxels, &file.terrain, build, error) : status;
}

static NbStatus find_voxels(NbVoxels *voxels, Keys *given, const NbBuildContext *build, NbError *error) {
    if (given->file && nb_terrain_is_described(&given->terrain))
        return nb_fail(error, NB_BAD_INPUT,
                       "file has the whole terrain, so remove size, seed, relief, soil and caves");
    if (!given->file) NB_TRY(nb_terrain_resolve(&given->terrain, error));
    NbStatus status = given->file ? read_file(voxels, given->file, build, error)
                                  : generate(voxels, &given->terrain, build, error);
    if (status != NB_OK)
        nb_error_prefix(error, given->file ? "file" : "type is terrain, which is made on a device");
    if (!isnan(given->terrain.voxel)) voxels->voxel = given->terrain.voxel;
    return status;
}

static NbStatus prepare(NbBody *body, const NbBuildContext *build, NbError *error) {
    NB_TRY(nb_ground_require_3d(body, error));
    Ground *ground = body->ground = nb_arena_allocate(build->arena, 1, sizeof *ground);
    if (!ground) return nb_fail_memory(error);
    NbStatus status = find_voxels(&ground->voxels, (Keys *)body->keys, build, error);
    body->samples = ground->voxels.materials;
    NB_TRY(status);
    for (int axis = 0; axis < 3; axis++)
        body->bounds.max[axis] = (double)ground->voxels.size[axis] * ground->voxels.voxel;
    NB_TRY(nb_ground_require_in_play(body, "Move it with translate", error));
    NB_TRY(nb_pyramid_create(&ground->pyramid, &ground->voxels, build->arena, error));
    nb_ground_find_endless(body, ground->pyramid.endless);
    return NB_OK;
}

static double distance(const NbBody *body, const double point[3]) {
    const Ground *ground = body->ground;
    double voxel = ground->voxels.voxel;
    return voxel * nb_pyramid_distance(&ground->pyramid,
                                       (double[]){point[0] / voxel, point[1] / voxel, point[2] / voxel},
                                       fmax(nb_ground_exact_to(body), body->exact_to) / voxel);
}

/* A face that ends where the ground goes on is drawn on with it. */
static void add_face(const NbBody *body, const NbFace *face, const NbBox *in_play, NbTriangles *triangles) {
    const Ground *ground = body->ground;
    NbBox box;
    for (int k = 0; k < 3; k++) {
        int axis = (face->axis + k) % 3;
        size_t low = face->corner[axis], high = low + (k ? face->sides[k - 1] : 0);
        bool goes_down = low == 0 && ground->pyramid.endless[axis][0],
             goes_up = high == ground->voxels.size[axis] && ground->pyramid.endless[axis][1];
        box.min[axis] = fmax(goes_down ? -INFINITY : (double)low * ground->voxels.voxel, in_play->min[axis]);
        box.max[axis] = fmin(goes_up ? INFINITY : (double)high * ground->voxels.voxel, in_play->max[axis]);
        if (box.min[axis] > box.max[axis] || (k == 0 && (goes_down || goes_up))) return;
    }
    double corners[4][3];
    for (int k = 0; k < 4; k++)
        nb_box_corner(&box, (k & 1) << (face->axis + 1) % 3 | (k >> 1) << (face->axis + 2) % 3, corners[k]);
    nb_triangles_add_quad(triangles, corners[0], corners[1], corners[3], corners[2]);
}

static void add_surface(const NbBody *body, NbTriangles *triangles) {
    NbFaces faces = {0};
    NbError error;
    NbBox in_play = nb_ground_in_play(body);
    triangles->failed |=
        nb_faces_find(&faces, &((const Ground *)body->ground)->voxels, false, &error) != NB_OK;
    for (size_t k = 0; k < faces.count; k++) add_face(body, &faces.items[k], &in_play, triangles);
    free(faces.items);
}

static void add_whole_face(const NbFace *face, double voxel, NbTriangles *triangles) {
    double corners[4][3];
    for (int k = 0; k < 4; k++) {
        for (int axis = 0; axis < 3; axis++) corners[k][axis] = voxel * face->corner[axis];
        for (int side = 0; side < 2; side++) {
            int axis = (face->axis + 1 + side) % 3;
            if (k >> side & 1) corners[k][axis] = voxel * (face->corner[axis] + face->sides[side]);
        }
    }
    nb_triangles_add_quad(triangles, corners[0], corners[face->faces_up ? 1 : 2], corners[3],
                          corners[face->faces_up ? 2 : 1]);
}

/* The whole block, with its sides and its bottom. */
static NbStatus add_drawing(const NbBody *body, NbTriangles *triangles, NbError *error) {
    const NbVoxels *voxels = &((const Ground *)body->ground)->voxels;
    NbFaces faces = {0};
    NbStatus status = nb_faces_find(&faces, voxels, false, error);
    for (size_t k = 0; k < faces.count; k++) add_whole_face(&faces.items[k], voxels->voxel, triangles);
    free(faces.items);
    nb_body_place(body, triangles, 0);
    return triangles->failed ? nb_fail_memory(error) : status;
}

const NbShapeKind nb_terrain_kind = {
    {"terrain", keys, sizeof(Keys)}, prepare, distance, add_surface, .is_ground = true,
    .add_drawing = add_drawing};
