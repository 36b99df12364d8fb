/* The probes of solids, springs and lines, whose values the host has. */
#include "base/names.h"
#include "probes/probe.h"
#include "solids/lines/module.h"
#include "solids/walls.h"

typedef struct {
    NbProbe probe;
    const char *solid, *spring, *line;
    size_t index; /* no key: of whichever it names */
} Target;

static const NbKey pose_keys[] = {
    NB_PROBE_NAME_KEY, {NB_KEY(Target, solid, TEXT), .required = true, .help = "the name of a solid"}, {0}};
static const NbKey tension_keys[] = {NB_PROBE_NAME_KEY,
                                     {NB_KEY(Target, spring, TEXT), .help = "the name of a spring"},
                                     {NB_KEY(Target, line, TEXT), .help = "or that of a line"},
                                     {0}};

static NbStatus check_pose(NbScene *scene, void *keys, const char *path, NbError *error) {
    Target *own = keys;
    return scene->is_whole
               ? nb_find_solid(scene, nb_probe_key(path, "solid").text, own->solid, &own->index, error)
               : NB_OK;
}

static NbProbeColumns pose_columns(const void *keys, int dimensions) {
    static const char *const flat[] = {"x", "y", "angle"}, *const full[] = {"x",  "y",  "z", "qw",
                                                                            "qx", "qy", "qz"};
    (void)keys;
    return dimensions == 2 ? (NbProbeColumns){NB_COUNT(flat), flat} : (NbProbeColumns){NB_COUNT(full), full};
}

static void finish_pose(const NbReading *reading, double *values) {
    nb_bodies_describe(&nb_walls_of(reading->stepper)->bodies, ((const Target *)reading->keys)->index,
                       reading->time, values);
}

/* A pose is exact, may be on a map, and gets differentiated, so it has more digits. */
const NbProbeKind nb_pose_probe = {{"pose", pose_keys, sizeof(Target)},
                                   .check = check_pose,
                                   .columns = pose_columns,
                                   .digits = 15,
                                   .finish = finish_pose};

static NbStatus check_tension(NbScene *scene, void *keys, const char *path, NbError *error) {
    Target *own = keys;
    if (!own->spring == !own->line)
        return nb_fail(error, NB_BAD_INPUT, "%s %s", path,
                       own->line ? "has both spring and line; keep one"
                                 : "needs a spring or a line, by its name");
    if (!scene->is_whole) return NB_OK;
    if (own->line)
        return nb_find_named(scene->lines, sizeof(NbLineKeys), "line", nb_probe_key(path, "line").text,
                             own->line, &own->index, error);
    return nb_find_named(scene->springs, sizeof(NbSpring), "spring", nb_probe_key(path, "spring").text,
                         own->spring, &own->index, error);
}

static void finish_tension(const NbReading *reading, double *values) {
    const Target *own = reading->keys;
    values[0] = own->line ? nb_length(nb_moving_lines(reading->stepper)->items[own->index].held[0].force)
                          : nb_spring_pull(&nb_walls_of(reading->stepper)->bodies, own->index).tension;
}

const NbProbeKind nb_tension_probe = {
    {"tension", tension_keys, sizeof(Target)}, .check = check_tension, .finish = finish_tension};
