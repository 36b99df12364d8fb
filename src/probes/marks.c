#include "probes/marks.h"

#include <stdio.h>
#include <string.h>

/* No name of a user's starts like this. A mark takes two records, as displacement.cl lays them out. */
#define PREFIX "_mark_"
enum { RECORDS = 2, MOST_MARKS = 12 };

static size_t count_marks(const NbFields *fields) {
    size_t records = 0;
    for (size_t k = 0; k < fields->count; k++)
        records += strncmp(fields->rows[k].name, PREFIX, strlen(PREFIX)) == 0;
    return records / RECORDS;
}

static NbStatus add_record(NbScene *scene, size_t number, NbError *error) {
    NbShortText text;
    snprintf(text.text, sizeof text.text, PREFIX "%zu", number);
    const char *name = nb_arena_copy(&scene->arena, text.text);
    if (!name) return nb_fail_memory(error);
    return nb_fields_add(&scene->fields,
                         (NbField){name, NB_STATE, NB_F32, NB_RECORD_WIDTH, .is_hidden = true}, error);
}

NbStatus nb_marks_add(NbScene *scene, NbMarkedProbe *probe, const char *path, NbError *error) {
    NbFields *fields = &scene->fields;
    size_t marks = count_marks(fields);
    if (marks == MOST_MARKS || fields->count + RECORDS > NB_MAX_FIELDS ||
        fields->words[NB_STATE] + (size_t)RECORDS * NB_RECORD_WIDTH > NB_MAX_FIELD_WORDS)
        return nb_fail(
            error, NB_BAD_INPUT,
            "%s is one too many: this run has room for %zu probes that are a true_speed, or an msd "
            "with from; remove it",
            path, marks);
    for (size_t k = 0; k < RECORDS; k++) NB_TRY(add_record(scene, RECORDS * marks + k, error));
    fields->keeps_travel = probe->has_mark = true;
    probe->word = fields->rows[fields->count - RECORDS].word;
    return NB_OK;
}

/* ---- The instrument ---- */

typedef struct {
    double time, row; /* when it was set, and the next row then; NaN until then */
} Mark;

typedef struct {
    size_t members, count;
    Mark *marks; /* for each probe, a row of members; NULL if no probe has one */
} Marks;

static const NbMarkedProbe *marked_probe(const NbProber *prober, size_t probe, size_t member) {
    const NbProbe *keys = nb_probe_at(prober->runs[member].probes, probe);
    const NbMarkedProbe *marked = (const NbMarkedProbe *)keys;
    return keys->kind->instrument == &nb_marks && marked->has_mark ? marked : NULL;
}

static NbStatus create(void *self, NbProber *prober, NbError *error) {
    Marks *all = self;
    size_t probes = prober->runs[0].probes.count;
    bool has_any = false;
    for (size_t k = 0; k < probes; k++) has_any |= marked_probe(prober, k, 0) != NULL;
    if (!has_any) return NB_OK;
    all->members = prober->stepper->member_count;
    all->count = probes * all->members;
    all->marks = nb_arena_allocate(&prober->arena, all->count, sizeof *all->marks);
    if (!all->marks) return nb_fail_memory(error);
    for (size_t k = 0; k < all->count; k++) all->marks[k] = (Mark){NAN, NAN};
    return NB_OK;
}

static void visit(void *self, NbState *state) {
    Marks *all = self;
    NbArray shape = {"marks", NB_F64, all->count, sizeof(Mark) / sizeof(double)};
    if (all->marks) nb_state_values(state, "probes", &shape, all->marks);
}

static bool remembers(const void *keys) {
    return ((const NbMarkedProbe *)keys)->has_mark;
}

const NbInstrument nb_marks = {sizeof(Marks), create, .state = visit, .remembers = remembers};

double nb_mark_time(const void *instrument, size_t probe, size_t member) {
    const Marks *all = instrument;
    return all->marks[probe * all->members + member].time;
}

/* ---- Setting them ---- */

bool nb_time_has_come(const NbScene *scene, double time, double now) {
    return now + fmax(1e-6 * scene->fixed_step, 1e-12 * now) >= time;
}

static Mark *mark_of(const NbProber *prober, size_t probe, size_t member) {
    const Marks *all = prober->slots[probe].instrument;
    return &all->marks[probe * all->members + member];
}

/* A lag that is shorter than a step takes the last one before the row. */
static bool is_due(const NbProber *prober, size_t probe, size_t member, NbComingStep step) {
    const NbMarkedProbe *keys = marked_probe(prober, probe, member);
    if (!keys) return false;
    const NbScene *scene = prober->runs[member].scene;
    const Mark *mark = mark_of(prober, probe, member);
    if (!isnan(keys->from)) return isnan(mark->time) && nb_time_has_come(scene, keys->from, step.time);
    double lag = isnan(keys->lag) ? INFINITY : fmax(keys->lag, step.dt);
    return mark->row != step.next_row && nb_time_has_come(scene, step.next_row, step.time + lag);
}

static bool is_due_for_any(const NbProber *prober, size_t probe, NbComingStep step) {
    if (prober->slots[probe].kind->instrument != &nb_marks) return false;
    for (size_t m = 0; m < prober->stepper->member_count; m++) {
        if (is_due(prober, probe, m, step)) return true;
    }
    return false;
}

bool nb_marks_are_due(const NbProber *prober, NbComingStep step) {
    for (size_t k = 0; k < prober->runs[0].probes.count; k++) {
        if (is_due_for_any(prober, k, step)) return true;
    }
    return false;
}

static NbStatus set_mark(NbProber *prober, size_t probe, NbComingStep step, NbError *error) {
    nb_prober_aim(prober, probe);
    for (size_t m = 0; m < prober->stepper->member_count; m++) {
        NbDeviceProbe *row = &prober->rows[m];
        if (is_due(prober, probe, m, step)) {
            row->integer = (uint32_t)marked_probe(prober, probe, m)->word;
            *mark_of(prober, probe, m) = (Mark){step.time, step.next_row};
        } else {
            row->among.count = 0;
        }
    }
    return nb_prober_launch(prober, probe, "set_mark", 1, error);
}

NbStatus nb_marks_set(NbProber *prober, NbComingStep step, NbError *error) {
    for (size_t k = 0; k < prober->runs[0].probes.count; k++) {
        if (is_due_for_any(prober, k, step)) NB_TRY(set_mark(prober, k, step, error));
    }
    return NB_OK;
}
