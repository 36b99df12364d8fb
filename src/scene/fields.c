#include "scene/fields.h"

#include "io/snapshots/snapshot.h"

#include <string.h>

/* A field is read as the scalar of a copy of the group's points. */
static NbStatus take_from_snapshot(NbScene *scene, const NbGroup *group, const NbField *field, size_t first,
                                   size_t count, NbError *error) {
    NbSnapshotQuery query = {scene->space.dimensions, group->species, field->name, 0, 1};
    NbPoints points = {0};
    NbStatus status = nb_snapshot_read(group->file, &query, &points, error);
    for (size_t k = 0; status == NB_OK && k < points.count && k < count; k++) {
        if (!isnan(points.items[k].scalar))
            nb_scene_state(scene, NB_MOBILE, first + k)[field->word] = points.items[k].scalar;
    }
    nb_points_free(&points);
    return status;
}

static NbStatus make_room(NbScene *scene, int set, NbError *error) {
    scene->state[set] = nb_arena_allocate(&scene->arena, scene->points[set].count,
                                          scene->fields.words[NB_STATE] * sizeof(float));
    return scene->state[set] ? NB_OK : nb_fail_memory(error);
}

static void start_from(NbScene *scene, size_t first) {
    const NbPoints *points = &scene->points[NB_MOBILE];
    for (size_t k = first; k < points->count; k++)
        nb_fields_start(&scene->fields, (size_t)points->items[k].species,
                        nb_scene_state(scene, NB_MOBILE, k));
}

NbStatus nb_state_fields_fill(NbScene *scene, NbError *error) {
    const NbFields *fields = &scene->fields;
    if (fields->words[NB_STATE] == 0) return NB_OK;
    for (int set = 0; set < NB_SET_COUNT; set++) NB_TRY(make_room(scene, set, error));
    start_from(scene, 0);
    const NbPoints *points = &scene->points[NB_MOBILE];
    for (size_t index = 0, end = 0; index < scene->groups.count; index++) {
        size_t first = end;
        while (end < points->count && (size_t)points->items[end].species == index) end++;
        if (!nb_group_is_snapshot(nb_scene_group(scene, index))) continue;
        for (const NbField *field = fields->rows; field < fields->rows + fields->count; field++) {
            if (field->role == NB_STATE && !field->is_hidden && field->width == 1)
                NB_TRY(take_from_snapshot(scene, nb_scene_group(scene, index), field, first, end - first,
                                          error));
        }
    }
    return NB_OK;
}

NbStatus nb_state_fields_extend(NbScene *scene, NbError *error) {
    const float *earlier = scene->state[NB_MOBILE];
    if (!earlier || scene->held == 0) return NB_OK;
    size_t first = scene->points[NB_MOBILE].count - scene->held;
    NB_TRY(make_room(scene, NB_MOBILE, error));
    memcpy(scene->state[NB_MOBILE], earlier, first * scene->fields.words[NB_STATE] * sizeof *earlier);
    start_from(scene, first);
    return NB_OK;
}
