/* Active Brownian particles with a soft repulsion. The rules are in kernels/models/agents/active_brownian.cl.
 */
#include "models/agents/agents.h"

#include <stdio.h>

typedef struct {
    double radius, speed, rotational_diffusion, diffusion, stiffness;
} ActiveBrownian;

static const NbKey keys[] = {{NB_KEY(ActiveBrownian, radius, NUMBER), .preset = "1", NB_RADIUS_RANGE,
                              .help = "how far the repulsion reaches, which is a particle's diameter"},
                             {NB_KEY(ActiveBrownian, speed, NUMBER), .required = true, .min = 0, .max = 1e9,
                              .help = "the speed of propulsion, in every group that has none of its own"},
                             {NB_KEY(ActiveBrownian, rotational_diffusion, NUMBER), .required = true,
                              NB_NOT_NEGATIVE, .unit = "radians^2/time",
                              .help = "how fast the heading wanders"},
                             {NB_KEY(ActiveBrownian, diffusion, NUMBER), .preset = "0", NB_NOT_NEGATIVE,
                              .help = "the translational diffusion constant"},
                             {NB_KEY(ActiveBrownian, stiffness, NUMBER), .preset = "0", NB_NOT_NEGATIVE,
                              .unit = "1/time", .help = "the speed of parting, for each length of overlap"},
                             {0}};

static const char *const sums[] = {"x", "y", "z", "contacts", NULL};

static NbStatus resolve(void *values, const NbScene *scene, NbModelScale *scale, NbError *error) {
    (void)scene, (void)error;
    const ActiveBrownian *model = values;
    *scale = (NbModelScale){model->radius, .speed = fmax(model->speed, NB_LEAST_SPEED)};
    return NB_OK;
}

/* With z contacts all round, the quickest mode decays at 2 k z / dimensions, and Euler's step is stable up to
 * 2 over that. A third more than close packing's 6 or 12 contacts are assumed, since they can form in one
 * step. */
static void limit_step(const ActiveBrownian *model, int dimensions, NbSetup *setup) {
    double per_contact = model->stiffness / dimensions;
    setup->plan.excess.fixed = (float)(per_contact * (dimensions == 2 ? 8 : 16));
    setup->plan.excess.per_peak[NB_PEAK_SCALAR] = (float)per_contact;
    setup->plan.stiff_keys = "model.stiffness, at this crowding,";
}

static NbStatus declare(void *values, const NbScene *scene, NbSetup *setup, NbError *error) {
    const ActiveBrownian *model = values;
    nb_add_agent_rule(&setup->plan, (NbStage){"repel", .sums = sums}, "models/agents/active_brownian.cl");
    NB_TRY(nb_setup_speeds(setup, scene, model->speed, NAN, error));
    nb_plan_param(&setup->plan, "rotational_diffusion", model->rotational_diffusion);
    nb_plan_param(&setup->plan, "diffusion", model->diffusion);
    nb_plan_param(&setup->plan, "stiffness", model->stiffness * model->radius); /* overlaps are in radii */
    setup->plan.shifts = true;
    bool repels = model->stiffness > 0 || nb_ramps_name(scene->ramps, "model.stiffness");
    nb_plan_switch(&setup->plan, "REPELS", repels);
    if (repels) setup->plan.peak[NB_PEAK_SCALAR] = (float)scene->crowding; /* the scalar counts contacts */
    limit_step(model, scene->space.dimensions, setup);
    snprintf(setup->summary, sizeof setup->summary, "diameter %g, speed %g, persistence time %g",
             model->radius, model->speed, 1 / model->rotational_diffusion);
    return NB_OK;
}

const NbModel nb_active_brownian_model = {
    .table = {"active_brownian", keys, sizeof(ActiveBrownian)},
    .family = &nb_agent_family,
    .stability_advice = "Lower model.speed, model.diffusion or time.dt",
    .resolve = resolve,
    .declare = declare,
};
