/* The fluid in a shape. */
#include "models/sph/counting/abi.h"

/* Counts the particles in a shape's box that its cells have inside. Those in cells that its surface cuts are
 * listed for the host. The first sum is the count, and the second the length of that list. */
GROUP_KERNEL void count_in_shape(NbRange range, NbDeviceSpace space, NbCountingBox box, NbShapeCells grid,
                                 const global int4 *restrict low, const global int4 *restrict high,
                                 const global uchar *restrict cells, global uint *sums, uint first_sum,
                                 global long *list, uint room) {
    long inside = 0;
    FOR_MY_STRETCH (i, range) {
        if (!far_holds(box.species, low[i], high[i]) || NB_BOX_SKIPS(box, low[i].w)) continue;
        long3 position = position_join(low[i], high[i]),
              within = (position - LONG3(box.min)) & LONG3(space.wrap);
        if (any(within < 0 | within >= LONG3(box.size))) continue;
        uint x = within.x >> grid.shift[0], y = within.y >> grid.shift[1], z = within.z >> grid.shift[2];
        uchar cell = cells[x + grid.counts[0] * (y + grid.counts[1] * z)];
        inside += cell == NB_CELL_INSIDE;
        if (cell != NB_CELL_CUT) continue;
        uint slot = atomic_inc(&sums[2 * (first_sum + 1)]);
        if (slot < room) vstore3(position, slot, list);
    }
    add_to_sum(sums, first_sum, inside);
}
