#include "models/forces.h"

enum { CONSTANT, OSCILLATING, TABLE, PUSH };

/* The keys of all kinds; each kind's table has those that it takes. */
typedef struct {
    double start, stop;
    NbVector acceleration, amplitude;
    double period, phase;
    const char *file;
    NbVector at, direction;
    double radius, strength;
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

static const NbTable constant = {"constant", constant_keys, sizeof(Force)};
static const NbTable oscillating = {"oscillating", oscillating_keys, sizeof(Force)};
static const NbTable table = {"table", table_keys, sizeof(Force)};
static const NbTable push = {"push", push_keys, sizeof(Force)};

const NbTable *const nb_force_tables[] = {
    [CONSTANT] = &constant, [OSCILLATING] = &oscillating, [TABLE] = &table, [PUSH] = &push, NULL};

static bool acts_at(const Force *force, double time) {
    return time >= force->start && !(time >= force->stop);
}

static NbStatus check_push(NbForces *forces, const Force *force, NbError *error) {
    if (force->direction.components && nb_length(force->direction.at) == 0) {
        return nb_fail(error, NB_BAD_INPUT, "direction is zero; remove it to push away from the center");
    }
    int together = 0;
    for (const NbVariant *other = forces->items.items, *end = other + forces->items.count; other < end;
         other++) {
        together += other->kind == PUSH && acts_at(other->values, force->start);
    }
    if (together > NB_MAX_PUSHES) {
        return nb_fail(error, NB_BAD_INPUT, "start is a time when %d pushes act; the limit is %d", together,
                       NB_MAX_PUSHES);
    }
    double strength = fabs(force->strength),
           speed = fmin(sqrt(2 * strength * force->radius), strength * (force->stop - force->start));
    forces->top_speed = fmax(forces->top_speed, speed);
    return NB_OK;
}

static NbStatus prepare(NbForces *forces, size_t index, int dimensions, NbArena *arena, NbError *error) {
    const NbVariant *item = (const NbVariant *)forces->items.items + index;
    const Force *force = item->values;
    if (force->stop <= force->start)
        return nb_fail(error, NB_BAD_INPUT, "stop is %g; expected more than start, %g", force->stop,
                       force->start);
    if (item->kind == PUSH) return check_push(forces, force, error);
    if (item->kind != TABLE) return NB_OK;
    NbCsvColumn columns[] = {{"ax", NB_ACCELERATION, .place = 0},
                             {"ay", NB_ACCELERATION, .place = 1},
                             {dimensions == 3 ? "az" : NULL, NB_ACCELERATION, .place = 2},
                             {0}};
    NbStatus status = nb_record_read(&forces->records[index], force->file, columns, dimensions, arena, error);
    if (status != NB_OK) nb_error_prefix(error, "file");
    return status;
}

void nb_forces_create(NbForces *forces, NbList items, const NbSpace *space, NbArena *arena,
                      NbProblems *problems) {
    NbError error;
    *forces = (NbForces){items, nb_arena_allocate(arena, items.count, sizeof *forces->records)};
    if (!forces->records) nb_problems_note(problems, nb_fail_memory(&error), &error);
    for (size_t k = 0; forces->records && k < items.count && !problems->full; k++) {
        NbStatus status = prepare(forces, k, space->dimensions, arena, &error);
        if (status != NB_OK) nb_error_extend_path(&error, "forces.%zu", k);
        nb_problems_note(problems, status, &error);
    }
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

void nb_forces_apply(const NbForces *forces, const NbSpace *space, double time, NbDeviceStep *step) {
    double total[3] = {0};
    step->push_count = 0;
    for (size_t k = 0; k < forces->items.count; k++) {
        const NbVariant *item = (const NbVariant *)forces->items.items + k;
        const Force *force = item->values;
        if (!acts_at(force, time)) continue;
        double values[NB_RECORD_VALUES] = {0}, elapsed = time - force->start;
        if (item->kind == PUSH) step->pushes[step->push_count++] = push_for_device(force, space);
        if (item->kind == TABLE) nb_record_at(&forces->records[k], elapsed, values);
        if (item->kind == OSCILLATING) {
            nb_add_scaled(values, sin(2 * M_PI * (elapsed / force->period + force->phase / 360)),
                          force->amplitude.at, values);
        }
        nb_add_scaled(total, 1, item->kind == CONSTANT ? force->acceleration.at : values, total);
    }
    for (int axis = 0; axis < 3; axis++) step->acceleration[axis] = (float)total[axis];
}
