/* The statements that take particle i through a pass. They are the same in a run of its own and in a batch,
 * and so are its bits. */

#include "engine/pass_self.cl"

#if PASS_FINDS == NB_FINDS_NEAREST
Batch nearest_batches[NEAREST / BATCH_SIZE + 1];
float nearest_distances[NEAREST + 1];
Nearest nearest = {(uint *)nearest_batches, nearest_distances, .wanted = NEAREST};
#if PASS_BATCHED
find_nearest(&nearest, &far, &space, id, i);
#else
bool is_few = far_shape.among.count <= NB_FAR_FEW;
if (is_few || !find_nearest_in_grid(&nearest, &far, &space, &search, SEARCH_ARRAYS(low, high), id, i)) {
    if (!is_few) reports[step.report_slot].needs_tree = 1;
    if (!is_few && !far_shape.has_tree) continue; /* the host builds one, and launches the pass again */
    find_nearest(&nearest, &far, &space, id, i);
}
#endif
for (uint k = nearest.count; k % BATCH_SIZE; k++) nearest.indices[k] = i;
if (nearest.count) self.reach = fmax(1.001f * sqrt(nearest.bound), 1.0f);
self.position = position_join(self.low, high[i]);
#endif

FUSED(sums) scale = FUSED(bounds)(&context, &self);
PASS_SUMS(SUM_SCALE)
PASS_SUMS(SUM_DECLARE_TOTAL)

#if PASS_FINDS == NB_FINDS_NEAREST
self.among_nearest = true;
ADD_ARRAY(NB_MOBILE, BATCHES_OF(nearest.count), nearest_batches)
self.among_nearest = false;
#endif

#if PASS_FINDS == NB_FINDS_BY_WALKING || (PASS_FINDS == NB_FINDS_NEAREST && NEAREST_AND_IN_RANGE)
Candidates candidates;
FoundStorage storage;
#if PASS_BATCHED
SearchArrays searched = {low, high, anchors};
candidates_of_range(&candidates, among);
ADD_FOUND(NB_MOBILE)
#else
SearchArrays searched = SEARCH_ARRAYS(low, high);
#if PASS_NEARS || PASS_WITH_SOLID
candidates_begin(&candidates, &search, searched, position_join(self.low, high[i]), NB_SET_BIT(NB_SOLID));
ADD_FOUND(NB_SOLID)
#endif
#if PASS_WITH_MOBILE
candidates_begin(&candidates, &search, searched, position_join(self.low, high[i]), NB_SET_BIT(NB_MOBILE));
#if !VECTOR_LOOPS && DIMENSIONS == 2
if (search.grid.coarse) {
    ADD_FOUND(NB_MOBILE)
} else {
    ADD_SPANS(NB_MOBILE)
}
#else
ADD_FOUND(NB_MOBILE)
#endif
#endif
#endif
#elif PASS_FINDS == NB_FINDS_IN_LISTS
if (PASS_NEARS) self.near_solid = solid_heads[i].y;
#if PASS_IN_TEAMS
PASS_SUMS(SUM_TAKE_FROM_TEAM)
self.fault = team_faults[get_local_id(0)];
#else
if (PASS_WITH_SOLID) ADD_LISTED(NB_SOLID)
if (PASS_WITH_MOBILE) ADD_LISTED(NB_MOBILE)
#endif
#endif

FUSED(sums) sums;
PASS_SUMS(SUM_FINISH)
self.position = position_join(self.low, high[i]);
PASS_TERMS(TERM_UPDATE_FIRST)
RULE(update)(&context, &self, sums.own);
PASS_TERMS(TERM_UPDATE_LAST)

#if PASS_MOVES && MOVES_ARE_WATCHED
watch_move(&context, &self, position_join(self.low, high[i]));
#endif
#if PASS_MOVES
next_low[i] = (int4)(position_low_words(self.position), self.low.w);
next_high[i] = (int4)(position_high_words(self.position),
                      self.removed | self.holder << NB_HOLDER_SHIFT | BORDER_BIT(high[i].w));
#if KEEPS_TRAVEL
next_travel[i] = travel[i] + (long4)(self.travel, 0);
#endif
#endif

/* Solids are written in place, since they are not their own neighbors; and to both buffers, which are not
 * swapped. */
#if PASS_SETS_SCALAR && PASS_OVER_SOLIDS
if (PASS_SETS_VELOCITY || self.scalar != velocity[i].w)
    velocity[i] = next_velocity[i] = (float4)(self.velocity, self.scalar);
#elif PASS_SETS_SCALAR
next_velocity[i] = (float4)(self.velocity, self.scalar);
#endif
#if PASS_SETS_STATE && PASS_OVER_SOLIDS
((global ParticleState *)state)[i] = ((global ParticleState *)next_state)[i] = self.state;
#elif PASS_SETS_STATE
((global ParticleState *)next_state)[i] = self.state;
#endif
#if PASS_DERIVES
derived[i] = self.derived;
#endif
