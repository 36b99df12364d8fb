/* Inlets and outlets. Behind the face of each is a buffer of particles, which move only along its normal.
 * docs/openings.md describes the method. */

/* In spacings before the face. Water joins the buffer before a wall there could stop
 * it. The gap between the two keeps a particle that trembles from crossing to and fro. */
#define JOINS_AT 0.45f
#define LEAVES_AT 0.75f

/* Water that is farther behind the face than this came another way. */
#define OUT_OF_REACH (-1.5f)

/* For a particle that has a holder. */
#define OPENING_OF(context, self) (&(context)->openings[(self)->holder - 1])

/* In radii, from the center of the face. */
INLINE float3 opening_arm(const NbDeviceSpace *space, const global NbDeviceOpening *opening, long3 position) {
    return arm_from(space, LONG3(opening->center), position);
}

INLINE float below_level(const global NbDeviceOpening *opening, float3 arm) {
    return opening->level - (DIMENSIONS == 3 ? arm.z : arm.y);
}

/* Inward. */
INLINE float opening_speed(const global NbDeviceOpening *opening, float3 arm, float time) {
    float3 off = (arm - FLOAT3(opening->peak)) * FLOAT3(opening->taper),
           shares = fmax(1.0f - off * off, 0.0f);
    float share = opening->is_round ? fmax(1.0f - DOT(off, off), 0.0f) : shares.x * shares.y * shares.z;
    float risen = time < opening->ramp ? time / opening->ramp : 1.0f;
    return opening->speed * share * risen * risen * (3.0f - 2.0f * risen);
}

INLINE bool opening_takes(const global NbDeviceOpening *opening, float3 arm) {
    float3 inward = FLOAT3(opening->inward), across = fabs(arm) / FLOAT3(opening->half_size);
    float before = DOT(arm, inward) / opening->spacing;
    bool faces = opening->is_round ? DOT(across, across) < 1.0f : all(across < 1.0f);
    return opening->kind != NB_OPENING_FEEDS && faces && before < JOINS_AT && before > OUT_OF_REACH;
}

GROUP_KERNEL void cross_openings(NbRange range, NbDeviceSpace space,
                                 const global NbDeviceOpening *restrict openings, uint count,
                                 const global int4 *restrict low, global int4 *restrict high,
                                 const global float4 *restrict velocity, const global ulong *restrict id,
                                 global uint *restrict counts, global NbBirth *restrict births) {
    FOR_MY_PARTICLES (i, range) {
        int4 words = high[i];
        if (words.w & NB_REMOVED || IS_GHOST(words.w)) continue;
        int border = BORDER_BIT(words.w);
        words.w -= border;
        long3 position = position_join(low[i], words);
        float4 motion = velocity[i];
        for (uint k = 0; k < count && !words.w; k++) {
            if (!opening_takes(&openings[k], opening_arm(&space, &openings[k], position))) continue;
            high[i].w = (k + 1) << NB_HOLDER_SHIFT | border;
            atomic_inc(&counts[NB_CROSSING_OPENINGS + 2 * k + 1]);
            break;
        }
        if (!words.w) continue;

        uint k = (words.w >> NB_HOLDER_SHIFT) - 1;
        const global NbDeviceOpening *opening = &openings[k];
        float3 inward = FLOAT3(opening->inward), arm = opening_arm(&space, opening, position);
        float before = DOT(arm, inward);
        if (before + opening->depth < JOINS_AT * opening->spacing) {
            high[i].w = NB_REMOVED;
            atomic_inc(&counts[NB_CROSSING_DROPPED]);
        } else if (before > LEAVES_AT * opening->spacing) {
            high[i].w = border;
            atomic_inc(&counts[NB_CROSSING_OPENINGS + 2 * k]);
            if (opening->kind != NB_OPENING_FEEDS && below_level(opening, arm) < 0.0f) continue;
            long3 back =
                position - convert_long3_rte(inward * opening->depth * FLOAT3(space.units_per_radius));
            births[atomic_inc(&counts[NB_CROSSING_BIRTHS])] =
                (NbBirth){id[i], {back.x, back.y, back.z}, {motion.x, motion.y, motion.z, motion.w}, k};
        }
    }
}
