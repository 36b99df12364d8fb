/* Probes of how far the particles have gone: the mean square displacement, and the true speed. */
#include "probes/marks.h"

#define DISPLACED .kernel_file = "probes/displacement.cl", .values = 2, .instrument = &nb_marks

enum { SQUARES, LENGTHS };

/* Over the particles that were there at both times. The values are in radii, or their square. */
static double mean_of(const NbReading *reading, size_t value, double unit) {
    int64_t count = reading->sums[1];
    return count ? unit * nb_sample_total(reading, value) / (double)count : NAN;
}

static NbStatus measure(NbProber *prober, size_t probe, NbError *error) {
    for (size_t m = 0; m < prober->stepper->member_count; m++) {
        const NbScene *scene = prober->runs[m].scene;
        const NbMarkedProbe *keys = (const NbMarkedProbe *)nb_probe_at(prober->runs[m].probes, probe);
        NbDeviceProbe *row = &prober->rows[m];
        row->integer = (uint32_t)keys->word;
        if (!keys->has_mark) {
            row->integers[0] = NB_SINCE_START;
            row->integers[1] = scene->model->family->is_continuum ? INT64_MAX : (int64_t)scene->mobile_count;
        } else {
            bool is_set = !isnan(nb_mark_time(prober->slots[probe].instrument, probe, m));
            bool is_now = !is_set && nb_time_has_come(scene, keys->from, prober->time);
            row->integers[0] = is_now ? NB_SINCE_NOW : NB_SINCE_MARK;
        }
    }
    return nb_prober_sample(prober, probe, "displacement", error);
}

/* ---- The mean square displacement ---- */

static const NbKey msd_keys[] = {NB_PROBE_NAME_KEY,
                                 NB_PROBE_SPECIES_KEY,
                                 {NB_KEY(NbMarkedProbe, from, NUMBER), NB_NOT_NEGATIVE,
                                  .help = "the time to measure from; by default the start"},
                                 {0}};

static NbStatus check_msd(NbScene *scene, void *keys, const char *path, NbError *error) {
    NbMarkedProbe *own = keys;
    scene->fields.keeps_travel = true;
    return isnan(own->from) ? NB_OK : nb_marks_add(scene, own, path, error);
}

static void finish_msd(const NbReading *reading, double *values) {
    double radius = reading->scene->space.radius;
    values[0] = mean_of(reading, SQUARES, radius * radius);
}

const NbProbeKind nb_msd_probe = {{"msd", msd_keys, sizeof(NbMarkedProbe)},
                                  .check = check_msd,
                                  DISPLACED,
                                  .measure = measure,
                                  .finish = finish_msd};

/* ---- The true speed ---- */

static const NbKey speed_keys[] = {NB_PROBE_NAME_KEY,
                                   NB_PROBE_SPECIES_KEY,
                                   {NB_KEY(NbMarkedProbe, lag, NUMBER), NB_POSITIVE,
                                    .help = "the time to measure over, if less than that between rows"},
                                   {0}};

static NbStatus check_speed(NbScene *scene, void *keys, const char *path, NbError *error) {
    ((NbMarkedProbe *)keys)->from = NAN;
    return nb_marks_add(scene, keys, path, error);
}

static void finish_speed(const NbReading *reading, double *values) {
    double elapsed = reading->time - nb_mark_time(reading->instrument, reading->index, reading->member);
    values[0] = elapsed > 0 ? mean_of(reading, LENGTHS, reading->scene->space.radius) / elapsed : NAN;
}

const NbProbeKind nb_true_speed_probe = {{"true_speed", speed_keys, sizeof(NbMarkedProbe)},
                                         .check = check_speed,
                                         DISPLACED,
                                         .measure = measure,
                                         .finish = finish_speed};
