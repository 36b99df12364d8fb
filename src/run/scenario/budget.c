#include "run/scenario/budget.h"

#include "base/machine.h"
#include "solids/elastic/storage.h"

double nb_budget_device_bytes(const NbScenario *scenario, const double counts[NB_SET_COUNT]) {
    NbSearchPlan plan = nb_scenario_search_plan(scenario);
    double solids = ceil(counts[NB_SOLID] / nb_rank_count(plan.ranks)),
           mobile = ceil(counts[NB_MOBILE] / nb_rank_count(plan.ranks));
    size_t each = nb_store_bytes(1, nb_scenario_fields(scenario));
    int trees = !plan.nearest ? 0 : plan.ranks ? 2 : 1; /* one finds the ghosts */
    return (solids + mobile) * (double)each + trees * nb_far_bytes(mobile) +
           nb_search_bytes(&plan, solids, mobile) + (double)nb_elastic_device_bytes(&scenario->scene) +
           scenario->scene.grid_bytes;
}

double nb_budget_output_bytes(const NbScenario *scenario, double share) {
    const double file = 16e3; /* what HDF5 adds to the arrays */
    const NbOutputOptions *output = &scenario->config.output;
    const NbScene *scene = &scenario->scene;
    double mobile = (double)scene->mobile_count, solids = (double)scene->wall_count;
    double row = sizeof(int64_t) + sizeof(double[3]) + sizeof(float[3]) + sizeof(int32_t);
    for (const NbField *field = scene->fields.rows; field < scene->fields.rows + scene->fields.count; field++)
        row +=
            nb_field_is_shown(field, NB_MOBILE) ? (double)(field->width * nb_element_bytes(field->type)) : 0;
    double count = 1 + share * nb_scenario_snapshots(scenario), bytes = output->heat_map ? count * file : 0;
    /* Air takes next to no room in a grid. */
    if (output->grid)
        bytes +=
            count * (file + 3 * sizeof(float) * mobile *
                                pow(scene->scale.spacing / fmax(output->grid_cell, scene->scale.spacing / 4),
                                    scene->space.dimensions));
    if (output->snapshots) bytes += count * (file + row * mobile + scene->shown_grid_bytes);
    if (output->snapshots && solids > 0)
        bytes += (scene->space.solid_travel > 0 ? count : 1) * (file + row * solids);
    /* An elastic solid has about a node for each cell, and both snapshots hold those. */
    double cells = (double)nb_solids_of(scene)->cell_count, cell = 160 + (8 << scene->space.dimensions);
    if (output->snapshots && cells > 0) bytes += count * (file + cell * cells);
    /* Two are kept while a third is written. */
    return bytes + (output->checkpoints
                        ? 3 * (file + mobile * (double)nb_frame_bytes_per_particle(
                                                   nb_kept_fields(nb_scenario_fields(scenario))))
                        : 0);
}

/* The first particles, a copy of the device's, and a snapshot's rows or a checkpoint. */
static double host_bytes(double particles) {
    return particles * (double)(sizeof(NbPoint) + 2 * nb_frame_bytes_per_particle(NB_USUAL_FIELDS));
}

double nb_budget_most_particles(const NbRanks *ranks) {
    return fmin(NB_MAX_PARTICLES, nbsim_ranks_info(ranks).node_count * nb_machine_memory() / host_bytes(1));
}

static double widest_pack(const NbScenario *scenario) {
    double widest = 0;
    for (int pack = 0; pack < NB_PACK_COUNT; pack++)
        widest = fmax(widest, (double)nb_pack_bytes(nb_scenario_fields(scenario), pack));
    return widest;
}

static NbStatus check_sizes(const NbScenario *scenario, const double counts[NB_SET_COUNT], double bytes,
                            const NbDeviceInfo *device, NbError *error) {
    const NbScene *scene = &scenario->scene;
    NbRankInfo ranks = nbsim_ranks_info(scene->ranks);
    double particles = counts[NB_SOLID] + counts[NB_MOBILE], share = particles / ranks.count,
           most = scene->most_particles;
    if (device && bytes > (double)nb_device_usable_bytes(device)) {
        return nb_fail(error, NB_NO_RESOURCES, "%s has room for %s", device->name,
                       nb_bytes((double)nb_device_usable_bytes(device)).text);
    }
    if (device && share * widest_pack(scenario) > (double)device->largest_buffer_bytes) {
        return nb_fail(error, NB_NO_RESOURCES, "%s allows only %s in one array", device->name,
                       nb_bytes((double)device->largest_buffer_bytes).text);
    }
    if (particles > NB_MAX_PARTICLES) {
        return nb_fail(error, NB_NO_RESOURCES, "a run can hold at most %g particles", NB_MAX_PARTICLES);
    }
    double memory = nb_machine_memory();
    double on_host = ranks.count_on_node * (host_bytes(share) + (device && device->is_cpu ? bytes : 0));
    if (on_host > memory) {
        return nb_fail(error, NB_NO_RESOURCES,
                       "they need %s of this machine's own, which has %s for this job",
                       nb_bytes(on_host).text, nb_bytes(memory).text);
    }
    return particles <= most ? NB_OK : nb_fail(error, NB_NO_RESOURCES, "at most %.15g are allowed", most);
}

NbStatus nb_budget_check(const NbScenario *scenario, const double counts[NB_SET_COUNT],
                         const NbDeviceInfo *device, NbError *error) {
    double particles = counts[NB_SOLID] + counts[NB_MOBILE], bytes = nb_budget_device_bytes(scenario, counts);
    NbError limit;
    if (check_sizes(scenario, counts, bytes, device, &limit) == NB_OK) return NB_OK;
    return nb_fail(error, NB_NO_RESOURCES, "%.15g particles need %s of device memory%s; %s. %s", particles,
                   nb_bytes(bytes).text, scenario->scene.ranks ? " on each rank" : "", limit.message,
                   scenario->scene.model->family->size_advice);
}

/* A store that grows takes a quarter more than it needs, and holds each pack twice while it is copied. */
double nb_budget_most_mobile(const NbScenario *scenario, const NbDeviceInfo *device) {
    const double room_to_grow = 1.5;
    double fits = 0, too_many = NB_MAX_PARTICLES;
    while (too_many - fits > 1) {
        double middle = floor((fits + too_many) / 2);
        double counts[NB_SET_COUNT] = {(double)scenario->scene.wall_count, room_to_grow * middle};
        NbError limit;
        NbStatus status =
            check_sizes(scenario, counts, nb_budget_device_bytes(scenario, counts), device, &limit);
        *(status == NB_OK ? &fits : &too_many) = middle;
    }
    return fmax(fits, (double)scenario->scene.mobile_count);
}
