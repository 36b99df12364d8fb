/* A step's births, within the memory that the run may take. */
#include "run/simulation/run.h"

#include "engine/stages/births.h"
#include "run/scenario/budget.h"
#include "solids/walls.h"

#include <inttypes.h>

/* Ranks may have different devices. */
static NbStatus find_limit(NbSimulation *run, NbError *error) {
    double less = -nb_budget_most_mobile(run->scenario, nb_gpu_info(run->gpu));
    NB_TRY(nb_ranks_most(run->ranks, &less, error));
    run->most_particles = -less;
    return NB_OK;
}

/* The error comes with the limit that was met. */
static NbStatus stop_for_memory(NbSimulation *run, uint64_t wanted, NbError *error) {
    NbError limit = *error;
    if (!run->is_member) NB_TRY(nb_restart_save(run, error)); /* a member just fails */
    return nb_fail(
        error, NB_NO_RESOURCES,
        "the population has outgrown the memory at step %" PRId64 " and time %g: births would bring "
        "it to %" PRIu64 ", and %s. %s",
        run->clock.step, run->clock.now, wanted, limit.message,
        run->writes_checkpoints && !run->is_member
            ? "A checkpoint has been written, so --resume goes on with more memory or more ranks; or "
              "else limit the births in the rule"
            : "Limit the births in the rule");
}

NbStatus nb_run_deliver_births(NbSimulation *run, NbError *error) {
    NbStepper *stepper = &run->stepper;
    if (!nb_births_are_due(stepper)) return NB_OK;
    if (run->most_particles == 0) NB_TRY(find_limit(run, error));
    const NbBrood *due = &stepper->population.due;
    uint64_t wanted = nbsim_progress(run).particles + due->children - due->dying;
    NbStatus status = (double)wanted <= run->most_particles
                          ? nb_births_make_room(stepper, error)
                          : nb_fail(error, NB_NO_RESOURCES, "there is room for %.0f", run->most_particles);
    if (status == NB_NO_RESOURCES) return stop_for_memory(run, wanted, error);
    NB_TRY(status);
    run->unsaved = true;
    NB_TRY(nb_walls_place(nb_walls_of(stepper), run->clock.now, error));
    status = nb_births_deliver(stepper, run->clock.step, run->clock.now, error);
    if (status == NB_RUN_FAILED)
        nb_error_prefix(error, "the run failed in the births of step %" PRId64, run->clock.step);
    return status;
}
