/* The numbers are those of OGC's GeoTIFF standard 1.1, and of the EPSG dataset, version 10.076. */
#include "io/tiff/geo_keys.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { KEYS_TAG = 34735, DOUBLES_TAG = 34736, NAMES_TAG = 34737 };
enum {
    MODEL = 1024,
    RASTER = 1025,
    GEOGRAPHIC_SYSTEM = 2048,
    PROJECTED_SYSTEM = 3072,
    METHOD = 3075,
    UNIT = 3076,
    UNIT_SIZE = 3077,
    STANDARD_PARALLEL = 3078,
    ORIGIN_LONGITUDE = 3080,
    FALSE_EASTING = 3082,
    CENTER_LONGITUDE = 3088,
    VERTICAL_SYSTEM = 4096,
    VERTICAL_UNIT = 4099,
};
enum { MODEL_GEOGRAPHIC = 2, PIXEL_IS_POINT = 2, MERCATOR = 7, EQUIRECTANGULAR = 17, USER_DEFINED = 32767 };

#define FOOT 0.3048
#define SURVEY_FOOT (1200.0 / 3937)

/* ---- Keys ---- */

/* A key's entry is its number, the tag that has its value or 0, a count, and the value or its index. */
static const uint16_t *find_key(NbTiff *tiff, int key, int tag) {
    const uint16_t *entries = NULL;
    size_t count = nb_tiff_shorts(tiff, KEYS_TAG, &entries);
    for (size_t k = 4; k + 4 <= count; k += 4) {
        if (entries[k] == key && entries[k + 1] == tag) return entries + k;
    }
    return NULL;
}

static int code_of(NbTiff *tiff, int key) {
    const uint16_t *entry = find_key(tiff, key, 0);
    return entry ? entry[3] : 0;
}

static double number_of(NbTiff *tiff, int key) {
    const uint16_t *entry = find_key(tiff, key, DOUBLES_TAG);
    const double *numbers = NULL;
    return entry && entry[3] < nb_tiff_doubles(tiff, DOUBLES_TAG, &numbers) ? numbers[entry[3]] : 0;
}

/* Lists of codes end with 0. */
static bool is_among(int code, const int *codes) {
    while (*codes && *codes != code) codes++;
    return *codes != 0;
}

/* ---- Units ---- */

static const struct {
    int code;
    double meters;
    const char *names[12];
} units[] = {
    {9001, 1, {"m", "meter", "meters", "metre", "metres"}},
    {9002, FOOT, {"ft", "foot", "feet", "international foot"}},
    {9003, SURVEY_FOOT, {"ftUS", "us-ft", "foot_us", "US survey foot", "US survey feet", "US feet"}},
    {9036, 1000, {"km"}},
    {1033, 0.01, {"cm", "centimeter", "centimeters", "centimetre", "centimetres"}},
    {1025, 0.001, {"mm", "millimeter", "millimeters", "millimetre", "millimetres"}},
};

static double unit_numbered(int code) {
    for (size_t k = 0; k < NB_COUNT(units); k++) {
        if (units[k].code == code) return units[k].meters;
    }
    return 0;
}

double nb_geo_unit_named(const char *name) {
    for (size_t k = 0; k < NB_COUNT(units); k++) {
        for (const char *const *known = units[k].names; *known; known++) {
            if (strcasecmp(name, *known) == 0) return units[k].meters;
        }
    }
    return 0;
}

/* Every projection that is not in meters lies in one of these ranges, as do most codes that are yet to be
 * given. */
static bool may_not_be_metric(int code) {
    static const int ranges[][2] = {
        {2066, 2066},   {2136, 2136},   {2155, 2160},   {2194, 2314},   {2867, 2994},   {3080, 3102},
        {3139, 3140},   {3167, 3167},   {3359, 3365},   {3404, 3760},   {3991, 3992},   {4217, 4217},
        {4399, 4457},   {5472, 5472},   {5588, 5655},   {6128, 6202},   {6391, 6633},   {6785, 7645},
        {8035, 8540},   {9748, 20050},  {22300, 22300}, {24100, 24571}, {26729, 26870}, {27291, 27292},
        {29371, 29385}, {29871, 30200}, {32001, 32167}, {32664, 32667}};
    bool found = false;
    for (size_t k = 0; k < NB_COUNT(ranges); k++) found |= code >= ranges[k][0] && code <= ranges[k][1];
    return found;
}

