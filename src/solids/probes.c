/* The probes of solids, springs and lines, whose values the host has. */
#include "base/names.h"
#include "probes/prober.h"
#include "solids/lines/module.h"
#include "solids/walls.h"

typedef struct {
    NbProbe probe;
    const char *solid, *spring, *line;
    NbVector at;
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

static NbStatus fetch_solids(NbProber *prober, size_t probe, NbError *error) {
    (void)probe;
    return nb_walls_fetch(nb_walls_of(prober->stepper), error);
}

static void finish_pose(const NbReading *reading, double *values) {
    const NbWalls *walls = nb_walls_of(reading->stepper);
    size_t solid = ((const Target *)reading->keys)->index;
    if (!reading->scene->solids[solid].elastic) {
        nb_bodies_describe(&walls->bodies, solid, reading->time, values);
        return;
    }
    NbTransform pose = nb_walls_pose(walls, solid, reading->time);
    nb_pose_describe_center(&reading->scene->space, &pose, values);
    if (reading->scene->space.dimensions == 3)
        nb_transform_quaternion(&pose, values + 3);
    else
        values[2] = atan2(pose.rotation[1][0], pose.rotation[0][0]) * 180 / M_PI;
}

/* A pose is exact, may be on a map, and gets differentiated, so it has more digits. */
const NbProbeKind nb_pose_probe = {{"pose", pose_keys, sizeof(Target)},
                                   .check = check_pose,
                                   .columns = pose_columns,
                                   .digits = 15,
                                   .measure = fetch_solids,
                                   .finish = finish_pose};

static const NbKey displacement_keys[] = {
    NB_PROBE_NAME_KEY,
    {NB_KEY(Target, solid, TEXT), .required = true, .help = "the name of a solid"},
    {NB_KEY(Target, at, VECTOR), .required = true, NB_ANY_SIGN, .help = "a point of it, as it is drawn"},
    {0}};

/* A point of a rigid solid may be anywhere. */
static NbStatus check_displacement(NbScene *scene, void *keys, const char *path, NbError *error) {
    const Target *own = keys;
    NB_TRY(check_pose(scene, keys, path, error));
    const NbSolid *solid =
        scene->is_whole && own->index < scene->solid_count ? &scene->solids[own->index] : NULL;
    if (!solid || !solid->elastic || nb_solid_distance(solid, own->at.at) <= scene->scale.spacing)
        return NB_OK;
    int dimensions = scene->space.dimensions;
    return nb_fail(
        error, NB_BAD_INPUT, "%s is %s, outside the solid, which spans %s to %s; put it on the solid",
        nb_probe_key(path, "at").text, nb_point(own->at.at, dimensions).text,
        nb_point(solid->body.bounds.min, dimensions).text, nb_point(solid->body.bounds.max, dimensions).text);
}

static void finish_displacement(const NbReading *reading, double *values) {
    const Target *own = reading->keys;
    double position[3], acceleration[3];
    nb_walls_follow(nb_walls_of(reading->stepper), own->index, reading->time, own->at.at, position,
                    acceleration);
    for (int axis = 0; axis < reading->scene->space.dimensions; axis++)
        values[axis] = position[axis] - own->at.at[axis];
}

const NbProbeKind nb_displacement_probe = {{"displacement", displacement_keys, sizeof(Target)},
                                           .check = check_displacement,
                                           .columns = nb_vector_columns,
                                           .measure = fetch_solids,
                                           .finish = finish_displacement};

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
