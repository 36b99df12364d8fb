#include "fuzz.h"

#include "run/scenario/scenario.h"

#include <string.h>

/* Enough to reach the code that makes particles, and few enough to be quick. */
enum { MOST_PARTICLES = 3000 };

static void resolve(const NbScenario *scenario, NbText *text) {
    nb_json_write(text, &nb_config_table, &scenario->config, scenario->scene.space.dimensions);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    NbError error = {""};
    NbScenario *scenario = NULL;
    /* Without a device, a terrain is checked but not made. */
    NbScenarioSource source = {as_file(data, size), .device = "none of them",
                               .most_particles = MOST_PARTICLES};
    if (!was_taken(nbsim_scenario_load(&source, &scenario, &error), &error)) return 0;
    require(nbsim_scenario_info(scenario).time_step > 0);

    /* The resolved scenario, or that of a sweep's first member, must repeat the run, so it must be taken, and
     * resolve to itself. */
    NbText first = {0}, second = {0};
    resolve(scenario, &first);
    nbsim_scenario_destroy(scenario);
    source.json = nb_text_string(&first);
    NbStatus status = nbsim_scenario_load(&source, &scenario, &error);
    if (status != NB_OK) fprintf(stderr, "%s\n", error.message);
    require(status == NB_OK);
    resolve(scenario, &second);
    require(strcmp(nb_text_string(&first), nb_text_string(&second)) == 0);
    nbsim_scenario_destroy(scenario);
    nb_text_free(&first);
    nb_text_free(&second);
    return 0;
}
