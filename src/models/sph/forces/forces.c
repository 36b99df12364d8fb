#include "models/sph/forces/forces.h"

enum { CONSTANT, OSCILLATING, TABLE, PUSH, DAMPING };

/* A zone's default rate, over that at which waves cross it. */
#define USUAL_DAMPING 10

/* The keys of all kinds; each kind's table has those that it takes. */
typedef struct {
    double start, stop;
    NbVector acceleration, amplitude;
    double period, phase;
    const char *file;
    NbList columns;
    NbVector at, direction;
    double radius, strength;
    NbVector from, to, velocity;
} Force;

#define SPAN_KEYS                                                                                            \
    {NB_KEY(Force, start, NUMBER), .preset = "0", NB_NOT_NEGATIVE, .unit = "s", .help = "when it starts"}, { \
        NB_KEY(Force, stop, NUMBER), NB_NOT_NEGATIVE, .unit = "s", .help = "when it stops"                   \
    }

static const NbKey constant_keys[] = {{NB_KEY(Force, acceleration, VECTOR), .required = true, NB_ANY_SIGN,
                                       .unit = "m/s^2", .help = "the acceleration"},
                                      SPAN_KEYS,
                                      {0}};

static const NbKey oscillating_keys[] = {
    {NB_KEY(Force, amplitude, VECTOR), .required = true, NB_ANY_SIGN, .unit = "m/s^2",
     .help = "the amplitude"},
    {NB_KEY(Force, period, NUMBER), .required = true, NB_POSITIVE, .unit = "s", .help = "the period"},
    {NB_KEY(Force, phase, NUMBER), .preset = "0", NB_ANY_SIGN, .unit = "degrees",
     .help = "that of the sine, at the start"},
    SPAN_KEYS,
    {0}};

static const NbKey table_keys[] = {
    {NB_KEY(Force, file, PATH), .required = true, .help = "a CSV file of times and accelerations"},
    NB_COLUMNS_KEY(Force),
    SPAN_KEYS,
    {0}};

static const NbKey push_keys[] = {
    {NB_KEY(Force, at, VECTOR), .required = true, NB_ANY_SIGN, .help = "its center"},
    {NB_KEY(Force, radius, NUMBER), .required = true, NB_POSITIVE, .unit = "m",
     .help = "where it has faded to nothing"},
    {NB_KEY(Force, strength, NUMBER), .required = true, NB_ANY_SIGN, .unit = "m/s^2",
     .help = "the acceleration at its center"},
    {NB_KEY(Force, direction, VECTOR), NB_ANY_SIGN, .help = "by default away from its center"},
    SPAN_KEYS,
    {0}};

static const NbKey damping_keys[] = {
    {NB_KEY(Force, from, VECTOR), .required = true, NB_ANY_SIGN,
     .help = "a point on the plane where it begins"},
    {NB_KEY(Force, to, VECTOR), .required = true, NB_ANY_SIGN,
     .help = "straight on from that, where it has its full strength"},
    {NB_KEY(Force, strength, NUMBER), .allows_auto = true, NB_NOT_NEGATIVE, .unit = "1/s",
     .help = "the rate at which it takes velocity away"},
    {NB_KEY(Force, velocity, VECTOR), NB_ANY_SIGN, .unit = "m/s", .help = "a current that it leaves alone"},
    SPAN_KEYS,
    {0}};

static const NbTable constant = {"constant", constant_keys, sizeof(Force)};
static const NbTable oscillating = {"oscillating", oscillating_keys, sizeof(Force)};
static const NbTable table = {"table", table_keys, sizeof(Force)};
static const NbTable push = {"push", push_keys, sizeof(Force)};

static const NbTable damping = {"damping", damping_keys, sizeof(Force)};

const NbTable *const nb_force_tables[] = {
    [CONSTANT] = &constant, [OSCILLATING] = &oscillating, [TABLE] = &table,
    [PUSH] = &push,         [DAMPING] = &damping,         NULL};

#define ACCELERATION_NAMES(name)                                                                             \
    "acc" #name " accel" #name " acceleration" #name " linearacc" #name " " #name "acc " #name               \
    "accel " #name "acceleration"

/* A 2D table may be a section in x and z. */
static const NbCsvColumn flat_columns[] = {
    {"ax", NB_ACCELERATION, 0, .synonyms = ACCELERATION_NAMES(x) " horizontal"},
    {"ay", NB_ACCELERATION, 1, .synonyms = ACCELERATION_NAMES(y) " vertical az " ACCELERATION_NAMES(z)},
    {0}};
static const NbCsvColumn full_columns[] = {
    {"ax", NB_ACCELERATION, 0, .synonyms = ACCELERATION_NAMES(x)},
    {"ay", NB_ACCELERATION, 1, .synonyms = ACCELERATION_NAMES(y)},
    {"az", NB_ACCELERATION, 2, .synonyms = ACCELERATION_NAMES(z) " vertical"},
    {0}};

static bool acts_at(const Force *force, double time) {
    return time >= force->start && !(time >= force->stop);
}

static int count_acting(const NbForces *forces, int kind, double time) {
    const NbVariant *items = forces->items.items;
    int count = 0;
    for (size_t k = 0; k < forces->items.count; k++)
        count += items[k].kind == kind && acts_at(items[k].values, time);
    return count;
}

static NbStatus check_damper(NbForces *forces, const Force *force, const NbSpace *space, NbError *error) {
    forces->has_dampers = true;
    forces->top_speed = fmax(forces->top_speed, nb_length(force->velocity.at));
    if (nb_distance(force->from.at, force->to.at) < space->radius)
        return nb_fail(
            error, NB_BAD_INPUT,
            "to is under %g m from from, too short for a damping zone; make it one and a half wavelengths",
            space->radius);
    int together = count_acting(forces, DAMPING, force->start);
    if (together <= NB_MAX_DAMPERS) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT, "start is a time when %d damping zones act; the limit is %d",
                   together, NB_MAX_DAMPERS);
}

