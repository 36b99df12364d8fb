/* A checked scenario with its first particles. It does not change once it is loaded. */
#pragma once

#include "io/json/json.h"
#include "probes/checking.h"
#include "run/scenario/config.h"

typedef struct NbSweep NbSweep;

struct NbScenario {
    NbSweep *sweep;   /* if it has one, the rest is its first member */
    NbRanks *ranks;   /* that share its sweep; or its run, and then the scene has them too */
    const char *path; /* NULL if it was given as text */
    const char *output_directory;
    NbConfig config; /* with every default filled in, and absolute paths */
    NbScene scene;
    NbSetup setup;
    NbColumnNames columns; /* of the probes */
    const NbNamedFile *inputs;
    const char *given_keys; /* of those that could be derived; see derived.h */
    NbArena arena;
};

NbSearchPlan nb_scenario_search_plan(const NbScenario *scenario);
NbFieldSet nb_scenario_fields(const NbScenario *scenario);

/* The step that the scenario asks for, given the particles' NB_PEAK_* values. */
double nb_scenario_time_step(const NbScenario *scenario, const float *peak);

/* An estimate, if the step follows the flow. */
double nb_scenario_steps(const NbScenario *scenario);

/* The snapshots that the scenario asks for after its first; an estimate, if that follows the flow. */
double nb_scenario_snapshots(const NbScenario *scenario);

bool nb_scenario_reads_file(const NbScenario *scenario, const char *path);
