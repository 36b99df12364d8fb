/* The probe of src/probes/fluctuations.c, for one size of box. `numbers` has the boxes along each axis. */

#define NO_BOX UINT_MAX

/* A particle on the edge between two is in the upper one, even if its position was rounded down. */
INLINE uint box_at(const global NbDeviceProbe *probe, long3 position) {
    long at[] = {position.x, position.y, position.z};
    uint box = 0;
    for (int axis = DIMENSIONS - 1; axis >= 0; axis--) {
        if (at[axis] < 0 || at[axis] >= probe->integers[NB_BOXED_UNITS + axis]) return NO_BOX;
        uint boxes = (uint)probe->numbers[axis];
        ulong along = mul_hi((ulong)at[axis] + 1, (ulong)probe->integers[NB_BOXES_PER_UNIT + axis]);
        box = box * boxes + min((uint)along, boxes - 1);
    }
    return box;
}

/* Gives what this adds to the square of the box's count. Those add up to the last square in any order. */
INLINE long add_to_box(global uint *counts, uint box, uint run) {
    return run ? run * (2L * atomic_add(&counts[box], run) + run) : 0;
}

/* Particles in a row are mostly in one box, so they share an atomic. */
GROUP_KERNEL void count_in_boxes(PROBE_ARGUMENTS, global uint *sizes) {
    TAKE_MEMBER
    global uint *counts = sizes + probe->integers[NB_FIRST_BOX];
    uint box = NO_BOX, run = 0;
    long total = 0, squares = 0;
    FOR_MY_PROBED(i) {
        uint next = box_at(probe, position_join(low[i], high[i]));
        if (next == NO_BOX) continue;
        if (next != box) squares += add_to_box(counts, box, run);
        run = next == box ? run + 1 : 1;
        box = next;
        total++;
    }
    add_to_sum(sums, probe->integer + NB_BOXED_PARTICLES, total);
    add_to_sum(sums, probe->integer + NB_SQUARED_COUNTS, squares + add_to_box(counts, box, run));
}
