/* The loops round a pair stage's rule and its terms. The host repeats this text for each kernel of each
 * stage, having defined:
 *
 *   RULE(part)      the name of one of the stage's own types or functions
 *   PASS_KERNEL     the name of the kernel, and FUSED(part) those of its helpers
 *   PASS_TERMS(X)   X applied to each term
 *   PASS_SUMS(X)    X applied to each sum and whether it is rough, of the stage and of its terms
 *   PASS_PACKS(X)   X applied to each pack that it writes
 *   PASS_WITH_SOLID, PASS_WITH_MOBILE   1 if that set has particles that count
 *   PASS_NEARS      1 if a move must know whether any solid is near
 *   PASS_FINDS      one of NB_FINDS_*
 *   PASS_IN_TEAMS   1 if several work-items share each list
 *   PASS_SHARE      the particles of a work-group
 *   PASS_PACKS_SCALARS 1 if the mobile particles' scalars have been copied to an array of their own
 *   PASS_BATCHED    1 to step many small runs at once
 *
 * PASS_OVER_SOLIDS, PASS_MOVES, PASS_SETS_VELOCITY, PASS_SETS_SCALAR, PASS_SETS_STATE, PASS_DERIVES,
 * PASS_IS_ROUGH, PASS_HAS_FACTORS, PASS_HELD_DIFFER, PASS_BEGINS and PASS_CHOOSES follow from the stage's
 * row. */

/* A helper file may narrow the range within the search's radius. */
#ifndef RANGE_SQUARED
#define RANGE_SQUARED(context) 1.0f
#endif

typedef struct {
    RULE(sums) own;
    PASS_TERMS(TERM_AS_SUMS)
} FUSED(sums);

typedef struct {
    RULE(terms) own;
    PASS_TERMS(TERM_AS_TERMS)
} FUSED(terms);

INLINE FUSED(sums) FUSED(bounds)(const Context *context, const Particle *self) {
    FUSED(sums) bounds;
    bounds.own = RULE(bounds)(context, self);
    PASS_TERMS(TERM_BOUNDS)
    return bounds;
}

/* Each set has a loop of its own, so a rule's terms for solids cost the other neighbors nothing. */
INLINE void FUSED(add)(const Context *context, Particle *self, FUSED(sums) scale, const int set,
                       const bool may_be_itself, Neighbor other PASS_SUMS(SUM_PARTIAL_PARAMETER)) {
    NeighborIndex j = other.index;
#if PASS_PACKS_SCALARS
    if (set == NB_MOBILE) other.scalar = context->arrays.scalars[j];
#endif
    other.solid = set == NB_SOLID ? TRUE_LANE : 0;
    if (PASS_FINDS == NB_FINDS_NEAREST && self->among_nearest) {
        measure_in_full(context, self, &other);
        other.counts = j != self->index;
    } else {
        if (PASS_IS_ROUGH) other.distance_squared = at_most_one(other.distance_squared);
        other.counts = other.distance_squared < RANGE_SQUARED(context);
        if (may_be_itself) other.counts &= j != self->index;
        if (PASS_BATCHED && MAY_REMOVE) other.counts &= is_present(context->arrays, j);
    }
    lanes within = other.counts;
    if (PASS_IS_ROUGH && may_be_itself) other.distance_squared = within ? other.distance_squared : (real)1.0f;
    FUSED(terms) terms;
    terms.own = RULE(pair)(context, self, other);
    FUSED(terms) factors;
    PASS_SUMS(SUM_TIMES_ONE)
    RULE(terms) whole = terms.own;
#if PASS_HAS_FACTORS
    RULE(each_sum)(SUM_TAKE_FACTOR);
#endif
    PASS_TERMS(TERM_PAIR)
    PASS_SUMS(SUM_ADD_TERM)
#if PASS_CHOOSES
    choose_among(&self->choice, context->arrays.id, within ? terms.own.rank : (real)INFINITY, j);
#endif
}

#if PASS_BATCHED
#include "engine/pass_batched.cl"
#else

/* A launch costs more for each buffer, so it takes only those that it needs. Together the arguments must stay
 * within the 1,024 bytes that OpenCL guarantees. */
GROUP_KERNEL void PASS_KERNEL(NbRange range, CONTEXT_ARGUMENTS PASS_PACKS(NEXT_ARGUMENT),
#if PASS_FINDS == NB_FINDS_IN_LISTS
                              NbDeviceSearch search ACTIVE_ARGUMENT, LISTED_ARGUMENTS,
#if PASS_MOVES
                              const global uint *restrict anchors,
#endif
#else
                              SEARCH_ARGUMENTS,
#endif
#if PASS_FINDS == NB_FINDS_NEAREST
                              FAR_ARGUMENTS,
#endif
#if PASS_PACKS_SCALARS
                              const global float *restrict scalars,
#endif
#if PASS_DERIVES
                              global DerivedFields *restrict derived,
#endif
#if CAPTURES
                              global NbCapture *restrict captures,
#endif
                              global NbReport *restrict reports) {
    const bool is_idle = PASS_OVER_SOLIDS && SHARE_IS_IDLE(PASS_SHARE, search.active_since);
    float peak[NB_PEAK_COUNT];
    const bool goes_on = take_peaks(peak, &step, reports) && range.count > 0 && !is_idle;
    Context context = CONTEXT(peak, search.first_mobile);
#if PASS_PACKS_SCALARS
    context.arrays.scalars = scalars;
#endif
#if PASS_FINDS == NB_FINDS_NEAREST
    const Far far = FAR_OF(low, high);
#endif
#if PASS_MOVES
    local uint shared_peaks[NB_PEAK_COUNT];
    maxima_clear(shared_peaks, NB_PEAK_COUNT);
    uint peaks[NB_PEAK_COUNT] = {0};
#endif

#if PASS_IN_TEAMS
#include "engine/pass_teams.cl"
    for (uint i = group_first + get_local_id(0); i < group_first + group_count; i += GROUP_SIZE) {
#else
    FOR_MY_PARTICLES (i, range) {
        if (!goes_on) break;
#endif
        if (HAS_GHOSTS && !is_in_part(high[i].w, step.part)) continue;
#if PASS_MOVES
        if (MAY_REMOVE && high[i].w & NB_REMOVED) {
            next_low[i] = low[i];
            next_high[i] = high[i];
            continue;
        }
#endif
#include "engine/pass_particle.cl"

#if PASS_MOVES
        float displacement = displacement_of(&space, anchor_load(anchors, search.anchor_stride, i), &self);
        note_particle(&self, displacement, peaks, &reports[step.report_slot]);
#if CAPTURES
        if (self.captured) log_capture(&context, &self, &reports[step.report_slot], captures);
#endif
#endif
    }

#if PASS_MOVES
    publish_peaks(peaks, shared_peaks, reports, step.report_slot);
#endif
}

#endif

#undef RULE
#undef PASS_KERNEL
#undef FUSED
#undef PASS_TERMS
#undef PASS_SUMS
#undef PASS_PACKS
