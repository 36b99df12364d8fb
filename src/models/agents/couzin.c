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

static const char *const sums[] = {"repelling", "away_x",  "away_y",   "away_z",   "orienting", "along_x",
                                   "along_y",   "along_z", "toward_x", "toward_y", "toward_z",  NULL};

static double outer_radius(const Couzin *couzin) {
    return couzin->repulsion_radius + couzin->orientation_width + couzin->attraction_width;
}

static NbStatus resolve(void *values, const NbScene *scene, NbModelScale *scale, NbError *error) {
    (void)scene, (void)error;
    const Couzin *couzin = values;
    *scale =
        (NbModelScale){outer_radius(couzin), .speed = couzin->speed, .nearest = nb_nearest(couzin->nearest)};
    return NB_OK;
}

/* The default follows the tightest turn. Where that is not one number, the kernel works it out. */
static void settle_avoidance(Couzin *couzin, const NbScene *scene, bool speeds_differ) {
    bool turns_differ = speeds_differ || nb_ramps_name(scene->ramps, "model.speed") ||
                        nb_ramps_name(scene->ramps, "model.turn_rate");
    if (!isnan(couzin->avoidance_radius) || (turns_differ && scene->solid_count > 0)) return;
    double tightest = couzin->speed / (couzin->turn_rate * M_PI / 180);
    couzin->avoidance_radius = fmin(fmin(couzin->repulsion_radius + tightest, outer_radius(couzin)), 1e9);
}

static NbStatus declare(void *values, const NbScene *scene, NbSetup *setup, NbError *error) {
    Couzin *couzin = values;
    double radius = outer_radius(couzin);
    nb_add_agent_rule(&setup->plan, (NbStage){"zones", .sums = sums}, "models/agents/couzin.cl");
    NB_TRY(nb_setup_speeds(setup, scene, couzin->speed, 3, error));
    settle_avoidance(couzin, scene, setup->plan.table != NULL);
    nb_plan_param(&setup->plan, "repulsion_radius", couzin->repulsion_radius / radius);
    nb_plan_param(&setup->plan, "orientation_radius",
                  (couzin->repulsion_radius + couzin->orientation_width) / radius);
    nb_plan_param(&setup->plan, "view_cosine", nb_view_cosine(couzin->view));
    nb_plan_param(&setup->plan, "turn_rate", couzin->turn_rate * M_PI / 180);
    nb_plan_param(&setup->plan, "noise", couzin->noise);
    nb_plan_param(&setup->plan, "avoidance_radius",
                  isnan(couzin->avoidance_radius) ? -1 : couzin->avoidance_radius / radius);
    snprintf(setup->summary, sizeof setup->summary, "zones out to %g, %g and %g; speed %g",
             couzin->repulsion_radius, couzin->repulsion_radius + couzin->orientation_width, radius,
             couzin->speed);
    return NB_OK;
}

const NbModel nb_couzin_model = {
    .table = {"couzin", keys, sizeof(Couzin)},
    .family = &nb_agent_family,
    .stability_advice = "Lower model.speed or time.dt",
    .resolve = resolve,
    .declare = declare,
};
