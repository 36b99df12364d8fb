#include "engine/stages/step.h"

#include "engine/stages/pass.h"

#include <string.h>

static bool is_due(const NbStepper *stepper, const NbStage *stage, uint64_t number) {
    uint64_t whole_steps = number & (((uint64_t)1 << NB_SUBSTEP_SHIFT) - 1);
    if (stage->every && whole_steps % stage->every != 0) return false;
    return stage->run || (nb_stepper_has_any(stepper, NB_MOBILE) && nb_stepper_has_any(stepper, stage->over));
}

/* From a stage on. */
static double next_advance(const NbPlan *plan, const NbStage *stage) {
    const NbStage *end = plan->stages + plan->stage_count;
    while (stage < end && stage->advance == 0) stage++;
    return stage < end ? stage->advance : 0.5;
}

/* Whether a move's report can hold something that the next launch needs the host for. */
static bool waits_for_reports(const NbStepper *stepper) {
    const NbPlan *plan = stepper->plan;
    return plan->nearest || plan->captures || plan->breeds || stepper->constants_change ||
           stepper->verifies || stepper->ranks;
}

/* The first after `done`, if nothing comes between. */
static NbNextMove find_next_move(const NbStepper *stepper, const NbStage *stage, const NbStage *done,
                                 double next_time) {
    const NbStage *first = stepper->plan->stages, *end = first + nb_plan_step_length(stepper->plan);
    NbNextMove next = {done, stepper->step.number, stepper->step.time};
    if (!nb_stage_moves(stage) || waits_for_reports(stepper)) return (NbNextMove){0};
    do {
        if (++next.stage < end) continue;
        /* A move of the next step may be dropped, and what has watched it could not take that back. */
        if (isnan(next_time) || next.number != stepper->step.number || stepper->plan->watches_moves)
            return (NbNextMove){0};
        next = (NbNextMove){first, next.number + 1, (float)next_time};
    } while (!is_due(stepper, next.stage, next.number));
    return nb_stage_moves(next.stage) ? next : (NbNextMove){0};
}

static NbStatus look_at_search(NbStepper *stepper, NbSearchReport *report, NbError *error) {
    NbSearch *search = stepper->search;
    search->hidden = 0;
    NB_TRY(nb_stepper_update_search(stepper, true, error));
    *report = (NbSearchReport){search->counts[NB_MOBILE], search->grid.layout, search->schedule.skin};
    NbCandidateSource source = nb_search_source(search);
    return nb_search_statistics(&search->sampler, &source, &report->statistics, error);
}

static NbStatus run_on_host(NbStepper *stepper, const NbStage *stage, NbStageTime time, NbError *error) {
    time.ahead = time.dt * next_advance(stepper->plan, stage);
    return stage->run(stepper, &time, error);
}

static NbStatus take_substep(NbStepper *stepper, const NbStepOrder *order, NbSearchReport *report,
                             NbError *error) {
    const NbPlan *plan = stepper->plan;
    stepper->step.number = (uint64_t)order->number;
    stepper->step.time = (float)order->time;
    stepper->step.dt = (float)order->dt;
    stepper->step.peak[NB_PEAK_ACCELERATION] = 0;
    NbStageTime time = {order->time, order->dt, order->time};
    bool starts_step = true;
    for (const NbStage *stage = plan->stages, *end = stage + nb_plan_step_length(plan); stage < end;
         stage++) {
        if (report && stage->phase > NB_PHASE_POPULATION) {
            NB_TRY(look_at_search(stepper, report, error));
            report = NULL;
        }
        if (!is_due(stepper, stage, stepper->step.number)) continue;
        if (stage->run) {
            NB_TRY(run_on_host(stepper, stage, time, error));
            continue;
        }
        const NbStage *pass = stage;
        NB_TRY(nb_pass_start(stepper, pass, starts_step, error));
        starts_step = false;
        time.now += pass->advance * order->dt;
        while (stage + 1 < end && stage[1].is_early && is_due(stepper, stage + 1, stepper->step.number))
            NB_TRY(run_on_host(stepper, ++stage, time, error));
        NB_TRY(nb_pass_finish(stepper, pass, find_next_move(stepper, pass, stage, order->next_time), error));
    }
    return NB_OK;
}

NbStatus nb_stepper_step(NbStepper *stepper, const NbStepOrder *order, NbSearchReport *report,
                         NbError *error) {
    NB_TRY(nb_stepper_follow_tracks(stepper, order->time, error));
    stepper->population.fresh_captures = stepper->population.own_captures = 0;
    uint32_t count = 0;
    if (nb_plan_count_substeps(stepper->plan, stepper->step.peak, &count, error) != NB_OK)
        return NB_RUN_FAILED;
    if (count == 1) return take_substep(stepper, order, report, error);
    double dt = nb_substep_length((float)order->dt, count);
    for (int64_t k = 0; k < count; k++) {
        NbStepOrder part = {order->number | k << NB_SUBSTEP_SHIFT, order->time + (double)k * dt, dt, NAN};
        NB_TRY(take_substep(stepper, &part, k == 0 ? report : NULL, error));
    }
    stepper->step.dt = (float)order->dt;
    return NB_OK;
}

/* ---- Outside the order of a step ---- */

static NbStatus run_alone(NbStepper *stepper, const NbStage *stage, bool starts_step, NbError *error) {
    if (stage->over == NB_SOLID && !nb_stepper_has_any(stepper, NB_SOLID)) return NB_OK;
    NB_TRY(nb_pass_start(stepper, stage, starts_step, error));
    return nb_pass_finish(stepper, stage, (NbNextMove){0}, error);
}

NbStatus nb_stepper_run_stage(NbStepper *stepper, const char *name, bool is_within_step, NbError *error) {
    const NbPlan *plan = stepper->plan;
    for (size_t k = nb_plan_step_length(plan); k < plan->stage_count; k++) {
        if (strcmp(plan->stages[k].name, name) == 0)
            return run_alone(stepper, &plan->stages[k], !is_within_step, error);
    }
    return nb_fail(error, NB_RUN_FAILED, "there is no stage %s on demand. " NB_OWN_FAULT, name);
}

NbStatus nb_stepper_refresh_solids(NbStepper *stepper, NbError *error) {
    const NbPlan *plan = stepper->plan;
    for (size_t k = 0; k < nb_plan_step_length(plan); k++) {
        const NbStage *stage = &plan->stages[k];
        if (stage->sums && stage->over == NB_SOLID && !stage->every)
            NB_TRY(run_alone(stepper, stage, true, error));
    }
    return NB_OK;
}

/* Only the first can bring on a rebuild, since none of them moves a particle. */
NbStatus nb_stepper_derive(NbStepper *stepper, NbError *error) {
    const NbPlan *plan = stepper->plan;
    for (size_t k = nb_plan_step_length(plan); k < plan->stage_count; k++) {
        if (plan->stages[k].written & NB_PACK_BIT(derived))
            NB_TRY(run_alone(stepper, &plan->stages[k], true, error));
    }
    return NB_OK;
}
