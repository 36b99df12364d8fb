#include "probes/prober.h"

#include "base/embedded.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t probe_count(const NbProber *prober) {
    return prober->runs[0].probes.count;
}

size_t nb_prober_claim_sums(NbProber *prober, size_t count) {
    prober->sum_count += count;
    return prober->sum_count - count;
}

/* ---- Creating ---- */

static void lay_out_slots(NbProber *prober) {
    for (size_t k = 0; k < probe_count(prober); k++) {
        const NbProbe *probe = nb_probe_at(prober->runs[0].probes, k);
        const NbProbeKind *kind = probe->kind;
        size_t sums =
            kind->count_sums ? kind->count_sums(probe) : NB_FIRST_FLOAT_BIN + kind->values * NB_FLOAT_BINS;
        prober->slots[k] =
            (NbProbeSlot){kind, nb_prober_claim_sums(prober, prober->stepper->member_count * sums), sums,
                          prober->column_count};
        prober->column_count += nb_probe_columns(probe, prober->runs[0].scene->space.dimensions).count;
    }
}

static NbStatus create_instruments(NbProber *prober, NbError *error) {
    for (NbProbeSlot *slot = prober->slots, *end = slot + probe_count(prober); slot < end; slot++) {
        const NbInstrument *instrument = slot->kind->instrument;
        if (!instrument || slot->instrument) continue;
        void *self = nb_arena_allocate(&prober->arena, 1, instrument->size);
        if (!self) return nb_fail_memory(error);
        slot->is_instruments_first = true;
        for (NbProbeSlot *later = slot; later < end; later++) {
            if (later->kind->instrument == instrument) later->instrument = self;
        }
        NB_TRY(instrument->create(self, prober, error));
    }
    return NB_OK;
}

static bool is_first_with_file(const NbProber *prober, size_t probe) {
    const char *file = prober->slots[probe].kind->kernel_file;
    for (size_t k = 0; file && k < probe; k++) {
        const char *earlier = prober->slots[k].kind->kernel_file;
        if (earlier && strcmp(earlier, file) == 0) return false;
    }
    return file != NULL;
}

static NbStatus build_program(NbProber *prober, NbError *error) {
    static const char *const files[] = {"probes/abi.h", "engine/far.cl", "probes/sample.cl"};
    const NbStepper *stepper = prober->stepper;
    NbText source = {0};
    nb_store_begin_source(&source, stepper->store->fields, stepper->plan->space->dimensions);
    nb_fields_declare(&source, stepper->plan->fields);
    nb_text_add(&source, "#define FAR_SKIPS_GHOSTS\n");
    for (size_t k = 0; k < NB_COUNT(files); k++) nb_add_kernel_file(&source, files[k]);
    for (size_t k = 0; k < probe_count(prober); k++) {
        if (is_first_with_file(prober, k)) nb_add_kernel_file(&source, prober->slots[k].kind->kernel_file);
    }
    return nb_program_build(stepper->gpu, &source, &prober->program, error);
}

/* The members of a batch are too small for the tree, and test every pair. */
static NbStatus create_kernels(NbProber *prober, NbError *error) {
    const NbStepper *stepper = prober->stepper;
    bool has_any = false, searches = false;
    for (size_t k = 0; k < probe_count(prober); k++) {
        has_any |= prober->slots[k].kind->kernel_file != NULL;
        searches |= prober->slots[k].kind->searches;
    }
    if (!has_any) return NB_OK;
    NB_TRY(nb_buffer_create(stepper->gpu, stepper->member_count * sizeof *prober->rows, &prober->device_rows,
                            error));
    const NbStore *searched = searches && !prober->member_stride ? stepper->store : NULL;
    NB_TRY(nb_far_create(&prober->far, stepper->gpu, searched, stepper->plan->space->dimensions, error));
    return build_program(prober, error);
}

NbStatus nb_prober_create(NbProber *prober, NbError *error) {
    NbArena *arena = &prober->arena;
    size_t members = prober->stepper->member_count;
    prober->slots = nb_arena_allocate(arena, probe_count(prober), sizeof *prober->slots);
    prober->rows = nb_arena_allocate(arena, members, sizeof *prober->rows);
    prober->uploaded = nb_arena_allocate(arena, members, sizeof *prober->uploaded);
    if (!prober->slots || !prober->rows || !prober->uploaded) return nb_fail_memory(error);
    lay_out_slots(prober);
    NB_TRY(create_instruments(prober, error));
    prober->sums = nb_arena_allocate(arena, prober->sum_count, sizeof *prober->sums);
    if (!prober->sums) return nb_fail_memory(error);
    NB_TRY(nb_buffer_create(prober->stepper->gpu, prober->sum_count * sizeof *prober->sums,
                            &prober->device_sums, error));
    return create_kernels(prober, error);
}

void nb_prober_destroy(NbProber *prober) {
    nb_queries_destroy(&prober->queries);
    nb_arena_free(&prober->arena);
}

void nb_prober_state(NbProber *prober, NbState *state) {
    for (const NbProbeSlot *slot = prober->slots; slot < prober->slots + probe_count(prober); slot++) {
        if (slot->is_instruments_first && slot->kind->instrument->state)
            slot->kind->instrument->state(slot->instrument, state);
    }
}

/* ---- Measuring ---- */

