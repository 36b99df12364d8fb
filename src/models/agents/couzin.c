/* Couzin's zones of repulsion, orientation and attraction. The rules are in kernels/models/agents/couzin.cl.
 */
#include "models/agents/agents.h"

#include <stdio.h>

typedef struct {
    double speed, repulsion_radius, orientation_width, attraction_width;
    double view, turn_rate, noise, avoidance_radius;
    int64_t nearest;
} Couzin;

static const NbKey keys[] = {
    {NB_KEY(Couzin, speed, NUMBER), .preset = "3", NB_SPEED_RANGE,
     .help = "that of every group that has none of its own"},
    {NB_KEY(Couzin, repulsion_radius, NUMBER), .preset = "1", NB_RADIUS_RANGE,
     .help = "the inner zone's radius"},
    {NB_KEY(Couzin, orientation_width, NUMBER), .required = true, .min = 0, .max = 1e9,
     .help = "the middle zone's width"},
    {NB_KEY(Couzin, attraction_width, NUMBER), .required = true, .min = 0, .max = 1e9,
     .help = "the outer zone's width"},
    {NB_KEY(Couzin, view, NUMBER), .preset = "270", NB_VIEW_RANGE, .help = "the field of view"},
    {NB_KEY(Couzin, turn_rate, NUMBER), .preset = "40", NB_NOT_NEGATIVE, .unit = "degrees/time",
     .help = "the fastest turn"},
    {NB_KEY(Couzin, noise, NUMBER), .preset = "0.05", .min = 0, .max = 1e3, .unit = "radians",
     .help = "the standard deviation of the error in the desired heading"},
    {NB_KEY(Couzin, avoidance_radius, NUMBER), NB_RADIUS_RANGE,
     .help = "solids this near repel; by default the radius of its tightest turn, and the inner zone's"},
    NB_NEAREST_KEY(Couzin),
    {0}};

static const NbPass passes[] = {{"zones",
                                 NB_NAMES("repelling", "away_x", "away_y", "away_z", "orienting", "along_x",
                                          "along_y", "along_z", "toward_x", "toward_y", "toward_z"),
                                 NB_AGENT_PASS},
                                {0}};

static double outer_radius(const Couzin *couzin) {
    return couzin->repulsion_radius + couzin->orientation_width + couzin->attraction_width;
}

static NbStatus resolve(void *values, int dimensions, NbModelScale *scale, NbError *error) {
    (void)dimensions, (void)error;
    const Couzin *couzin = values;
    *scale =
        (NbModelScale){outer_radius(couzin), .speed = couzin->speed, .nearest = nb_nearest(couzin->nearest)};
    return NB_OK;
}

/* The default follows the tightest turn. Where that is not one number, the kernel works it out. */
static void settle_avoidance(Couzin *couzin, const NbSceneFacts *facts, bool speeds_differ) {
    bool turns_differ = speeds_differ || nb_ramps_name(facts->ramps, "model.speed") ||
                        nb_ramps_name(facts->ramps, "model.turn_rate");
    if (!isnan(couzin->avoidance_radius) || (turns_differ && facts->has_solids)) return;
    double tightest = couzin->speed / (couzin->turn_rate * M_PI / 180);
    couzin->avoidance_radius = fmin(fmin(couzin->repulsion_radius + tightest, outer_radius(couzin)), 1e9);
}

static NbStatus derive(void *values, int dimensions, const NbSceneFacts *facts, NbModelSetup *setup,
                       NbError *error) {
    (void)dimensions;
    Couzin *couzin = values;
    double radius = outer_radius(couzin);
    NB_TRY(nb_setup_speeds(setup, facts, couzin->speed, 3, error));
    settle_avoidance(couzin, facts, setup->table != NULL);
    nb_setup_param(setup, "repulsion_radius", couzin->repulsion_radius / radius);
    nb_setup_param(setup, "orientation_radius",
                   (couzin->repulsion_radius + couzin->orientation_width) / radius);
    nb_setup_param(setup, "view_cosine", nb_view_cosine(couzin->view));
    nb_setup_param(setup, "turn_rate", couzin->turn_rate * M_PI / 180);
    nb_setup_param(setup, "noise", couzin->noise);
    nb_setup_param(setup, "avoidance_radius",
                   isnan(couzin->avoidance_radius) ? -1 : couzin->avoidance_radius / radius);
    snprintf(setup->summary, sizeof setup->summary, "zones out to %g, %g and %g; speed %g",
             couzin->repulsion_radius, couzin->repulsion_radius + couzin->orientation_width, radius,
             couzin->speed);
    return NB_OK;
}

const NbModel nb_couzin_model = {
    .table = {"couzin", keys, sizeof(Couzin)},
    .kernel_file = "models/agents/couzin.cl",
    .passes = passes,
    .default_boundary = NB_REFLECT,
    .stability_advice = "Lower model.speed or time.dt",
    .resolve = resolve,
    .derive = derive,
};
