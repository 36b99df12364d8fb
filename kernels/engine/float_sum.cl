/* An exact sum of floats of any size: each goes whole into the sum for its range of exponents. */
typedef struct {
    long total;
    uint bin;
} FloatSum;

INLINE void float_sum_flush(FloatSum *sum, global uint *bins) {
    add_to_sum(bins, sum->bin, sum->total);
    sum->total = 0;
}

INLINE void float_sum_add(FloatSum *sum, global uint *bins, float value) {
    uint bits = as_uint(value), exponent = bits >> 23 & 255;
    if (exponent == 0) return;
    if (exponent / NB_FLOAT_BIN_EXPONENTS != sum->bin) float_sum_flush(sum, bins);
    sum->bin = exponent / NB_FLOAT_BIN_EXPONENTS;
    long size = (long)(bits & 0x7fffff | 0x800000) << exponent % NB_FLOAT_BIN_EXPONENTS;
    sum->total += value < 0.0f ? -size : size;
}

/* The bins are joined as integers while they fit, so that those that cancel cost no digits. */
INLINE float float_sum_total(const global long *bins) {
    long joined = 0;
    int bin = NB_FLOAT_BINS;
    while (bin > 0 && abs(joined) < 1UL << 53) joined = joined * (1 << NB_FLOAT_BIN_EXPONENTS) + bins[--bin];
    float total = ldexp((float)joined, bin * NB_FLOAT_BIN_EXPONENTS - NB_FLOAT_BIN_BIAS);
    while (bin-- > 0) total += ldexp((float)bins[bin], bin * NB_FLOAT_BIN_EXPONENTS - NB_FLOAT_BIN_BIAS);
    return total;
}
