#include "run/clouds/period.h"

#include "base/files.h"
#include "base/limits.h"
#include "base/text_file.h"
#include "io/json/json.h"

#include <stdlib.h>
#include <string.h>

/* As JSON. */
static NbShortText domain_value(const NbJson *json, const char *key, int axis) {
    NbShortText path;
    snprintf(path.text, sizeof path.text, "domain.%s.%d", key, axis);
    NbText text = {0};
    nb_json_print_at(&text, json, path.text);
    NbShortText value = nb_excerpt(nb_text_string(&text));
    nb_text_free(&text);
    return value;
}

/* A run writes a boundary for each axis, and its particles lie within the periodic ones. */
static bool find_period(const NbJson *json, const NbCloud *cloud, int axis, double *period) {
    NbShortText boundary = domain_value(json, "boundary", axis);
    double min = 0, max = 0;
    if (*boundary.text != '"' || !nb_parse_number(domain_value(json, "min", axis).text, &min) ||
        !nb_parse_number(domain_value(json, "max", axis).text, &max))
        return false;
    if (strcmp(boundary.text, "\"periodic\"") != 0) return true;
    *period = max - min;
    bool fits = true;
    for (size_t row = 0; row < cloud->count && fits; row++) {
        double place = cloud->coordinates[row * (size_t)cloud->dimensions + (size_t)axis];
        fits = place >= min && place <= max;
    }
    return fits;
}

void nb_period_from_scenario(const char *snapshot, const NbCloud *cloud, NbCloudInfo *info) {
    NbError ignored;
    NbPath path;
    char *text = NULL;
    NbJson *json = NULL;
    bool known = nb_path_join(nb_path_folder(snapshot).text, "scenario.json", &path, &ignored) == NB_OK &&
                 nb_is_plain_file(path.text) &&
                 nb_read_text_file(path.text, NB_MAX_SCENARIO_BYTES, &text, &ignored) == NB_OK &&
                 nb_json_parse_in_place(text, &json, &ignored) == NB_OK;
    double period[3] = {0};
    for (int axis = 0; axis < cloud->dimensions && known; axis++)
        known = find_period(json, cloud, axis, &period[axis]);
    nb_json_destroy(json);
    free(text);
    if (!known) return;
    info->knows_period = true;
    memcpy(info->period, period, sizeof period);
    snprintf(info->note, sizeof info->note, "the domain of '%s' is taken from the scenario.json beside it",
             snapshot);
}
