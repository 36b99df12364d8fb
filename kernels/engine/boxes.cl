/* The boxes of the ranks. */

#define BOX_ARGUMENTS NbDeviceSpace space, const global NbRankBox *restrict boxes, uint ranks, uint me

INLINE bool box_holds(NbRankBox box, long3 position) {
    return all(position >= LONG3(box.min) && position < LONG3(box.end));
}

/* In radii, to the nearest periodic image. */
INLINE float squared_gap(const NbDeviceSpace *space, const global NbRankBox *box, long3 position) {
    long3 below = LONG3(box->min) - position, above = position - LONG3(box->end), wrap = LONG3(space->wrap);
    long3 gap = wrap < 0 ? max(below, above) : min(below & wrap, above & wrap);
    float3 radii = convert_float3(below <= 0 && above < 0 ? (long3)0 : gap) * FLOAT3(space->radii_per_unit);
    return DOT(radii, radii);
}

/* In radii: no other box is nearer than this. It is negative outside. */
INLINE float depth_in(const NbDeviceSpace *space, const global NbRankBox *box, long3 position) {
    long at[] = {position.x, position.y, position.z};
    float depth = INFINITY;
    for (int axis = 0; axis < DIMENSIONS; axis++) {
        bool goes_round = box->end[axis] - box->min[axis] - 1 == space->wrap[axis] && space->wrap[axis] >= 0;
        long units = min(at[axis] - box->min[axis], box->end[axis] - at[axis]);
        if (!goes_round) depth = fmin(depth, (float)units * space->radii_per_unit[axis]);
    }
    return depth;
}

/* In a table with a bit for each particle and rank. */
#define WANTED_WORD(i, rank, ranks) ((size_t)(i) * (((ranks) + 31) / 32) + (rank) / 32)
#define WANTED_BIT(rank) (1U << (rank) % 32)
