/* A checked scenario with its first particles. It does not change once it is loaded. */
#pragma once

#include "engine/search/search.h"
#include "io/json/json.h"
#include "models/forces.h"
#include "models/ramps.h"
#include "probes/probes.h"
#include "run/scenario/config.h"
#include "scene/scene.h"

typedef struct NbSweep NbSweep;

struct NbScenario {
    NbSweep *sweep;   /* if it has one, the rest is its first member */
    NbRanks *ranks;   /* that share its sweep; or its run, and then the scene has them too */
    const char *path; /* NULL if it was given as text */
    const char *output_directory;
    NbConfig config; /* with every default filled in, and absolute paths */
    const NbModel *model;
    NbModelSetup setup;
    NbScene scene;
    NbForces forces;
    NbRamps ramps;
    NbColumnNames columns; /* of the probes */
    const NbNamedFile *inputs;
    const char *given_keys;    /* of those that could be derived; see derived.h */
    float peak[NB_PEAK_COUNT]; /* of the first state */
    double mean_scalar;        /* likewise */
    NbArena arena;
};

/* `path` is for messages, and for what is relative to it. Of the source, only the limits and the ranks count.
 */
NbStatus nb_scenario_from_json(NbJson *json, const NbScenarioSource *source, const char *path,
                               NbScenario **scenario, NbError *error);

/* Adds the files that the model's own files include. They go last, so that the others keep their places. */
NbStatus nb_scenario_add_included_files(const NbConfig *config, NbJsonReading *reading, NbError *error);

NbSearchPlan nb_scenario_search_plan(const NbScenario *scenario);
NbFieldSet nb_scenario_fields(const NbScenario *scenario);

/* The step that the scenario asks for, given the particles' NB_PEAK_* values. */
double nb_scenario_time_step(const NbScenario *scenario, const float *peak);

/* Checks the probes against the scene, and finds their solids. */
void nb_scenario_check_probes(NbScenario *scenario, bool knows_solids, NbProblems *problems);

/* Names what ranks cannot share. */
void nb_scenario_check_sharing(const NbScenario *scenario, NbProblems *problems);

/* The snapshots that the scenario asks for after its first; an estimate, if that follows the flow. */
double nb_scenario_snapshots(const NbScenario *scenario);

bool nb_scenario_has_gauges(const NbScenario *scenario);
bool nb_scenario_reads_file(const NbScenario *scenario, const char *path);
