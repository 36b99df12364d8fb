/* The probe of the volume that has crossed a face. The moves themselves count, so none is missed. */
#include "models/sph/counting/box.h"
#include "models/sph/water.h"
#include "probes/prober.h"

extern const NbModule nb_flow_module;

enum { MOST_FACES = 64 };

typedef struct {
    NbProbe probe;
    NbVector min, max;
    size_t face; /* no key */
} Flow;

typedef struct {
    NbCountingBox items[MOST_FACES];
    size_t count;
} Faces;

typedef struct {
    NbRanks *ranks;
    size_t count;
    NbBuffer *faces, *counts;    /* this rank's, since the run was started or resumed */
    int64_t earlier[MOST_FACES]; /* of all ranks, before that */
} Counter;

static Faces *faces_of(const NbScene *scene) {
    return nb_scene_part(scene, &nb_flow_module);
}

/* ---- The probe ---- */

static const NbKey keys[] = {
    NB_PROBE_NAME_KEY,
    NB_PROBE_SPECIES_KEY,
    {NB_KEY(Flow, min, VECTOR), .required = true, NB_ANY_SIGN, .help = "the face's low corner"},
    {NB_KEY(Flow, max, VECTOR), .required = true, NB_ANY_SIGN,
     .help = "its high corner, which is the same along one axis: that of the flow"},
    {0}};

static NbStatus find_axis(const NbSpace *space, const NbBox *box, const char *path, int *axis,
                          NbError *error) {
    int flat = 0;
    for (int k = 0; k < space->dimensions; k++) {
        if (box->max[k] < box->min[k])
            return nb_fail(error, NB_BAD_INPUT, "%s.max is below min along %c; swap them", path,
                           nb_axis_name(k));
        if (box->max[k] == box->min[k]) *axis = k, flat++;
    }
    if (flat == 1) return NB_OK;
    return nb_fail(error, NB_BAD_INPUT,
                   "%s.max is the same as min along %d axes; expected one, that which the water goes along",
                   path, flat);
}

static NbStatus check(NbScene *scene, void *values, const char *path, NbError *error) {
    Flow *own = values;
    Faces *faces = faces_of(scene);
    const NbSpace *space = &scene->space;
    NbBox box = NB_EMPTY_BOX;
    for (int k = 0; k < 3; k++) box.min[k] = own->min.at[k], box.max[k] = own->max.at[k];
    int axis = 0;
    NB_TRY(find_axis(space, &box, path, &axis, error));
    double nearest[3];
    for (int k = 0; k < 3; k++) nearest[k] = nb_clamp(space->box.min[k], box.min[k], box.max[k]);
    NB_TRY(nb_require_in_domain(space, nearest, nb_probe_key(path, "min: the face at").text, error));
    if (faces->count == MOST_FACES)
        return nb_fail(error, NB_BAD_INPUT, "%s is one flow probe too many; there may be %d", path,
                       MOST_FACES);
    own->face = faces->count++;
    faces->items[own->face] = nb_counting_box(scene, &box, own->probe.species_index);
    faces->items[own->face].axis = (uint32_t)axis;
    return NB_OK;
}

static size_t count_sums(const void *values) {
    (void)values;
    return 1;
}

static NbStatus measure(NbProber *prober, size_t probe, NbError *error) {
    const Counter *counter = nb_stepper_part(prober->stepper, &nb_flow_module);
    const Flow *own = (const Flow *)nb_probe_at(prober->runs[0].probes, probe);
    return nb_buffer_copy_to(counter->counts, own->face * sizeof(int64_t), prober->device_sums,
                             prober->slots[probe].first_sum * sizeof(int64_t), sizeof(int64_t), error);
}

static void finish(const NbReading *reading, double *values) {
    const Counter *counter = nb_stepper_part(reading->stepper, &nb_flow_module);
    int64_t count = counter->earlier[((const Flow *)reading->keys)->face] + reading->sums[0];
    values[0] = nb_water_of(reading->scene)->volume * (double)count;
}

const NbProbeKind nb_flow_probe = {
    {"flow", keys, sizeof(Flow)}, &nb_fluid_family,         .check = check,  .digits = 12,
    .measure = measure,           .count_sums = count_sums, .finish = finish};

/* ---- The module ---- */

static bool is_used(const NbScene *scene) {
    return faces_of(scene)->count > 0;
}

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    NbPlan *plan = &setup->plan;
    plan->watches_moves = true;
    nb_plan_switch(plan, "FLOW_FACES", (int)faces_of(scene)->count);
    nb_plan_bind(plan, NB_READ_ONLY, "NbCountingBox", "flow_faces");
    nb_plan_bind(plan, NB_READ_WRITE, "uint", "flow_counts");
    nb_plan_file(plan, NB_TYPES, "models/sph/counting/abi.h");
    nb_plan_file(plan, NB_HELPERS, "models/sph/counting/flow.cl");
    return NB_OK;
}

static NbStatus start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    Counter *counter = part;
    const Faces *faces = faces_of(scene);
    *counter = (Counter){stepper->ranks, faces->count};
    NB_TRY(nb_buffer_create_from(stepper->gpu, faces->items, faces->count * sizeof *faces->items,
                                 &counter->faces, error));
    NB_TRY(nb_buffer_create(stepper->gpu, faces->count * sizeof(int64_t), &counter->counts, error));
    nb_stepper_bind(stepper, NB_BUFFER(flow_faces, counter->faces));
    nb_stepper_bind(stepper, NB_BUFFER(flow_counts, counter->counts));
    return NB_OK;
}

static NbStatus read_totals(const Counter *counter, int64_t *totals, NbError *error) {
    NB_TRY(nb_buffer_read(counter->counts, 0, counter->count * sizeof *totals, totals, error));
    NB_TRY(nb_ranks_sum(counter->ranks, totals, counter->count, error));
    for (size_t k = 0; k < counter->count; k++) totals[k] += counter->earlier[k];
    return NB_OK;
}

static void visit_state(void *part, NbState *state) {
    Counter *counter = part;
    int64_t totals[MOST_FACES] = {0};
    NbError error;
    if (!state->restoring) nb_state_note(state, read_totals(counter, totals, &error), &error);
    nb_state_values(state, "flow", &(NbArray){"crossed", NB_I64, counter->count},
                    state->restoring ? counter->earlier : totals);
}

const NbModule nb_flow_module = {.family = &nb_fluid_family,
                                 .size = sizeof(Faces),
                                 .is_used = is_used,
                                 .declare = declare,
                                 .run_size = sizeof(Counter),
                                 .start = start,
                                 .state = visit_state};
