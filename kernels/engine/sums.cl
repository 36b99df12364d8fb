/* Exact sums over neighbors. Terms are added as integers, so a sum does not depend on their order.
 *
 * A term has 27 bits, so sixteen fit in a 32-bit lane before it is emptied into the 64-bit total. That of a
 * rough sum has 22 and costs under half as much: adding a large number rounds it into a float's last bits.
 * A rough term must be 0 for a neighbor that does not count, which is said to be at a distance of 1. A
 * stage may give each term as two factors, and that addition then multiplies them too. */

#define TERM_BITS 27
#define TERMS_PER_PARTIAL 16
#define BATCHES_PER_PARTIAL (VECTOR_LOOPS ? TERMS_PER_PARTIAL : TERMS_PER_PARTIAL / BATCH_SIZE)

/* The power of two that takes the bound to just under 2^TERM_BITS; or for a rough sum, what is added to each
 * term. A sum whose bound is a constant 0 costs nothing. */
INLINE float term_scale(float bound, bool is_rough) {
    if (bound == 0.0f) return 0.0f;
    int exponent = clamp((as_int(bound) >> 23) - 126, -96, 125);
    return as_float(is_rough ? (128 + exponent) << 23 | 1 << 22 : (127 + TERM_BITS - exponent) << 23);
}

/* What 1 in a total stands for. */
INLINE float term_unit(float scale, bool is_rough) {
    return as_float(is_rough ? (as_int(scale) & 255 << 23) - (23 << 23) : (254 << 23) - as_int(scale));
}

#define SUM_AS_FLOAT(name) float name;
#define SUM_AS_REAL(name) real name;

/* Applied by pass.cl to each of a stage's terms. */
#define TERM_AS_SUMS(name, is_last) name##_sums name;
#define TERM_AS_TERMS(name, is_last) name##_terms name;
#define TERM_BOUNDS(name, is_last) bounds.name = name##_bounds(context, self);
#define TERM_PAIR(name, is_last) terms.name = name##_pair(context, self, other, whole);
#define TERM_UPDATE_FIRST(name, is_last)                                                                     \
    if (!(is_last)) name##_update(&context, &self, sums.name, sums.own);
#define TERM_UPDATE_LAST(name, is_last)                                                                      \
    if (is_last) name##_update(&context, &self, sums.name, sums.own);

/* And to each sum: by its name in the loop, and its place among the stage's and its terms'. */
#define SUM_DECLARE_TOTAL(name, place, is_rough) long total_##name = 0;
#define SUM_DECLARE_PARTIAL(name, place, is_rough)                                                           \
    lanes partial_##name = is_rough ? as_int(0U - term_count * as_uint(scale.place)) : 0;
#define SUM_PARTIAL_PARAMETER(name, place, is_rough) , lanes *partial_##name
#define SUM_PARTIAL_ARGUMENT(name, place, is_rough) , &partial_##name
#define SUM_SCALE(name, place, is_rough) scale.place = term_scale(scale.place, is_rough);
#define SUM_TIMES_ONE(name, place, is_rough) factors.place = 1.0f;
#define SUM_TAKE_FACTOR(name) whole.name *= factors.own.name = terms.own.times.name;
#define SUM_ADD_TERM(name, place, is_rough)                                                                  \
    SUM_ADD_TERM_##is_rough(partial_##name, terms.place, factors.place, scale.place)
#if NVIDIA
/* It converts NaN to 0, so one masked scale serves several sums. */
#define SUM_ADD_TERM_0(partial, term, factor, scale)                                                         \
    *partial += convert_int(term * factor * (within ? scale : 0.0f));
#else
#define SUM_ADD_TERM_0(partial, term, factor, scale)                                                         \
    *partial += within ? to_lanes(term * factor * scale) : (lanes)0;
#endif
#define SUM_ADD_TERM_1(partial, term, factor, scale)                                                         \
    *partial = as_lanes(as_unsigned_lanes(*partial) + as_unsigned_lanes(NB_MAD(factor, term, scale)));
#define SUM_ADD_PARTIAL(name, place, is_rough)                                                               \
    total_##name += is_rough ? lanes_small_total(partial_##name) : lanes_total(partial_##name);
#define SUM_FINISH(name, place, is_rough)                                                                    \
    sums.place = scale.place == 0.0f ? 0.0f : (float)total_##name * term_unit(scale.place, is_rough);
