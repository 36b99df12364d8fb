/* Height maps from GeoTIFF files. */
#pragma once

#include "geometry/terrain/height_map.h"

/* Reads only the part that the source asks for. A message does not name the file. */
NbStatus nb_read_geotiff(NbHeightMap *map, const NbHeightMapSource *source, NbText *description,
                         NbError *error);
