/* Active Brownian particles with a soft repulsion. The rules are in kernels/models/active_brownian.cl. */
#include "models/agents.h"

#include <stdio.h>

/* The heading is kept as the velocity, so that is never quite zero. */
#define LEAST_SPEED 1e-15

typedef struct {
    double radius, speed, rotational_diffusion, diffusion, stiffness;
} ActiveBrownian;

static const NbKey keys[] = {{NB_KEY(ActiveBrownian, radius, NUMBER), .preset = "1", NB_RADIUS_RANGE,
                              .help = "how far the repulsion reaches, which is a particle's diameter"},
                             {NB_KEY(ActiveBrownian, speed, NUMBER), .required = true, .min = 0, .max = 1e9,
                              .help = "the speed of propulsion"},
                             {NB_KEY(ActiveBrownian, rotational_diffusion, NUMBER), .required = true,
                              NB_NOT_NEGATIVE, .unit = "radians^2/time",
                              .help = "how fast the heading wanders"},
                             {NB_KEY(ActiveBrownian, diffusion, NUMBER), .preset = "0", NB_NOT_NEGATIVE,
                              .help = "the translational diffusion constant"},
                             {NB_KEY(ActiveBrownian, stiffness, NUMBER), .preset = "0", NB_NOT_NEGATIVE,
                              .unit = "1/time", .help = "the speed of parting, for each length of overlap"},
                             {0}};

static const NbPass passes[] = {{"repel", NB_NAMES("x", "y", "z"), NB_AGENT_PASS}, {0}};

static NbStatus resolve(void *values, int dimensions, NbModelScale *scale, NbError *error) {
    (void)dimensions, (void)error;
    const ActiveBrownian *model = values;
    *scale = (NbModelScale){model->radius, .speed = fmax(model->speed, LEAST_SPEED)};
    return NB_OK;
}

static NbStatus derive(void *values, int dimensions, const NbSceneFacts *facts, NbModelSetup *setup,
                       NbError *error) {
    (void)dimensions, (void)facts, (void)error;
    const ActiveBrownian *model = values;
    nb_setup_param(setup, "speed", fmax(model->speed, LEAST_SPEED));
    nb_setup_param(setup, "rotational_diffusion", model->rotational_diffusion);
    nb_setup_param(setup, "diffusion", model->diffusion);
    nb_setup_param(setup, "stiffness", model->stiffness * model->radius); /* overlaps are in radii */
    setup->shifts = true;
    snprintf(setup->summary, sizeof setup->summary, "diameter %g, speed %g, persistence time %g",
             model->radius, model->speed, 1 / model->rotational_diffusion);
    return NB_OK;
}

const NbModel nb_active_brownian_model = {
    .table = {"active_brownian", keys, sizeof(ActiveBrownian)},
    .kernel_file = "models/active_brownian.cl",
    .passes = passes,
    .default_boundary = NB_REFLECT,
    .stability_advice = "Keep time.dt well under 1 / model.stiffness",
    .resolve = resolve,
    .derive = derive,
};
