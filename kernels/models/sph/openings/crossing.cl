/* Inlets and outlets. Behind the face of each is a buffer of particles, which move only along its normal.
 * docs/openings.md describes the method. */

/* In spacings before the face. Water joins the buffer before a wall there could stop
 * it. The gap between the two keeps a particle that trembles from crossing to and fro. */
#define JOINS_AT 0.45f
#define LEAVES_AT 0.75f

/* Water that is farther behind the face than this came another way. */
#define OUT_OF_REACH (-1.5f)

/* The stage is gauged in the water between these. */
#define GAUGED_FROM 1.5f
#define GAUGED_TO 4.5f

/* In spacings above the level: a row that is fed ends, and a particle that no water carries out is dropped.
 */
#define FED_UP_TO 0.1f
#define STRANDED_AT 0.75f

/* Of the top speed. */
#define CARRIED 0.05f

/* In spacings from a buffer's back. Behind this, a row may only be waiting for its next particle. */
#define FILLS_FROM 1.4f

/* A holder is an opening's number from 1; and this bit, if there is room for a particle above. */
#define HAS_HEADROOM 128
#define OPENING_OF(context, self) (&(context)->openings[((self)->holder & (HAS_HEADROOM - 1)) - 1])

#define IS_CASING(tag) ((tag) >> NB_TAG_FREE_SHIFT == NB_CASING_MARK)
#define UPWARD (DIMENSIONS == 3 ? (float3)(0.0f, 0.0f, 1.0f) : (float3)(0.0f, 1.0f, 0.0f))
#define HEIGHT(vector) (DIMENSIONS == 3 ? (vector).z : (vector).y)

/* In radii, from the center of the face. */
INLINE float3 opening_arm(const NbDeviceSpace *space, const global NbDeviceOpening *opening, long3 position) {
    return arm_from(space, LONG3(opening->center), position);
}

/* The scalar that a radius of depth gives. */
INLINE float head_unit(Params p) {
    return -HEIGHT(VECTOR(p, hydrostatic));
}

/* In lines, from the edge of the face. */
INLINE float place_across(const global NbDeviceOpening *opening, float3 arm) {
    return DOT(arm, FLOAT3(opening->across)) + 0.5f * opening->lines;
}

/* Linear between the middles of the strips. */
INLINE float between_strips(const global NbDeviceOpening *opening, const global float *values, float3 arm) {
    if (DIMENSIONS == 2) return values[0];
    float last = opening->strips - 1.0f,
          place = clamp(place_across(opening, arm) * opening->strips / opening->lines - 0.5f, 0.0f, last);
    float first = floor(place), low = values[(int)first];
    return low + (place - first) * (values[(int)fmin(first + 1.0f, last)] - low);
}

INLINE float below_level(const global NbDeviceOpening *opening, float3 arm, float time) {
    return between_strips(opening, opening->levels, arm) + opening->rise * (time - opening->since) -
           HEIGHT(arm);
}

/* Of the speed at the profile's peak. */
INLINE float opening_share(const global NbDeviceOpening *opening, float3 arm) {
    float3 off = (arm - FLOAT3(opening->peak)) * FLOAT3(opening->taper),
           shares = fmax(1.0f - off * off, 0.0f);
    return opening->is_round ? fmax(1.0f - DOT(off, off), 0.0f) : shares.x * shares.y * shares.z;
}

/* Inward. */
INLINE float opening_speed(const global NbDeviceOpening *opening, float3 arm, float time) {
    float risen = time < opening->ramp ? time / opening->ramp : 1.0f;
    return (opening->speed + opening->acceleration * (time - opening->since)) * opening_share(opening, arm) *
           risen * risen * (3.0f - 2.0f * risen);
}

/* Whether a point is in line with the face, and this far inside its edges. */
INLINE bool opening_faces(const global NbDeviceOpening *opening, float3 arm, float margin) {
    float3 across = fabs(arm) / (FLOAT3(opening->half_size) - margin);
    return opening->is_round ? DOT(across, across) < 1.0f : all(across < 1.0f);
}

