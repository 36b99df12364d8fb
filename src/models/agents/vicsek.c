/* The Vicsek model. The rules are in kernels/models/agents/vicsek.cl. */
#include "models/agents/agents.h"

#include <stdio.h>

enum { ANGULAR, VECTORIAL };
enum { BACKWARD, FORWARD };

typedef struct {
    double radius, speed, noise;
    int noise_type, update;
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
    {NB_KEY(Vicsek, update, CHOICE), .preset = "\"backward\"", .choices = NB_NAMES("backward", "forward"),
     .help = "whether the move uses the old heading, or the new one"},
    NB_NEAREST_KEY(Vicsek),
    {0}};

static const char *const sums[] = {"x", "y", "z", "neighbors", NULL};

static NbStatus resolve(void *values, const NbScene *scene, NbModelScale *scale, NbError *error) {
    (void)scene, (void)error;
    const Vicsek *vicsek = values;
    *scale = (NbModelScale){vicsek->radius, .speed = vicsek->speed, .nearest = nb_nearest(vicsek->nearest)};
    return NB_OK;
}

static NbStatus declare(void *values, const NbScene *scene, NbSetup *setup, NbError *error) {
    const Vicsek *vicsek = values;
    nb_add_agent_rule(&setup->plan, (NbStage){"align", .sums = sums}, "models/agents/vicsek.cl");
    NB_TRY(nb_setup_speeds(setup, scene, vicsek->speed, NAN, error));
    nb_plan_param(&setup->plan, "noise", vicsek->noise);
    nb_plan_switch(&setup->plan, "VECTORIAL", vicsek->noise_type == VECTORIAL);
    nb_plan_switch(&setup->plan, "UPDATES_FORWARD", vicsek->update == FORWARD);
    snprintf(setup->summary, sizeof setup->summary, "radius %g, speed %g, noise %g", vicsek->radius,
             vicsek->speed, vicsek->noise);
    return NB_OK;
}

const NbModel nb_vicsek_model = {
    .table = {"vicsek", keys, sizeof(Vicsek)},
    .family = &nb_agent_family,
    .stability_advice = "Lower model.speed or time.dt",
    .resolve = resolve,
    .declare = declare,
};
