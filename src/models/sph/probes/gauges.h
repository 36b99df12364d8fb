/* The instrument that measures water: at points, in columns, on solids and as a whole. One launch serves all
 * its probes. */
#pragma once

#include "models/sph/probes/impulses.h"
#include "models/sph/probes/wire.h"
#include "models/sph/water.h"
#include "probes/probe.h"

/* The keys of all its kinds; each kind's table has those that it takes. */
typedef struct {
    NbProbe probe;
    const char *solid;
    NbVector at, about, from, to;

    /* No keys. */
    size_t solid_index;
    NbWire wire;
} NbGaugeKeys;

/* What a kind needs of it. */
enum {
    NB_NEEDS_POINT = 1,
    NB_NEEDS_COLUMN = 2,
    NB_NEEDS_TOTALS = 4,
    NB_NEEDS_LOADS = 8,
    NB_NEEDS_COLLISIONS = 16,   /* with its solid, if that is thin */
    NB_NEEDS_WALLS = 32,        /* their particles count too */
    NB_NEEDS_STICKY_WALLS = 64, /* likewise, if any stick */
    NB_NEEDS_WIRE = 128,
    NB_NEEDS_SURFACES = 256, /* their energy, if they have tension */
};

extern const NbInstrument nb_gauges;
extern const NbKey nb_point_gauge_keys[], nb_solid_gauge_keys[];

/* Starts an NbProbeKind. Its check must be nb_gauge_check, or call that. */
#define NB_GAUGE(name, keys, wanted)                                                                         \
    {(name), (keys), sizeof(NbGaugeKeys)}, &nb_fluid_family, .instrument = &nb_gauges, .needs = (wanted)

NbStatus nb_gauge_check(NbScene *scene, void *keys, const char *path, NbError *error);

/* ---- What was measured ---- */

/* NB_POINT_SUMS of them, or NULL if there is no water at the point. */
const int64_t *nb_gauge_point_sums(const NbReading *reading);
NbGaugeColumn nb_gauge_column(const NbReading *reading);
const int64_t *nb_gauge_totals(const NbReading *reading);

/* NB_LOAD_SUMS each, for the probe's solid. The second are for each second, and may be NULL. */
const int64_t *nb_gauge_load_sums(const NbReading *reading);
const double *nb_gauge_collisions(const NbReading *reading);
