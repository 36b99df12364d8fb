/* An eddy viscosity that spreads from the walls. Over a bed with the friction speed u*, it is in proportion
 * to u* z^(5/6) at a height z, which gives the power law of Manning's formula at any depth.
 *
 * Each particle takes it from the neighbor on its shortest way to a wall, with the lag of a boundary layer
 * that grows. It is kept as a vector along the wall's stress, so that a flow to and fro, as under waves,
 * cancels in a thin layer. The record has that vector, in the units of friction.cl, and then the height in
 * radii, or 0 if that is unknown. */

#define POWER (5.0f / 6.0f)

/* In radii. It bounds the height of spray, which would count up without end. */
#define HIGHEST 1e4f

INLINE eddies_sums eddies_bounds(const Context *context, const Particle *self) {
    return (eddies_sums){0.0f};
}

/* The rank is the height by way of this neighbor. */
INLINE eddies_terms eddies_pair(const Context *context, const Particle *self, Neighbor other) {
    float half_pitch = 0.5f * context->params.pitch;
    real r = fast_sqrt(other.distance_squared), height = COMPONENT_OF(context, other, eddies, 3);
    lanes sheds = (TAG_MATERIAL(other.tag) == NB_WALL_ROUGH) |
                  (TAG_MATERIAL(other.tag) == (SMOOTH_WALLS ? NB_WALL_SMOOTH : -1));
    real of_wall = sheds ? fmax(r - half_pitch, half_pitch) : (real)INFINITY;
    real of_fluid = height > 0.0f ? fmin(height + fmax(r, half_pitch), HIGHEST) : (real)INFINITY;
    return (eddies_terms){0.0f, .rank = other.solid ? of_wall : of_fluid};
}

/* The stress of the wall law, over the power law's gradient of speed. */
INLINE float3 shed_by_wall(const Context *context, const Particle *self, uint wall, float height) {
    Params p = context->params;
    PICK(float, p, viscosity, self->low.w, viscosity);
    float3 dv = self->velocity - context->arrays.velocity[wall].xyz;
    WallLaw law = wall_law(context, context->arrays.low[wall].w, (real3){dv.x, dv.y, dv.z}, viscosity,
                           own_mass_ratio(p, self->low.w));
    float size = 12.0f * first_lane(law.drag * law.speed) * cbrt(p.first_height * height * height);
    return dv * (size / (sqrt(DOT(dv, dv)) + 1e-30f));
}

INLINE void eddies_update(const Context *context, Particle *self, eddies_sums sums) {
    Params p = context->params;
    float height = self->choice.rank, way = height;
    float3 own = self->state.eddies.xyz, target = 0.0f;
    if (isinf(height)) {
        self->state.eddies = 0.0f;
        self->state.spin.w = 0.0f;
        return;
    }
    if (self->choice.index < context->arrays.first_mobile) {
        target = shed_by_wall(context, self, self->choice.index, height);
    } else {
        float4 theirs = context->arrays.state[self->choice.index].eddies;
        target = theirs.xyz * pow(height / theirs.w, POWER);
        way = fmax(height - theirs.w, 0.5f * p.pitch);
    }
    float rate = 0.5f * fmax(length(own), length(target)) * context->space->radii_per_length / (height * way);
    own += fmin(rate * p.held_steps * context->dt, 1.0f) * (target - own);
    self->state.eddies = (float4)(own, height);
    self->state.spin.w = fmin(length(own), most_eddy_viscosity(p));
}
