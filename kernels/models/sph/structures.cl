/* The water and the elastic solids. The impulses on their cells are in units of a particle's mass times the
 * sound speed at the start. */

INLINE float first_sound_speed(const Context *context) {
    return sqrt(context->params.sound_speed_squared);
}

/* `force` is in the units of the load stage. */
INLINE void load_structure(const Context *context, uint cell, float3 force) {
    const Elastic elastic = open_elastic(context->elastic);
    load_cell(&elastic, cell,
              context->dt * first_sound_speed(context) * context->space->radii_per_length * force);
}

/* ---- The collision clamp. A disc is convex, like the colliders of rigid solids. ---- */

/* With one cell. */
#define COLLISIONS_IN_STEP 4.0f

INLINE PieceHit hit_on_disc(const Context *context, const Elastic *elastic, const Particle *self, uint index,
                            float3 move, float dt) {
    const global NbElasticDisc *disc = ELASTIC_DISC(elastic, index);
    const global NbElasticPoint *point = DISC_POINT(elastic, index);
    float3 normal = FLOAT3(disc->normal), own = move - dt / context->dt * FLOAT3(point->move),
           start = arm_from(context->space, point_position(context->space, point, context->elastic_lag),
                            self->position);
    SPILLED PieceCast cast = {0.0f};
    float4 plane;
    do {
        float3 arm = start + cast.time * own, across = arm - DOT(arm, normal) * normal;
        across *= fmin(disc->spread / (sqrt(DOT(across, across)) + 1e-20f), 1.0f);
        plane = ball_plane(arm - across, disc->radius + elastic->head.margin);
    } while (cast_on(&cast, plane, own, COLLISION_RECOVERY));
    PieceHit found = hit_of_cast(cast, own);
    found.speed = DOT(FLOAT3(point->velocity), found.normal);
    return found;
}

/* Discs are found in no fixed order, so their numbers settle a tie. */
INLINE uint first_disc(const Context *context, const Elastic *elastic, const Particle *self, float3 move,
                       float dt, PieceHit *first) {
    uint disc = NB_NO_DISC;
    *first = NO_PIECE_HIT;
    for (NearDiscs near = discs_near(elastic, self->position); next_disc(elastic, context->space, &near);) {
        PieceHit other = hit_on_disc(context, elastic, self, near.disc, move, dt);
        bool is_sooner = other.turn < first->turn || (other.turn == first->turn && near.disc < disc);
        if (other.excess == 0.0f || !is_sooner) continue;
        *first = other;
        disc = near.disc;
    }
    return disc;
}

/* The share of their closing speed that a particle loses. A cell gives way only in the next step, after all
 * the particles that it meets in both moves. If it threw them back as a wall does, a light one would gain
 * energy. */
INLINE float yielding_share(const Context *context, const Particle *self,
                            const global NbElasticSolid *solid) {
    float density = solid->density_ratio * context->params.most_mass_ratio;
    return density / (density + COLLISIONS_IN_STEP * self->mass);
}

INLINE float3 collide_with_elastic(const Context *context, Particle *self, float3 move, float dt) {
    const Elastic elastic = open_elastic(context->elastic);
    for (int round = 0; round < COLLISION_ROUNDS; round++) {
        PieceHit first;
        uint disc = first_disc(context, &elastic, self, move, dt, &first);
        if (disc == NB_NO_DISC) break;
        const global NbElasticPoint *point = DISC_POINT(&elastic, disc);
        float3 change = yielding_share(context, self, ELASTIC_SOLID(&elastic, point->solid)) *
                        kick_from_hit(first, self->velocity);
        move += first.excess * first.normal;
        self->velocity += change;
        load_cell(&elastic, point->cell, -self->mass / first_sound_speed(context) * change);
#if COUNTS_COLLISIONS
        uint slot = context->poses[point->solid].impulse_slot;
        if (slot) add_load(WALLS(context).loads, slot, FLOAT3(point->arm), -self->mass * change);
#endif
    }
    return move;
}
