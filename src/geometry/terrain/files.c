/* A terrain's keys as JSON, and its voxels as HDF5. */
#include "geometry/terrain/voxels.h"

#include "base/limits.h"
#include "base/text_file.h"
#include "base/version.h"
#include "io/json/json.h"
#include "io/snapshots/grid_file.h"
#include "io/snapshots/snapshot.h"

#include <stdlib.h>
#include <string.h>

#define MATERIALS "/grid/material"

static const NbKey keys[] = {{"$schema", offsetof(NbTerrainFile, schema), NB_KEY_TEXT, .help = "for editors"},
                             {NB_KEY(NbTerrainFile, version, INTEGER), .preset = "1", .min = 1,
                              .max = NB_FORMAT_VERSION, .help = "the version of this format"},
                             {NB_KEY(NbTerrainFile, description, TEXT), .help = "free text"},
                             NB_TERRAIN_KEYS(NbTerrainFile),
                             {NB_KEY(NbTerrainFile, meshes, CHOICE_SET), .preset = "[\"stl\", \"ply\"]",
                              .choices = NB_NAMES("stl", "ply"), .help = "the surfaces to write"},
                             {0}};

static const NbTable table = {NULL, keys, sizeof(NbTerrainFile)};

static NbStatus load_text(char *text, const NbScenarioSource *source, NbTerrainFile *file, NbArena *arena,
                          NbError *error) {
    NbJson *json = NULL;
    NB_TRY(nb_json_parse_in_place(text, &json, error));
    NbProblems problems = {0};
    for (size_t k = 0; k < source->setting_count; k++)
        nb_problems_note(&problems, nb_json_set(json, source->settings[k], error), error);
    nb_json_read(json, &table, file, &(NbJsonReading){"", arena, &problems});
    nb_json_destroy(json);
    NB_TRY(nb_problems_report(&problems, error));
    return nb_terrain_resolve(&file->terrain, error);
}

NbStatus nb_terrain_file_load(const NbScenarioSource *source, NbTerrainFile *file, NbArena *arena,
                              NbError *error) {
    const char *path = source->path ? source->path : "terrain";
    char *text = source->json ? strdup(source->json) : NULL;
    if (!source->json) NB_TRY(nb_read_text_file(path, NB_MAX_SCENARIO_BYTES, &text, error));
    NbStatus status = text ? load_text(text, source, file, arena, error) : nb_fail_memory(error);
    if (status != NB_OK) nb_error_prefix(error, "%s", path);
    free(text);
    return status;
}

NbStatus nb_voxels_write(const NbVoxels *voxels, const NbTerrainFile *file, const char *path,
                         NbError *error) {
    NbText json = {0};
    nb_json_write(&json, &table, file, 3);
    NbGridData grid = {.dimensions = 3,
                       .cells = {voxels->size[0], voxels->size[1], voxels->size[2]},
                       .spacing = {voxels->voxel, voxels->voxel, voxels->voxel},
                       .arrays = {{"material", NB_U8, .data = voxels->materials}},
                       .array_count = 1,
                       .made_from = json.data};
    NbStatus status = json.failed ? nb_fail_memory(error) : nb_grid_file_write(path, &grid, error);
    nb_text_free(&json);
    return status;
}

static NbStatus read_open(NbVoxels *voxels, NbH5File *file, const char *path, NbError *error) {
    if (nb_h5_integer(file, "/", "format_version", 1) != 1) NB_TRY(nb_check_version(file, path, error));
    NB_TRY(nb_h5_check_group(file, "/grid", error));
    size_t shape[3];
    if (!nb_h5_block_shape(file, MATERIALS, shape) || !shape[0] || !shape[1] || !shape[2])
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s' is no terrain: it has no array " MATERIALS " of three dimensions", path);
    NB_TRY(nb_terrain_check_size((double[]){(double)shape[2], (double)shape[1], (double)shape[0]}, "its grid",
                                 error));
    double spacing[3] = {1, 1, 1};
    nb_h5_numbers(file, "/VTKHDF", "Spacing", 3, spacing);
    if (!(spacing[0] >= 1e-9 && spacing[0] <= 1e9) || spacing[1] != spacing[0] || spacing[2] != spacing[0])
        return nb_fail(error, NB_BAD_INPUT, "'%s' has the spacing %s; expected cubes", path,
                       nb_point(spacing, 3).text);
    *voxels = (NbVoxels){{shape[2], shape[1], shape[0]}, spacing[0], malloc(shape[0] * shape[1] * shape[2])};
    return voxels->materials ? nb_h5_read_array(file, MATERIALS, NB_U8, voxels->materials, error)
                             : nb_fail_memory(error);
}

NbStatus nb_voxels_read(NbVoxels *voxels, const char *path, NbError *error) {
    NbH5File *file = NULL;
    NB_TRY(nb_h5_open(path, &file, error));
    NbStatus status = read_open(voxels, file, path, error);
    nb_h5_close(file);
    return status;
}
