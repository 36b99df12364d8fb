/* A moving wall notes its own motion, as a term of the wall stage, before that mirrors its velocity. */

INLINE wall_motion_sums wall_motion_bounds(const Context *context, const Particle *self) {
    return (wall_motion_sums){0.0f};
}

INLINE wall_motion_terms wall_motion_pair(const Context *context, const Particle *self, Neighbor other,
                                          wall_terms wall) {
    return (wall_motion_terms){0.0f};
}

INLINE void wall_motion_update(const Context *context, Particle *self, wall_motion_sums sums,
                               wall_sums wall) {
    const global float(*rows)[3] = motion_of(context, self)->gradient;
    self->state.traction_x.xyz = self->velocity;
    self->state.traction_y.xyz = spin_of((Tensor){FLOAT3(rows[0]), FLOAT3(rows[1]), FLOAT3(rows[2])});
}
