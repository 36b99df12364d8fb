/* The columns of a CSV file of particles. */
#pragma once

#include "io/tables/csv.h"

/* Sets the wanted columns, and opens the file, which has rows. A row's values are a position and a velocity,
 * of three each. */
NbStatus nb_points_open_csv(NbCsv *csv, int dimensions, NbError *error);

bool nb_points_csv_has_velocities(const NbCsv *csv, int dimensions);
