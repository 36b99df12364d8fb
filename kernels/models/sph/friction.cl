/* The friction between two particles: artificial, viscous and turbulent. A viscosity here is mass_ratio times
 * the kinematic one, over h. */

#define WHOLE_STRESS (VISCOUS || EDDIES)

/* A gradient of velocity, for each radius, by its rows. */
typedef struct {
    real3 x, y, z;
} Gradient;

INLINE Gradient gradient_from(real4 strain, real4 shear, real4 spin) {
    return (Gradient){{strain.x, strain.y - spin.z, shear.x + spin.y},
                      {strain.y + spin.z, strain.z, shear.y - spin.x},
                      {shear.x - spin.y, shear.y + spin.x, shear.z}};
}

INLINE real3 transposed_along(Gradient g, real3 d) {
    real3 x = {g.x.x, g.y.x, g.z.x}, y = {g.x.y, g.y.y, g.z.y}, z = {g.x.z, g.y.z, g.z.z};
    return (real3){DOT(x, d), DOT(y, d), IN_3D(DOT(z, d))};
}

INLINE real less_along(real value, real3 row, real3 d) {
    value = fma(-row.y, d.y, fma(-row.x, d.x, value));
    return DIMENSIONS == 3 ? fma(-row.z, d.z, value) : value;
}

/* What a gradient does not explain of a difference of velocity. */
INLINE real3 unexplained(Gradient g, real3 dv, real3 d) {
    return (real3){less_along(dv.x, g.x, d), less_along(dv.y, g.y, d), IN_3D(less_along(dv.z, g.z, d))};
}

INLINE Gradient own_gradient(const Particle *self) {
    return gradient_from(AS_REAL4(self->state.strain), AS_REAL4(self->state.shear),
                         AS_REAL4(self->state.spin));
}

/* What a neighbor has found. Its spin matters only to the whole stress. */
typedef struct {
    Gradient gradient;
    real packing, eddy_viscosity;
} Findings;

INLINE Findings findings_of(const Context *context, Neighbor other) {
    const real4 none = {0.0f, 0.0f, 0.0f, 0.0f};
    real4 strain = RECORD_OF(context, other, strain),
          shear = DIMENSIONS == 3 ? RECORD_OF(context, other, shear) : none;
    if (!WHOLE_STRESS)
        return (Findings){
            {{strain.x, strain.y, shear.x}, {strain.y, strain.z, shear.y}, {shear.x, shear.y, shear.z}},
            strain.w};
    real4 spin = RECORD_OF(context, other, spin);
    return (Findings){gradient_from(strain, shear, spin), strain.w, EDDIES ? spin.w : (real)0.0f};
}

/* A thin wall has its own velocity, which differs from the fluid's by half of what a mirrored one would. */
INLINE real wall_viscosity(real viscosity, lanes wall_tag) {
    if (SOLIDS_ARE_THIN) viscosity = TAG_IS_THIN_WALL(wall_tag) ? 2.0f * viscosity : viscosity;
    return SOLIDS_STICK ? (TAG_STICKS(wall_tag) ? viscosity : (real)0.0f) : (real)0.0f;
}

INLINE real pair_viscosity(Params p, const Particle *self, Neighbor other) {
    PICK(float, p, viscosity, self->low.w, own);
    PICK(real, p, viscosity, other.tag, theirs);
    real mean = harmonic_mean(own, theirs, other.solid);
#if STRESSED_FLUIDS
    /* One that carries its stress has no viscosity here, and is to a thin fluid as a wall is. */
    mean = CARRIES_STRESS((lanes)self->low.w) | CARRIES_STRESS(other.tag) ? 2.0f * (own + theirs) : mean;
#endif
    return other.solid ? wall_viscosity(own, other.tag) : mean;
}

/* A smooth wall's stress over density times the square of the speed next to it, less the viscous part: the
 * law of the wall, fitted to within 3% so that it needs no iteration. */
INLINE real turbulent_drag(real reynolds) {
    real bounded = fmax(reynolds, 100.0f), speed = 2.24f * native_log(bounded) - 0.3157f;
    return fmax(fast_divide(1.0f, speed * speed) - fast_divide(1.0f, bounded), 0.0f);
}

