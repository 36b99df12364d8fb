#include "models/sph/sound.h"

#include "models/sph/abi.h"
#include "models/sph/friction.h"
#include "models/sph/gas/gas.h"
#include "models/sph/tension/tension.h"

#include <stdio.h>

#define DENSITY_DIFFUSION 0.15

/* Under a lasting pressure, artificial water creeps by this share of its first strain. That damps sound whose
 * period is near 2 pi times the lag, which is set to the lowest note of the water. */
#define CREEP 1
#define LAG_PER_CROSSING 0.3
#define LEAST_LAG_IN_HOLDS 2.5

/* How fast the density is drawn toward its sum, in units of the time that sound takes to cross a radius. */
#define RELAXATION 0.01

/* The water counts as squeezed if this share of it is further than this from its rest density. An impact
 * squeezes a few particles whatever the sound speed. */
#define STRAIN_LIMIT 0.01
#define SQUEEZED_SHARE 0.05
#define LASTING_LAGS 4

enum { CHECK_EVERY = 16, MOST_DOUBLINGS = 8, PATIENCE = 200 };

typedef struct {
    const NbScene *scene;
    NbStepper *stepper;
    NbBuffer *counts;
    int64_t doublings;   /* of the stiffness */
    double squeezed_for; /* without a break; and the doublings that all of that time called for */
    int64_t needed;
    double peak, peak_time, strained_for;
    uint64_t strained_steps;
    bool warning_is_due;
} Sound;

extern const NbModule nb_sound_module;

/* ---- Constants ---- */

static double speed_after(const NbScene *scene, int64_t doublings) {
    return nb_water_of(scene)->sound_speed / sqrt(nb_softness((int)doublings));
}

double nb_creep_of(const NbScene *scene) {
    const NbSphKeys *sph = nb_sph_keys(scene);
    return sph->sound == NB_SOUND_ARTIFICIAL && sph->density_method == NB_CONTINUITY ? CREEP : 0;
}

/* As a length that sound crosses. The lowest note of open water spans twice its depth. */
static double lag_length(const NbScene *scene) {
    const NbWater *water = nb_water_of(scene);
    const NbSphKeys *sph = nb_sph_keys(scene);
    double span = 0;
    for (int axis = 0; axis < scene->space.dimensions; axis++)
        span = fmax(span, nb_space_side(&scene->space, axis));
    if (!nb_is_full_of_liquid(scene) && water->depth > 0) span = fmin(span, 2 * water->depth);
    /* That of a drop spans about its width. */
    if (!water->is_sealed && nb_has_tension(scene) && scene->bounds.max[0] >= scene->bounds.min[0])
        span = fmin(span, nb_distance(scene->bounds.min, scene->bounds.max));
    return fmax(LAG_PER_CROSSING * span,
                LEAST_LAG_IN_HOLDS * nb_held_steps(scene) * sph->cfl * nb_smoothing_length(sph));
}

typedef struct {
    struct {
        const char *name;
        double value;
    } items[7];
} Constants;

static Constants constants_after(const NbScene *scene, int64_t doublings) {
    double c = speed_after(scene, doublings), softness = nb_softness((int)doublings);
    return (Constants){{{"softness", softness},
                        {"stiffness", 1 / softness},
                        {"sound_speed", c},
                        {"damping", 0.5 * nb_sph_keys(scene)->artificial_viscosity * c},
                        {"diffusion", DENSITY_DIFFUSION * c},
                        {"lag_rate", c / lag_length(scene)},
                        {"relaxation", RELAXATION * c / scene->space.radius}}};
}

