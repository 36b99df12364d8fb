/* The probes of a fluid: pressures, velocities, levels, loads and totals. */
#pragma once

#include "engine/stages/stepper.h"
#include "models/sph/probes/impulses.h"
#include "models/sph/probes/viewpoints.h"
#include "run/scenario/scenario.h"

/* Starts as {0}, and stays so if the scenario has none. */
typedef struct {
    const NbScenario *scenario;
    NbDeviceProbe *probes; /* one for each of the scenario's */
    int64_t *sums;         /* the totals, each solid's loads, and then each probe's own */
    size_t sum_count;
    uint32_t broken_bonds;
    bool wants_loads, wants_totals, wants_walls;
    NbTransform *poses; /* of the solids, at the last reading */
    NbView *views;      /* of each point and each bin */
    NbViewpoint *viewpoints;
    size_t view_count;
    bool has_looked;
    NbImpulses impulses;
    NbBuffer *device_probes, *device_sums, *device_viewpoints;
    NbArena arena;
} NbGauges;

NbStatus nb_gauges_create(NbGauges *gauges, const NbScenario *scenario, NbStepper *stepper, NbError *error);
void nb_gauges_destroy(NbGauges *gauges);

/* Measures all of them at once, and then gives the values of each. */
NbStatus nb_gauges_measure(NbGauges *gauges, NbStepper *stepper, double time, NbError *error);
void nb_gauges_values(const NbGauges *gauges, const NbStepper *stepper, size_t index, double time,
                      double *values);
