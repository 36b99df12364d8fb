/* What thin walls add to the stages of water. images.cl describes the method. */

/* ---- The reaction of a wall to the forces across its edge ---- */

/* Whether a particle by an edge feels a neighbor that does not feel it. That force is the wall's. */
INLINE lanes is_one_sided(const Particle *self, Neighbor other) {
    return !IS_BY_EDGE(other.tag) & is_behind_wall(self, other);
}

INLINE void react_on_wall(const Context *context, const Particle *self, float3 change) {
    if (all(change == 0.0f)) return;
    int tag = self->low.w;
    float3 way = {WAY_ALONG(tag, 0, convert_float), WAY_ALONG(tag, 1, convert_float),
                  IN_3D(WAY_ALONG(tag, 2, convert_float))};
    react_on_collider(context->space, WALLS(context), self->position, way * (-1.0f / NB_TAG_WAY_LENGTH),
                      change, self->mass * context->dt * context->space->radii_per_length, self->mass);
}

INLINE reaction_sums reaction_bounds(const Context *context, const Particle *self) {
    float bound = force_bound(context, self);
    return (reaction_sums){bound, bound, IN_3D(bound)};
}

INLINE reaction_terms reaction_pair(const Context *context, const Particle *self, Neighbor other,
                                    force_terms force) {
    if (!IS_BY_EDGE(self->low.w)) return (reaction_terms){0.0f};
    lanes is_walls = is_one_sided(self, other);
    return (reaction_terms){is_walls ? force.x : (real)0.0f, is_walls ? force.y : (real)0.0f,
                            is_walls ? force.z : (real)0.0f};
}

INLINE void reaction_update(const Context *context, Particle *self, reaction_sums sums, force_sums force) {
    if (self->holder) return;
    self->mass = own_mass_ratio(context->params, self->low.w);
    react_on_wall(context, self,
                  context->dt * per_force_sum(context->params, self) * (float3)(sums.x, sums.y, sums.z));
}

/* ---- Which side of a wall a particle is on ---- */

/* Whether a neighbor lies round an edge: its way is across this particle's, and leads apart from it. */
INLINE lanes lies_round_edge(const Particle *self, Neighbor other) {
    real3 own = way_of((lanes)self->low.w), theirs = way_of(other.tag);
    return TAG_IS_BY_THIN_WALL(other.tag) & TAG_IS_BY_THIN_WALL((lanes)self->low.w) &
           (fabs(DOT(own, theirs)) < ACROSS) & (DOT(theirs, other.offset) > DOT(own, other.offset));
}

/* One way cannot serve two walls, so a narrow gap counts as an edge. */
INLINE lanes lies_across_gap(const Particle *self, Neighbor other) {
    return TAG_IS_THIN_WALL(other.tag) & TAG_IS_BY_THIN_WALL((lanes)self->low.w) &
           lies_ahead(way_of((lanes)self->low.w), other.offset, 0.95f);
}

/* From weighted sums of the offsets to thin walls' particles and to others'. Where a thin wall ends on a
 * thick one, the way would bend round its end, and water would wedge itself into the corner. */
INLINE int tag_by_thin_walls(int tag, float3 toward, float3 to_thick, bool is_by_edge) {
    float bend = -dot(toward, to_thick) / (DOT(to_thick, to_thick) + 1e-3f * DOT(toward, toward) + 1e-30f);
    float3 straight = toward + fmax(bend, 0.0f) * to_thick;
    if (DOT(straight, straight) > 0.1f * DOT(toward, toward)) toward = straight;
    float length = sqrt(DOT(toward, toward));
    tag &= (1 << NB_TAG_SHORTFALL_SHIFT) - 1;
    if (length == 0.0f) return tag;
    int3 way = convert_int3_rte(NB_TAG_WAY_LENGTH * (1.0f - toward / length));
    return tag | NB_TAG_BY_THIN_WALL | (is_by_edge ? NB_TAG_BY_EDGE : 0) |
           (way.x | way.y << NB_TAG_WAY_BITS | way.z << 2 * NB_TAG_WAY_BITS) << NB_TAG_SHORTFALL_SHIFT;
}

INLINE sides_sums sides_bounds(const Context *context, const Particle *self) {
    return (sides_sums){NB_PEAK_SLOPE, NB_PEAK_SLOPE,    IN_3D(NB_PEAK_SLOPE),
                        NB_PEAK_SLOPE, NB_PEAK_SLOPE,    IN_3D(NB_PEAK_SLOPE),
                        .edge = 1.0f,  .rounding = 1.0f, .surround = PEAK_VOLUME * NB_PEAK_SLOPE};
}

INLINE sides_terms sides_pair(const Context *context, const Particle *self, Neighbor other,
                              density_terms density) {
    sides_terms terms;
    real t = 1.0f - fast_sqrt(other.distance_squared);
    /* A broad weight turns the ways gently round a corner, so that those of one side never lead apart. */
    real pull = other.solid ? slope_at(other) * volume_of(other) : (real)0.0f;
    real thin = TAG_IS_THIN_WALL(other.tag) ? pull : (real)0.0f, thick = pull - thin;
    lanes is_gap = lies_across_gap(self, other);
    terms.edge = IS_EDGE(other.tag) | is_gap ? t : (real)0.0f;
    terms.rounding = lies_round_edge(self, other) | is_gap ? t : (real)0.0f;
    terms.surround = slope_at(other) * other.distance_squared * volume_of(other) *
                     (TAG_IS_THIN_WALL(other.tag) ? TAG_THICKNESS(other.tag, to_real) / context->params.pitch
                                                  : (real)1.0f);
    terms.thin_x = thin * other.offset.x;
    terms.thin_y = thin * other.offset.y;
    terms.thin_z = IN_3D(thin * other.offset.z);
    terms.thick_x = thick * other.offset.x;
    terms.thick_y = thick * other.offset.y;
    terms.thick_z = IN_3D(thick * other.offset.z);
    return terms;
}

INLINE void sides_update(const Context *context, Particle *self, sides_sums sums, density_sums density) {
    if (self->holder) return;
    float surround = context->params.gradient / context->space->radii_per_length * sums.surround / DIMENSIONS;
    self->low.w = tag_by_thin_walls(self->low.w, (float3)(sums.thin_x, sums.thin_y, sums.thin_z),
                                    (float3)(sums.thick_x, sums.thick_y, sums.thick_z),
                                    sums.edge > 0.0f && sums.rounding > 0.0f && surround > SURROUNDED);
}
