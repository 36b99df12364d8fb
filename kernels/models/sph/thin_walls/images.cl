/* Walls that are thinner than the kernel reaches. Fluid near one keeps in its tag the way that leads away
 * from it. Two particles whose ways lead apart have the wall between them, and do not act on each other. In
 * their place each feels the wall as a thick one: every particle in its middle stands for a row of images,
 * from the near face on.
 *
 * Images fill the wall's shadow only where the wall is flat. Round an edge they would drive a jet, so there
 * the water on both sides acts as one, and the wall counts with its true volume. */

#define ACROSS (0.5f * NB_TAG_WAY_LENGTH * NB_TAG_WAY_LENGTH)

/* The share of the kernel that must be filled, or else the far side is dry and needs its images. */
#define SURROUNDED 0.9f

#define IS_EDGE(tag) (TAG_IS_THIN_WALL(tag) & (((tag)&NB_TAG_BY_EDGE) != 0))
#define IS_BY_EDGE(tag) (TAG_IS_BY_THIN_WALL(tag) & (((tag)&NB_TAG_BY_EDGE) != 0))

#define WAY_ALONG(tag, axis, convert)                                                                        \
    convert(((tag) >> (NB_TAG_SHORTFALL_SHIFT + NB_TAG_WAY_BITS * (axis)) & (1 << NB_TAG_WAY_BITS) - 1) -    \
            NB_TAG_WAY_LENGTH)

INLINE real3 way_of(lanes tag) {
    return (real3){WAY_ALONG(tag, 0, to_real), WAY_ALONG(tag, 1, to_real), IN_3D(WAY_ALONG(tag, 2, to_real))};
}

/* In radii: how far behind a thin wall's particle its image of this number lies. */
#define IMAGE_DEPTH(p, tag, number, convert)                                                                 \
    (((number) + 0.5f) * (p).pitch - 0.5f * TAG_THICKNESS(tag, convert))

/* Whether an offset points along a way, to within an angle of this cosine. */
INLINE lanes lies_ahead(real3 way, real3 offset, float cosine) {
    real along = DOT(way, offset);
    return along * fabs(along) > cosine * cosine * DOT(way, way) * DOT(offset, offset);
}

/* One of the images of a pair, of a wall particle and a fluid one. `sign` is 1 if the neighbor is the fluid.
 * Any other pair is its own first image, and has the rest at the edge of the kernel. */
INLINE Neighbor image_of(Params p, Neighbor other, lanes wall_tag, lanes fluid_tag, float sign, int number) {
    lanes has_images = TAG_IS_THIN_WALL(wall_tag) & TAG_IS_BY_THIN_WALL(fluid_tag) & other.counts;
    real3 way = way_of(fluid_tag), d = other.offset;
    real depth = IS_BY_EDGE(fluid_tag) ? ((number + 0.5f) / IMAGES - 0.5f) * TAG_THICKNESS(wall_tag, to_real)
                                       : IMAGE_DEPTH(p, wall_tag, number, to_real);
    real shift = has_images ? fast_divide(sign * depth, fast_sqrt(DOT(way, way) + 1e-6f)) : (real)0.0f;
    /* Those of a second wall, across a gap, lie behind that one. */
    real3 to_wall = {-sign * d.x, -sign * d.y, IN_3D(-sign * d.z)};
    shift = lies_ahead(way, to_wall, NB_AHEAD_COSINE) ? -shift : shift;
    other.offset = (real3){d.x + shift * way.x, d.y + shift * way.y, IN_3D(d.z + shift * way.z)};
    real own = number == 0 ? other.distance_squared : (real)1.0f;
    other.distance_squared = has_images ? fmin(DOT(other.offset, other.offset), 1.0f) : own;
    return other;
}

/* What each image counts for. */
INLINE real image_share(Params p, lanes wall_tag, lanes fluid_tag) {
    return TAG_IS_THIN_WALL(wall_tag) & IS_BY_EDGE(fluid_tag)
               ? TAG_THICKNESS(wall_tag, to_real) / (IMAGES * p.pitch)
               : (real)1.0f;
}

INLINE real as_felt_share(const Context *context, const Particle *self, Neighbor other) {
    return image_share(context->params, other.tag, (lanes)self->low.w);
}

INLINE real as_borne_share(const Context *context, const Particle *self, Neighbor other) {
    return image_share(context->params, (lanes)self->low.w, other.tag);
}

INLINE lanes is_behind_wall(const Particle *self, Neighbor other) {
    real3 own = way_of((lanes)self->low.w), theirs = way_of(other.tag);
    return TAG_IS_BY_THIN_WALL(other.tag) & (DOT(own, theirs) < 0.0f) &
           (DOT(own, other.offset) < DOT(theirs, other.offset));
}

/* A neighbor's weight, unless a thin wall hides it. */
INLINE real in_sight(const Particle *self, Neighbor other, real weight) {
    if (TAG_IS_BY_THIN_WALL(self->low.w)) return is_behind_wall(self, other) ? (real)0.0f : weight;
    return weight;
}

/* A neighbor as it acts on fluid that is by a thin wall. A wall particle's own pressure mixes both sides. */
INLINE Neighbor as_felt(const Context *context, const Particle *self, Neighbor other, int number) {
    if (!IS_BY_EDGE(self->low.w))
        other.distance_squared = is_behind_wall(self, other) ? (real)1.0f : other.distance_squared;
    other = image_of(context->params, other, other.tag, (lanes)self->low.w, -1.0f, number);
    real mirrored = mirrored_scalar(context, self->scalar, own_mass_ratio(context->params, self->low.w),
                                    OWN_INSIDE(self), AMBIENT(self), other.offset);
    other.scalar = other.solid ? mirrored : other.scalar;
    return other;
}

INLINE Neighbor as_borne(const Context *context, const Particle *self, Neighbor other, int number) {
    return image_of(context->params, other, (lanes)self->low.w, other.tag, 1.0f, number);
}

/* A wall particle's density deviation, as a fluid neighbor feels it. */
INLINE real deviation_felt_by(const Context *context, const Particle *self, Neighbor other) {
    real3 to_wall = {-other.offset.x, -other.offset.y, IN_3D(-other.offset.z)};
    real mirrored = mirrored_scalar(context, other.scalar, mass_ratio_of(context->params, other.tag),
                                    INSIDE_OF(context, other), AMBIENT_OF(context, other), to_wall);
    return TAG_IS_BY_THIN_WALL(other.tag) ? mirrored : (real)self->scalar;
}

/* Terms that are given as two factors cannot be added up. */
#define MULTIPLY_OUT(name) terms.name *= terms.times.name, terms.times.name = 1.0f;

#define ADD_IMAGE_TERM(name) terms.name += more.name;
#define SCALE_IMAGE_TERM(name) terms.name *= share;

/* Returns from a pair rule with its terms summed over the images, if the particle has any. */
#define RETURN_WITH_IMAGES(pass, has_images, image)                                                          \
    if (has_images) {                                                                                        \
        pass##_terms terms = pass##_terms_of(context, self, image(context, self, other, 0));                 \
        for (int number = 1; number < IMAGES; number++) {                                                    \
            pass##_terms more = pass##_terms_of(context, self, image(context, self, other, number));         \
            pass##_each_sum(ADD_IMAGE_TERM)                                                                  \
        }                                                                                                    \
        real share = image##_share(context, self, other);                                                    \
        pass##_each_sum(SCALE_IMAGE_TERM) return terms;                                                      \
    }

/* The most that a row of images adds up to, in single terms. */
#define IMAGES_BOUND (0.5f * IMAGES + 0.5f)
