/* Assembles the program that wraps a model's rules in the engine's loops. */
#pragma once

#include "engine/search/costs.h"
#include "engine/search/grid.h"
#include "scene/scene.h"

/* The pass that counts neighbors for output. */
extern const NbPass nb_census_pass;

/* On a GPU, NB_TEAM_SIZE work-items may share a particle's list. */
typedef struct {
    unsigned rounds; /* particles that a team takes in turn; 0 without teams */
} NbTeams;

NbTeams nb_teams_for(const NbWorkload *work);
bool nb_pass_in_teams(const NbPass *pass, int finds, NbTeams teams);

typedef struct {
    const NbModel *model;
    const NbModelSetup *setup;
    const NbScene *scene;
    const NbPass *const *passes; /* those that get kernels; ends with NULL */
    NbTeams teams;
    bool batched;
} NbPassSource;

/* One of NB_FINDS_*, for a pass that walks or has lists. */
int nb_pass_finds(const NbPass *pass, const NbScene *scene, bool has_lists);
NbShortText nb_pass_kernel_name(const NbPass *pass, int finds, bool batched);

/* Of the user's text, only a rule and its checked names reach the source. The grid need only be described. */
void nb_passes_source(NbText *source, const NbPassSource *plan, const NbGrid *grid);

/* Takes the source. An error in a user's rule is bad input. */
NbStatus nb_passes_build(NbText *source, const NbModelSetup *setup, NbGpu *gpu, NbProgram **program,
                         NbError *error);
