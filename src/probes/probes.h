/* A scenario's probes: their keys, and the columns that they give. */
#pragma once

#include "base/keys.h"
#include "base/problems.h"
#include "base/text.h"

typedef enum {
    NB_PROBE_PRESSURE,
    NB_PROBE_VELOCITY,
    NB_PROBE_LEVEL,
    NB_PROBE_FORCE,
    NB_PROBE_TORQUE,
    NB_PROBE_MASS,
    NB_PROBE_ENERGY,
    NB_PROBE_KINETIC_ENERGY,
} NbProbeKind;

/* The keys of all kinds; each kind's table has those that it takes. */
typedef struct {
    const char *name, *solid;
    NbVector at, about;
    int64_t solid_index; /* no key: set once the solids are known, or NB_UNSET */
} NbProbe;

/* The variants of an item of "probes", in the order of NbProbeKind. */
extern const NbTable *const nb_probe_tables[];

int nb_probe_column_count(NbProbeKind kind, int dimensions);

/* Checks that the names can be columns, and gives the header of probes.csv. `probes` is a list of NbVariant.
 */
void nb_probe_header(NbList probes, int dimensions, NbText *header, NbProblems *problems);
