/* The engine alone, with a made-up model, against the same sums by brute force on the host. */
#include "unit.h"

#include "base/random.h"
#include "engine/fields/saving.h"
#include "engine/stages/step.h"

#include <stdlib.h>

enum { COUNT = 300, SIDE = 8, EVERY = 3, STEPS = 7 };
#define DT 0.125
#define GAIN 0.5

/* Every third step, a particle adds up its neighbors' marks. Each step it drifts along x, and a term of that
 * stage takes the mean of their totals into its mark. On demand it finds the sum of the offsets to them. */
static const char rules[] =
    "INLINE total_sums total_bounds(const Context *c, const Particle *self) { return (total_sums){1e3f}; }\n"
    "INLINE total_terms total_pair(const Context *c, const Particle *self, Neighbor other) {\n"
    "    return (total_terms){STATE_OF(c, other, mark)};\n"
    "}\n"
    "INLINE void total_update(const Context *c, Particle *self, total_sums sums) { self->state.total = "
    "sums.marks; }\n"

    "INLINE drift_sums drift_bounds(const Context *c, const Particle *self) { return (drift_sums){1.0f}; }\n"
    "INLINE drift_terms drift_pair(const Context *c, const Particle *self, Neighbor other) { return "
    "(drift_terms){1.0f}; }\n"
    "INLINE void drift_update(const Context *c, Particle *self, drift_sums sums) { particle_move(c, self, "
    "c->dt); }\n"

    "INLINE mix_sums mix_bounds(const Context *c, const Particle *self) { return (mix_sums){1e4f}; }\n"
    "INLINE mix_terms mix_pair(const Context *c, const Particle *self, Neighbor other, drift_terms own) {\n"
    "    return (mix_terms){STATE_OF(c, other, total)};\n"
    "}\n"
    "INLINE void mix_update(const Context *c, Particle *self, mix_sums sums, drift_sums own) {\n"
    "    self->state.mark += c->params.gain * c->dt * sums.totals / (own.count * own.count + 1.0f);\n"
    "}\n"

    "INLINE lean_sums lean_bounds(const Context *c, const Particle *self) { return (lean_sums){1.0f, 1.0f}; "
    "}\n"
    "INLINE lean_terms lean_pair(const Context *c, const Particle *self, Neighbor other) {\n"
    "    return (lean_terms){other.offset.x, other.offset.y};\n"
    "}\n"
    "INLINE void lean_update(const Context *c, Particle *self, lean_sums sums) {\n"
    "    vstore3((float3)(sums.x, sums.y, 0.0f), 0, self->derived.lean);\n"
    "}\n";

#define AMONG_MOBILE .over = NB_MOBILE, .with = NB_SET_BIT(NB_MOBILE)

static const NbStage total = {"total",          NB_PHASE_FIELDS,   NB_NAMES("marks"), AMONG_MOBILE,
                              NB_NAMES("mark"), NB_NAMES("total"), .every = EVERY};
static const NbStage drift = {
    "drift", NB_PHASE_MOVE, NB_NAMES("count"), AMONG_MOBILE, .writes = NB_NAMES("position"), .advance = 1};
static const NbStage lean = {"lean", NB_PHASE_ON_DEMAND, NB_NAMES("x", "y"), AMONG_MOBILE,
                             .writes = NB_NAMES("lean")};
static const NbTerm mix = {"mix", "drift", NB_NAMES("totals"), NB_NAMES("total"), NB_NAMES("mark")};

/* Positions and moves are sixteenths and 128ths, so that both sides find the same neighbors. */
static NbParticle particle_at(const void *unused, size_t index) {
    (void)unused;
    NbRandom random = nb_random_stream(7, index, NB_RANDOM_POSITION);
    NbParticle particle = {.velocity = {(float)(index % 5) / 16}};
    for (int axis = 0; axis < 2; axis++)
        particle.position[axis] = floor(16 * SIDE * nb_random_uniform(&random)) / 16;
    return particle;
}

typedef struct {
    NbSpace space;
    NbFields fields;
    NbPlan plan;
    NbGpu *gpu;
    NbStore store;
    NbSearch search;
    NbStepper stepper;
} Run;

/* The stages are added out of their order. */
static Run *plan_run(void) {
    NbError error;
    Run *run = calloc(1, sizeof *run);
    assert_non_null(run);
    run->space = (NbSpace){2, {{0}, {SIDE, SIDE}}, {NB_PERIODIC, NB_PERIODIC}, 1};
    assert_ok(nb_space_choose_units(&run->space, &error));
    assert_ok(nb_fields_add(&run->fields, (NbField){"mark", NB_STATE, NB_F32, 1}, &error));
    assert_ok(nb_fields_add(&run->fields, (NbField){"lean", NB_ON_DEMAND, NB_F32, 3}, &error));
    assert_ok(nb_fields_add(&run->fields, (NbField){"total", NB_STATE, NB_F32, 1}, &error));
    run->plan = (NbPlan){&run->space, &run->fields, .prelude = rules, .advice = "",
                         .peak = {[NB_PEAK_SPEED] = 0.25F}};
    nb_plan_param(&run->plan, "gain", GAIN);
    nb_plan_stage(&run->plan, lean);
    nb_plan_stage(&run->plan, drift);
    nb_plan_stage(&run->plan, total);
    nb_plan_term(&run->plan, mix);
    return run;
}

