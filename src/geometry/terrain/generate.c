/* Runs the stages of kernels/geometry/terrain. */
#include "geometry/terrain/voxels.h"

#include "base/embedded.h"
#include "base/wall_clock.h"
#include "engine/device/gpu.h"

#include <stdlib.h>

/* The device holds two bits for each voxel, and gives the materials this many at a time. */
enum { CHUNK = 1 << 26, VOXELS_IN_ITEM = 16 };

static NbStatus build_program(NbGpu *gpu, NbProgram **program, NbError *error) {
    static const char *const files[] = {"geometry/terrain/abi.h", "engine/common.cl",
                                        "geometry/terrain/noise.cl", "geometry/terrain/ground.cl",
                                        "geometry/terrain/caves.cl"};
    NbText source = {0};
    nb_text_add(&source, "#define DIMENSIONS 3\n");
    for (size_t k = 0; k < NB_COUNT(files); k++) nb_add_kernel_file(&source, files[k]);
    return nb_program_build(gpu, &source, program, error);
}

static NbStatus make_columns(NbGpu *gpu, NbProgram *program, NbDeviceTerrain terrain, NbBuffer **columns,
                             NbError *error) {
    NbRange all = {0, terrain.size[0] * terrain.size[1]};
    NB_TRY(nb_buffer_create(gpu, all.count * sizeof(NbTerrainColumn), columns, error));
    NbArguments arguments = {{NB_VALUE(terrain, terrain), NB_BUFFER(columns, *columns)}};
    NB_TRY(nb_launch(program, "raise_relief", all, &arguments, error));
    return nb_launch(program, "lay_soil", all, &arguments, error);
}

static NbStatus make_caves(NbGpu *gpu, NbProgram *program, NbDeviceTerrain terrain, int64_t rounds,
                           NbBuffer **caves, NbError *error) {
    NbRange words = {0, (terrain.size[0] + 31) / 32 * terrain.size[1] * terrain.size[2]};
    NbBuffer *both[2] = {0};
    for (int k = 0; k < 2; k++)
        NB_TRY(nb_buffer_create(gpu, words.count * sizeof(uint32_t), &both[k], error));
    NB_TRY(nb_launch(program, "seed_caves", words,
                     &(NbArguments){{NB_VALUE(terrain, terrain), NB_BUFFER(caves, both[0])}}, error));
    for (int64_t round = 0; round < rounds; round++) {
        NbArguments arguments = {{NB_VALUE(terrain, terrain), NB_BUFFER(caves, both[round % 2]),
                                  NB_BUFFER(next, both[1 - round % 2])}};
        NB_TRY(nb_launch(program, "grow_caves", words, &arguments, error));
    }
    *caves = both[rounds % 2];
    return NB_OK;
}

static NbStatus run_stages(NbVoxels *voxels, const NbTerrainKeys *keys, NbGpu *gpu, NbProgram *program,
                           NbError *error) {
    NbDeviceTerrain terrain = nb_terrain_for_device(keys);
    *voxels = (NbVoxels){{terrain.size[0], terrain.size[1], terrain.size[2]}, keys->voxel};
    uint64_t total = nb_voxel_count(voxels);
    NbBuffer *columns = NULL, *caves = NULL, *chunk = NULL;
    NB_TRY(nb_buffer_create(gpu, (total < CHUNK ? total : CHUNK) + VOXELS_IN_ITEM, &chunk, error));
    NB_TRY(make_columns(gpu, program, terrain, &columns, error));
    NB_TRY(make_caves(gpu, program, terrain, keys->caves.rounds, &caves, error));
    voxels->materials = malloc(total);
    if (!voxels->materials) return nb_fail_memory(error);
    for (uint64_t first = 0; first < total; first += CHUNK) {
        size_t count = total - first < CHUNK ? total - first : CHUNK;
        NbArguments arguments = {{NB_VALUE(terrain, terrain), NB_VALUE(first, first),
                                  NB_BUFFER(columns, columns), NB_BUFFER(caves, caves),
                                  NB_BUFFER(materials, chunk)}};
        NB_TRY(nb_launch(program, "combine",
                         (NbRange){0, (uint32_t)((count + VOXELS_IN_ITEM - 1) / VOXELS_IN_ITEM)}, &arguments,
                         error));
        NB_TRY(nb_buffer_read(chunk, 0, count, voxels->materials + first, error));
    }
    return NB_OK;
}

NbStatus nb_voxels_generate(NbVoxels *voxels, const NbTerrainKeys *keys, const char *device, double *seconds,
                            NbShortText *device_name, NbError *error) {
    NbGpu *gpu = NULL;
    NbProgram *program = NULL;
    NB_TRY(nb_gpu_open(&(NbRunOptions){.device = device}, &gpu, error));
    *device_name = nb_excerpt(nb_gpu_info(gpu)->name);
    NbStatus status = build_program(gpu, &program, error);
    double start = nb_wall_seconds();
    if (status == NB_OK) status = run_stages(voxels, keys, gpu, program, error);
    *seconds = nb_wall_seconds() - start - nb_gpu_compile_seconds(gpu);
    nb_gpu_close(gpu);
    return status;
}
