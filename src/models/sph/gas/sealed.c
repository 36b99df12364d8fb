/* In a sealed vessel of a fixed volume, the gases together keep theirs. Particles measure that to only about
 * half a percent, which in air is the pressure under 7 cm of water. So all the gas is squeezed alike, by just
 * enough to cancel the error. */
#include "models/sph/abi.h"
#include "models/sph/friction.h"
#include "models/sph/gas/gas.h"

/* The shares of the error that are taken away before the next look, and that are added to all later ones. */
#define PROPORTIONAL_GAIN 0.5
#define INTEGRAL_GAIN 0.06

typedef struct {
    double first_swelling; /* NaN until it is measured */
    double lasting_rate;
    unsigned every;
    NbBuffer *sums;
} Seal;

extern const NbModule nb_sealed_gas_module;

/* ---- Whether the vessel keeps its volume ---- */

/* One that reaches out of the fluid may be a piston. */
static bool is_immersed(const NbScene *scene, const NbSolid *solid) {
    for (int axis = 0; axis < scene->space.dimensions; axis++) {
        if (solid->body.bounds.min[axis] < scene->bounds.min[axis] - scene->scale.spacing ||
            solid->body.bounds.max[axis] > scene->bounds.max[axis] + scene->scale.spacing)
            return false;
    }
    return true;
}

static bool is_used(const NbScene *scene) {
    if (!nb_has_gases(scene) || !nb_water_of(scene)->is_sealed || scene->openings.count > 0) return false;
    const NbSolid *vessel = NULL;
    for (const NbSolid *solid = scene->solids; solid < scene->solids + scene->solid_count; solid++) {
        if (solid->elastic || solid->motion.is_free) {
            if (!is_immersed(scene, solid)) return false;
            continue;
        }
        if (!vessel) vessel = solid;
        if (solid != vessel && !nb_solids_move_alike(solid, vessel)) return false;
    }
    return true;
}

/* ---- The run ---- */

static NbStatus hold_volume(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    Seal *seal = nb_stepper_part(stepper, &nb_sealed_gas_module);
    int64_t sums[2];
    NbArguments arguments = {{NB_BUFFER(sums, seal->sums)}};
    NB_TRY(nb_buffer_clear(seal->sums, sizeof sums, error));
    NB_TRY(nb_stepper_launch(stepper, "sum_swelling", stepper->store->set[NB_MOBILE], &arguments, error));
    NB_TRY(nb_buffer_read(seal->sums, 0, sizeof sums, sums, error));
    NB_TRY(nb_ranks_sum(stepper->ranks, sums, NB_COUNT(sums), error));
    double swelling = (double)sums[0] / NB_SWELLING_UNIT / fmax((double)sums[1], 1);
    if (isnan(seal->first_swelling)) seal->first_swelling = swelling;
    double rate = (swelling - seal->first_swelling) / (seal->every * time->dt);
    seal->lasting_rate += INTEGRAL_GAIN * rate;
    nb_stepper_set_param(stepper, "gas_squeeze", seal->lasting_rate + PROPORTIONAL_GAIN * rate);
    return NB_OK;
}

/* It comes just before the look at the neighborhoods, which is all that reads the squeeze. */
static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    nb_plan_stage(&setup->plan, (NbStage){"hold the gas's volume", NB_PHASE_FIELDS, .run = hold_volume,
                                          .every = nb_held_steps(scene)});
    nb_plan_switch(&setup->plan, "GAS_IS_SEALED", 1);
    nb_plan_file(&setup->plan, NB_RULES, "models/sph/gas/sealed.cl");
    return NB_OK;
}

static NbStatus start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    Seal *seal = part;
    *seal = (Seal){NAN, .every = nb_held_steps(scene)};
    return nb_buffer_create(stepper->gpu, 2 * sizeof(int64_t), &seal->sums, error);
}

static void visit_state(void *part, NbState *state) {
    static const NbStateField saved[] = {
        NB_SAVED("first_swelling", Seal, first_swelling), NB_SAVED("lasting_rate", Seal, lasting_rate), {0}};
    if (!state->restoring || nb_state_holds(state, "sealed_gas", "lasting_rate"))
        nb_state_fields(state, "sealed_gas", saved, part);
}

const NbModule nb_sealed_gas_module = {.family = &nb_fluid_family,
                                       .is_used = is_used,
                                       .declare = declare,
                                       .run_size = sizeof(Seal),
                                       .start = start,
                                       .state = visit_state};
