/* The public calls for terrains, and their output folder. */
#include "base/files.h"
#include "base/lock.h"
#include "geometry/terrain/faces.h"

#include <stdlib.h>

struct NbTerrain {
    NbTerrainFile keys;
    const char *path; /* of those, or NULL */
    NbVoxels voxels;
    double seconds;
    NbShortText device;
    uint64_t triangles;
    NbArena arena;
};

static const struct {
    const char *name, *mark;
    unsigned mesh;
} outputs[] = {{"terrain.hdf", "nbsim_version"},
               {"terrain.stl", NB_STL_MARK, NB_MESH_STL},
               {"terrain.ply", NB_PLY_MARK, NB_MESH_PLY}};

static bool is_own(const char *directory, size_t output) {
    NbPath path;
    return nb_path_join(directory, outputs[output].name, &path, &(NbError){0}) == NB_OK &&
           nb_file_has_words(path.text, outputs[output].mark, true);
}

void nbsim_terrain_destroy(NbTerrain *terrain) {
    if (!terrain) return;
    free(terrain->voxels.materials);
    nb_arena_free(&terrain->arena);
    free(terrain);
}

NbStatus nbsim_terrain_generate(const NbScenarioSource *source, NbTerrain **terrain, NbError *error) {
    NbTerrain *made = calloc(1, sizeof *made);
    if (!made) return nb_fail_memory(error);
    made->path = source->path && !source->json ? nb_arena_copy(&made->arena, source->path) : NULL;
    NbStatus status = nb_terrain_file_load(source, &made->keys, &made->arena, error);
    if (status == NB_OK)
        status = nb_voxels_generate(&made->voxels, &made->keys.terrain, source->device, &made->seconds,
                                    &made->device, error);
    if (status == NB_OK) {
        *terrain = made;
    } else {
        nbsim_terrain_destroy(made);
    }
    return status;
}

NbTerrainInfo nbsim_terrain_info(const NbTerrain *terrain) {
    const NbVoxels *voxels = &terrain->voxels;
    return (NbTerrainInfo){{voxels->size[0], voxels->size[1], voxels->size[2]},
                           voxels->voxel,
                           voxels->materials,
                           terrain->device.text,
                           terrain->seconds,
                           terrain->triangles};
}

NbStatus nbsim_terrain_check_folder(const char *directory, bool overwrite, NbError *error) {
    if (!*directory) return nb_fail(error, NB_BAD_INPUT, "the output folder's name is empty");
    for (size_t k = 0; k < NB_COUNT(outputs) && !overwrite; k++) {
        if (!is_own(directory, k)) continue;
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s' already holds %s; add --overwrite, or choose another folder with --output",
                       directory, outputs[k].name);
    }
    return NB_OK;
}

/* The old files go first, so that those of two terrains are never mixed. */
static NbStatus write_files(NbTerrain *terrain, const char *directory, NbError *error) {
    NbPath paths[NB_COUNT(outputs)];
    for (size_t k = 0; k < NB_COUNT(outputs); k++) {
        NB_TRY(nb_path_join(directory, outputs[k].name, &paths[k], error));
        if (terrain->path && nb_same_file(terrain->path, paths[k].text))
            return nb_fail(error, NB_BAD_INPUT, "'%s' is the input; choose another folder with --output",
                           paths[k].text);
        bool is_wanted = !outputs[k].mesh || (terrain->keys.meshes & outputs[k].mesh);
        if (is_wanted && nb_file_exists(directory, outputs[k].name) && !is_own(directory, k))
            return nb_fail(error, NB_BAD_INPUT,
                           "nbsim did not write '%s'; move it, or choose another folder with --output",
                           paths[k].text);
    }
    for (size_t k = 0; k < NB_COUNT(outputs); k++) {
        if (is_own(directory, k)) NB_TRY(nb_remove_file(directory, outputs[k].name, error));
    }
    NB_TRY(nb_voxels_write(&terrain->voxels, &terrain->keys, paths[0].text, error));
    for (size_t k = NB_COUNT(outputs); k-- > 1;) {
        if (terrain->keys.meshes & outputs[k].mesh)
            NB_TRY(
                nb_faces_write(&terrain->voxels, outputs[k].mesh, paths[k].text, &terrain->triangles, error));
    }
    return NB_OK;
}

NbStatus nbsim_terrain_write(NbTerrain *terrain, const char *directory, bool overwrite, NbError *error) {
    NB_TRY(nbsim_terrain_check_folder(directory, overwrite, error));
    NB_TRY(nb_make_folders(directory, &(int){0}, error));
    NbLock lock = {0};
    NbStatus status = nb_lock_take(&lock, directory, error);
    if (status == NB_OK) status = write_files(terrain, directory, error);
    nb_lock_release(&lock);
    return status;
}