static NbStatus check_push(NbForces *forces, const Force *force, NbError *error) {
    if (force->direction.components && nb_length(force->direction.at) == 0) {
        return nb_fail(error, NB_BAD_INPUT, "direction is zero; remove it to push away from the center");
    }
    int together = count_acting(forces, PUSH, force->start);
    if (together > NB_MAX_PUSHES) {
        return nb_fail(error, NB_BAD_INPUT, "start is a time when %d pushes act; the limit is %d", together,
                       NB_MAX_PUSHES);
    }
    double strength = fabs(force->strength),
           speed = fmin(sqrt(2 * strength * force->radius), strength * (force->stop - force->start));
    forces->top_speed = fmax(forces->top_speed, speed);
    return NB_OK;
}

static NbStatus prepare(NbForces *forces, size_t index, const NbSpace *space, NbArena *arena,
                        NbError *error) {
    int dimensions = space->dimensions;
    const NbVariant *item = (const NbVariant *)forces->items.items + index;
    const Force *force = item->values;
    if (force->stop <= force->start)
        return nb_fail(error, NB_BAD_INPUT, "stop is %g; expected more than start, %g", force->stop,
                       force->start);
    if (item->kind == PUSH) return check_push(forces, force, error);
    if (item->kind == DAMPING) return check_damper(forces, force, space, error);
    if (item->kind != TABLE) return NB_OK;
    NbRecordSource source = {force->file, force->columns, dimensions == 2 ? flat_columns : full_columns,
                             dimensions,  force->start,   force->stop};
    NbStatus status = nb_record_read(&forces->records[index], &source, arena, error);
    if (status != NB_OK) nb_error_prefix(error, "file");
    return status;
}

void nb_forces_create(NbForces *forces, NbList items, const NbSpace *space, NbArena *arena,
                      NbProblems *problems) {
    NbError error;
    *forces = (NbForces){items, nb_arena_allocate(arena, items.count, sizeof *forces->records)};
    if (!forces->records) nb_problems_note(problems, nb_fail_memory(&error), &error);
    for (size_t k = 0; forces->records && k < items.count && !problems->full; k++) {
        NbStatus status = prepare(forces, k, space, arena, &error);
        if (status != NB_OK) nb_error_extend_path(&error, "forces.%zu", k);
        nb_problems_note(problems, status, &error);
    }
}

double nb_damper_way(const NbVariant *item, const double point[3]) {
    if (item->kind != DAMPING) return NAN;
    const Force *force = item->values;
    double across[3], arm[3];
    nb_subtract(force->to.at, force->from.at, across);
    nb_subtract(point, force->from.at, arm);
    return nb_dot(arm, across) / nb_dot(across, across);
}

void nb_forces_settle(NbForces *forces, double wave_speed) {
    const NbVariant *items = forces->items.items;
    for (size_t k = 0; k < forces->items.count; k++) {
        Force *force = items[k].values;
        if (items[k].kind == DAMPING && isnan(force->strength))
            force->strength = USUAL_DAMPING * wave_speed / nb_distance(force->from.at, force->to.at);
    }
}

static NbDamper damper_for_device(const Force *force, const NbSpace *space) {
    NbDamper device = {.rate = (float)force->strength};
    double across[3];
    nb_subtract(force->to.at, force->from.at, across);
    for (int axis = 0; axis < 3 && axis < space->dimensions; axis++) {
        device.middle[axis] = nb_space_to_fixed(space, axis, force->from.at[axis] + across[axis] / 2);
        device.way_per_radius[axis] = (float)(space->radius * across[axis] / nb_dot(across, across));
        device.velocity[axis] = (float)force->velocity.at[axis];
    }
    return device;
}

static NbPush push_for_device(const Force *force, const NbSpace *space) {
    NbPush device = {.radius = (float)(force->radius / space->radius),
                     .outward = force->direction.components ? 0 : (float)force->strength};
    for (int axis = 0; axis < space->dimensions; axis++) {
        device.center[axis] = nb_space_to_fixed(space, axis, force->at.at[axis]);
        if (force->direction.components)
            device.along[axis] =
                (float)(force->strength * force->direction.at[axis] / nb_length(force->direction.at));
    }
    return device;
}

void nb_forces_apply(const NbForces *forces, const NbSpace *space, double time, NbDeviceForces *device,
                     NbForceZones *zones) {
    double total[3] = {0};
    device->push_count = device->damper_count = 0;
    for (size_t k = 0; k < forces->items.count; k++) {
        const NbVariant *item = (const NbVariant *)forces->items.items + k;
        const Force *force = item->values;
        if (!acts_at(force, time)) continue;
        double values[NB_RECORD_VALUES] = {0}, elapsed = time - force->start;
        if (item->kind == PUSH) zones->pushes[device->push_count++] = push_for_device(force, space);
        if (item->kind == DAMPING) zones->dampers[device->damper_count++] = damper_for_device(force, space);
        if (item->kind == TABLE && nb_track_covers(&forces->records[k].track, elapsed))
            nb_track_at(&forces->records[k].track, elapsed, values);
        if (item->kind == OSCILLATING) {
            nb_add_scaled(values, sin(2 * M_PI * (elapsed / force->period + force->phase / 360)),
                          force->amplitude.at, values);
        }
        nb_add_scaled(total, 1, item->kind == CONSTANT ? force->acceleration.at : values, total);
    }
    for (int axis = 0; axis < 3; axis++) device->acceleration[axis] = (float)total[axis];
}
