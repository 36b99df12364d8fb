/* Weighs each particle by its distance from a paddle's face. The weights are smooth, and at the sides they
 * fade over one spacing, so that the sum does not jump as particles pass. */
GROUP_KERNEL void weigh_water(NbRange range, NbDeviceSpace space, NbPaddleGauge gauge,
                              const global int4 *restrict low, const global int4 *restrict high,
                              const global float *restrict weights, global uint *sums) {
    long total = 0;
    FOR_MY_STRETCH (i, range) {
        if (STANDING(high[i].w) || IS_GAS(low[i].w)) continue;
        float3 arm = arm_from(&space, LONG3(gauge.origin), position_join(low[i], high[i]));
        float height = DIMENSIONS == 3 ? arm.z : arm.y,
              moves = gauge.is_on_step ? clamp(height / gauge.spacing + 0.5f, 0.0f, 1.0f) : 1.0f,
              ahead = DOT(arm, FLOAT3(gauge.direction)) - moves * (gauge.shift + gauge.lean * height);
        if (ahead < -0.5f * gauge.spacing || ahead >= gauge.reach) continue;
        float place = fmax(ahead, 0.0f) * gauge.weights_per_radius,
              inside = (gauge.half_width - fabs(DOT(arm, FLOAT3(gauge.across)))) / gauge.spacing;
        const global float *near = weights + gauge.first_weight + (uint)place;
        float weight = mix(near[0], near[1], place - floor(place)) * clamp(inside + 0.5f, 0.0f, 1.0f);
        total += (long)(weight * NB_PADDLE_GAUGE_UNIT);
    }
    add_to_sum(sums, gauge.sum, total);
}
