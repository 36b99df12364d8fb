/* A pass that was launched before its turn, so that the device works while the host reads the last report.
 *
 * It reads that report itself, and does nothing if the host has to step in. It stands in for the real launch
 * only if that would be the same and nothing has touched the device since. Within a step that is certain;
 * else it has written only the back buffers and its own report, and is dropped. So a wrong guess changes no
 * result. */
#pragma once

#include "engine/device/gpu.h"

/* Starts as {0}. */
typedef struct {
    const void *pass; /* NULL if none is ahead */
    uint64_t number;
    float time, dt;
    uint64_t changes;
    NbAllowance allowance;
    bool has_run;
} NbAhead;

/* Just after the launch. */
static inline NbAhead nb_ahead_note(const void *pass, const NbDeviceStep *step, const NbGpu *gpu) {
    return (NbAhead){pass, step->number, step->time, step->dt, nb_gpu_changes(gpu), step->allowance};
}

/* Once the report of the pass before it has come. */
static inline void nb_ahead_review(NbAhead *ahead, const NbReport *report, const float *peak) {
    ahead->has_run = !report->needs_host && nb_is_allowed(ahead->allowance, peak);
}

static inline uint32_t nb_next_report_slot(const NbDeviceStep *step) {
    return (step->report_slot + 1) % NB_REPORT_SLOTS;
}

/* Before any pass: whether it has been launched already. If another was, the step moves past its report. */
static inline bool nb_ahead_claim(NbAhead *ahead, const void *pass, NbDeviceStep *step, const NbGpu *gpu) {
    if (!ahead->pass) return false;
    bool same = ahead->has_run && ahead->pass == pass && ahead->number == step->number &&
                ahead->time == step->time && ahead->dt == step->dt && ahead->changes == nb_gpu_changes(gpu);
    ahead->pass = NULL;
    if (!same) step->report_slot = nb_next_report_slot(step);
    return same;
}