NbStatus nb_prober_launch_over(NbProber *prober, size_t probe, const char *kernel, NbRange items,
                               uint32_t gpu_share, NbError *error) {
    const NbStepper *stepper = prober->stepper;
    const NbProbeSlot *slot = &prober->slots[probe];
    size_t bytes = stepper->member_count * sizeof *prober->rows;
    if (memcmp(prober->rows, prober->uploaded, bytes) != 0) {
        memcpy(prober->uploaded, prober->rows, bytes);
        NB_TRY(nb_buffer_write(prober->device_rows, 0, bytes, prober->rows, error));
    }
    NbProbeLaunch launch = {nb_gpu_tuning(stepper->gpu)->vector_loops ? NB_PROBE_SHARE : gpu_share,
                            prober->member_stride ? prober->member_stride : UINT32_MAX,
                            (uint32_t)slot->first_sum, (uint32_t)slot->sum_count};
    NbArguments arguments = {{NB_VALUE(launch, launch), NB_BUFFER(probes, prober->device_rows),
                              NB_BUFFER(all_sums, prober->device_sums), NB_BUFFER(parents, prober->parents),
                              NB_BUFFER(sizes, prober->sizes), NB_BUFFER(links, prober->links),
                              NB_BUFFER(bounds, prober->queries.bounds),
                              NB_BUFFER(queries, nb_queries_at_hand(&prober->queries))}};
    nb_far_add_arguments(&prober->far, &arguments);
    nb_store_add_arguments(stepper->store, &arguments);
    return nb_launch_shares(prober->program, kernel, items, launch.share, &arguments, error);
}

NbStatus nb_prober_launch(NbProber *prober, size_t probe, const char *kernel, uint32_t gpu_share,
                          NbError *error) {
    return nb_prober_launch_over(prober, probe, kernel, prober->stepper->store->set[NB_MOBILE], gpu_share,
                                 error);
}

NbStatus nb_prober_sample(NbProber *prober, size_t probe, const char *sample, NbError *error) {
    enum { GPU_SHARE = 16 };
    NbShortText kernel;
    snprintf(kernel.text, sizeof kernel.text, "probe_%s", sample);
    return nb_prober_launch(prober, probe, kernel.text, GPU_SHARE, error);
}

static NbStatus reduce(NbProber *prober, size_t first, size_t count, NbError *error) {
    NB_TRY(nb_buffer_read(prober->device_sums, first * sizeof(int64_t), count * sizeof(int64_t),
                          prober->sums + first, error));
    return nb_ranks_sum(prober->stepper->ranks, prober->sums + first, count, error);
}

NbStatus nb_prober_sample_now(NbProber *prober, size_t probe, const char *sample, NbError *error) {
    size_t first = prober->slots[probe].first_sum,
           count = prober->stepper->member_count * prober->slots[probe].sum_count;
    NB_TRY(nb_prober_sample(prober, probe, sample, error));
    NB_TRY(reduce(prober, first, count, error));
    int64_t *zeros = calloc(count, sizeof *zeros);
    if (!zeros) return nb_fail_memory(error);
    NbStatus status =
        nb_buffer_write(prober->device_sums, first * sizeof *zeros, count * sizeof *zeros, zeros, error);
    free(zeros);
    return status;
}

void nb_prober_aim(NbProber *prober, size_t probe) {
    for (size_t m = 0; m < prober->stepper->member_count; m++) {
        const NbProbedRun *run = &prober->runs[m];
        const NbSpace *space = &run->scene->space;
        const NbProbe *keys = nb_probe_at(run->probes, probe);
        NbDeviceProbe *row = &prober->rows[m];
        *row = (NbDeviceProbe){
            row->space.radii_per_length > 0 ? row->space : nb_space_for_device(space),
            prober->member_stride ? run->among : prober->stepper->store->set[NB_MOBILE], keys->species_index,
            .origin = {(float)space->box.min[0], (float)space->box.min[1], (float)space->box.min[2]},
            .radius = (float)space->radius};
        for (int k = 0; k < NB_MAX_MATERIALS; k++) row->masses[k] = (float)run->scene->masses[k];
        if (keys->kind->aim) keys->kind->aim(run->scene, keys, row);
    }
}

static NbStatus measure_probe(NbProber *prober, size_t probe, NbError *error) {
    const NbStepper *stepper = prober->stepper;
    const NbProbeKind *kind = prober->slots[probe].kind;
    if (!kind->measure && !kind->sample) return NB_OK;
    nb_prober_aim(prober, probe);
    if (kind->searches && !prober->member_stride)
        NB_TRY(nb_far_build(&prober->far, stepper->store, stepper->plan->space,
                            &stepper->search->coverage.window, prober->rows[0].species, error));
    return kind->measure ? kind->measure(prober, probe, error)
                         : nb_prober_sample(prober, probe, kind->sample, error);
}

NbStatus nb_prober_read(NbProber *prober, double time, double *values, NbError *error) {
    size_t count = probe_count(prober);
    prober->time = time;
    NB_TRY(nb_buffer_clear(prober->device_sums, prober->sum_count * sizeof *prober->sums, error));
    for (const NbProbeSlot *slot = prober->slots; slot < prober->slots + count; slot++) {
        if (slot->is_instruments_first && slot->kind->instrument->measure)
            NB_TRY(slot->kind->instrument->measure(slot->instrument, prober, time, error));
    }
    for (size_t k = 0; k < count; k++) NB_TRY(measure_probe(prober, k, error));
    NB_TRY(reduce(prober, 0, prober->sum_count, error));
    for (size_t m = 0; m < prober->stepper->member_count; m++, values += prober->column_count) {
        const NbProbedRun *run = &prober->runs[m];
        for (size_t k = 0; k < count; k++) {
            const NbProbeSlot *slot = &prober->slots[k];
            NbReading reading = {run->scene,
                                 nb_probe_at(run->probes, k),
                                 nb_prober_sums(prober, k, m),
                                 time,
                                 prober->stepper,
                                 slot->instrument,
                                 k,
                                 m};
            slot->kind->finish(&reading, values + slot->first_column);
        }
    }
    return NB_OK;
}
