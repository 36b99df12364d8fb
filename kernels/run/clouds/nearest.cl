/* The rows of each seeker's nearest points. As in cloud.cl, any queries are the solid set, and ids are rows.
 */

GROUP_KERNEL void list_nearest(NbRange range, NbDeviceSpace space, uint wanted,
                               const global uint *restrict seekers, const global int4 *restrict low,
                               const global int4 *restrict high, const global ulong *restrict id,
                               FAR_ARGUMENTS, global uint *restrict candidates) {
    const Far far = FAR_OF(low, high);
    uint indices[MOST_CANDIDATES + 1];
    float distances_squared[MOST_CANDIDATES + 1];
    FOR_MY_PARTICLES (n, range) {
        Nearest nearest = {indices, distances_squared, .wanted = wanted};
        find_nearest(&nearest, &far, &space, id, seekers[n]);
        for (uint k = 0; k < nearest.count; k++) candidates[n * wanted + k] = (uint)id[indices[k]];
    }
}