static void start(Run *run, NbLoops loops) {
    NbError error;
    float state[COUNT][2] = {{0}};
    for (int k = 0; k < COUNT; k++) state[k][0] = (float)(k % 7);
    assert_ok(nb_plan_finish(&run->plan, &error));
    assert_ok(nb_gpu_open(&(NbRunOptions){.loops = loops}, &run->gpu, &error));
    assert_ok(nb_store_create(&run->store, run->gpu, 0, COUNT, nb_field_set(&run->fields, false), &error));
    assert_ok(nb_store_fill(&run->store, NB_MOBILE, &run->space, &(NbPointSource){particle_at, NULL, *state},
                            &error));
    assert_ok(nb_search_create(&run->search, &(NbSearchPlan){&run->space, {0.2}, 15, 1}, run->gpu,
                               &run->store, &error));
    run->stepper = (NbStepper){run->gpu, &run->store, .plan = &run->plan, .search = &run->search};
    assert_ok(nb_stepper_create(&run->stepper, DT, &error));
    assert_ok(nb_stepper_build(&run->stepper, &error));
}

/* Each step says that the next will follow, so that moves are launched ahead. */
static void take_steps(Run *run, int steps) {
    NbError error;
    for (int k = 0; k < steps; k++)
        assert_ok(nb_stepper_step(&run->stepper, &(NbStepOrder){k, k * DT, DT, (k + 1) * DT}, NULL, &error));
}

static void finish(Run *run) {
    nb_stepper_destroy(&run->stepper);
    nb_search_destroy(&run->search);
    nb_gpu_close(run->gpu);
    free(run);
}

typedef struct {
    double position[COUNT][3], mark[COUNT], total[COUNT];
} Reference;

/* Gives the number of neighbors. */
static double sum_round(const NbSpace *space, const Reference *all, int i, const double *values, double *sum,
                        double lean_to[3]) {
    double count = 0, offset[3] = {0};
    *sum = lean_to[0] = lean_to[1] = lean_to[2] = 0;
    for (int j = 0; j < COUNT; j++) {
        nb_space_offset(space, all->position[i], all->position[j], offset);
        if (j == i || nb_dot(offset, offset) >= 1) continue;
        count++;
        *sum += values[j];
        nb_add_scaled(lean_to, 1, offset, lean_to);
    }
    return count;
}

static void step_on_host(const NbSpace *space, Reference *all) {
    double sum = 0, unused[3];
    for (int i = 0; i < COUNT; i++) {
        memcpy(all->position[i], particle_at(NULL, (size_t)i).position, sizeof all->position[i]);
        all->mark[i] = i % 7;
    }
    for (int step = 0; step < STEPS; step++) {
        for (int i = 0; i < COUNT && step % EVERY == 0; i++)
            sum_round(space, all, i, all->mark, &all->total[i], unused);
        for (int i = 0; i < COUNT; i++) {
            double count = sum_round(space, all, i, all->total, &sum, unused);
            all->mark[i] += GAIN * DT * sum / (count * count + 1);
        }
        for (int i = 0; i < COUNT; i++) all->position[i][0] += DT * particle_at(NULL, (size_t)i).velocity[0];
    }
}

static void compare_with_host(NbLoops loops) {
    NbError error;
    Run *run = plan_run();
    start(run, loops);
    take_steps(run, STEPS);
    assert_ok(nb_stepper_derive(&run->stepper, &error));
    NbFrame frame = {0};
    assert_ok(nb_store_read(&run->store, run->store.set[NB_MOBILE], &frame, &error));
    assert_int_equal(frame.count, COUNT);

    static Reference all;
    step_on_host(&run->space, &all);
    for (size_t k = 0; k < COUNT; k++) {
        int id = (int)frame.id[k][0];
        float mark = 0, own_total = 0, own_lean[3];
        nb_frame_get(&frame, nb_fields_find(&run->fields, "mark"), NB_MOBILE, k, &mark);
        nb_frame_get(&frame, nb_fields_find(&run->fields, "total"), NB_MOBILE, k, &own_total);
        nb_frame_get(&frame, nb_fields_find(&run->fields, "lean"), NB_MOBILE, k, own_lean);
        double position[3], expected_lean[3];
        nb_frame_position(&frame, &run->space, k, position);
        sum_round(&run->space, &all, id, all.mark, &(double){0}, expected_lean);
        assert_near(position[0], fmod(all.position[id][0], SIDE), 1e-6);
        assert_near(mark, all.mark[id], 1e-4);
        assert_near(own_total, all.total[id], 2e-3);
        for (int axis = 0; axis < 3; axis++) assert_near(own_lean[axis], expected_lean[axis], 1e-5);
    }
    nb_frame_free(&frame);
    finish(run);
}

