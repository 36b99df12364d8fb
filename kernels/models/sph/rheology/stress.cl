/* The stage that advances each particle's stress, from the gradient of velocity that best fits its neighbors.
 * Away from walls forces.cl is its transpose, so the forces do just the work of the stress. */

/* With less spread than this a particle is made softer, or else a corner would ring too fast for the step. */
#define FULL_SPREAD 0.25f

/* The mobility is whole if the fluid shears by a hundredth in eight steps, which is this many crossings of a
 * radius by sound for a strain of 1; or if its viscosity is this share of the sound speed times a radius. */
#define MOBILE_CROSSINGS 320.0f
#define MOBILE_VISCOSITY 0.01f

/* The forces take the stress as it will be this share of a step later, which damps short elastic waves. Where
 * the density does not diffuse, a bulk viscosity of this many steps times the modulus damps short sound. */
#define SHEAR_DAMPING 0.25f
#define BULK_DAMPING 0.5f

INLINE stress_sums stress_bounds(const Context *context, const Particle *self) {
    float d = PEAK_VOLUME * NB_PEAK_SLOPE, dv = 4.0f * speed_bound(context), u = d * dv;
    return (stress_sums){FIT_BOUNDS(d, u), d,  d,  IN_3D(d),  dv,         dv, IN_3D(dv), d, d,
                         IN_3D(d),         dv, dv, IN_3D(dv), PEAK_VOLUME};
}

/* A wall mirrors the slip. Thin fluids and walls that slip take no shear, and so are left out. */
INLINE stress_terms stress_terms_of(const Context *context, const Particle *self, Neighbor other) {
    real share = slope_at(other) * volume_of(other), of_wall = other.solid ? share : (real)0.0f;
    real of_fluid = !other.solid & CARRIES_STRESS(other.tag) ? share : (real)0.0f;
    real weight =
        other.solid & wall_grips(other.tag, (lanes)self->low.w) ? OWN_TOUCH(self) * share : of_fluid;
    real3 d = other.offset, e = {weight * d.x, weight * d.y, IN_3D(weight * d.z)};
    real3 dv = relative_velocity(self, other), slip = {0.0f, 0.0f, 0.0f};
    if (IS_IN_WALL_LOOP(other)) {
        real3 turn = turn_of_wall(context, other);
        slip = slip_along(context, self, other, turn);
        dv = plus_scaled(turn, 2.0f, slip);
    }
    real of_grip = other.solid ? weight : (real)0.0f;
    stress_terms terms = {FIT_TERMS(d, dv), d.x,    d.y,    d.z, dv.x, dv.y, dv.z, d.x, d.y, d.z,
                          slip.x,           slip.y, slip.z, 1.0f};
    terms.times = (stress_factors){FIT_FACTORS(e), of_fluid, of_fluid, of_fluid, of_fluid, of_fluid, of_fluid,
                                   of_wall,        of_wall,  of_wall,  of_grip,  of_grip,  of_grip,  of_wall};
    stress_each_sum(MULTIPLY_OUT) return terms;
}

INLINE stress_terms stress_pair(const Context *context, const Particle *self, Neighbor other) {
    RETURN_WITH_IMAGES(stress, TAG_IS_BY_THIN_WALL(self->low.w), as_felt)
    return stress_terms_of(context, self, other);
}

/* ---- The update ---- */

typedef struct {
    Tensor now, lagging;
    float3 hourglass;
} Stress;

INLINE Stress load_stress(const ParticleState *state) {
    float4 a = state->deviator;
#if DIMENSIONS == 3
    float4 b = state->deviator_3d, c = state->hourglass;
#else
    float4 b = 0.0f, c = (float4)(state->traction_x.z, state->traction_y.z, 0.0f, 0.0f);
#endif
    return (Stress){deviator_from(a.x, a.y, b.x, b.y, c.w),
                    deviator_from(a.z, a.w, b.z, b.w, state->yielding.x), c.xyz};
}

INLINE void store_stress(ParticleState *state, Stress s) {
    state->deviator = (float4)(s.now.x.xy, s.lagging.x.xy);
#if DIMENSIONS == 3
    state->deviator_3d = (float4)(s.now.y.y, s.now.x.z, s.lagging.y.y, s.lagging.x.z);
    state->hourglass = (float4)(s.hourglass, s.now.y.z);
    state->yielding.x = s.lagging.y.z;
#else
    state->traction_x.z = s.hourglass.x;
    state->traction_y.z = s.hourglass.y;
#endif
}

