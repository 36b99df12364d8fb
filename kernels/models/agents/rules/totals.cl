/* The totals of src/models/agents/rules/totals.c. */

#define COUNT_OF_SPECIES(species) (TAG_SPECIES(low[i].w) == (species) ? 1.0f : 0.0f)
#define VALUE_OF_FIELD(name) STATE_ARRAY[i].name
#define ADD_TO_TOTAL(name, number, term)                                                                     \
    float_sum_add(&sums[number], bins + 2 * NB_FLOAT_BINS * (number), term);
#define FLUSH_TOTAL(name, number, term) float_sum_flush(&sums[number], bins + 2 * NB_FLOAT_BINS * (number));

GROUP_KERNEL void add_to_totals(NbRange range, global uint *bins PACKS(PACK_ARGUMENT)) {
    FloatSum sums[RULE_TOTAL_COUNT] = {0};
    FOR_MY_STRETCH (i, range) {
        if (STANDING(high[i].w)) continue;
        RULE_TOTALS(ADD_TO_TOTAL)
    }
    RULE_TOTALS(FLUSH_TOTAL)
}

GROUP_KERNEL void finish_totals(NbRange range, global long *restrict bins, global float *restrict finished) {
    FOR_MY_PARTICLES (k, range) {
        finished[k] = float_sum_total(bins + NB_FLOAT_BINS * k);
        for (int bin = 0; bin < NB_FLOAT_BINS; bin++) bins[NB_FLOAT_BINS * k + bin] = 0;
    }
}
