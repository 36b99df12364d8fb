/* What the scenario's forces add. */
INLINE float3 outside_acceleration(const Context *context, const Particle *self) {
    float3 total = FLOAT3(context->forces.acceleration);
    for (uint k = 0; k < context->forces.push_count; k++) {
        const global NbPush *push = &context->force_zones->pushes[k];
        float3 arm = arm_from(context->space, LONG3(push->center), self->position) / push->radius;
        float squared = DOT(arm, arm), fade = fmax(1.0f - squared, 0.0f);
        total += fade * fade * (FLOAT3(push->along) + push->outward * arm / (sqrt(squared) + 1e-20f));
    }
    for (uint k = 0; HAS_DAMPERS && k < context->forces.damper_count; k++) {
        const global NbDamper *damper = &context->force_zones->dampers[k];
        float3 arm = arm_from(context->space, LONG3(damper->middle), self->position);
        float way = clamp(0.5f + dot(arm, FLOAT3(damper->way_per_radius)), 0.0f, 1.0f),
              rate = damper->rate * way * way;
        /* Implicit, so that no rate overshoots. */
        total += rate / (1.0f + rate * context->dt) * (FLOAT3(damper->velocity) - self->velocity);
    }
    return total;
}
