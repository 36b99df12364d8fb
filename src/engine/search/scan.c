#include "engine/search/scan.h"

/* Up to this many tiles, each adds up the totals before it; a launch would cost more. */
enum { FEW_TILES = 1024 };

static size_t tile_entries(const NbScan *scan) {
    const NbTuning *tuning = nb_gpu_tuning(scan->gpu);
    return (size_t)4 * tuning->scan_group * tuning->scan_quads;
}

static size_t tiles_for(const NbScan *scan, size_t entries) {
    return (entries + tile_entries(scan) - 1) / tile_entries(scan);
}

size_t nb_scan_bytes(const NbScan *scan, size_t entries) {
    return tiles_for(scan, entries) * tile_entries(scan) * sizeof(uint32_t);
}

static NbStatus total_tiles(NbScan *scan, int level, NbBuffer *values, size_t tiles, NbError *error) {
    NB_TRY(nb_buffer_reserve(scan->gpu, nb_scan_bytes(scan, tiles), &scan->totals[level], error));
    NbArguments arguments = {{NB_BUFFER(values, values), NB_BUFFER(totals, scan->totals[level])}};
    return nb_launch_groups(scan->program, "total_tiles", tiles > 1 ? tiles : 0,
                            nb_gpu_tuning(scan->gpu)->scan_group, &arguments, error);
}

static NbStatus scan_tiles(NbScan *scan, int level, NbBuffer *values, size_t tiles, uint32_t base,
                           NbError *error) {
    uint32_t totals_scanned = level == 0 && tiles > FEW_TILES;
    NbArguments arguments = {{NB_BUFFER(values, values), NB_BUFFER(totals, scan->totals[level]),
                              NB_VALUE(totals_scanned, totals_scanned), NB_VALUE(base, base)}};
    return nb_launch_groups(scan->program, "scan_tiles", tiles, nb_gpu_tuning(scan->gpu)->scan_group,
                            &arguments, error);
}

NbStatus nb_scan(NbScan *scan, NbBuffer *values, size_t entries, uint32_t base, NbError *error) {
    size_t tiles = tiles_for(scan, entries);
    NB_TRY(total_tiles(scan, 0, values, tiles, error));
    if (tiles > FEW_TILES) {
        NB_TRY(total_tiles(scan, 1, scan->totals[0], tiles_for(scan, tiles), error));
        NB_TRY(scan_tiles(scan, 1, scan->totals[0], tiles_for(scan, tiles), 0, error));
    }
    return scan_tiles(scan, 0, values, tiles, base, error);
}
