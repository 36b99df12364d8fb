/* What the probes that search at any distance have in common. */
#ifndef NB_PROBES_SEARCHING_CL
#define NB_PROBES_SEARCHING_CL

#define SEARCHING_ARGUMENTS PROBE_ARGUMENTS, const global ulong *id, FAR_ARGUMENTS
#define RANGE(probe) (probe)->numbers[0] /* in radii */

INLINE Far far_for(const global NbDeviceProbe *probe, Far far) {
    far.shape.among = probe->among;
    far.shape.species = probe->species;
    return far;
}

/* Or past the last bin. The bound is tested too, so that a root that rounds down cannot make the result
 * depend on the tree. */
INLINE uint bin_of_pair(const global NbDeviceProbe *probe, float distance_squared) {
    float bin = sqrt(distance_squared) / RANGE(probe) * probe->integer;
    return distance_squared <= RANGE(probe) * RANGE(probe) ? (uint)bin : UINT_MAX;
}

#if HAS_GHOSTS
GROUP_KERNEL void ask_within_range(PROBE_ARGUMENTS, global float *bounds) {
    FOR_MY_SHARE (i, range, launch.share)
        bounds[i] = far_holds(probes->species, low[i], high[i]) ? RANGE(probes) * RANGE(probes) : -1.0f;
}
#endif

#endif
