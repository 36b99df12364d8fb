#include "engine/stages/pass.h"

#include "engine/search/rebuild.h"
#include "engine/stages/diagnosis.h"

#include <string.h>

static NbStatus launch(NbStepper *stepper, const NbStage *stage, const NbDeviceStep *step, NbError *error) {
    NbCandidateSource source = nb_search_source(stepper->search);
    bool has_scalars = step->part == NB_PART_INTERIOR;
    NbListPart part;
    for (uint32_t k = 0; nb_lists_part(source.lists, stepper->store, stage->over, k, &part); k++) {
        NbArguments arguments = {
            {NB_VALUE(step, *step), NB_BUFFER(reports, stepper->reports),
             NB_BUFFER(captures, stepper->population.capture_log),
             NB_BUFFER(scalars, stepper->search->grid.arrivals)}}; /* free between sorts */
        nb_stepper_offer(stepper, &arguments);
        nb_search_add_arguments(stepper->search, &source, &arguments);
        if (part.pool) nb_lists_add_arguments(source.lists, &part, &arguments);
        nb_far_add_arguments(&stepper->far, &arguments);

        int finds = nb_stage_finds(stage, stepper->plan, part.pool);
        if (!has_scalars && nb_stage_packs_scalars(stage, finds, stepper->teams)) {
            NB_TRY(nb_launch(stepper->program, "pack_scalars", stepper->store->set[NB_MOBILE], &arguments,
                             error));
            has_scalars = true;
        }
        size_t share = nb_stage_share(stage, finds, stepper->teams, nb_gpu_tuning(stepper->gpu));
        const char *kernel = stepper->kernel_names[stage - stepper->plan->stages][part.pool != NULL].text;
        NB_TRY(nb_launch_group_shares(stepper->program, kernel, part.range, share, &arguments, error));
    }
    return NB_OK;
}

/* The border goes first, so that its ghosts are updated while the device works on the interior. */
static NbStatus launch_in_parts(NbStepper *stepper, const NbStage *stage, NbError *error) {
    NbSubdomain *domain = &stepper->search->domain;
    NbDeviceStep step = stepper->step;
    bool overlaps = nb_domain_overlap_pays(domain);
    step.part = overlaps ? NB_PART_BORDER : NB_PART_ALL;
    NB_TRY(launch(stepper, stage, &step, error));
    NB_TRY(nb_domain_start_update(domain, stage->over, stage->sent, error));
    step.part = NB_PART_INTERIOR;
    if (overlaps) NB_TRY(launch(stepper, stage, &step, error));
    return nb_domain_finish_update(domain, stage->over, stage->sent, error);
}

/* ---- Moves ---- */

static NbStatus launch_ahead(NbStepper *stepper, const NbStage *stage, NbNextMove next, NbError *error) {
    if (!next.stage || !nb_schedule_will_last(&stepper->search->schedule, nb_stepper_stride(stepper)))
        return NB_OK;
    NbDeviceStep step = stepper->step;
    step.is_ahead = true;
    step.allowance = nb_search_allowance(stepper->search);
    step.report_slot = nb_next_report_slot(&step);
    step.number = next.number;
    step.time = next.time;
    nb_store_swap(stepper->store, stage->written);
    NbStatus status = launch(stepper, next.stage, &step, error);
    nb_store_swap(stepper->store, stage->written);
    stepper->ahead = nb_ahead_note(next.stage, &step, stepper->gpu);
    return status;
}

static NbStatus read_report(NbStepper *stepper, const NbStage *stage, NbNextMove next, NbReport *report,
                            NbError *error) {
    NbDeviceStep *step = &stepper->step;
    *report = (NbReport){0};
    if (stepper->store->set[NB_MOBILE].count == 0) return NB_OK; /* an empty rank has launched nothing */
    NB_TRY(nb_mailbox_request(stepper->reports, step->report_slot * sizeof *report, sizeof *report, error));
    NB_TRY(launch_ahead(stepper, stage, next, error));
    NB_TRY(nb_mailbox_collect(stepper->gpu, sizeof *report, report, error));
    step->report_slot = nb_next_report_slot(step);
    return nb_check_faults(stepper, report, error);
}

enum { REMOVED, CAPTURED, PARENTS, DYING_PARENTS, CHILDREN };

/* Maxima and sums of integers, so that the result is the same on any number of ranks. */
static NbStatus reduce_report(NbStepper *stepper, const NbReport *report, NbReduction *all, float *peak,
                              NbError *error) {
    *all = (NbReduction){.sum = {report->removed, report->captured, report->parents, report->dying_parents,
                                 (int64_t)report->children[1] << 32 | report->children[0]}};
    for (int k = 0; k < NB_PEAK_COUNT; k++) all->most[k] = report->peak[k];
    NB_TRY(nb_ranks_reduce(stepper->ranks, all, error));
    for (int k = 0; k < NB_PEAK_COUNT; k++)
        memcpy(&peak[k], &(uint32_t){(uint32_t)all->most[k]}, sizeof(float));
    return NB_OK;
}

