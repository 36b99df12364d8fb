#include "snapshot/series.h"

#include <stdio.h>
#include <string.h>

#define SNAPSHOT_SUFFIX ".hdf" /* the only one that ParaView 5.11 takes */
#define INDEX_SUFFIX SNAPSHOT_SUFFIX ".series"

enum { DIGITS = 6 };

static NbShortText next_name(const NbSeries *series) {
    NbShortText name;
    snprintf(name.text, sizeof name.text, "%s_%0*zu" SNAPSHOT_SUFFIX, series->stem, DIGITS, series->count);
    return name;
}

NbStatus nb_series_next_path(const NbSeries *series, NbPath *path, NbError *error) {
    return nb_path_join(series->folder, next_name(series).text, path, error);
}

NbStatus nb_series_add(NbSeries *series, double time, NbError *error) {
    nb_text_add(&series->entries, "%s    {\"name\": \"%s\", \"time\": %s}", series->count ? ",\n" : "",
                next_name(series).text, nb_number(time).text);
    series->count++;

    NbText index = {.failed = series->entries.failed};
    nb_text_add(&index, "{\n  \"file-series-version\": \"1.0\",\n  \"files\": [\n%s\n  ]\n}\n",
                nb_text_string(&series->entries));
    char name[64];
    snprintf(name, sizeof name, "%s" INDEX_SUFFIX, series->stem);
    NbStatus status = nb_write_text_file(series->folder, name, &index, error);
    nb_text_free(&index);
    return status;
}

void nb_series_free(NbSeries *series) {
    nb_text_free(&series->entries);
}

bool nb_series_owns(const char *stem, const char *name) {
    if (strncmp(name, stem, strlen(stem)) != 0) return false;
    const char *rest = name + strlen(stem);
    if (*rest != '_') return strcmp(rest, INDEX_SUFFIX) == 0;
    size_t digits = strspn(rest + 1, "0123456789");
    return digits >= DIGITS && strcmp(rest + 1 + digits, SNAPSHOT_SUFFIX) == 0;
}
