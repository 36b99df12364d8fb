/* nbsim terrain. */
#include "cli/cli.h"

#include <stdio.h>

static void print_outcome(const NbTerrain *terrain, const char *folder) {
    NbTerrainInfo info = nbsim_terrain_info(terrain);
    uint64_t voxels = (uint64_t)info.size[0] * info.size[1] * info.size[2], solid = 0;
    for (uint64_t k = 0; k < voxels; k++) solid += info.materials[k] != 0;
    fprintf(stderr, "device     %s\n", info.device);
    fprintf(stderr, "voxels     %zu x %zu x %zu of %g m; %s are solid\n", info.size[0], info.size[1],
            info.size[2], info.voxel, count_label(solid).text);
    fprintf(stderr, "generated  in %.4g ms\n", 1e3 * info.seconds);
    if (info.triangles) fprintf(stderr, "surface    %s triangles\n", count_label(info.triangles).text);
    fprintf(stderr, "The files are in %s; in ParaView, open terrain.hdf and use Threshold, or open a mesh\n",
            folder);
}

static int terrain(const Arguments *arguments) {
    const char *folder = arguments->value[OPTION_OUTPUT];
    bool overwrite = arguments->value[OPTION_OVERWRITE];
    NbScenarioSource source = {.path = arguments->operands[0],
                               .settings = arguments->settings,
                               .setting_count = arguments->setting_count,
                               .device = arguments->value[OPTION_DEVICE]};
    NbTerrain *made = NULL;
    NbError error;
    NbStatus status = nbsim_terrain_check_folder(folder, overwrite, &error);
    if (status == NB_OK) status = nbsim_terrain_generate(&source, &made, &error);
    if (status == NB_OK) status = nbsim_terrain_write(made, folder, overwrite, &error);
    if (status == NB_OK && !arguments->value[OPTION_QUIET]) print_outcome(made, folder);
    nbsim_terrain_destroy(made);
    return report_status(status, &error);
}

const Command terrain_command = {
    .name = "terrain",
    .operands = "FILE",
    .summary = "Generate a voxel landscape with caves",
    .details =
        "FILE is JSON, such as {\"size\": [256, 256, 96], \"voxel\": 1, \"seed\": 1}; the keys relief, soil "
        "and\n"
        "caves refine it. The folder gets terrain.hdf, and its surface as terrain.stl and terrain.ply.\n",
    .least_operands = 1,
    .most_operands = 1,
    .options =
        BIT(OPTION_OUTPUT) | BIT(OPTION_SET) | BIT(OPTION_DEVICE) | BIT(OPTION_OVERWRITE) | BIT(OPTION_QUIET),
    .required = BIT(OPTION_OUTPUT),
    .run = terrain,
};
