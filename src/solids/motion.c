#include "solids/motion.h"

#include <string.h>

/* Two times are one if they differ by less than this share of a step. */
#define SAME_TIME 1e-3

// clang-format off
#define SPAN_KEYS \
    {NB_KEY(NbMotionKeys, start, NUMBER), .preset = "0", NB_NOT_NEGATIVE, .unit = "s", .help = "when it starts"}, \
    {NB_KEY(NbMotionKeys, stop, NUMBER), NB_NOT_NEGATIVE, .unit = "s", .help = "when it stops"}

#define COMMON_KEYS \
    {NB_KEY(NbMotionKeys, center, VECTOR), NB_ANY_SIGN, \
     .help = "the point that it turns about; by default its middle"}, \
    SPAN_KEYS, \
    {NB_KEY(NbMotionKeys, in_place, FLAG), .preset = "false", \
     .help = "only its surface moves, as a lid or a belt does"}
// clang-format on

static const NbKey constant_keys[] = {
    {NB_KEY(NbMotionKeys, velocity, VECTOR), NB_ANY_SIGN, .unit = "m/s", .help = "the velocity"},
    {NB_KEY(NbMotionKeys, angular_velocity, ANGLES), NB_ANY_SIGN, .unit = "degrees/s",
     .help = "a vector along the axis; one number in 2D"},
    COMMON_KEYS,
    {0}};

static const NbKey oscillating_keys[] = {
    {NB_KEY(NbMotionKeys, amplitude, VECTOR), NB_ANY_SIGN, .unit = "m", .help = "the amplitude of its shift"},
    {NB_KEY(NbMotionKeys, angle, ANGLES), NB_ANY_SIGN, .unit = "degrees",
     .help = "that of its turn: a vector along the axis; one number in 2D"},
    {NB_KEY(NbMotionKeys, period, NUMBER), .required = true, NB_POSITIVE, .unit = "s", .help = "the period"},
    {NB_KEY(NbMotionKeys, phase, NUMBER), .preset = "0", NB_ANY_SIGN, .unit = "degrees",
     .help = "that of the sine, at the start"},
    COMMON_KEYS,
    {0}};

static const NbKey table_keys[] = {
    {NB_KEY(NbMotionKeys, file, PATH), .required = true, .help = "a CSV file of times, shifts and angles"},
    NB_COLUMNS_KEY(NbMotionKeys),
    COMMON_KEYS,
    {0}};

static const NbKey piston_keys[] = {NB_WAVE_KEYS(NbMotionKeys), SPAN_KEYS, {0}};
static const NbKey flap_keys[] = {NB_WAVE_KEYS(NbMotionKeys),
                                  SPAN_KEYS,
                                  {NB_KEY(NbMotionKeys, center, VECTOR), NB_ANY_SIGN,
                                   .help = "a point on its hinge; by default the foot of its wet face"},
                                  {0}};

static const NbTable constant = {"constant", constant_keys, sizeof(NbMotionKeys)};
static const NbTable oscillating = {"oscillating", oscillating_keys, sizeof(NbMotionKeys)};
static const NbTable table = {"table", table_keys, sizeof(NbMotionKeys)};

static const NbTable piston = {"piston", piston_keys, sizeof(NbMotionKeys)};
static const NbTable flap = {"flap", flap_keys, sizeof(NbMotionKeys)};

const NbTable *const nb_motion_tables[] = {
    [NB_MOTION_CONSTANT] = &constant, [NB_MOTION_OSCILLATING] = &oscillating,
    [NB_MOTION_TABLE] = &table,       [NB_MOTION_PISTON] = &piston,
    [NB_MOTION_FLAP] = &flap,         NULL};

#define SHIFT_NAMES(name)                                                                                    \
    " d" #name " disp" #name " displacement" #name " " #name "disp " #name "displacement"
#define TURN_NAMES(name) " rot" #name " rotation" #name " angle" #name " theta" #name

/* A 2D domain is a section with its y up: along a vessel, or across it. */
static const NbCsvColumn flat_columns[] = {
    NB_CSV_POSITION(0, x, "surge sway" SHIFT_NAMES(x)),
    NB_CSV_POSITION(1, y, "heave z posz" SHIFT_NAMES(y) SHIFT_NAMES(z)),
    {"angle", NB_ANGLE, 5, "rz", "pitch roll rotation theta" TURN_NAMES(z), .named_by_unit = true},
    {0}};