static void take_doublings(Sound *sound) {
    Constants constants = constants_after(sound->scene, sound->doublings);
    for (size_t k = 0; k < NB_COUNT(constants.items); k++)
        nb_stepper_set_param(sound->stepper, constants.items[k].name, constants.items[k].value);
    /* Beside a gas, the step has room for stiffer liquids. */
    const NbScene *scene = sound->scene;
    double of_liquids = nb_water_of(scene)->top_sound_speed / sqrt(nb_solids_of(scene)->least_pushed_ratio),
           room = fmax(nb_gas_sound_speed(scene, 0) / of_liquids, 1);
    sound->stepper->step_share = fmin(room * sqrt(nb_softness((int)sound->doublings)), 1);
    sound->stepper->store->fields.view_setting = (int)sound->doublings;
}

/* ---- Squeezed water ---- */

/* Gives how many doublings of the stiffness would end the squeeze. */
static NbStatus measure_squeeze(Sound *sound, int64_t *doublings, NbError *error) {
    NbStepper *stepper = sound->stepper;
    float limit = (float)(STRAIN_LIMIT / nb_softness((int)sound->doublings));
    *doublings = 0;
    if (stepper->step.peak[NB_PEAK_SCALAR] <= limit) return NB_OK;
    uint32_t own[NB_STRAIN_LEVELS];
    int64_t counts[NB_STRAIN_LEVELS];
    NB_TRY(nb_buffer_clear(sound->counts, sizeof own, error));
    NbArguments arguments = {{NB_VALUE(limit, limit), NB_BUFFER(counts, sound->counts)}};
    NB_TRY(nb_stepper_launch(stepper, "count_strained", stepper->store->set[NB_MOBILE], &arguments, error));
    NB_TRY(nb_buffer_read(sound->counts, 0, sizeof own, own, error));
    for (size_t k = 0; k < NB_STRAIN_LEVELS; k++) counts[k] = own[k];
    NB_TRY(nb_ranks_sum(stepper->ranks, counts, NB_STRAIN_LEVELS, error));
    double many = SQUEEZED_SHARE * (double)(stepper->search->counts[NB_MOBILE] - stepper->search->removed);
    for (size_t k = 0; k < NB_STRAIN_LEVELS; k++) *doublings += (double)counts[k] > many;
    return NB_OK;
}

/* An impact squeezes water for as long as sound takes to cross it, and faster sound would hardly help. */
static void stiffen(Sound *sound, int64_t needed, double time) {
    sound->needed = sound->squeezed_for > 0 && sound->needed < needed ? sound->needed : needed;
    sound->squeezed_for = needed > 0 ? sound->squeezed_for + time : 0;
    if (sound->squeezed_for * speed_after(sound->scene, sound->doublings) <=
        LASTING_LAGS * lag_length(sound->scene))
        return;
    sound->doublings = (int64_t)fmin((double)(sound->doublings + sound->needed), MOST_DOUBLINGS);
    sound->squeezed_for = sound->peak = 0;
    take_doublings(sound);
}

static void note_squeeze(Sound *sound, const NbStageTime *time) {
    sound->strained_for += CHECK_EVERY * time->dt;
    sound->warning_is_due =
        sound->strained_steps < PATIENCE && sound->strained_steps + CHECK_EVERY >= PATIENCE;
    sound->strained_steps += CHECK_EVERY;
}

static NbStatus check_strain(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    Sound *sound = nb_stepper_part(stepper, &nb_sound_module);
    int64_t needed = 0;
    NB_TRY(measure_squeeze(sound, &needed, error));
    if (nb_sph_keys(sound->scene)->sound == NB_SOUND_ARTIFICIAL && isnan(sound->scene->fixed_step) &&
        sound->doublings < MOST_DOUBLINGS)
        stiffen(sound, needed, CHECK_EVERY * time->dt);
    else if (needed > 0)
        note_squeeze(sound, time);
    return NB_OK;
}

/* For a given pressure, the strain falls with the square of the sound speed. The advice leaves room for
 * ringing. */
static NbShortText advise(const Sound *sound) {
    double speed = speed_after(sound->scene, sound->doublings);
    NbShortText advice;
    snprintf(advice.text, sizeof advice.text,
             "To hold it to 1%%, raise model.sound_speed from %.3g to about %.3g", speed,
             speed * sqrt(sound->peak / (0.8 * STRAIN_LIMIT)));
    return advice;
}

