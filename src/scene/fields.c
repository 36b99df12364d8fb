#include "scene/fields.h"

#include "base/parallel.h"
#include "scene/origins.h"

#include <string.h>

/* A field is read as the scalar of a copy of the group's points. */
static NbStatus take_from_snapshot(NbScene *scene, const NbGroup *group, const NbField *field, size_t first,
                                   size_t count, NbError *error) {
    NbSnapshotQuery query = nb_origin_query(scene, group);
    query.scalar_name = field->name;
    NbPoints points = {0};
    NbStatus status = nb_snapshot_read(group->file, &query, &points, error);
    for (size_t k = 0; status == NB_OK && k < points.count && k < count; k++) {
        if (!isnan(points.items[k].scalar))
            scene->state[(first + k) * scene->fields.words[NB_STATE] + field->word] = points.items[k].scalar;
    }
    nb_points_free(&points);
    return status;
}

/* Gives each mobile point a state of its own, and keeps that of the first few. */
static NbStatus spread_state(NbScene *scene, size_t kept, NbError *error) {
    const NbPoints *points = &scene->points[NB_MOBILE];
    size_t words = scene->fields.words[NB_STATE];
    float *state = nb_arena_allocate(&scene->arena, points->count, words * sizeof *state);
    if (!state) return nb_fail_memory(error);
    if (kept > 0) memcpy(state, scene->state, kept * words * sizeof *state);
    for (size_t k = kept; k < points->count; k++)
        memcpy(state + k * words, nb_species_state(scene, NB_MOBILE, (size_t)points->items[k].species),
               words * sizeof *state);
    scene->state = state;
    return NB_OK;
}

static NbStatus take_group(NbScene *scene, size_t index, NbError *error) {
    const NbFields *fields = &scene->fields;
    const NbPoints *points = &scene->points[NB_MOBILE];
    size_t first = index > 0 ? nb_species_end(points, index - 1) : 0, end = nb_species_end(points, index);
    for (const NbField *field = fields->rows; field < fields->rows + fields->count; field++) {
        if (field->role != NB_STATE || field->is_hidden || field->width != 1) continue;
        if (!scene->state) NB_TRY(spread_state(scene, 0, error));
        NB_TRY(take_from_snapshot(scene, nb_scene_group(scene, index), field, first, end - first, error));
    }
    return NB_OK;
}

NbStatus nb_state_fields_fill(NbScene *scene, NbError *error) {
    size_t bytes = scene->fields.words[NB_STATE] * sizeof(float);
    if (bytes == 0) return NB_OK;
    /* One more, for the water of an inlet in a scenario with no groups. */
    size_t species = scene->groups.count + 1;
    scene->species_state[NB_SOLID] = nb_arena_allocate(&scene->arena, scene->solid_count, bytes);
    scene->species_state[NB_MOBILE] = nb_arena_allocate(&scene->arena, species, bytes);
    if (!scene->species_state[NB_SOLID] || !scene->species_state[NB_MOBILE]) return nb_fail_memory(error);
    for (size_t k = 0; k < species; k++)
        nb_fields_start(&scene->fields, k, nb_species_state(scene, NB_MOBILE, k));
    for (size_t k = 0; k < scene->groups.count; k++) {
        if (nb_group_is_snapshot(nb_scene_group(scene, k))) NB_TRY(take_group(scene, k, error));
    }
    return NB_OK;
}

NbStatus nb_state_fields_extend(NbScene *scene, NbError *error) {
    if (!scene->state || scene->held == 0) return NB_OK;
    return spread_state(scene, scene->points[NB_MOBILE].count - scene->held, error);
}

static void draw_some(void *context, size_t first, size_t end) {
    const NbScene *scene = context;
    for (size_t k = first; k < end; k++)
        nb_fields_draw(&scene->fields, (size_t)scene->points[NB_MOBILE].items[k].species, scene->seed,
                       scene->ids[NB_MOBILE] ? scene->ids[NB_MOBILE][k] : k,
                       scene->state + k * scene->fields.words[NB_STATE]);
}

NbStatus nb_state_fields_draw(NbScene *scene, NbError *error) {
    bool draws = false;
    for (size_t k = 0; k < scene->fields.count; k++) draws |= scene->fields.rows[k].draw != NULL;
    if (!draws) return NB_OK;
    if (!scene->state) NB_TRY(spread_state(scene, 0, error));
    nb_parallel_for(scene->points[NB_MOBILE].count, NB_POINTS_WORTH_A_THREAD, draw_some, scene);
    return NB_OK;
}

static NbStatus widen_rows(NbScene *scene, float **rows, size_t count, size_t old_words, NbError *error) {
    size_t words = scene->fields.words[NB_STATE];
    float *wider = nb_arena_allocate(&scene->arena, count, words * sizeof *wider);
    if (!wider) return nb_fail_memory(error);
    for (size_t k = 0; *rows && k < count; k++)
        memcpy(wider + k * words, *rows + k * old_words, old_words * sizeof *wider);
    *rows = wider;
    return NB_OK;
}

NbStatus nb_state_fields_append(NbScene *scene, const NbField *fields, size_t count, NbError *error) {
    size_t words = scene->fields.words[NB_STATE];
    for (size_t k = 0; k < count; k++) NB_TRY(nb_fields_add(&scene->fields, fields[k], error));
    NB_TRY(widen_rows(scene, &scene->species_state[NB_SOLID], scene->solid_count, words, error));
    NB_TRY(widen_rows(scene, &scene->species_state[NB_MOBILE], scene->groups.count + 1, words, error));
    return scene->state ? widen_rows(scene, &scene->state, scene->points[NB_MOBILE].count, words, error)
                        : NB_OK;
}
