#include "geometry/terrain/keys.h"

#include "base/limits.h"
#include "base/machine.h"
#include "base/vector.h"

#define NEIGHBORS 26
#define VOXELS .max = 1e5, .unit = "voxels"

/* Of flat noise; nine tenths of it are within 1.6 times this. */
#define NOISE_DEVIATION 0.2

static const NbKey relief_keys[] = {
    {NB_KEY(NbReliefKeys, height, NUMBER), VOXELS, .help = "the mean height of the ground"},
    {NB_KEY(NbReliefKeys, amplitude, NUMBER), VOXELS, .help = "about how far it strays from that"},
    {NB_KEY(NbReliefKeys, scale, NUMBER), .min = 1, VOXELS, .help = "the width of the largest hills"},
    {NB_KEY(NbReliefKeys, octaves, INTEGER), .min = 1, .max = NB_MAX_OCTAVES,
     .help = "sizes of hill, each half the last"},
    {NB_KEY(NbReliefKeys, roughness, NUMBER), .max = 1, .help = "the height of each, over that of the last"},
    {NB_KEY(NbReliefKeys, valley, NUMBER), VOXELS, .help = "the depth of a valley that winds along x"},
    {NB_KEY(NbReliefKeys, fall, NUMBER), .min = -1e5, VOXELS,
     .help = "how much lower the ground is at the far end of x"},
    {0}};

static const NbKey soil_keys[] = {
    {NB_KEY(NbSoilKeys, depth, NUMBER), VOXELS, .help = "the mean depth of the dirt"},
    {NB_KEY(NbSoilKeys, variation, NUMBER), VOXELS, .help = "about how far it strays from that"},
    {0}};

static const NbKey cave_keys[] = {
    {NB_KEY(NbCaveKeys, fill, NUMBER), .max = 1,
     .help = "the chance that a voxel starts hollow; 0 for no caves"},
    {NB_KEY(NbCaveKeys, contrast, NUMBER), .max = 10, .help = "how much noise sways that chance"},
    {NB_KEY(NbCaveKeys, scale, NUMBER), .min = 1, VOXELS, .help = "the width of that noise"},
    {NB_KEY(NbCaveKeys, birth, NUMBERS), .max = NEIGHBORS + 1,
     .help = "the hollow neighbors that hollow out rock: the least, or a list"},
    {NB_KEY(NbCaveKeys, survival, NUMBERS), .max = NEIGHBORS + 1,
     .help = "and those that keep a voxel hollow"},
    {NB_KEY(NbCaveKeys, rounds, INTEGER), .max = 1000, .help = "of the automaton"},
    {NB_KEY(NbCaveKeys, roof, NUMBER), VOXELS, .help = "the least ground over a cave"},
    {NB_KEY(NbCaveKeys, entrances, NUMBER), .max = 1,
     .help = "about the share of the land that lacks that roof"},
    {NB_KEY(NbCaveKeys, wall, INTEGER), VOXELS, .help = "the rock that is kept at the sides and the floor"},
    {0}};

const NbTable nb_relief_table = {NULL, relief_keys, sizeof(NbReliefKeys)};
const NbTable nb_soil_table = {NULL, soil_keys, sizeof(NbSoilKeys)};
const NbTable nb_cave_table = {NULL, cave_keys, sizeof(NbCaveKeys)};

NbStatus nb_terrain_check_size(const double size[3], const char *what, NbError *error) {
    double voxels = size[0] * size[1] * size[2];
    if (fmax(fmax(size[0], size[1]), size[2]) > NB_MAX_TERRAIN_SIDE || voxels > NB_MAX_VOXELS) {
        return nb_fail(error, NB_BAD_INPUT,
                       "%s is %.15g x %.15g x %.15g; the limit is %d voxels along a side, and %.0f in all. "
                       "Use fewer, larger voxels",
                       what, size[0], size[1], size[2], NB_MAX_TERRAIN_SIDE, NB_MAX_VOXELS);
    }
    if (1.5 * voxels <= nb_machine_memory()) return NB_OK;
    return nb_fail(error, NB_NO_RESOURCES,
                   "%s needs %s of memory, and this machine has %s for this job; use fewer, larger voxels",
                   what, nb_bytes(1.5 * voxels).text, nb_bytes(nb_machine_memory()).text);
}

static bool are_whole(NbNumbers numbers) {
    bool whole = !numbers.columns;
    for (size_t k = 0; k < numbers.count; k++) whole &= numbers.values[k] == floor(numbers.values[k]);
    return whole;
}

static void or_else(double *value, double usual) {
    if (isnan(*value)) *value = usual;
}

static void or_else_whole(int64_t *value, int64_t usual) {
    if (*value == NB_UNSET) *value = usual;
}

