/* Adds each particle's part to the sums of the lines' nodes. It needs no search, and changes nothing. */

INLINE void add_to_node(const Context *context, float3 offset, int tag, float4 velocity, global uint *sums) {
    float squared = DOT(offset, offset), mass_ratio = own_mass_ratio(context->params, tag);
    float weight = NB_NODE_UNIT * context->params.lattice_weight * KERNEL_WEIGHT(sqrt(squared), squared);
    float3 slope = VECTOR(context->params, hydrostatic);
    float3 flow = weight / sqrt(context->params.sound_speed_squared) * velocity.xyz;
    add_to_sum(sums, NB_NODE_WEIGHT, (long)weight);
    add_to_sum(sums, NB_NODE_MASS_RATIO, (long)(weight * mass_ratio));
    add_to_sum(sums, NB_NODE_HEAD, (long)(weight * (velocity.w - mass_ratio * DOT(slope, offset))));
    add_to_sum(sums, NB_NODE_VELOCITY, (long)flow.x);
    add_to_sum(sums, NB_NODE_VELOCITY + 1, (long)flow.y);
    add_to_sum(sums, NB_NODE_VELOCITY + 2, (long)flow.z);
}

GROUP_KERNEL void sample_at_lines(NbRange range, CONTEXT_ARGUMENTS, const global NbLineBall *restrict balls,
                                  uint ball_count, global uint *sums) {
    const Context context = CONTEXT(step.peak, 0);
    FOR_MY_PARTICLES (i, range) {
        if (high[i].w & NB_REMOVED || IS_GHOST(high[i].w) || IS_GAS(low[i].w)) continue;
        float4 motion = velocity[i];
        motion.w -= AMBIENT_AT(&context, i);
        long3 position = position_join(low[i], high[i]);
        for (uint at = 0; at < ball_count;) {
            const global NbLineBall *ball = &balls[at];
            float3 offset = arm_from(&space, LONG3(ball->center), position);
            bool is_near = DOT(offset, offset) < ball->reach_squared;
            if (is_near && ball->is_node)
                add_to_node(&context, offset, low[i].w, motion, sums + 2 * NB_NODE_SUMS * ball->node);
            at = is_near ? at + 1 : ball->after;
        }
    }
}
