/* The Vicsek model. The rules are in kernels/models/agents/vicsek.cl. */
#include "models/agents/agents.h"

#include <stdio.h>

enum { ANGULAR, VECTORIAL };

typedef struct {
    double radius, speed, noise;
    int noise_type;
    int64_t nearest;
} Vicsek;

static const NbKey keys[] = {
    {NB_KEY(Vicsek, radius, NUMBER), .preset = "1", NB_RADIUS_RANGE, .help = "how far an agent sees"},
    {NB_KEY(Vicsek, speed, NUMBER), .required = true, NB_SPEED_RANGE,
     .help = "that of every group that has none of its own"},
    {NB_KEY(Vicsek, noise, NUMBER), .required = true, NB_NOT_NEGATIVE,
     .help = "the width of the random turn, in radians; or if vectorial, its weight from 0 to about 1"},
    {NB_KEY(Vicsek, noise_type, CHOICE), .preset = "\"angular\"", .choices = NB_NAMES("angular", "vectorial"),
     .help = "whether noise turns the mean heading, or is added to the sum"},
    NB_NEAREST_KEY(Vicsek),
    {0}};

static const NbPass passes[] = {{"align", NB_NAMES("x", "y", "z", "neighbors"), NB_AGENT_PASS}, {0}};

static NbStatus resolve(void *values, int dimensions, NbModelScale *scale, NbError *error) {
    (void)dimensions, (void)error;
    const Vicsek *vicsek = values;
    *scale = (NbModelScale){vicsek->radius, .speed = vicsek->speed, .nearest = nb_nearest(vicsek->nearest)};
    return NB_OK;
}

static NbStatus derive(void *values, int dimensions, const NbSceneFacts *facts, NbModelSetup *setup,
                       NbError *error) {
    (void)dimensions;
    const Vicsek *vicsek = values;
    NB_TRY(nb_setup_speeds(setup, facts, vicsek->speed, NAN, error));
    nb_setup_param(setup, "noise", vicsek->noise);
    nb_setup_switch(setup, "VECTORIAL", vicsek->noise_type == VECTORIAL);
    snprintf(setup->summary, sizeof setup->summary, "radius %g, speed %g, noise %g", vicsek->radius,
             vicsek->speed, vicsek->noise);
    return NB_OK;
}

const NbModel nb_vicsek_model = {
    .table = {"vicsek", keys, sizeof(Vicsek)},
    .kernel_file = "models/agents/vicsek.cl",
    .passes = passes,
    .default_boundary = NB_REFLECT,
    .stability_advice = "Lower model.speed or time.dt",
    .resolve = resolve,
    .derive = derive,
};