TEST(stages_and_terms_match_brute_force_in_both_loops) {
    compare_with_host(NB_LOOPS_VECTOR);
    compare_with_host(NB_LOOPS_SCALAR);
}

static NbStageTime seen[4];
static size_t seen_count;

static NbStatus note_time(NbStepper *stepper, const NbStageTime *time, NbError *error) {
    (void)stepper, (void)error;
    seen[seen_count++ % NB_COUNT(seen)] = *time;
    return NB_OK;
}

TEST(host_stages_run_in_their_phases_and_steps) {
    Run *run = plan_run();
    nb_plan_stage(&run->plan, (NbStage){"after", NB_PHASE_FINISH, .run = note_time, .every = 2});
    nb_plan_stage(&run->plan, (NbStage){"before", NB_PHASE_PREPARE, .run = note_time});
    start(run, NB_LOOPS_VECTOR);
    take_steps(run, 2);
    const NbStageTime expected[] = {{0, DT, 0, DT}, {0, DT, DT, DT / 2}, {DT, DT, DT, DT}};
    assert_int_equal(seen_count, NB_COUNT(expected));
    assert_memory_equal(seen, expected, sizeof expected);
    finish(run);
}

static void assert_sends(const NbStage *stage, unsigned packs, uint64_t state_words) {
    assert_int_equal(stage->sent.packs, packs);
    assert_int_equal(stage->sent.state_words.bits[0], state_words);
}

TEST(ghosts_are_sent_only_what_some_stage_reads) {
    NbError error;
    Run *run = plan_run();
    assert_ok(nb_plan_finish(&run->plan, &error));
    enum { MARK = 1, TOTAL = 2, MOTION = NB_PACK_BIT(low) | NB_PACK_BIT(velocity) };
    assert_sends(&run->plan.stages[0], NB_PACK_BIT(state), TOTAL);
    assert_sends(&run->plan.stages[1], MOTION | NB_PACK_BIT(state), MARK);
    assert_sends(&run->plan.stages[2], 0, 0);
    free(run);

    run = plan_run();
    run->plan.terms[0].reads = NULL;
    assert_ok(nb_plan_finish(&run->plan, &error));
    assert_sends(&run->plan.stages[0], NB_PACK_BIT(state), 0);
    assert_sends(&run->plan.stages[1], MOTION | NB_PACK_BIT(state), MARK);
    free(run);

    run = plan_run();
    run->plan.stages[0].reads = run->plan.terms[0].reads = NULL;
    assert_ok(nb_plan_finish(&run->plan, &error));
    assert_sends(&run->plan.stages[0], 0, 0);
    assert_sends(&run->plan.stages[1], MOTION, 0);
    free(run);
}

static void assert_refused(Run *run, const char *words) {
    NbError error;
    assert_int_equal(nb_plan_finish(&run->plan, &error), NB_BAD_INPUT);
    assert_non_null(strstr(error.message, words));
    free(run);
}

TEST(a_plan_that_cannot_work_is_refused) {
    Run *run = plan_run();
    nb_plan_term(&run->plan, (NbTerm){"stray", "nowhere", NB_NAMES("x")});
    assert_refused(run, "stray is for nowhere");
    run = plan_run();
    run->plan.stages[0].writes = NB_NAMES("totle");
    assert_refused(run, "totle, which is no field");
    run = plan_run();
    run->plan.stages[2].writes = NB_NAMES("mark");
    assert_refused(run, "lean is on demand");
    run = plan_run();
    run->plan.stages[1].over = NB_SOLID;
    assert_refused(run, "drift is over solids");
}

TEST(saved_fields_are_found_by_name_and_new_ones_start_afresh) {
    NbError error;
    Run *run = plan_run();
    start(run, NB_LOOPS_VECTOR);
    NbState saved = {0};
    nb_particles_save(&run->store, &saved);
    finish(run);

    NbFields later = {0};
    double start = 2.5;
    assert_ok(nb_fields_add(&later, (NbField){"fresh", NB_STATE, NB_F32, 3, .start = {&start, 1}}, &error));
    assert_ok(nb_fields_add(&later, (NbField){"mark", NB_STATE, NB_F32, 1}, &error));
    NbFrame frame = {nb_field_set(&later, false)};
    saved.restoring = true;
    nb_particles_restore(&frame, &saved);
    assert_ok(nb_state_status(&saved, &error));
    assert_int_equal(frame.count, COUNT);
    for (size_t k = 0; k < COUNT; k++) {
        const float expected[] = {2.5F, 2.5F, 2.5F, (float)(frame.id[k][0] % 7)};
        assert_memory_equal(nb_frame_state(&frame, k), expected, sizeof expected);
    }
    nb_state_free(&saved);
}

RUN_TESTS(cmocka_unit_test(stages_and_terms_match_brute_force_in_both_loops),
          cmocka_unit_test(host_stages_run_in_their_phases_and_steps),
          cmocka_unit_test(ghosts_are_sent_only_what_some_stage_reads),
          cmocka_unit_test(a_plan_that_cannot_work_is_refused),
          cmocka_unit_test(saved_fields_are_found_by_name_and_new_ones_start_afresh))
