/* Couzin's three zones, with the formulas of docs/agents.md. */

typedef NbCouzinRow Row;

#define TAKE_OWN(name) OWN(context, self).name,

INLINE Row own_row(const Context *context, const Particle *self) {
    return (Row){NB_COUZIN_CONSTANTS(TAKE_OWN)};
}

INLINE zones_sums zones_bounds(const Context *context, const Particle *self) {
    float speed = OWN_TRAITS ? 1.0f : context->peak[NB_PEAK_SPEED];
    return (zones_sums){1.0f,  1.0f,         1.0f, IN_3D(1.0f), 1.0f,       speed,
                        speed, IN_3D(speed), 1.0f, 1.0f,        IN_3D(1.0f)};
}

INLINE zones_terms zones_pair(const Context *context, const Particle *self, Neighbor other) {
    Row p = own_row(context, self);
    real inverse = fast_rsqrt(other.distance_squared + 1e-30f), distance = other.distance_squared * inverse;
    lanes repels = distance < p.repulsion_radius,
          seen = !repels & in_view(self, other, distance, p.view_cosine);
    lanes orients = seen & (distance < p.orientation_radius), attracts = seen & !orients;
    if (NEAREST || SPECIES) attracts &= distance < p.outer_radius;
    real away = repels ? -inverse : (real)0.0f, along = orients ? (real)1.0f : (real)0.0f,
         toward = attracts ? inverse : (real)0.0f;
    real3 d = other.offset, v = OWN_TRAITS ? neighbors_heading(other) : other.velocity;
    return (zones_terms){repels ? (real)1.0f : (real)0.0f,
                         away * d.x,
                         away * d.y,
                         IN_3D(away * d.z),
                         along,
                         along * v.x,
                         along * v.y,
                         IN_3D(along * v.z),
                         toward * d.x,
                         toward * d.y,
                         IN_3D(toward * d.z)};
}

INLINE float3 desired_heading(const Context *context, const Particle *self, zones_sums sums, float3 heading) {
    Row p = own_row(context, self);
    float range = p.avoidance_radius;
    if (range < 0.0f)
        range = fmin(p.repulsion_radius + p.speed * context->space->radii_per_length / p.turn_rate,
                     p.outer_radius);
    float3 from_solids = away_from_solids(context, self, range);
    if (sums.repelling > 0.0f || DOT(from_solids, from_solids) > 0.0f)
        return unit_or((float3)(sums.away_x, sums.away_y, sums.away_z) + unit_or(from_solids, 0.0f), heading);
    float3 own = OWN_TRAITS ? heading : self->velocity;
    float3 along = sums.orienting > 0.0f ? (float3)(sums.along_x, sums.along_y, sums.along_z) + own : 0.0f;
    return unit_or(
        unit_or(along, 0.0f) + unit_or((float3)(sums.toward_x, sums.toward_y, sums.toward_z), 0.0f), heading);
}

INLINE void zones_update(const Context *context, Particle *self, zones_sums sums) {
    Row p = own_row(context, self);
    Random random = random_begin(context, self);
    float3 heading = heading_of(self), desired = desired_heading(context, self, sums, heading);
    float error = p.noise * draw_normals(&random).x;
    desired = turned(desired, across(desired, draw_uniform(&random)), error);

    float cosine = DOT(heading, desired), most = fmin(p.turn_rate * context->dt, M_PI_F);
    float3 side = unit_or(desired - cosine * heading, across(heading, 0.0f));
    swim(context, self, unit_or(cosine >= cos(most) ? desired : turned(heading, side, most), heading),
         p.speed);
}