static const NbCsvColumn full_columns[] = {NB_CSV_POSITION(0, x, "surge" SHIFT_NAMES(x)),
                                           NB_CSV_POSITION(1, y, "sway" SHIFT_NAMES(y)),
                                           NB_CSV_POSITION(2, z, "heave" SHIFT_NAMES(z)),
                                           {"rx", NB_ANGLE, 3, .synonyms = "roll" TURN_NAMES(x)},
                                           {"ry", NB_ANGLE, 4, .synonyms = "pitch" TURN_NAMES(y)},
                                           {"rz", NB_ANGLE, 5, .synonyms = "yaw" TURN_NAMES(z)},
                                           {0}};

static NbStatus read_table(NbMotion *motion, int dimensions, NbArena *arena, NbError *error) {
    const NbMotionKeys *keys = motion->keys;
    NbRecordSource source = {keys->file, keys->columns, dimensions == 2 ? flat_columns : full_columns,
                             dimensions, keys->start,   keys->stop};
    NbStatus status = nb_record_read(&motion->record, &source, arena, error);
    if (status != NB_OK) nb_error_prefix(error, "file");
    NB_TRY(status);
    /* A jump in speed at every row would ring through the water as sound. */
    return nb_track_smooth(&motion->record.track, arena, error);
}

void nb_motion_set_center(NbMotion *motion, const double center[3]) {
    memcpy(motion->center, center, sizeof motion->center);
    motion->reach = 0;
    for (int k = 0; k < 8; k++) {
        double corner[3];
        nb_box_corner(&motion->bounds, k, corner);
        motion->reach = fmax(motion->reach, nb_distance(corner, center) + motion->margin);
    }
}

NbStatus nb_motion_create(NbMotion *motion, const NbVariant *variant, const NbBox *bounds, double margin,
                          int dimensions, NbArena *arena, NbError *error) {
    const NbMotionKeys *keys = variant->values;
    *motion = (NbMotion){keys, variant->kind, *bounds, margin};
    double middle[3];
    nb_box_center(bounds, middle);
    nb_motion_set_center(motion, keys && keys->center.components ? keys->center.at : middle);
    if (!keys) return NB_OK;
    if (keys->stop <= keys->start)
        return nb_fail(error, NB_BAD_INPUT, "stop is %g; expected more than start, %g", keys->stop,
                       keys->start);
    if (motion->kind == NB_MOTION_TABLE) return read_table(motion, dimensions, arena, error);
    if (nb_motion_makes_waves(motion))
        return nb_wave_keys_check(&keys->waves, motion->kind == NB_MOTION_FLAP, error);
    if (keys->velocity.components || keys->angular_velocity.components || keys->amplitude.components ||
        keys->angle.components) {
        return NB_OK;
    }
    return nb_fail(error, NB_BAD_INPUT,
                   motion->kind == NB_MOTION_CONSTANT ? "velocity or angular_velocity is needed"
                                                      : "amplitude or angle is needed");
}

static double elapsed_by(const NbMotionKeys *keys, double time) {
    return fmax(fmin(time, keys->stop) - keys->start, 0);
}

double nb_motion_stroke(const NbMotion *motion, double time) {
    const NbMotionKeys *keys = motion->keys;
    if (!motion->stroke) return 0;
    double elapsed = elapsed_by(keys, time), left = keys->stop - keys->start - elapsed,
           share = nb_eased(fmax(fmin(elapsed, left), 0), keys->waves.ramp);
    NbStrokeParts parts = nb_stroke_at(motion->stroke, motion->knots, elapsed),
                  first = keys->waves.ramp > 0 ? (NbStrokeParts){0} : nb_stroke_start(motion->stroke);
    return share *
               (parts.first - first.first + share * motion->second_order * (parts.second - first.second)) +
           nb_correction_at(&motion->correction, time);
}

