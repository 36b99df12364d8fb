/* The amount in one of a rule's grids. */
#include "models/agents/agents.h"
#include "models/agents/grids/grids.h"
#include "models/agents/rules/rule.h"
#include "probes/prober.h"

#include <string.h>

typedef struct {
    NbProbe probe;
    const char *grid;
    size_t index; /* no key */
} GridTotal;

static const NbKey keys[] = {
    NB_PROBE_NAME_KEY,
    {NB_KEY(GridTotal, grid, TEXT), .required = true, .help = "one of a rule's grids"},
    {0}};

static NbStatus check(NbScene *scene, void *values, const char *path, NbError *error) {
    GridTotal *own = values;
    const NbRule *rule = nb_rule_of(scene);
    for (own->index = 0; rule && own->index < rule->grids.list.count; own->index++) {
        if (strcmp(nb_grid_keys_at(&rule->grids, own->index)->name, own->grid) == 0) return NB_OK;
    }
    return nb_fail(error, NB_BAD_INPUT, "%s.grid is \"%s\", but model.grids has no such name", path,
                   nb_excerpt(own->grid).text);
}

/* Every rank has the whole grid, and the sums of all are added. */
static NbStatus measure(NbProber *prober, size_t probe, NbError *error) {
    if (!nb_leads(prober->stepper->ranks)) return NB_OK;
    const GridTotal *own = (const GridTotal *)nb_probe_at(prober->runs[0].probes, probe);
    return nb_grids_add_up(prober->stepper, own->index, prober->device_sums,
                           (uint32_t)prober->slots[probe].first_sum + NB_FIRST_FLOAT_BIN, error);
}

static void finish(const NbReading *reading, double *values) {
    values[0] = nb_sample_total(reading, 0) * nb_rule_of(reading->scene)->grids.lattice.cell_volume;
}

const NbProbeKind nb_grid_total_probe = {{"grid_total", keys, sizeof(GridTotal)},
                                         &nb_agent_family,
                                         .check = check,
                                         .values = 1,
                                         .measure = measure,
                                         .finish = finish};
