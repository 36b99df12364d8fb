#include "run/output/stats.h"

#include <inttypes.h>

/* A row costs up to a pass, so by default they thin out. */
enum { EARLY_STEPS = 100, EARLY_GAP = 20, LATE_GAP = 100, DIGITS = 6 };

void nb_stats_state(NbStats *stats, NbState *state) {
    static const NbStateField fields[] = {
        NB_SAVED("rebuilds", NbStats, rebuilds), NB_SAVED("updates", NbStats, updates), {0}};
    nb_state_fields(state, "stats", fields, stats);
    nb_rows_state(&stats->file, state, "stats");
}

void nb_stats_close(NbStats *stats) {
    nb_rows_close(&stats->file);
}

bool nb_stats_due(const NbStats *stats, const NbClock *clock) {
    int64_t gap = clock->output.stats_every;
    if (gap == NB_UNSET) gap = clock->step <= EARLY_STEPS ? EARLY_GAP : LATE_GAP;
    return stats->is_kept && (clock->step == 1 || clock->step % gap == 0 || nb_clock_finished(clock));
}

static const char *choice_since(const NbStats *stats, const NbSearch *search) {
    uint64_t rebuilds = search->schedule.rebuilds - stats->rebuilds;
    return rebuilds == 0 ? "skip" : rebuilds == search->updates - stats->updates ? "update" : "rebuild";
}

static void add_method(NbText *row, const NbSearch *search, const NbSearchReport *report) {
    NbSearchMethod method = report->layout.hashed ? NB_SEARCH_HASH : NB_SEARCH_GRID;
    if (search->coverage.method == NB_SEARCH_BRUTE) method = NB_SEARCH_BRUTE;
    nb_text_add(row, ",%s,%s,%s", nbsim_search_name(method), report->skin > 0 ? "lists" : "walk",
                nb_rounded(report->skin, DIGITS).text);
    nb_text_add(row, ",%s", nb_rounded(report->layout.cell_size[1], DIGITS).text);
}

static void add_counts(NbText *row, const NbSearch *search, const NbSearchReport *report, double movers) {
    const NbSearchStatistics *statistics = &report->statistics;
    double particles = (double)report->particles, others = particles - 1 + (double)search->counts[NB_SOLID];
    /* A pair of mobile particles is seen from both ends. */
    double pairs = particles * (statistics->neighbors + statistics->solid_neighbors) / 2;
    nb_text_add(row, ",%.0f,%.0f,%.0f,%s,%" PRIu32, movers * particles, statistics->candidates * particles,
                pairs, nb_rounded(others > 0 ? fmax(1 - statistics->candidates / others, 0) : 0, 9).text,
                statistics->samples);
}

static NbStatus write_row(NbStats *stats, const NbClock *clock, const NbSearch *search,
                          const NbSearchReport *report, NbError *error) {
    double movers = 0;
    NB_TRY(nb_search_sample_movers(&search->sampler, &search->grid, &movers, error));
    if (!stats->file.open) return NB_OK;
    NbText row = {0};
    nb_text_add(&row, "%" PRId64 ",%s,%" PRIu64 ",%s", clock->step, nb_number(clock->now).text,
                report->particles, choice_since(stats, search));
    add_method(&row, search, report);
    nb_text_add(&row, ",%s", nb_rounded(search->schedule.displacement, DIGITS).text);
    add_counts(&row, search, report, movers);
    nb_text_add(&row, ",%" PRIu64 ",%" PRIu64 ",%" PRIu64, search->schedule.rebuilds, search->updates,
                search->motion_tests);
    return nb_rows_add(&stats->file, &row, error);
}

NbStatus nb_stats_note_step(NbStats *stats, const NbClock *clock, const NbSearch *search,
                            const NbSearchReport *report, NbError *error) {
    if (report) NB_TRY(write_row(stats, clock, search, report, error));
    stats->rebuilds = search->schedule.rebuilds;
    stats->updates = search->updates;
    return NB_OK;
}
