/* The statements in which teams of work-items add up the sums of a group's particles. A team reads its
 * particle's neighbors side by side, and those mostly lie in a row, so the loads coalesce. Teams take the
 * group's particles in turn; afterward, each particle has one work-item for its update. */

local int team_faults[PASS_SHARE];
PASS_SUMS(SUM_DECLARE_SHARED)
if (get_local_id(0) < PASS_SHARE) {
    team_faults[get_local_id(0)] = NO_FAULT;
    PASS_SUMS(SUM_CLEAR_SHARED)
}
barrier(CLK_LOCAL_MEM_FENCE);

const uint group_first = range.first + get_group_id(0) * PASS_SHARE;
const uint group_count = goes_on ? min((uint)PASS_SHARE, range.first + range.count - group_first) : 0;
#pragma unroll 1
for (uint place = get_local_id(0) / NB_TEAM_SIZE; place < group_count; place += GROUP_SIZE / NB_TEAM_SIZE) {
    uint i = group_first + place, member = get_local_id(0) % NB_TEAM_SIZE;
    if (HAS_GHOSTS && !is_in_part(high[i].w, step.part)) continue;
#include "engine/pass_self.cl"
#if PASS_HELD_DIFFER
    /* Twice, so that the usual loops are built without the rule for held particles. */
    if (self.holder) {
        ADD_SHARES;
    } else {
        ADD_SHARES;
    }
#else
    ADD_SHARES;
#endif
    if (self.fault != NO_FAULT) atomic_max(&team_faults[place], self.fault);
}
barrier(CLK_LOCAL_MEM_FENCE | (PASS_OVER_SOLIDS ? CLK_GLOBAL_MEM_FENCE : 0)); /* those are written in place */