/* In spacings before the face. The steps are those of a sequence that spreads evenly. */
INLINE float crossing_place(const global NbDeviceOpening *opening, float3 arm) {
    float3 steps = (float3)(0.7549f, 0.618f, 0.5698f) * (1.0f - fabs(FLOAT3(opening->inward)));
    float place = DOT(arm, steps) / opening->spacing;
    return NB_CROSSES_FROM + place - floor(place);
}

INLINE float leaves_at(const global NbDeviceOpening *opening, float3 arm) {
    if (opening->kind >= NB_OPENING_LEVEL) return LEAVES_AT;
    return opening->kind == NB_OPENING_FEEDS ? crossing_place(opening, arm) : INFINITY;
}

INLINE float joins_at(const global NbDeviceOpening *opening, float3 arm) {
    if (opening->kind >= NB_OPENING_LEVEL) return JOINS_AT;
    return opening->kind == NB_OPENING_DRAWS ? crossing_place(opening, arm) : 0.0f;
}

/* ---- A look ---- */

typedef struct {
    const NbDeviceSpace *space;
    const NbDeviceStep *step;
    const global NbDeviceOpening *openings;
    uint count, gauges;
    float head_unit, sound_speed;
    global uint *sums;
    global NbBirth *births;
} Look;

INLINE void count_for(const Look *look, uint opening, uint sum, long term) {
    add_to_sum(look->sums, NB_CROSSING_OPENINGS + NB_OPENING_SUMS * opening + sum, term);
}

INLINE void note_speed(const Look *look, float3 velocity) {
    float speed = sqrt(DOT(velocity, velocity)), top = look->step->peak[NB_PEAK_SPEED];
    if (speed >= NB_BRISK_SHARE * top)
        add_to_sum(look->sums, speed >= NB_FAST_SHARE * top ? NB_CROSSING_FAST : NB_CROSSING_BRISK, 1);
}

INLINE void gauge_buffer(const Look *look, uint k, float3 arm, float speed) {
    if (!look->gauges) return;
    const global NbDeviceOpening *opening = &look->openings[k];
    uint line = opening->first_line + (uint)clamp(place_across(opening, arm), 0.0f, opening->lines - 1.0f);
    uint first = NB_CROSSING_OPENINGS + NB_OPENING_SUMS * look->count + NB_LINE_SUMS * line;
    float value = opening->kind < NB_OPENING_LEVEL ? opening_share(opening, arm) : speed / look->sound_speed;
    add_to_sum(look->sums, first + NB_LINE_HELD, 1);
    add_to_sum(look->sums, first + NB_LINE_SPEEDS, (long)(value * NB_GAUGING_UNIT));
}

/* `way` is in radii. */
INLINE void give_birth(const Look *look, uint k, ulong parent, long3 from, float3 way, float4 motion) {
    long3 at =
        (from + convert_long3_rte(way * FLOAT3(look->space->units_per_radius))) & LONG3(look->space->wrap);
    look->births[atomic_inc(&look->sums[2 * NB_CROSSING_BIRTHS])] =
        (NbBirth){parent, {at.x, at.y, at.z}, {motion.x, motion.y, motion.z, motion.w}, k};
}

/* These two give the last of the high words, but for the border's bit. */

INLINE int drop(const Look *look) {
    add_to_sum(look->sums, NB_CROSSING_DROPPED, 1);
    return NB_REMOVED;
}

INLINE int look_at_water(const Look *look, long3 position, float4 motion, float mass_ratio, bool is_gas) {
    for (uint k = 0; k < look->count; k++) {
        const global NbDeviceOpening *opening = &look->openings[k];
        float3 inward = FLOAT3(opening->inward), arm = opening_arm(look->space, opening, position);
        float before = DOT(arm, inward) / opening->spacing;
        if (before > GAUGED_TO || before < OUT_OF_REACH || !opening_faces(opening, arm, 0.0f)) continue;
        note_speed(look, motion.xyz);
        /* The other phase escapes at the face, and is no part of the opening's flow. */
        if (is_gas != IS_GAS(opening->material << NB_TAG_MATERIAL_SHIFT)) {
            if (before >= JOINS_AT) continue;
            add_to_sum(look->sums, NB_CROSSING_ESCAPED, 1);
            return NB_REMOVED;
        }
        if (look->gauges && before > GAUGED_FROM && opening->kind < NB_OPENING_LEVEL &&
            opening->row_height > 0.0f) {
            float head = HEIGHT(arm) + motion.w / (mass_ratio * look->head_unit);
            count_for(look, k, NB_OPENING_NEAR, 1);
            count_for(look, k, NB_OPENING_HEADS, (long)(clamp(head, -1e4f, 1e4f) * NB_GAUGING_UNIT));
        }
        if (before >= joins_at(opening, arm)) continue;
        count_for(look, k, NB_OPENING_LEFT, 1);
        /* Water that spills over the rows that are fed has no place among them. */
        if (opening->kind == NB_OPENING_FEEDS) return drop(look);
        gauge_buffer(look, k, arm, DOT(motion.xyz, inward));
        return (k + 1) << NB_HOLDER_SHIFT;
    }
    return 0;
}