/* A shift, and then a turn. Every kind starts from where the solid was drawn. */
static void displacement_at(const NbMotion *motion, double time, double values[NB_RECORD_VALUES]) {
    const NbMotionKeys *keys = motion->keys;
    if (!keys) return;
    double elapsed = elapsed_by(keys, time), *shift = values, *turn = values + 3;
    if (motion->kind == NB_MOTION_TABLE) {
        double first[NB_RECORD_VALUES];
        nb_track_at(&motion->record.track, 0, first);
        nb_track_at(&motion->record.track, elapsed, values);
        for (int k = 0; k < NB_RECORD_VALUES; k++) values[k] -= first[k];
        return;
    }
    if (nb_motion_makes_waves(motion)) {
        double stroke = nb_motion_stroke(motion, time);
        nb_add_scaled(shift, stroke, motion->along, shift);
        nb_add_scaled(turn, stroke, motion->about, turn);
        return;
    }
    bool steady = motion->kind == NB_MOTION_CONSTANT;
    double phase = keys->phase * M_PI / 180;
    double factor = steady ? elapsed : sin(2 * M_PI * elapsed / keys->period + phase) - sin(phase);
    nb_add_scaled(shift, factor, steady ? keys->velocity.at : keys->amplitude.at, shift);
    nb_add_scaled(turn, factor, steady ? keys->angular_velocity.at : keys->angle.at, turn);
}

static NbTransform pose_of(const NbMotion *motion, const double values[NB_RECORD_VALUES]) {
    bool has_angles = motion->keys && motion->kind == NB_MOTION_TABLE;
    return (has_angles ? nb_transform_by_angles : nb_transform_by_turn)(motion->center, values + 3, values);
}

NbTransform nb_motion_pose(const NbMotion *motion, double time) {
    double values[NB_RECORD_VALUES] = {0};
    displacement_at(motion, time, values);
    return pose_of(motion, values);
}

/* Whether the velocity may jump in this stretch of time. */
static bool breaks_within(const NbMotion *motion, double from, double to) {
    const NbMotionKeys *keys = motion->keys;
    double breaks[4] = {keys->start, keys->stop, NAN, NAN};
    if (motion->kind == NB_MOTION_TABLE) {
        const NbTrack *track = &motion->record.track;
        const double *times = track->times + nb_track_find(track, from - keys->start);
        for (int k = 0; k < 2; k++) breaks[2 + k] = keys->start + times[k];
    }
    bool found = false;
    for (int k = 0; k < 4; k++) found |= breaks[k] >= from && breaks[k] < to;
    return found;
}

/* The least in size, or zero if their signs differ. */
static double minmod(double a, double b, double c) {
    return fmax(fmin(fmin(a, b), c), 0) + fmin(fmax(fmax(a, b), c), 0);
}

/* A second difference, from within the time that the solid moves. A table's spans its rows, so that it is
 * that of the curve which they sample; a corner shows on one side only, and is limited away. */
static void acceleration_at(const NbMotion *motion, double time, double slack, double step,
                            double acceleration[NB_RECORD_VALUES]) {
    const NbMotionKeys *keys = motion->keys;
    const NbTrack *track = &motion->record.track;
    bool is_table = motion->kind == NB_MOTION_TABLE;
    /* A formula that starts with the run starts from rest, with that jump spread over the first steps. */
    double begin = is_table || keys->start > 0 ? keys->start : -INFINITY;
    double end = isnan(keys->stop) ? INFINITY : keys->stop;
    if (motion->absorber) { /* it never rests */
        begin = -INFINITY;
        end = INFINITY;
    }
    if (is_table) {
        const double *times = track->times + nb_track_find(track, time - keys->start);
        step = fmax(step, times[1] - times[0]);
        begin += fmax(track->times[0], 0);
        end = fmin(end, keys->start + nb_track_end(track));
    }
    if (time < begin || time > end + slack || end - begin < slack) return;
    int reach = is_table ? 2 : 1;
    step = fmin(step, (end - begin) / (2 * reach));
    double middle = nb_clamp(time, begin + reach * step, end - reach * step), at[5][NB_RECORD_VALUES] = {{0}};
    for (int k = -reach; k <= reach; k++) displacement_at(motion, middle + k * step, at[2 + k]);
    for (int v = 0; v < NB_RECORD_VALUES; v++) {
        double bends[3];
        for (int k = 0; k < 3; k++) bends[k] = (at[k][v] - 2 * at[k + 1][v] + at[k + 2][v]) / (step * step);
        acceleration[v] = is_table ? minmod(2 * bends[0], bends[1], 2 * bends[2]) : bends[1];
    }
}