/* A seed must go on giving the same voxels, so these may never change. */
static void fill_defaults(NbTerrainKeys *keys) {
    static double least_birth = 14, least_survival = 13;
    const double *size = keys->size.values;
    NbReliefKeys *relief = &keys->relief;
    NbCaveKeys *caves = &keys->caves;
    or_else(&keys->voxel, 1);
    or_else_whole(&keys->seed, 1);
    or_else(&relief->height, 0.65 * size[2]);
    or_else(&relief->scale, fmax(fmin(1.25 * size[2], fmax(size[0], size[1]) / 2), 4));
    or_else(&relief->amplitude, fmin(0.28 * size[2], 0.4 * relief->scale));
    or_else_whole(&relief->octaves, 5);
    or_else(&relief->roughness, 0.45);
    or_else(&relief->valley, 0);
    or_else(&relief->fall, 0);
    or_else(&keys->soil.depth, nb_clamp(size[2] / 20, 2, 8));
    or_else(&keys->soil.variation, keys->soil.depth);
    or_else(&caves->fill, 0.42);
    or_else(&caves->contrast, 1);
    or_else(&caves->scale, nb_clamp(size[2] / 4, 10, 32));
    if (!caves->birth.values) caves->birth = (NbNumbers){&least_birth, 1};
    if (!caves->survival.values) caves->survival = (NbNumbers){&least_survival, 1};
    or_else_whole(&caves->rounds, 5);
    or_else(&caves->roof, 4);
    or_else(&caves->entrances, 0.08);
    or_else_whole(&caves->wall, 2);
}

NbStatus nb_terrain_resolve(NbTerrainKeys *keys, NbError *error) {
    if (keys->size.count != 3 || !are_whole(keys->size))
        return nb_fail(error, NB_BAD_INPUT,
                       "size %s three whole numbers: the voxels along x, y and z, such as [128, 128, 64]",
                       keys->size.values ? "must be" : "is missing; give");
    NB_TRY(nb_terrain_check_size(keys->size.values, "size", error));
    if (!are_whole(keys->caves.birth) || !are_whole(keys->caves.survival))
        return nb_fail(error, NB_BAD_INPUT, "caves.%s must be a whole number of neighbors, or a list of them",
                       are_whole(keys->caves.birth) ? "survival" : "birth");
    fill_defaults(keys);
    return NB_OK;
}

static bool has_any(const NbTable *table, const void *values) {
    bool found = false;
    for (const NbKey *key = table->keys; key->name; key++) {
        const void *value = (const char *)values + key->offset;
        found |= key->type == NB_KEY_NUMBER    ? !isnan(*(const double *)value)
                 : key->type == NB_KEY_INTEGER ? *(const int64_t *)value != NB_UNSET
                                               : ((const NbNumbers *)value)->values != NULL;
    }
    return found;
}

bool nb_terrain_is_described(const NbTerrainKeys *keys) {
    return keys->size.values || keys->seed != NB_UNSET || has_any(&nb_relief_table, &keys->relief) ||
           has_any(&nb_soil_table, &keys->soil) || has_any(&nb_cave_table, &keys->caves);
}

static int fixed(double value) {
    return (int)lrint(value * NB_NOISE_ONE);
}

static uint32_t frequency_of(double scale) {
    return (uint32_t)lrint(ldexp(1, NB_FREQUENCY_BITS) / scale);
}

static uint32_t counts_as_bits(NbNumbers counts) {
    uint32_t bits = 0;
    for (size_t k = 0; k < counts.count; k++)
        bits |= (counts.is_list ? 1U : UINT32_MAX) << (int)counts.values[k];
    return bits;
}

NbDeviceTerrain nb_terrain_for_device(const NbTerrainKeys *keys) {
    const NbReliefKeys *relief = &keys->relief;
    const NbCaveKeys *caves = &keys->caves;
    const double *size = keys->size.values;
    /* Close to the quantile of the noise, and in operations that round alike on every machine. */
    double off_half = 0.5 - caves->entrances,
           entrance_from = NOISE_DEVIATION * 2.3 * off_half / fmax(1 - 2 * off_half * off_half, 0.5);
    if (fabs(off_half) == 0.5) entrance_from = 8 * off_half;
    NbDeviceTerrain device = {{(uint32_t)size[0], (uint32_t)size[1], (uint32_t)size[2]},
                              (uint32_t)keys->seed,
                              .relief_frequency = frequency_of(relief->scale),
                              .soil_frequency = frequency_of(1.5 * caves->scale),
                              .cave_frequency = frequency_of(caves->scale),
                              .height = fixed(relief->height),
                              .valley = fixed(relief->valley),
                              .fall = fixed(relief->fall),
                              .soil_depth = fixed(keys->soil.depth),
                              .soil_variation = fixed(keys->soil.variation),
                              .cave_fill = fixed(caves->fill),
                              .cave_contrast = caves->fill > 0 ? fixed(caves->contrast) : 0,
                              .roof = fixed(caves->roof),
                              .entrance_from = fixed(entrance_from),
                              .wall = (uint32_t)caves->wall,
                              .birth = counts_as_bits(caves->birth),
                              .survival = counts_as_bits(caves->survival)};
    /* Hills that are narrower than a voxel are left out. */
    for (double amplitude = relief->amplitude;
         device.octaves < relief->octaves && ldexp(1, (int)device.octaves) <= relief->scale;
         device.octaves++) {
        device.amplitudes[device.octaves] = fixed(amplitude);
        amplitude *= relief->roughness;
    }
    return device;
}
