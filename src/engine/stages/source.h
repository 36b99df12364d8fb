/* Assembles the program that wraps a plan's rules in the engine's loops. */
#pragma once

#include "engine/search/costs.h"
#include "engine/search/grid.h"
#include "engine/stages/plan.h"

/* On a GPU, NB_TEAM_SIZE work-items may share a particle's list. */
typedef struct {
    bool are_used;
    bool take_turns; /* a group has more lists than teams, so that all its work-items have an update to do */
} NbTeams;

NbTeams nb_teams_for(const NbWorkload *work);
bool nb_stage_packs_scalars(const NbStage *stage, int finds, NbTeams teams);

/* The particles of a work-group. */
size_t nb_stage_share(const NbStage *stage, int finds, NbTeams teams, const NbTuning *tuning);

/* One of NB_FINDS_*, while the search walks or has lists. */
int nb_stage_finds(const NbStage *stage, const NbPlan *plan, bool has_lists);
NbShortText nb_stage_kernel_name(const NbStage *stage, int finds, bool batched);

/* Of the user's text, only a rule and its checked names reach the source. The grid need only be described. */
void nb_plan_source(NbText *source, const NbPlan *plan, const NbGrid *grid, NbTeams teams, bool batched);

/* An error in a user's rule is bad input. */
NbStatus nb_plan_build(const NbPlan *plan, const NbGrid *grid, NbTeams teams, bool batched,
                       NbProgram **program, NbError *error);
