/* Reynolds' boids. The rules are in kernels/models/boids.cl. */
#include "models/model.h"

#include <float.h>
#include <stdio.h>

typedef struct {
    double radius, separation_radius;
    double cohesion, alignment, separation;
    double min_speed, max_speed;
} Boids;

static const NbKey keys[] = {
    {NB_KEY(Boids, radius, NUMBER), .required = true, .min = 1e-9, .max = 1e9, .help = "how far a boid sees"},
    {NB_KEY(Boids, separation_radius, NUMBER), NB_NOT_NEGATIVE,
     .help = "boids closer than this push apart; by default 0.4 of the radius"},
    {NB_KEY(Boids, cohesion, NUMBER), .preset = "1", NB_NOT_NEGATIVE,
     .help = "the pull toward the neighbors' mean position"},
    {NB_KEY(Boids, alignment, NUMBER), .preset = "1", NB_NOT_NEGATIVE,
     .help = "the pull toward the neighbors' mean velocity"},
    {NB_KEY(Boids, separation, NUMBER), .preset = "1", NB_NOT_NEGATIVE,
     .help = "the push from one neighbor at no distance"},
    {NB_KEY(Boids, min_speed, NUMBER), .preset = "0", NB_NOT_NEGATIVE, .help = "the least speed"},
    {NB_KEY(Boids, max_speed, NUMBER), NB_NOT_NEGATIVE, .help = "the greatest speed; by default no limit"},
    {0}};

static const NbPass passes[] = {
    {"steer", NB_NAMES("neighbors", "pull_x", "pull_y", "pull_z", "push_x", "push_y", "push_z"),
     .over = NB_MOBILE, .with = NB_SET_BIT(NB_MOBILE), .writes = NB_WRITES_MOTION},
    {0}};

static const NbFault faults[] = {{0}};

static NbStatus resolve(void *values, int dimensions, NbModelScale *scale, NbError *error) {
    (void)dimensions;
    Boids *boids = values;
    if (isnan(boids->separation_radius)) boids->separation_radius = 0.4 * boids->radius;
    if (boids->min_speed > boids->max_speed) {
        return nb_fail(error, NB_BAD_INPUT, "model.min_speed is %g; expected at most model.max_speed, %g",
                       boids->min_speed, boids->max_speed);
    }
    scale->radius = boids->radius;
    return NB_OK;
}

static NbStatus derive(void *values, int dimensions, const NbSceneFacts *facts, NbModelSetup *setup,
                       NbError *error) {
    (void)dimensions, (void)facts, (void)error;
    const Boids *boids = values;
    nb_setup_param(setup, "cohesion", boids->cohesion * boids->radius); /* offsets are in radii */
    nb_setup_param(setup, "alignment", boids->alignment);
    nb_setup_param(setup, "separation", boids->separation);
    nb_setup_param(setup, "inverse_separation_radius", boids->radius / fmax(boids->separation_radius, 1e-28));
    nb_setup_param(setup, "min_speed", boids->min_speed);
    nb_setup_param(setup, "max_speed", isnan(boids->max_speed) ? FLT_MAX : boids->max_speed);
    snprintf(setup->summary, sizeof setup->summary, "radius %g, separation radius %g", boids->radius,
             boids->separation_radius);
    return NB_OK;
}

const NbModel nb_boids_model = {
    .table = {"boids", keys, sizeof(Boids)},
    .kernel_file = "models/boids.cl",
    .passes = passes,
    .faults = faults,
    .default_boundary = NB_REFLECT,
    .stability_advice = "Set model.max_speed, or lower time.dt or the model's weights",
    .resolve = resolve,
    .derive = derive,
};