/* A name such as "NAD83 / Ohio North (ftUS) + NAVD88 height" has its vertical part after the plus. */
static bool is_named(NbTiff *tiff, const char *words) {
    const char *names = nb_tiff_text(tiff, NAMES_TAG), *found = strstr(names, words),
               *plus = strstr(names, " + ");
    return found && (!plus || found < plus);
}

/* Version 1.1 of the format leaves out a unit that the projection's code implies. */
static double horizontal_unit(NbTiff *tiff) {
    int unit = code_of(tiff, UNIT);
    if (unit) {
        double meters = unit == USER_DEFINED ? number_of(tiff, UNIT_SIZE) : unit_numbered(unit);
        return meters > 0 ? meters : NAN;
    }
    if (is_named(tiff, "(ftUS)")) return SURVEY_FOOT;
    if (is_named(tiff, "(ft)")) return FOOT;
    return may_not_be_metric(code_of(tiff, PROJECTED_SYSTEM)) ? NAN : 1;
}

static double vertical_unit(NbTiff *tiff) {
    static const int in_feet[] = {5614, 5754, 6130, 6131, 6132, 8050, 8051, 8228, 8897, 0},
                     in_survey_feet[] = {5702, 6358, 6359, 6360, 8052, 8053, 0};
    int unit = code_of(tiff, VERTICAL_UNIT), system = code_of(tiff, VERTICAL_SYSTEM);
    if (unit) return unit_numbered(unit);
    if (system == 0 || system == USER_DEFINED) return NAN;
    return is_among(system, in_feet) ? FOOT : is_among(system, in_survey_feet) ? SURVEY_FOOT : 1;
}

/* ---- The system ---- */

/* Mercator's and the equirectangular one, when they are true only at the equator. */
static bool is_world_projection(NbTiff *tiff) {
    static const int codes[] = {3395, 3785, 3786, 3857, 4087, 4088, 32662, 32663, 0};
    int method = code_of(tiff, METHOD);
    return is_among(code_of(tiff, PROJECTED_SYSTEM), codes) || is_named(tiff, "Pseudo-Mercator") ||
           is_named(tiff, "Web_Mercator") ||
           ((method == MERCATOR || method == EQUIRECTANGULAR) && number_of(tiff, STANDARD_PARALLEL) == 0);
}

static bool is_in_degrees(NbTiff *tiff) {
    if (code_of(tiff, MODEL)) return code_of(tiff, MODEL) == MODEL_GEOGRAPHIC;
    return code_of(tiff, GEOGRAPHIC_SYSTEM) && !code_of(tiff, PROJECTED_SYSTEM) && !code_of(tiff, UNIT);
}

NbGeoKeys nb_geo_keys_read(NbTiff *tiff) {
    return (NbGeoKeys){
        .kind = is_in_degrees(tiff)         ? NB_DEGREES
                : is_world_projection(tiff) ? NB_WORLD_PROJECTION
                                            : NB_TRUE_LENGTHS,
        .code = code_of(tiff, PROJECTED_SYSTEM),
        .unit = horizontal_unit(tiff),
        .height_unit = vertical_unit(tiff),
        .has_heights = code_of(tiff, VERTICAL_SYSTEM) || code_of(tiff, VERTICAL_UNIT),
        .ties_centers = code_of(tiff, RASTER) == PIXEL_IS_POINT,
        .meridian = number_of(tiff, ORIGIN_LONGITUDE) + number_of(tiff, CENTER_LONGITUDE),
        .false_easting = number_of(tiff, FALSE_EASTING),
    };
}