NbPoses nb_motion_poses(const NbMotion *motion, double time, double ahead, double window) {
    double now[NB_RECORD_VALUES] = {0}, other[NB_RECORD_VALUES] = {0}, acceleration[NB_RECORD_VALUES] = {0};
    if (!motion->keys) {
        NbTransform still = pose_of(motion, now);
        return (NbPoses){still, still, still, still};
    }
    double slack = SAME_TIME * ahead;
    double toward = time > 0 && breaks_within(motion, time - slack, time + ahead - slack) ? -ahead : ahead;
    displacement_at(motion, time, now);
    displacement_at(motion, time + toward, other);
    acceleration_at(motion, time, slack, window, acceleration);
    double next[NB_RECORD_VALUES], before[NB_RECORD_VALUES], after[NB_RECORD_VALUES];
    for (int v = 0; v < NB_RECORD_VALUES; v++) {
        double rate = (other[v] - now[v]) / toward, bend = acceleration[v] * window * window / 2;
        next[v] = now[v] + rate * ahead;
        before[v] = now[v] - rate * window + bend;
        after[v] = now[v] + rate * window + bend;
    }
    return (NbPoses){pose_of(motion, now), pose_of(motion, next), pose_of(motion, before),
                     pose_of(motion, after)};
}

void nb_motion_rates(const NbMotion *motion, double time, double velocity[3], double angular_velocity[3]) {
    double dt = 1e-6 * fmax(time - fmin(motion->keys->start, 0), 1e-6);
    NbTransform before = nb_motion_pose(motion, time - dt), now = nb_motion_pose(motion, time);
    for (int axis = 0; axis < 3; axis++) {
        int b = (axis + 1) % 3, c = (axis + 2) % 3;
        velocity[axis] = (now.to[axis] - before.to[axis]) / dt;
        angular_velocity[axis] =
            (nb_dot(now.rotation[c], before.rotation[b]) - nb_dot(now.rotation[b], before.rotation[c])) /
            (2 * dt) * 180 / M_PI;
    }
}

double nb_motion_angle(const NbMotion *motion, double time) {
    double values[NB_RECORD_VALUES] = {0};
    displacement_at(motion, time, values);
    return values[5];
}

double nb_motion_travel(const NbMotion *motion, const NbTransform *from, const NbTransform *to) {
    /* Two rotations differ in one plane, so the sum of squares is twice that of the largest stretch. */
    double squares = 0;
    for (int row = 0; row < 3; row++) squares += pow(nb_distance(from->rotation[row], to->rotation[row]), 2);
    return nb_distance(from->to, to->to) + motion->reach * sqrt(squares / 2);
}

double nb_motion_top_speed(const NbMotion *motion) {
    const NbMotionKeys *keys = motion->keys;
    if (!keys) return 0;
    double per_degree = motion->reach * M_PI / 180, top = 0;
    if (nb_motion_makes_waves(motion))
        return (motion->stroke ? nb_stroke_reach(motion->stroke).speed : 0) * (motion->absorber ? 2 : 1) *
               (nb_length(motion->along) + per_degree * nb_length(motion->about));
    if (motion->kind == NB_MOTION_CONSTANT)
        return nb_length(keys->velocity.at) + per_degree * nb_length(keys->angular_velocity.at);
    if (motion->kind == NB_MOTION_OSCILLATING)
        return (nb_length(keys->amplitude.at) + per_degree * nb_length(keys->angle.at)) * 2 * M_PI /
               keys->period;
    const NbTrack *track = &motion->record.track;
    for (size_t k = 1; k < track->count; k++) {
        const double *row = nb_track_row(track, k), *before = nb_track_row(track, k - 1);
        double travel = nb_distance(row, before) + per_degree * nb_distance(row + 3, before + 3);
        top = fmax(top, travel / (track->times[k] - track->times[k - 1]));
    }
    return top;
}
