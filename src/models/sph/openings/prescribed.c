#include "models/sph/openings/prescribed.h"

enum { MOST_ROWS = 1000000 };

static NbStatus read_table(NbPrescribed *given, const NbOpeningKeys *keys, NbScene *scene, NbError *error) {
    const NbCsvColumn columns[] = {
        {"velocity", NB_SPEED, NB_GIVEN_VELOCITY, "vel", "speed u v"},
        {"level", NB_LENGTH, NB_GIVEN_LEVEL, "waterlevel", "stage elevation tide sealevel surface wl"},
        {"discharge", scene->space.dimensions == 2 ? NB_UNIT_DISCHARGE : NB_DISCHARGE, NB_GIVEN_DISCHARGE,
         NULL, "q flow flowrate streamflow"},
        {0}};
    NbRecordSource source = {keys->table,       keys->columns,         columns, .start = NAN, .stop = NAN,
                             .takes_one = true, .most_rows = MOST_ROWS};
    NbStatus status = nb_record_read(&given->record, &source, &scene->arena, error);
    if (status != NB_OK) nb_error_prefix(error, "table");
    if (status == NB_OK) given->tabled = given->record.place;
    return status;
}

static double table_at(const NbPrescribed *given, double time) {
    double values[NB_RECORD_VALUES];
    nb_track_at(&given->record.track, time, values);
    return values[given->tabled];
}

static bool has_tabled_rate(const NbPrescribed *given) {
    return given->tabled < NB_GIVEN_LEVEL;
}

double nb_prescribed_rate(const NbPrescribed *given, double time) {
    return has_tabled_rate(given) ? given->sense * table_at(given, time) : given->rate;
}

double nb_prescribed_level(const NbPrescribed *given, double time) {
    return given->tabled == NB_GIVEN_LEVEL ? table_at(given, time) : given->level;
}

/* Of the ramp's smooth step, which opening_speed in the kernels applies. */
static double ramp_integral(double ramp, double time) {
    if (time >= ramp) return time - ramp / 2;
    double risen = time / ramp;
    return time * risen * risen * (1 - risen / 2);
}

double nb_prescribed_integral(const NbPrescribed *given, double from, double to) {
    if (!(to > from)) return 0;
    double mean = given->rate;
    if (has_tabled_rate(given))
        mean = given->sense * nb_track_integral(&given->record.track, (size_t)given->tabled, from, to) /
               (to - from);
    return mean * (ramp_integral(given->ramp, to) - ramp_integral(given->ramp, from));
}

static void find_ranges(NbPrescribed *given) {
    const NbTrack *track = &given->record.track;
    double level = given->lowest_level = given->highest_level = nb_prescribed_level(given, 0);
    double time = 0, moved = 0, weighted = 0;
    given->least_rate = given->most_rate = nb_prescribed_rate(given, 0);
    for (size_t k = 0; k < track->count; k++) {
        double value = nb_track_row(track, k)[given->tabled];
        if (track->times[k] <= 0) continue;
        if (has_tabled_rate(given)) {
            given->least_rate = fmin(given->least_rate, given->sense * value);
            given->most_rate = fmax(given->most_rate, given->sense * value);
            continue;
        }
        given->lowest_level = fmin(given->lowest_level, value);
        given->highest_level = fmax(given->highest_level, value);
        moved += fabs(value - level);
        weighted += fabs(value - level) * pow((value - level) / (track->times[k] - time), 2);
        level = value;
        time = track->times[k];
    }
    given->usual_rise = moved > 0 ? sqrt(weighted / moved) : 0;
}

static const char *find_conflict(const NbPrescribed *given, const NbOpeningKeys *keys) {
    bool has_velocity = keys->velocity.components > 0, has_discharge = !isnan(keys->discharge);
    if (keys->columns.items && !keys->table) return "columns needs a table; remove it";
    if (has_velocity && has_discharge) return "velocity and discharge cannot both hold; keep one";
    if (has_velocity && has_tabled_rate(given))
        return "velocity cannot hold, since the table gives the flow; remove it, or make it the direction";
    if (has_discharge && has_tabled_rate(given))
        return "discharge cannot hold, since the table gives the flow; remove it";
    if (!isnan(keys->level) && given->tabled == NB_GIVEN_LEVEL)
        return "level cannot hold, since the table gives it; remove it";
    return NULL;
}

NbStatus nb_prescribed_read(NbPrescribed *given, const NbOpeningKeys *keys, bool is_inlet, NbScene *scene,
                            NbError *error) {
    *given = (NbPrescribed){
        .tabled = NB_GIVEN_NOTHING, .sense = is_inlet ? 1 : -1, .level = keys->level, .ramp = keys->ramp};
    if (keys->table) NB_TRY(read_table(given, keys, scene, error));
    const char *conflict = find_conflict(given, keys);
    if (conflict) return nb_fail(error, NB_BAD_INPUT, "%s", conflict);
    given->rate_kind = has_tabled_rate(given)      ? given->tabled
                       : !isnan(keys->discharge)   ? NB_GIVEN_DISCHARGE
                       : keys->velocity.components ? NB_GIVEN_VELOCITY
                                                   : NB_GIVEN_NOTHING;
    given->rate = given->sense * (isnan(keys->discharge) ? nb_length(keys->velocity.at) : keys->discharge);
    find_ranges(given);
    return NB_OK;
}
