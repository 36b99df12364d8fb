#include "run/scenario/derived.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const char *owners, *type; /* the objects that have it; of any type, if that is NULL */
    const char *name;
    bool is_recent; /* the first release lacks it, and a run of that takes today's value */
} DerivedKey;

static const DerivedKey keys[] = {
    {"model", "sph", "smoothing"},
    {"model", "sph", "artificial_viscosity"},
    {"model", "sph", "background_pressure"},
    {"model", "sph", "sound_speed"},
    {"model", "sph", "sound", .is_recent = true},
    {"model", "couzin", "avoidance_radius"},
    {"model", "boids", "separation_radius"},
    {"model.species.*", NULL, "separation_radius"},
    {"solids.*", NULL, "slip"},
    {"solids.*.motion", NULL, "depth"},
    {"solids.*.motion", NULL, "direction"},
    {"solids.*.motion", "flap", "center"},
    {"springs.*", NULL, "length"},
    {"lines.*", NULL, "segments"},
    {"forces.*", "damping", "strength"},
};

typedef struct {
    const DerivedKey *key;
    NbResolution now, earlier;
    NbText *lines;
} Walk;

static bool has_key(const NbJson *owner, const DerivedKey *key) {
    const char *type = nb_json_text(owner, "type");
    return owner && (!key->type || (type && strcmp(type, key->type) == 0));
}

static NbStatus list_if_given(const char *path, NbJson *owner, const NbJson *unused, void *user,
                              NbError *error) {
    (void)unused, (void)error;
    const Walk *walk = user;
    const char *name = walk->key->name, *word = nb_json_text(owner, name);
    if (has_key(owner, walk->key) && nb_json_has(owner, name) && !(word && strcmp(word, "auto") == 0))
        nb_text_add(walk->lines, "%s.%s\n", path, name);
    return NB_OK;
}

NbStatus nb_derived_list_given(const NbJson *json, NbArena *arena, const char **paths, NbError *error) {
    NbText lines = {0};
    nb_text_add(&lines, "\n");
    NbStatus status = NB_OK;
    for (const DerivedKey *key = keys; status == NB_OK && key < keys + NB_COUNT(keys); key++)
        status = nb_json_visit((NbJson *)json, NULL, key->owners, list_if_given,
                               &(Walk){key, .lines = &lines}, error);
    *paths = lines.failed ? NULL : nb_arena_copy(arena, nb_text_string(&lines));
    nb_text_free(&lines);
    return *paths ? status : nb_fail_memory(error);
}

static const char *in_words(const char *value) {
    return strcmp(value, "null") == 0 ? "absent" : value;
}

static NbStatus restore(const char *path, NbJson *owner, const NbJson *earlier, void *user, NbError *error) {
    const Walk *walk = user;
    const char *name = walk->key->name;
    if (!has_key(owner, walk->key) || !has_key(earlier, walk->key)) return NB_OK;
    if (walk->key->is_recent && !nb_json_has(earlier, name)) return NB_OK;
    NbText texts[2] = {{0}};
    nb_json_print_at(&texts[0], earlier, name);
    nb_json_print_at(&texts[1], owner, name);
    const char *before = nb_text_string(&texts[0]), *after = nb_text_string(&texts[1]);
    NbShortText line;
    snprintf(line.text, sizeof line.text, "\n%s.%s\n", path, name);
    NbStatus status = texts[0].failed || texts[1].failed ? nb_fail_memory(error) : NB_OK;
    if (status == NB_OK && strcmp(before, after) != 0 && !strstr(walk->now.given, line.text) &&
        !strstr(walk->earlier.given, line.text)) {
        nb_text_add(walk->lines, "%s.%s stays %s, as when the run began; in a new run it would be %s\n", path,
                    name, in_words(before), in_words(after));
        status = nb_json_replace(owner, name, before, error);
    }
    nb_text_free(&texts[0]);
    nb_text_free(&texts[1]);
    return status;
}

NbStatus nb_derived_restore(NbResolution now, NbResolution earlier, NbText *notes, NbError *error) {
    for (const DerivedKey *key = keys; key < keys + NB_COUNT(keys); key++)
        NB_TRY(nb_json_visit(now.resolved, earlier.resolved, key->owners, restore,
                             &(Walk){key, now, earlier, notes}, error));
    return notes->failed ? nb_fail_memory(error) : NB_OK;
}