static void watch(void *part, double time, NbWarnings *warnings) {
    Sound *sound = part;
    double now = sound->stepper->step.peak[NB_PEAK_SCALAR] * nb_softness((int)sound->doublings);
    if (now > sound->peak) sound->peak_time = time;
    sound->peak = fmax(sound->peak, now);
    if (sound->warning_is_due)
        nb_warn(warnings, "by time %.4g the density has strayed up to %.2g%% from its rest value. %s", time,
                100 * sound->peak, advise(sound).text);
    sound->warning_is_due = false;
}

static void sum_up(const void *part, double time, NbWarnings *warnings) {
    const Sound *sound = part;
    if (sound->strained_steps == 0) return;
    nb_warn(warnings,
            "the density of over a twentieth of the water was over 1%% from its rest value for %.3g%% of the "
            "run, and up to %.2g%% at time %.4g. %s",
            100 * fmin(sound->strained_for / time, 1), 100 * sound->peak, sound->peak_time,
            advise(sound).text);
}

/* ---- The module ---- */

static NbStatus declare(const NbScene *scene, NbSetup *setup, NbError *error) {
    (void)error;
    NbPlan *plan = &setup->plan;
    Constants constants = constants_after(scene, 0);
    for (size_t k = 0; k < NB_COUNT(constants.items); k++)
        nb_plan_param(plan, constants.items[k].name, constants.items[k].value);
    nb_plan_param(plan, "creep", nb_creep_of(scene));
    nb_plan_stage(plan,
                  (NbStage){"check strain", NB_PHASE_FINISH, .run = check_strain, .every = CHECK_EVERY});
    nb_plan_file(plan, NB_RULES, "models/sph/sound.cl");
    return NB_OK;
}

static NbStatus start(void *part, const NbScene *scene, NbStepper *stepper, NbError *error) {
    Sound *sound = part;
    *sound = (Sound){scene, stepper};
    return nb_buffer_create(stepper->gpu, NB_STRAIN_LEVELS * sizeof(uint32_t), &sound->counts, error);
}

static void visit_state(void *part, NbState *state) {
    static const NbStateField strain[] = {NB_SAVED("peak_strain", Sound, peak),
                                          NB_SAVED("peak_time", Sound, peak_time),
                                          NB_SAVED("strained_for", Sound, strained_for),
                                          NB_SAVED("strained_steps", Sound, strained_steps),
                                          {0}};
    static const NbStateField stiffness[] = {NB_SAVED("doublings", Sound, doublings),
                                             NB_SAVED("squeezed_for", Sound, squeezed_for),
                                             NB_SAVED("needed", Sound, needed),
                                             {0}};
    Sound *sound = part;
    nb_state_fields(state, "warnings", strain, sound);
    if (!state->restoring || nb_state_holds(state, "sound", "doublings"))
        nb_state_fields(state, "sound", stiffness, sound);
    sound->doublings = (int64_t)nb_clamp((double)sound->doublings, 0, MOST_DOUBLINGS);
    sound->needed = (int64_t)nb_clamp((double)sound->needed, 0, MOST_DOUBLINGS);
    take_doublings(sound);
}

static NbStatus describe(const void *part, double time, NbSnapshotContext *context, NbArena *arena,
                         NbError *error) {
    (void)time, (void)arena, (void)error;
    const Sound *sound = part;
    context->spacing = nb_sph_keys(sound->scene)->spacing;
    context->rest_density = nb_sph_keys(sound->scene)->density;
    context->sound_speed = speed_after(sound->scene, sound->doublings);
    return NB_OK;
}

const NbModule nb_sound_module = {.family = &nb_fluid_family,
                                  .declare = declare,
                                  .run_size = sizeof(Sound),
                                  .start = start,
                                  .state = visit_state,
                                  .watch = watch,
                                  .sum_up = sum_up,
                                  .describe = describe};
