/* Adds up by how much the gases' particles have swollen, and then how many they are. */
GROUP_KERNEL void sum_swelling(NbRange range, CONTEXT_ARGUMENTS, global uint *sums) {
    long swelling = 0, count = 0;
    FOR_MY_PARTICLES (i, range) {
        if (STANDING(high[i].w) || !IS_GAS(low[i].w)) continue;
        float strain = STATE_ARRAY[i].gas_strain;
        swelling += (long)(-NB_SWELLING_UNIT * strain / (1.0f + strain));
        count++;
    }
    add_to_sum(sums, 0, swelling);
    add_to_sum(sums, 1, count);
}