/* `centroid` is the mean offset of the neighbors, by which the gradient enters the hourglass modes. */
INLINE void store_traction(Params p, ParticleState *state, Stress s, Tensor correction, float3 centroid) {
    float limit = traction_limit(p);
    float3 own = clamp(s.hourglass, -0.5f * limit, 0.5f * limit), w = HOURGLASS * own;
    Tensor whole = {s.now.x - w.x * centroid, s.now.y - w.y * centroid, s.now.z - w.z * centroid};
    Tensor traction = tensor_times_transposed(whole, correction);
    state->traction_x = (float4)(clamp(traction.x, -limit, limit), own.x);
    state->traction_y = (float4)(clamp(traction.y, -limit, limit), own.y);
#if DIMENSIONS == 3
    state->traction_z = (float4)(clamp(traction.z, -limit, limit), own.z);
#endif
}

/* The stress turns with the fluid. Like the pressure it lags its strain, which damps the artificial waves and
 * does nothing in a steady flow. */
INLINE Stress turn_and_lag(const Context *context, Stress s, float3 spin) {
    Params p = context->params;
    Tensor rotation = rotation_by(spin * (context->dt * context->space->radii_per_length));
    Tensor now = symmetric_turned(s.now, rotation), lagging = symmetric_turned(s.lagging, rotation);
    Tensor lead = tensor_plus(now, -1.0f, lagging);
    float share = fmin(context->dt * p.lag_rate * sqrt(shear_modulus(p)) / p.sound_speed, 0.25f);
    return (Stress){tensor_plus(now, -share, lead), tensor_plus(lagging, share, lead),
                    tensor_times(rotation, s.hourglass)};
}

INLINE float mobility_at(const Context *context, const Particle *self, Flow flow) {
    Params p = context->params;
    float fluidity =
        MOBILE_VISCOSITY * p.sound_speed * own_mass_ratio(p, self->low.w) / (flow.stress + 1e-30f);
    return fmin(flow.rate / context->space->radii_per_length * (MOBILE_CROSSINGS / p.sound_speed + fluidity),
                1.0f);
}

/* What the forces take. `swelling` is the volume's change in the step, times the modulus. */
INLINE Stress with_damping(Stress before, Stress after, float swelling) {
    Stress damped = {tensor_plus(after.now, SHEAR_DAMPING, tensor_plus(after.now, -1.0f, before.now)),
                     .hourglass = after.hourglass + SHEAR_DAMPING * (after.hourglass - before.hourglass)};
    damped.now.x.x += BULK_DAMPING * swelling;
    damped.now.y.y += BULK_DAMPING * swelling;
    damped.now.z.z += BULK_DAMPING * swelling;
    return damped;
}

/* One limit holds for the stress and for that against hourglass modes together, so both flow alike. */
INLINE Flow yield(const Context *context, const Particle *self, Stress *s, float relief) {
    float trial = sqrt(0.5f * sum_of_squares(s->now) + DOT(s->hourglass, s->hourglass));
    Flow flow = return_to_flow_curve(context->flow_curves[TAG_MATERIAL(self->low.w)], trial, relief);
    float kept = trial > 0.0f ? fmin(flow.stress, 0.25f * traction_limit(context->params)) / trial : 0.0f;
    s->now = tensor_scaled(s->now, kept);
    s->hourglass *= kept;
    return flow;
}

INLINE void stress_update(const Context *context, Particle *self, stress_sums sums) {
    Params p = context->params;
    if (!CARRIES_STRESS(self->low.w)) {
        OWN_MOBILITY(self) = 1.0f;
        return;
    }
    float per_sum = p.gradient / context->space->radii_per_length;
    Spread spread = spread_of(tensor_scaled(MOMENTS_IN(sums), per_sum));
    float3 to_wall = per_sum * (float3)(sums.wall_x, sums.wall_y, sums.wall_z);
    Tensor motion = tensor_plus(beyond_mirror(p, sums, to_wall), per_sum, MOTION_IN(sums));
    Tensor gradient = tensor_times_transposed(motion, spread.inverse);
    float3 centroid = per_sum * (float3)(sums.x, sums.y, sums.z);
    float3 left = per_sum * (float3)(sums.u, sums.v, sums.w) - tensor_times(gradient, centroid);

    float relief = shear_modulus(p) * fmin(spread.least / FULL_SPREAD, 1.0f) * context->dt,
          gain = relief * context->space->radii_per_length;
    Stress before = turn_and_lag(context, load_stress(&self->state), spin_of(gradient));
    float clear = hourglass_share(context, self, before.now, to_wall);
    Stress after = {tensor_plus(before.now, gain, shearing_of(gradient)), before.lagging,
                    before.hourglass + gain * HOURGLASS * clear * left};
    Flow flow = yield(context, self, &after, relief);
    self->state.yielding.zw = (float2)(flow.rate, mobility_at(context, self, flow));

    float swelling = (1.0f - OWN_MOBILITY(self)) * gain * (gradient.x.x + gradient.y.y + gradient.z.z);
    Stress felt = with_damping(before, after, swelling);
    felt.hourglass *= clear;
    store_traction(p, &self->state, felt, spread.inverse, centroid);
    store_stress(&self->state, after);
    OWN_CONTACT(self) = find_contact(OWN_CONTACT(self), centroid, to_wall);
}
