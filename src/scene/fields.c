/* The first values of the fields that a model declares. */
#include "scene/stages.h"

#include "io/snapshots/snapshot.h"

/* A field is read as the scalar of a copy of the group's points. */
static NbStatus take_from_snapshot(NbScene *scene, const NbGroup *group, size_t field, size_t first,
                                   size_t count, NbError *error) {
    const NbNamedNumbers *named = (const NbNamedNumbers *)scene->scale.fields.items + field;
    NbSnapshotQuery query = {scene->space.dimensions, group->species, named->name, 0, 1};
    NbPoints points = {0};
    NbStatus status = nb_snapshot_read(group->file, &query, &points, error);
    for (size_t k = 0; status == NB_OK && k < points.count && k < count; k++) {
        if (!isnan(points.items[k].scalar))
            scene->extra[(first + k) * scene->scale.fields.count + field] = points.items[k].scalar;
    }
    nb_points_free(&points);
    return status;
}

static NbStatus fill_field(NbScene *scene, size_t field, NbError *error) {
    const NbNamedNumbers *named = (const NbNamedNumbers *)scene->scale.fields.items + field;
    const NbNumbers *start = &named->numbers;
    if (start->is_list && start->count != scene->groups.count) {
        return nb_fail(error, NB_BAD_INPUT,
                       "model.fields.%s is a list of %zu; expected one number, or %zu: one for each group",
                       named->name, start->count, scene->groups.count);
    }
    const NbPoints *points = &scene->points[NB_MOBILE];
    for (size_t index = 0, k = 0; index < scene->groups.count; index++) {
        const NbGroup *group = (const NbGroup *)scene->groups.items + index;
        size_t first = k;
        for (; k < points->count && (size_t)points->items[k].species == index; k++)
            scene->extra[k * scene->scale.fields.count + field] =
                (float)start->values[start->is_list ? index : 0];
        if (named->name && nb_group_is_snapshot(group))
            NB_TRY(take_from_snapshot(scene, group, field, first, k - first, error));
    }
    return NB_OK;
}

NbStatus nb_fields_fill(NbScene *scene, NbError *error) {
    size_t fields = scene->scale.fields.count;
    if (fields == 0) return NB_OK;
    scene->extra =
        nb_arena_allocate(&scene->arena, scene->points[NB_MOBILE].count, fields * sizeof *scene->extra);
    if (!scene->extra) return nb_fail_memory(error);
    for (size_t field = 0; field < fields; field++) NB_TRY(fill_field(scene, field, error));
    return NB_OK;
}
