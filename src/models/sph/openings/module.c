/* Inlets and outlets as a module, with their probe. Each holds the particles of its buffer. */
#include "base/names.h"
#include "models/sph/kernel.h"
#include "models/sph/openings/buffers.h"
#include "models/sph/openings/crossing.h"
#include "probes/probe.h"

static void refuse(const NbScene *scene, NbProblems *problems) {
    NbError error;
    for (size_t k = 0; k < scene->openings.count; k++)
        nb_problems_note(problems,
                         nb_fail(&error, NB_BAD_INPUT, "openings.%zu.type needs a fluid model; remove it", k),
                         &error);
}

/* Two rows are a ramp, which is meant to be held. A longer table that ends early may have a wrong unit. */
static void warn_of_early_end(NbScene *scene, const NbOpening *opening, double end) {
    const NbTrack *track = &opening->given.record.track;
    if (track->count <= 2 || nb_track_end(track) > 0.98 * end) return;
    const double *last = nb_track_row(track, track->count - 1) + opening->given.tabled;
    bool has_settled = *last == *(last - track->width) || (*last == 0 && nb_prescribes_flow(&opening->given));
    if (has_settled && nb_track_end(track) > 0.1 * end) return;
    nb_text_add(
        &scene->warnings,
        "%s: its table ends at %g s, and its last row holds until %g s. Check the unit of its times, or "
        "add a row at the end\n",
        nb_opening_label(scene, opening).text, nb_track_end(track), end);
}

static void check_end(NbScene *scene, double end, NbProblems *problems) {
    const NbOpenings *all = nb_openings_of(scene);
    for (size_t k = 0; k < all->count; k++) {
        NbError error;
        NbStatus status = nb_record_check_times(&all->items[k].given.record, end, &error);
        if (status != NB_OK) nb_error_prefix(&error, "openings.%zu.table", k);
        if (nb_problems_note(problems, status, &error)) warn_of_early_end(scene, &all->items[k], end);
    }
}

static bool is_used(const NbScene *scene) {
    return nb_openings_of(scene)->count > 0;
}

/* Times the radius in spacings, the weight that a buffer's particle gives to those ahead of it. */
static double ahead_term(double radii, int row) {
    return fmax(row, 0) * nb_kernel_weight(radii);
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    NbPlan *plan = &setup->plan;
    plan->holds = true;
    nb_plan_switch(plan, "HAS_OPENINGS", 1);
    nb_plan_param(plan, "weight_ahead",
                  nb_lattice_sum(scene, ahead_term) / (2 * nb_sph_keys(scene)->smoothing));
    nb_plan_bind(plan, NB_READ_ONLY, "NbDeviceOpening", "openings");
    nb_plan_stage(plan, (NbStage){"cross openings", NB_PHASE_POPULATION, .run = nb_crossings_stage});
    nb_plan_file(plan, NB_TYPES, "models/sph/openings/abi.h");
    nb_plan_file(plan, NB_HELPERS, "models/sph/openings/crossing.cl");
    nb_plan_file(plan, NB_RULES, "models/sph/openings/buffers.cl");
    return NB_OK;
}

const NbModule nb_openings_module = {
    .family = &nb_fluid_family,
    .refuse = refuse,
    .size = sizeof(NbOpenings),
    .plan = {[NB_PLAN_EXTRAS] = nb_openings_plan},
    .fill = {[NB_FILL_ADJUST] = nb_buffers_clear, [NB_FILL_INSPECT] = nb_buffers_fill},
    .check_end = check_end,
    .is_used = is_used,
    .declare = declare,
    .run_size = sizeof(NbCrossings),
    .start = nb_crossings_start,
    .state = nb_crossings_state,
    .sum_up = nb_crossings_sum_up,
};

/* ---- The probe ---- */

typedef struct {
    NbProbe probe;
    const char *opening;
    size_t index; /* no key */
} VolumeIn;

static const NbKey keys[] = {
    NB_PROBE_NAME_KEY,
    {NB_KEY(VolumeIn, opening, TEXT), .required = true, .help = "the name of an inlet or an outlet"},
    {0}};

static NbStatus check(NbScene *scene, void *values, const char *path, NbError *error) {
    VolumeIn *own = values;
    const NbOpenings *all = nb_openings_of(scene);
    if (!scene->is_whole) return NB_OK;
    return nb_find_named((NbList){all->items, all->count}, sizeof(NbOpening), "opening",
                         nb_probe_key(path, "opening").text, own->opening, &own->index, error);
}

static void finish(const NbReading *reading, double *values) {
    const NbCrossings *crossings = nb_stepper_part(reading->stepper, &nb_openings_module);
    const uint64_t *passed = crossings->passed[((const VolumeIn *)reading->keys)->index];
    values[0] = nb_water_of(reading->scene)->volume * ((double)passed[0] - (double)passed[1]);
}

const NbProbeKind nb_volume_in_probe = {
    {"volume_in", keys, sizeof(VolumeIn)}, &nb_fluid_family, .check = check, .finish = finish};
