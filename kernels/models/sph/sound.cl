/* Counts the particles whose scalar is beyond a limit, beyond twice that, and so on. */
GROUP_KERNEL void count_strained(NbRange range, float limit, const global int4 *restrict high,
                                 const global float4 *restrict velocity, global uint *counts) {
    uint own[NB_STRAIN_LEVELS] = {0};
    FOR_MY_PARTICLES (i, range) {
        if (high[i].w & NB_REMOVED || IS_GHOST(high[i].w)) continue;
        for (int k = 0; k < NB_STRAIN_LEVELS; k++) own[k] += fabs(velocity[i].w) > limit * (1 << k);
    }
    for (int k = 0; k < NB_STRAIN_LEVELS; k++) {
        if (own[k]) atomic_add(&counts[k], own[k]);
    }
}
