/* What a fluid that carries its stress keeps, and the force between a pair. docs/mud.md has the method.
 *
 * Stresses are over the model's density. The records are:
 *
 *   traction_x, _y, _z  a row of the stress as the forces take it, corrected for where the neighbors lie; and
 *                       that component of the stress against hourglass modes
 *   deviator, _3d       two components of the deviatoric stress, and the same two of the stress that lags
 *   hourglass           the stress against those modes, and the fifth component of the deviatoric one
 *   yielding            the fifth of that which lags; its contact with walls; its rate of shear that
 *                       is not elastic, in 1/s; and its mobility
 *
 * 2D keeps the hourglass stress in the unused column of the tractions. A moving wall keeps its velocity and
 * its spin in the first two. */

/* From 0 where a fluid is solid to 1 where it flows freely. It scales whatever would make a solid creep:
 * shifting, and the diffusion and relaxation of the density. */
#define OWN_MOBILITY(self) ((self)->state.yielding.w)
#define PAIR_MOBILITY(context, self, other)                                                                  \
    ((HAS_MUD_AND_WATER ? IS_MUD_AND_WATER(self, other) : (lanes)0)                                          \
         ? (real)0.0f                                                                                        \
         : fmin(COMPONENT_OF(context, other, yielding, 3), OWN_MOBILITY(self)))

/* A wall within reach would stop a stiff fluid short of it, and throw it back like a spring. So it acts only
 * once a particle has touched it, and from then on holds the particle too. The contact is from -1
 * across a gap to 0 with none, or this. */
#define CLINGS 1.0f
#define OWN_CONTACT(self) ((self)->state.yielding.y)
#define OWN_TOUCH(self) fmin(OWN_CONTACT(self) + 1.0f, 1.0f)
#define TOUCH_OF(context, other) fmin(COMPONENT_OF(context, other, yielding, 1) + 1.0f, 1.0f)
#define FEELS_WALLS(self) fmax(OWN_TOUCH(self), OWN_INSIDE(self))

/* What the rest count for beside water, in a wall's pressure. Mud's would drive a jet along the wall. */
#define MUD_SAY 0.003f

/* The strain rate of an hourglass mode, over what the gradient leaves of the neighbors' velocities. It makes
 * those modes as stiff as a viscosity between pairs would, to the fourth order in the spacing. */
#define HOURGLASS 0.375f

/* It is artificial, and rises with the sound speed. */
INLINE float shear_modulus(Params p) {
    return p.shear_modulus * p.stiffness;
}

/* Of each component of a traction. */
INLINE float traction_limit(Params p) {
    return fmin(p.most_traction, shear_modulus(p));
}

/* A slope is at most 1, and that times a distance at most its peak. */
INLINE float traction_bound(Params p) {
    return traction_limit(p) * (2.0f * M_SQRT2_F * DIMENSIONS * NB_PEAK_SLOPE + HOURGLASS);
}

/* A rough wall holds mud too. Under a plain viscosity it keeps its own law, however stiff that is. */
INLINE lanes wall_grips(lanes wall_tag, lanes fluid_tag) {
    lanes material = TAG_MATERIAL(wall_tag);
    return CARRIES_STRESS(fluid_tag) & ((material == NB_WALL_STICKS) | (material == NB_WALL_SMOOTH) |
                                        ((material == NB_WALL_ROUGH) & IS_AMONG(MUDS, fluid_tag)));
}

/* What a pair of mud and water adds to twice the water's pressure, which the water mirrors as at a wall. */
INLINE real head_of_water(const Context *context, const Particle *self, Neighbor other) {
    Params p = context->params;
    real ratio =
        CARRIES_STRESS(self->low.w) ? -mass_ratio_of(p, other.tag) : (real)own_mass_ratio(p, self->low.w);
    return IS_MUD_AND_WATER(self, other) ? ratio * DOT(hydrostatic_slope(context, 0.0f), other.offset)
                                         : (real)0.0f;
}

typedef struct {
    real4 x, y, z;
} Traction;

INLINE Traction own_traction(const Particle *self) {
    Traction own = {AS_REAL4(self->state.traction_x), AS_REAL4(self->state.traction_y)};
#if DIMENSIONS == 3
    own.z = AS_REAL4(self->state.traction_z);
#endif
    return own;
}

INLINE Traction traction_of(const Context *context, Neighbor other) {
    Traction theirs = {RECORD_OF(context, other, traction_x), RECORD_OF(context, other, traction_y)};
#if DIMENSIONS == 3
    theirs.z = RECORD_OF(context, other, traction_z);
#endif
    return theirs;
}

INLINE real3 traction_along(Traction t, real3 d) {
    return (real3){DOT(t.x, d), DOT(t.y, d), IN_3D(DOT(t.z, d))};
}

/* What a wall particle bears of a fluid neighbor's stress, in the units of the load stage. The wall mirrors
 * that stress, so it counts twice. */
INLINE real3 stress_on_wall(const Context *context, const Particle *self, Neighbor other) {
    real share = wall_grips((lanes)self->low.w, other.tag) ? slope_at(other) : (real)0.0f;
    share *= 2.0f * TOUCH_OF(context, other) * COMPRESSION(context->params, self->scalar);
    real3 pull = traction_along(traction_of(context, other), other.offset);
    return (real3){share * pull.x, share * pull.y, IN_3D(share * pull.z)};
}

/* Of the pressure between such a pair: only that beyond the free surface, until they touch. */
INLINE real push_if_felt(const Context *context, Neighbor other, real push) {
    real beyond = 2.0f * context->params.sound_speed_squared * AMBIENT_OF(context, other);
    return beyond + fmax(TOUCH_OF(context, other), INSIDE_OF(context, other)) * (push - beyond);
}
