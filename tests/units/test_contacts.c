/* The contacts of rigid bodies, against the laws of Newton and Coulomb. */
#include "unit.h"

#include "run/scenario/scenario.h"
#include "solids/bodies/bodies.h"

#include <stdio.h>

#define G 9.81
#define DT 1e-4

enum { X, Y, DEGREES };

typedef struct {
    NbScenario *scenario;
    NbBodies bodies;
    long steps;
} World;

/* A dry 2D scene with a floor at y = 0. `solids` is a format, whose single quotes stand for double ones. */
NB_PRINTF(4) static void start(World *world, double gravity_x, double gravity_y, const char *solids, ...) {
    char list[1024], json[2048];
    va_list arguments;
    va_start(arguments, solids);
    vsnprintf(list, sizeof list, solids, arguments);
    va_end(arguments);
    snprintf(json, sizeof json,
             "{'domain': {'min': [0, -0.1], 'max': [3, 1]}, 'particles': [], 'time': {'end': 1},"
             " 'model': {'type': 'sph', 'spacing': 0.01, 'sound_speed': 20, 'gravity': [%.17g, %.17g]},"
             " 'solids': [%s, {'shape': {'type': 'box', 'min': [0, -0.1], 'max': [3, 0]}}]}",
             gravity_x, gravity_y, list);
    for (char *quote = json; (quote = strchr(quote, '\''));) *quote = '"';
    NbError error;
    *world = (World){0};
    assert_ok(nbsim_scenario_load(&(NbScenarioSource){.json = json}, &world->scenario, &error));
    assert_ok(nb_bodies_create(&world->bodies, &world->scenario->scene, &error));
}

static void finish(World *world) {
    nb_bodies_destroy(&world->bodies);
    nbsim_scenario_destroy(world->scenario);
}

static double now(const World *world) {
    return (double)world->steps * DT;
}

static void advance(World *world, double duration) {
    NbError error;
    for (long end = world->steps + lround(duration / DT); world->steps < end; world->steps++) {
        assert_ok(nb_bodies_kick(&world->bodies, (double[3]){0}, DT, &error));
        nb_bodies_drift(&world->bodies, now(world), DT);
        assert_ok(nb_bodies_look_ahead(&world->bodies, &error));
    }
}

static double pose(const World *world, size_t solid, int part) {
    double values[3];
    nb_bodies_describe(&world->bodies, solid, now(world), values);
    return values[part];
}

/* Of the point that lies this far over a body's center. */
static double velocity(const World *world, size_t solid, double height, int axis) {
    double point[3] = {pose(world, solid, X), pose(world, solid, Y) + height}, result[3];
    nb_bodies_point_velocity(&world->bodies, solid, point, DT, result);
    return result[axis];
}

#define DISC(x, y) "'free': true, 'shape': {'type': 'sphere', 'center': [" #x ", " #y "], 'radius': 0.05}"
#define BRICK(x0, y0, x1, y1)                                                                                \
    "'free': true, 'shape': {'type': 'box', 'min': [" #x0 ", " #y0 "], 'max': [" #x1 ", " #y1 "]}"

TEST(a_disc_rebounds_to_its_height_times_the_restitution_squared) {
    const double restitutions[] = {0, 0.5, 0.9}, drop = 0.5;
    for (size_t k = 0; k < NB_COUNT(restitutions); k++) {
        double e = restitutions[k], fall = sqrt(2 * drop / G);
        World world;
        start(&world, 0, -G, "{" DISC(1, 0.55) ", 'density': 500, 'restitution': %g}", e);
        advance(&world, fall + e * fall + 2 * DT);
        assert_near(pose(&world, 0, Y) - 0.05, e * e * drop, 1e-3 * drop);
        finish(&world);
    }
}

TEST(a_sliding_brick_stops_after_coulombs_distance) {
    const double frictions[] = {0.2, 0.6}, speed = 2;
    for (size_t k = 0; k < NB_COUNT(frictions); k++) {
        double mu = frictions[k], distance = speed * speed / (2 * mu * G);
        World world;
        start(&world, 0, -G,
              "{" BRICK(0.2, 0, 0.4, 0.05) ", 'density': 900, 'friction': %g, 'velocity': [%g, 0]}", mu,
              speed);
        advance(&world, speed / (mu * G) + 0.1);
        assert_near(pose(&world, 0, X) - 0.3, distance, 1e-3 * distance);
        assert_near(velocity(&world, 0, 0, X), 0, 1e-6);
        finish(&world);
    }
}

/* Gravity is tilted in place of the floor. */
TEST(a_brick_slides_only_beyond_the_angle_of_friction) {
    const double mu = 0.4, time = 0.5;
    for (int side = -1; side <= 1; side += 2) {
        double angle = atan(mu) + side * M_PI / 180;
        World world;
        start(&world, G * sin(angle), -G * cos(angle),
              "{" BRICK(0.2, 0, 0.4, 0.05) ", 'density': 900, 'friction': %g}", mu);
        advance(&world, time);
        double acceleration = fmax(G * (sin(angle) - mu * cos(angle)), 0);
        assert_near(pose(&world, 0, X) - 0.3, acceleration * time * time / 2, 2e-5);
        finish(&world);
    }
}

