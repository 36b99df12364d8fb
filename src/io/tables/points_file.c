#include "io/tables/points_file.h"

#define VELOCITY(axis, name, letter)                                                                         \
    {                                                                                                        \
        "v" #name, NB_SPEED, 3 + (axis), "vel" #name " velocity" #name " velocity" #axis,                    \
            #letter " u" #name " u" #axis " vel" #axis " " #name "vel " #name "velocity"                     \
    }

/* A 2D file may have a z too, if that is zero or there is no y. */
static const NbCsvColumn flat[] = {NB_CSV_POSITION(0, x, NB_CSV_EAST),
                                   NB_CSV_POSITION(1, y, NB_CSV_NORTH " " NB_CSV_UP),
                                   VELOCITY(0, x, u),
                                   VELOCITY(1, y, v),
                                   NB_CSV_POSITION(2, z, ""),
                                   VELOCITY(2, z, w),
                                   {0}};
static const NbCsvColumn full[] = {NB_CSV_POSITION(0, x, NB_CSV_EAST),
                                   NB_CSV_POSITION(1, y, NB_CSV_NORTH),
                                   NB_CSV_POSITION(2, z, NB_CSV_UP),
                                   VELOCITY(0, x, u),
                                   VELOCITY(1, y, v),
                                   VELOCITY(2, z, w),
                                   {0}};
enum { FLAT_Y = 1, FLAT_VY = 3, FLAT_Z, FLAT_VZ };

/* A section in x and z has its z up, as a 2D domain has its y. */
static void settle_plane(NbCsv *csv) {
    NbCsvSource *sources = csv->sources;
    if (!nb_csv_has(csv, FLAT_Y)) {
        sources[FLAT_Y] = sources[FLAT_Z];
        sources[FLAT_Z].column = -1;
        if (nb_csv_has(csv, FLAT_VZ)) sources[FLAT_VY] = sources[FLAT_VZ];
    }
    sources[FLAT_VZ].column = -1;
}

/* Without the others, a v or a w is more likely a volume or a weight. */
static void drop_lone_letters(NbCsv *csv, size_t width) {
    bool whole = true;
    for (size_t w = width; w < 2 * width; w++) whole &= nb_csv_has(csv, w);
    for (size_t w = width; w < 2 * width && !whole && !csv->names.items; w++) {
        if (nb_csv_cell(&csv->header, (size_t)csv->sources[w].column).length == 1)
            csv->sources[w].column = -1;
    }
}

bool nb_points_csv_has_velocities(const NbCsv *csv, int dimensions) {
    bool any = false;
    for (int w = dimensions; w < 2 * dimensions; w++) any |= nb_csv_has(csv, (size_t)w);
    return any;
}

static NbStatus check_columns(const NbCsv *csv, int dimensions, NbError *error) {
    const char *expected = dimensions == 2 ? "x,y or x,y,vx,vy" : "x,y,z or x,y,z,vx,vy,vz";
    const char *example = dimensions == 2 ? "\"columns\": [\"skip\", \"x\", \"y\"]"
                                          : "\"columns\": [\"skip\", \"x\", \"y\", \"z\"]";
    size_t width = (size_t)dimensions, columns = csv->columns - csv->labels;
    if (csv->in_order && columns != width && columns != 2 * width) {
        nb_error_set(error, "'%s' has %zu columns and no header; a %dD domain needs %s", csv->path, columns,
                     dimensions, expected);
        return nb_csv_ask_for_names(csv, example, error);
    }
    for (size_t w = 0; w < (nb_points_csv_has_velocities(csv, dimensions) ? 2 * width : width); w++) {
        if (nb_csv_has(csv, w)) continue;
        nb_error_set(error, "'%s' has no column named %s; a %dD domain needs %s", csv->path,
                     csv->wanted[w].name, dimensions, expected);
        return nb_csv_ask_for_names(csv, example, error);
    }
    return NB_OK;
}

NbStatus nb_points_open_csv(NbCsv *csv, int dimensions, NbError *error) {
    csv->wanted = dimensions == 2 ? flat : full;
    NB_TRY(nb_csv_open(csv, error));
    if (dimensions == 2) settle_plane(csv);
    drop_lone_letters(csv, (size_t)dimensions);
    NB_TRY(check_columns(csv, dimensions, error));
    NbCsvPlace first = csv->place;
    if (nb_csv_seek_row(&first, true)) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "'%s' has a header but no rows; add the particles, or remove the group", csv->path);
}