/* How a wall drags the fluid that passes it. */
typedef struct {
    real speed;   /* of the fluid past the wall */
    real drag;    /* the stress over density times the square of that, for what is not viscous */
    real laminar; /* and the rest, times the speed, if the wall does not stick */
} WallLaw;

INLINE WallLaw wall_law(const Context *context, lanes wall_tag, real3 dv, real viscosity, real mass_ratio) {
    Params p = context->params;
    WallLaw law = {fast_sqrt(DOT(dv, dv)), 0.0f, 0.0f};
#if DRAGS
    law.drag = table_rows((const global float4 *)context->table,
                          TAG_MATERIAL(wall_tag) >= NB_WALL_DRAGS ? TAG_SPECIES(wall_tag) : (lanes)0)
                   .x;
    law.drag = TAG_MATERIAL(wall_tag) >= NB_WALL_DRAGS ? law.drag : (real)0.0f;
#endif
#if SMOOTH_WALLS
    lanes is_smooth = (TAG_MATERIAL(wall_tag) == NB_WALL_SMOOTH) & (viscosity > 0.0f);
    if (SMOOTH_WALLS_STICK)
        law.speed = is_smooth & !TAG_IS_THIN_WALL(wall_tag) ? 0.5f * law.speed : law.speed;
    real laminar = fast_divide(viscosity, 2.0f * p.first_height * mass_ratio);
    law.drag = is_smooth ? turbulent_drag(fast_divide(law.speed, laminar + 1e-30f)) : law.drag;
    if (!SMOOTH_WALLS_STICK) law.laminar = is_smooth ? laminar : (real)0.0f;
#endif
    return law;
}

/* As a viscosity between a wall particle and the fluid. */
INLINE real wall_friction(const Context *context, lanes wall_tag, real3 dv, real viscosity, real mass_ratio) {
    if (!DRAGS && !SMOOTH_WALLS) return 0.0f;
    WallLaw law = wall_law(context, wall_tag, dv, viscosity, mass_ratio);
    real turbulent = law.drag * law.speed * fast_divide(law.speed, fast_sqrt(DOT(dv, dv)) + 1e-30f);
    return context->params.per_drag * mass_ratio * (turbulent + law.laminar);
}

/* No velocity gradient is kept that is steeper than this, for each radius. */
INLINE float gradient_limit(Params p) {
    return 0.25f * p.sound_speed;
}

/* The eddy viscosity that can be held, in those units. */
INLINE float most_eddy_viscosity(Params p) {
    return EDDIES ? 0.15f * p.sound_speed / p.held_steps : 0.0f;
}

/* `speed` is half of the most by which two velocities differ. */
INLINE float friction_bound(Params p, float speed) {
    float difference = 3.0f * speed,
          viscosity = 2.0f * p.most_viscosity + p.most_mass_ratio * (p.damping + most_eddy_viscosity(p));
    float drag = DRAGS || SMOOTH_WALLS ? (p.most_drag + 0.01f) * p.most_mass_ratio * difference +
                                             p.most_viscosity / p.first_height
                                       : 0.0f;
    return viscosity * (difference + 3.0f * gradient_limit(p)) + p.per_drag * drag * difference;
}

typedef struct {
    real damping;   /* on the closing speed that the gradients do not explain */
    real viscosity; /* on the difference of velocity: Morris et al. (1997) */
    real transpose; /* on the transposed gradient, which makes that stress whole */
} Friction;

/* Times the offset, the artificial part of the friction. `residue` is what the gradients leave of `dv`, times
 * the offset. */
INLINE real damping_between(Friction friction, Neighbor other, real3 dv, real residue) {
    /* A summed density has no diffusion, so there the whole of this damping must quiet the sound. */
    real closing = SUMMATION ? DOT(dv, other.offset) : residue;
    return fast_divide(friction.damping * closing, other.distance_squared + 0.0025f);
}

/* The whole friction, with `along` times the offset. */
INLINE real3 friction_between(Friction friction, real along, real3 d, real3 dv, real3 transposed) {
    real3 force = {along * d.x, along * d.y, IN_3D(along * d.z)};
    if (WHOLE_STRESS || DRAGS) force = plus_scaled(force, friction.viscosity, dv);
    if (WHOLE_STRESS) force = plus_scaled(force, friction.transpose, transposed);
    return force;
}