INLINE bool is_stranded(const Look *look, const global NbDeviceOpening *opening, float above, float speed) {
    if (opening->row_height == 0.0f) return false;
    if (opening->kind == NB_OPENING_FEEDS) return above > FED_UP_TO;
    return opening->kind == NB_OPENING_LEVEL && above > STRANDED_AT &&
           -speed <= CARRIED * look->step->peak[NB_PEAK_SPEED];
}

INLINE int look_at_buffer(const Look *look, int holder, ulong id, long3 position, float4 motion) {
    uint k = (holder & (HAS_HEADROOM - 1)) - 1;
    const global NbDeviceOpening *opening = &look->openings[k];
    float3 inward = FLOAT3(opening->inward), arm = opening_arm(look->space, opening, position);
    float spacing = opening->spacing, speed = DOT(motion.xyz, inward);
    float before = DOT(arm, inward) / spacing, from_back = before + opening->depth / spacing;
    float above = -below_level(opening, arm, look->step->time) / spacing;
    bool feeds = opening->kind == NB_OPENING_FEEDS;
    note_speed(look, motion.xyz);
    if (from_back < (feeds ? -1.0f : joins_at(opening, arm)) || is_stranded(look, opening, above, speed))
        return drop(look);
    if (before > leaves_at(opening, arm)) {
        count_for(look, k, NB_OPENING_ENTERED, 1);
        if (!feeds && above > 0.0f) return 0;
        give_birth(look, k, id, position, -inward * opening->depth, motion);
        gauge_buffer(look, k, arm, speed);
        return 0;
    }
    gauge_buffer(look, k, arm, speed);
    float3 way = UPWARD * opening->row_height;
    if (holder & HAS_HEADROOM && before < 0.0f && from_back > FILLS_FROM &&
        opening->kind != NB_OPENING_DRAWS && above + opening->row_height / spacing < -NB_FLOODS_AT &&
        opening_faces(opening, arm + way, 0.25f * spacing)) {
        motion.w = fmax(motion.w - look->head_unit * opening->row_height, 0.0f);
        give_birth(look, k, id, position, way, motion);
        gauge_buffer(look, k, arm + way, speed);
    }
    return (k + 1) << NB_HOLDER_SHIFT;
}

GROUP_KERNEL void cross_openings(NbRange range, NbDeviceSpace space, NbDeviceStep step, Params params,
                                 const global NbDeviceOpening *restrict openings, uint count, uint gauges,
                                 const global int4 *restrict low, global int4 *restrict high,
                                 const global float4 *restrict velocity, const global ulong *restrict id,
                                 global uint *restrict sums, global NbBirth *restrict births) {
    const Look look = {
        &space, &step, openings, count, gauges, head_unit(params), sqrt(params.sound_speed_squared),
        sums,   births};
    FOR_MY_PARTICLES (i, range) {
        int4 words = high[i], lows = low[i];
        if (words.w & NB_REMOVED || IS_GHOST(words.w) || IS_CASING(lows.w)) continue;
        int standing = STANDING(words.w);
        long3 position = position_join(lows, words);
        int next = standing ? look_at_buffer(&look, standing >> NB_HOLDER_SHIFT, id[i], position, velocity[i])
                            : look_at_water(&look, position, velocity[i], own_mass_ratio(params, lows.w),
                                            IS_GAS(lows.w));
        if (next != standing) high[i].w = next == NB_REMOVED ? next : next | BORDER_BIT(words.w);
    }
}