static NbStatus note_losses(NbStepper *stepper, const NbReport *own, const NbReduction *all, NbError *error) {
    NbPopulation *population = &stepper->population;
    if (all->sum[REMOVED] > all->sum[CAPTURED] && population->removed == population->captured) {
        NB_TRY(nb_name_fastest(stepper, (NbRange){~own->first_removed, own->first_removed != 0}, error));
        population->first_removed = *error;
    }
    population->removed += (uint64_t)all->sum[REMOVED];
    population->captured += (uint64_t)all->sum[CAPTURED];
    population->fresh_captures += (uint32_t)all->sum[CAPTURED];
    return nb_population_collect_captures(population, own->captured, error);
}

static NbStatus prepare_tree(NbStepper *stepper, NbError *error) {
    nb_far_skip(&stepper->far, stepper->store);
    if (stepper->tree_passes == 0) return NB_OK;
    stepper->tree_passes--;
    return nb_far_build(&stepper->far, stepper->store, stepper->plan->space,
                        &stepper->search->coverage.window, -1, error);
}

/* A pass writes only the back buffers and its report, so one that lacked the tree can be launched again. */
static NbStatus provide_tree(NbStepper *stepper, const NbStage *stage, NbReport *report, NbError *error) {
    enum { PASSES_WITH_TREE = 8 };
    if (!report->needs_tree) return NB_OK;
    stepper->tree_passes = PASSES_WITH_TREE;
    if (stepper->far.shape.has_tree) return NB_OK;
    NB_TRY(prepare_tree(stepper, error));
    NB_TRY(launch(stepper, stage, &stepper->step, error));
    return read_report(stepper, stage, (NbNextMove){0}, report, error);
}

static NbStatus take_move(NbStepper *stepper, const NbStage *stage, NbNextMove next, NbError *error) {
    NbDeviceStep *step = &stepper->step;
    NbSearch *search = stepper->search;
    NbReport report;
    NB_TRY(read_report(stepper, stage, next, &report, error));
    NB_TRY(provide_tree(stepper, stage, &report, error));
    nb_store_swap(stepper->store, stage->written);

    NbReduction all;
    float acceleration = step->peak[NB_PEAK_ACCELERATION];
    NB_TRY(reduce_report(stepper, &report, &all, step->peak, error));
    step->peak[NB_PEAK_ACCELERATION] = fmaxf(step->peak[NB_PEAK_ACCELERATION], acceleration);

    nb_ahead_review(&stepper->ahead, &report, step->peak);

    uint32_t removed = (uint32_t)all.sum[REMOVED];
    stepper->population.travel += step->peak[NB_PEAK_MOVE];
    NB_TRY(note_losses(stepper, &report, &all, error));
    nb_search_note_pass(search, step->peak, removed);
    stepper->population.due =
        (NbBrood){(uint64_t)all.sum[PARENTS], (uint64_t)all.sum[DYING_PARENTS], (uint64_t)all.sum[CHILDREN]};
    bool hides = !stepper->verifies && !stepper->plan->holds && all.sum[CHILDREN] == 0;
    return hides ? nb_search_hide_removed(search, error) : NB_OK;
}

NbStatus nb_pass_take_births(NbStepper *stepper, bool has_own, float *peak, NbError *error) {
    NbReport report = {0};
    NbReduction all;
    if (has_own) NB_TRY(read_report(stepper, NULL, (NbNextMove){0}, &report, error));
    NB_TRY(reduce_report(stepper, &report, &all, peak, error));
    stepper->search->removed += (uint32_t)all.sum[REMOVED];
    return note_losses(stepper, &report, &all, error);
}

NbStatus nb_pass_start(NbStepper *stepper, const NbStage *stage, bool starts_step, NbError *error) {
    if (stage->with || stepper->verifies || !nb_search_may_rest(stepper->search))
        NB_TRY(nb_stepper_update_search(stepper, starts_step, error));
    if (stepper->verifies) NB_TRY(nb_check_neighbors(stepper, stage->over, error));
    if (nb_stage_finds(stage, stepper->plan, false) == NB_FINDS_NEAREST) NB_TRY(prepare_tree(stepper, error));
    if (!nb_ahead_claim(&stepper->ahead, stage, &stepper->step, stepper->gpu)) {
        if (stage->over == NB_SOLID && stage->written) nb_search_note_solid_pass(stepper->search);
        NB_TRY(stepper->ranks && stage->sent.packs ? launch_in_parts(stepper, stage, error)
                                                   : launch(stepper, stage, &stepper->step, error));
    }
    return NB_OK;
}

NbStatus nb_pass_finish(NbStepper *stepper, const NbStage *stage, NbNextMove next, NbError *error) {
    if (stage->over == NB_SOLID || !nb_stepper_has_any(stepper, NB_MOBILE)) return NB_OK;
    if (nb_stage_moves(stage)) return take_move(stepper, stage, next, error);
    nb_store_swap(stepper->store, stage->written);
    return NB_OK;
}
