/* The flow curve of Herschel and Bulkley. A row of `flow_curves` has the yield stress, the consistency's
 * logarithm to base 2, and the index. */

#define NEWTON_STEPS 3

typedef struct {
    float stress, rate;
} Flow;

/* An elastic step has given the stress `trial`. Flow at some rate takes `relief` times that rate off it, and
 * must leave the stress of the flow curve. This is implicit, and so stable at any viscosity. */
INLINE Flow return_to_flow_curve(float4 curve, float trial, float relief) {
    float excess = trial - curve.x, index = curve.z;
    if (!(excess > 1e-30f)) return (Flow){trial, 0.0f};
    /* With x the logarithm of the relieved share of the excess, 2^x + 2^(offset + index x) = 1. The logarithm
     * of that sum is convex and almost straight, so Newton's method closes in on it from above. */
    float log_excess = native_log2(excess);
    float offset = curve.y + index * (log_excess - native_log2(relief)) - log_excess;
    float x = fmin(0.0f, -offset / index),
          odds = native_exp2(clamp(offset + (index - 1.0f) * x, -100.0f, 100.0f));
    for (int k = 0; k < NEWTON_STEPS && index != 1.0f; k++) {
        x -= (x + native_log2(1.0f + odds)) * (1.0f + odds) / (1.0f + index * odds);
        odds = native_exp2(clamp(offset + (index - 1.0f) * x, -100.0f, 100.0f));
    }
    float relieved = excess / (1.0f + odds);
    return (Flow){odds > 1.0f ? trial - relieved : curve.x + odds * relieved, relieved / relief};
}
