/* How a wall holds a fluid that carries its stress. */

/* A particle touches a wall once its neighbors lack no more than this share of the wall's, which is at about
 * an eighth of a spacing. Uneven neighbors lack up to the second, in radii. */
#define GAP_SHARE 0.15f
#define GAP_NOISE 0.06f

/* The mean offset of a flat wall's particles, in radii, as it falls with the distance from the wall. */
#define NEAREST_WALL 1.4f
#define FIRST_ROW 1.1f
#define CLINGS_FROM 0.7f
#define SECOND_ROW 0.35f
#define CLINGS_UNTIL 0.05f

/* Each set has a loop of its own, so all lanes agree. */
#define IS_IN_WALL_LOOP(other) (first_lane(to_real((other).solid)) != 0.0f)

/* What a wall's own turning adds to its velocity over the offset. */
INLINE real3 turn_of_wall(const Context *context, Neighbor other) {
    if (!SOLIDS_MOVE) return (real3){0.0f, 0.0f, 0.0f};
    real4 spin = RECORD_OF(context, other, traction_y);
    real3 d = other.offset;
    return (real3){IN_3D(spin.y * d.z) - spin.z * d.y, spin.z * d.x - IN_3D(spin.x * d.z),
                   IN_3D(spin.x * d.y - spin.y * d.x)};
}

/* The velocity that the wall would have at the particle, less the particle's. */
INLINE real3 slip_along(const Context *context, const Particle *self, Neighbor other, real3 turn) {
    real4 u = {0.0f, 0.0f, 0.0f, 0.0f};
    if (SOLIDS_MOVE) u = RECORD_OF(context, other, traction_x);
    return (real3){u.x - turn.x - self->velocity.x, u.y - turn.y - self->velocity.y,
                   IN_3D(u.z - turn.z - self->velocity.z)};
}

/* A mirror is right only for the wall particles that lie as deep as the fluid one lies high. A linear flow
 * calls for more of the slip near a wall, and for less far from it. `to_wall` is their mean offset. */
INLINE Tensor beyond_mirror(Params p, stress_sums sums, float3 to_wall) {
    float factor = p.far_mirror + p.near_mirror * fmin(DOT(to_wall, to_wall), NEAREST_WALL * NEAREST_WALL);
    float3 slip = (factor - 2.0f) / (sums.walls + 1e-9f) * (float3)(sums.slip_x, sums.slip_y, sums.slip_z);
    return (Tensor){slip.x * to_wall, slip.y * to_wall, slip.z * to_wall};
}

/* There is a gap as far as the neighbors lie away from the wall on the whole. Both vectors are mean offsets.
 * A particle of the first row that has closed its gap clings, until it is out of reach. */
INLINE float find_contact(float contact, float3 to_fluid, float3 to_wall) {
    float nearness = sqrt(DOT(to_wall, to_wall));
    if (contact == CLINGS && nearness > CLINGS_UNTIL) return CLINGS;
    float lack = -DOT(to_fluid + to_wall, to_wall) / (nearness + 1e-9f);
    float gap = ramp(lack / (GAP_SHARE * nearness + GAP_NOISE), 1.0f, 2.0f);
    return gap == 0.0f && nearness > CLINGS_FROM ? CLINGS : -gap;
}

/* Sliding on a wall looks like an hourglass mode to the first row. But it is how mud flows where the yield
 * stress is almost all of the stress, and so must cost no more than that. */
INLINE float hourglass_share(const Context *context, const Particle *self, Tensor stress, float3 to_wall) {
    float limit = context->flow_curves[TAG_MATERIAL(self->low.w)].x;
    float plastic = fmin(limit * limit / (0.5f * sum_of_squares(stress) + 1e-30f), 1.0f);
    return 1.0f - pown(plastic, 4) * ramp(sqrt(DOT(to_wall, to_wall)), SECOND_ROW, FIRST_ROW);
}