TEST(a_sliding_disc_ends_up_rolling_at_two_thirds_of_its_speed) {
    World world;
    start(&world, 0, -G, "{" DISC(0.3, 0.05) ", 'density': 900, 'velocity': [1.5, 0]}");
    advance(&world, 0.3);
    assert_near(velocity(&world, 0, 0, X), 1, 2e-3);
    assert_near(velocity(&world, 0, -0.05, X), 0, 2e-3);
    finish(&world);
}

TEST(a_head_on_collision_follows_newton) {
    const double restitutions[] = {0, 0.5, 1}, light = 5, heavy = 15, speed = 1;
    for (size_t k = 0; k < NB_COUNT(restitutions); k++) {
        double e = restitutions[k], common = light * speed / (light + heavy);
        World world;
        start(&world, 0, 0,
              "{" DISC(1, 0.5) ", 'mass': %g, 'velocity': [%g, 0], 'restitution': %g}, {" DISC(
                  1.2, 0.5) ", 'mass': %g}",
              light, speed, e, heavy);
        advance(&world, 0.2);
        assert_near(velocity(&world, 0, 0, X), common - e * (speed - common), 1e-4);
        assert_near(velocity(&world, 1, 0, X), common * (1 + e), 1e-4);
        finish(&world);
    }
}

TEST(a_glancing_collision_keeps_both_momenta) {
    const double masses[] = {5, 15}, inertias[] = {0.01, 0.02};
    World world;
    start(&world, 0, 0,
          "{" DISC(1, 0.55) ", 'mass': %g, 'inertia': %g, 'velocity': [1, 0], 'restitution': 0.5}, {" DISC(
              1.2, 0.5) ", 'mass': %g, 'inertia': %g}",
          masses[0], inertias[0], masses[1], inertias[1]);
    advance(&world, 0.25);
    double along = 0, across = 0, angular = 0;
    for (size_t k = 0; k < 2; k++) {
        double vx = velocity(&world, k, 0, X), vy = velocity(&world, k, 0, Y),
               spin = vx - velocity(&world, k, 1, X);
        assert_true(fabs(spin) > 1);
        along += masses[k] * vx;
        across += masses[k] * vy;
        angular += masses[k] * (pose(&world, k, X) * vy - pose(&world, k, Y) * vx) + inertias[k] * spin;
    }
    assert_near(along, masses[0], 1e-12);
    assert_near(across, 0, 1e-12);
    /* The contact is found a step ahead, which shifts its arm by a step's travel. */
    assert_near(angular, -0.55 * masses[0], masses[0] * DT);
    finish(&world);
}

TEST(a_stack_rests) {
    const double centers[][2] = {{1.1, 0.05}, {1.14, 0.15}, {1.08, 0.25}};
    World world;
    start(&world, 0, -G,
          "{" BRICK(1, 0, 1.2, 0.1) ", 'density': 500}, {" BRICK(
              1.04, 0.1, 1.24, 0.2) ", 'density': 2000}, {" BRICK(0.98, 0.2, 1.18, 0.3) ", 'density': 900}");
    advance(&world, 0.5);
    for (size_t k = 0; k < NB_COUNT(centers); k++) {
        assert_near(pose(&world, k, X), centers[k][0], 1e-5);
        assert_near(pose(&world, k, Y), centers[k][1], 1e-5);
        assert_near(pose(&world, k, DEGREES), 0, 1e-2);
        assert_near(hypot(velocity(&world, k, 0, X), velocity(&world, k, 0, Y)), 0, 1e-5);
    }
    finish(&world);
}

/* The floor is too far away to be found before the blow, and nearer than the drift after it. */
TEST(a_blow_that_was_not_foreseen_drives_nothing_into_the_floor) {
    World world;
    start(&world, 0, 0, "{" DISC(1, 0.051) ", 'mass': 1}");
    advance(&world, 3 * DT);
    nb_bodies_push(&world.bodies, 0, (double[3]){0, -30, 0}, (double[3]){0});
    advance(&world, DT);
    assert_near(pose(&world, 0, Y), 0.05, 1e-6);
    finish(&world);
}

RUN_TESTS(cmocka_unit_test(a_disc_rebounds_to_its_height_times_the_restitution_squared),
          cmocka_unit_test(a_sliding_brick_stops_after_coulombs_distance),
          cmocka_unit_test(a_brick_slides_only_beyond_the_angle_of_friction),
          cmocka_unit_test(a_sliding_disc_ends_up_rolling_at_two_thirds_of_its_speed),
          cmocka_unit_test(a_head_on_collision_follows_newton),
          cmocka_unit_test(a_glancing_collision_keeps_both_momenta), cmocka_unit_test(a_stack_rests),
          cmocka_unit_test(a_blow_that_was_not_foreseen_drives_nothing_into_the_floor))
