/* The probes of joints, whose values the host has. */
#include "base/names.h"
#include "probes/probe.h"
#include "solids/joints/joints.h"
#include "solids/walls.h"

#include <string.h>

typedef struct {
    NbProbe probe;
    const char *joint;
    size_t index; /* no key */
} Target;

static const NbKey keys[] = {
    NB_PROBE_NAME_KEY, {NB_KEY(Target, joint, TEXT), .required = true, .help = "the name of a joint"}, {0}};

static NbStatus check(NbScene *scene, void *values, const char *path, NbError *error) {
    Target *own = values;
    if (!scene->is_whole) return NB_OK;
    return nb_find_named(scene->joints, sizeof(NbJoint), "joint", nb_probe_key(path, "joint").text,
                         own->joint, &own->index, error);
}

static NbStatus check_moving(NbScene *scene, void *values, const char *path, NbError *error) {
    NB_TRY(check(scene, values, path, error));
    const Target *own = values;
    if (!scene->is_whole || nb_joint_at(scene, own->index)->type != NB_FIXED) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "%s.joint is \"%s\", which is fixed; expected a hinge, a slider or a ball", path,
                   nb_excerpt(own->joint).text);
}

static const NbJointState *state_of(const NbReading *reading) {
    return &nb_walls_of(reading->stepper)->bodies.joints->states[((const Target *)reading->keys)->index];
}

static void finish_force(const NbReading *reading, double *values) {
    memcpy(values, state_of(reading)->force, (size_t)reading->scene->space.dimensions * sizeof *values);
}

static NbProbeColumns torque_columns(const void *values, int dimensions) {
    return dimensions == 2 ? (NbProbeColumns){1} : nb_vector_columns(values, dimensions);
}

static void finish_torque(const NbReading *reading, double *values) {
    const double *torque = state_of(reading)->torque;
    if (reading->scene->space.dimensions == 2)
        values[0] = torque[2];
    else
        memcpy(values, torque, sizeof(double[3]));
}

static void finish_position(const NbReading *reading, double *values) {
    values[0] = state_of(reading)->position /
                nb_joint_unit(nb_joint_at(reading->scene, ((const Target *)reading->keys)->index));
}

static void finish_power(const NbReading *reading, double *values) {
    values[0] = state_of(reading)->power;
}

static void finish_energy(const NbReading *reading, double *values) {
    values[0] = state_of(reading)->energy;
}

const NbProbeKind nb_joint_force_probe = {{"joint_force", keys, sizeof(Target)},
                                          .check = check,
                                          .columns = nb_vector_columns,
                                          .finish = finish_force};
const NbProbeKind nb_joint_torque_probe = {{"joint_torque", keys, sizeof(Target)},
                                           .check = check,
                                           .columns = torque_columns,
                                           .finish = finish_torque};
const NbProbeKind nb_joint_position_probe = {
    {"joint_position", keys, sizeof(Target)}, .check = check_moving, .digits = 15, .finish = finish_position};
const NbProbeKind nb_absorbed_power_probe = {
    {"absorbed_power", keys, sizeof(Target)}, .check = check_moving, .finish = finish_power};
const NbProbeKind nb_absorbed_energy_probe = {
    {"absorbed_energy", keys, sizeof(Target)}, .check = check_moving, .finish = finish_energy};
