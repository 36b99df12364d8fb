#include "scene/origins.h"

#include "base/limits.h"
#include "base/random.h"
#include "scene/group_keys.h"
#include "scene/module.h"

#include <string.h>

const NbSnapshotContext *nb_origin_of(const NbScene *scene, const NbGroup *group) {
    const NbOrigin *origin = scene->origins;
    while (origin && strcmp(origin->path, group->file) != 0) origin = origin->next;
    return origin ? &origin->context : NULL;
}

size_t nb_origin_rows(const NbScene *scene, const NbGroup *group) {
    const NbSnapshotContext *context = nb_origin_of(scene, group);
    return context && nb_group_species(group) < context->group_count
               ? context->group_rows[nb_group_species(group)]
               : 0;
}

NbSnapshotQuery nb_origin_query(const NbScene *scene, const NbGroup *group) {
    NbSlice own = nb_slice_of(scene->ranks, nb_origin_rows(scene, group));
    return (NbSnapshotQuery){scene->space.dimensions, group->species, .scalar_factor = 1, own.first,
                             own.count};
}

static NbStatus add_origin(NbScene *scene, const char *path, NbError *error) {
    NbOrigin *origin = nb_arena_allocate(&scene->arena, 1, sizeof *origin);
    if (!origin) return nb_fail_memory(error);
    *origin = (NbOrigin){path, .next = scene->origins};
    NB_TRY(nb_snapshot_read_context(path, &origin->context, &scene->arena, error));
    scene->origins = origin;

    /* Or else each of a chain of runs would draw the same numbers. */
    NbRandom mixed = nb_random_stream(scene->seed, (uint64_t)origin->context.random_key, NB_RANDOM_ORIGIN);
    scene->seed = nb_random_stream(mixed.state, (uint64_t)origin->context.step, NB_RANDOM_ORIGIN).state;
    return NB_OK;
}

/* The last group becomes one for each species, so that no other group's index changes. */
static NbStatus keep_species(NbScene *scene, size_t index, const NbSnapshotContext *context, NbError *error) {
    const NbGroup *given = (const NbGroup *)scene->groups.items + index;
    size_t count = index + context->group_count;
    const char *obstacle = given->name                       ? "this group has one name"
                           : index + 1 < scene->groups.count ? "more groups follow this one"
                           : count > NB_MAX_LISTED_OBJECTS   ? "that would be too many groups"
                                                             : NULL;
    if (obstacle) {
        return nb_fail(error, NB_BAD_INPUT,
                       "'%s' has %zu species, and %s. List a group for each, with this file and "
                       "\"species\" from 0 to %zu",
                       given->file, context->group_count, obstacle, context->group_count - 1);
    }
    NbGroup *groups = nb_arena_allocate(&scene->arena, count, sizeof *groups);
    if (!groups) return nb_fail_memory(error);
    memcpy(groups, scene->groups.items, index * sizeof *groups);
    for (size_t k = 0; k < context->group_count; k++) {
        groups[index + k] = *given;
        groups[index + k].species = (int64_t)k;
        groups[index + k].name = *context->group_names[k] ? context->group_names[k] : NULL;
    }
    scene->groups = (NbList){groups, count};
    nb_text_add(&scene->notes,
                "particles.%zu: the %zu species of its snapshot are kept, as groups %zu to %zu\n", index,
                context->group_count, index, count - 1);
    return NB_OK;
}

NbStatus nb_inherit_key(NbScene *scene, size_t index, const char *name, double value, NbError *error) {
    NbGroup *group = (NbGroup *)scene->groups.items + index;
    const NbKey *key = NULL;
    double *own = nb_key_find_number(&nb_group_table, group, name, &key);
    if (isnan(value) || !isnan(*own)) return NB_OK;
    if (!nb_key_allows(key, value))
        return nb_fail(error, NB_BAD_INPUT, "/groups/%s in '%s' is damaged", name, group->file);
    *own = value;
    scene->inherits_keys = true;
    nb_text_add(&scene->notes, "%s keeps its %s of %g from the snapshot\n",
                nb_item_label("particles", index, group->name).text, name, value);
    return NB_OK;
}

static NbStatus match_group(NbScene *scene, size_t index, const NbSnapshotContext *context, NbError *error) {
    const NbGroup *group = (const NbGroup *)scene->groups.items + index;
    size_t species = nb_group_species(group);
    if (species >= context->group_count)
        return nb_fail(error, NB_BAD_INPUT, "'%s' has no particle of species %zu", group->file, species);
    double spacing = scene->scale.spacing;
    if (spacing > 0 && context->spacing > 0 && fabs(context->spacing - spacing) > 1e-9 * spacing) {
        return nb_fail(
            error, NB_BAD_INPUT,
            "'%s' has the spacing %.15g, and model.spacing is %.15g, so its particles would have the "
            "wrong mass; make them the same",
            group->file, context->spacing, spacing);
    }
    for (size_t k = 0; k < scene->module_count; k++) {
        if (scene->modules[k]->inherit)
            NB_TRY(scene->modules[k]->inherit(scene, index, &context->group_traits[species], error));
    }
    return NB_OK;
}

static NbStatus take_group(NbScene *scene, size_t index, NbError *error) {
    const NbGroup *group = (const NbGroup *)scene->groups.items + index;
    if (!nb_origin_of(scene, group)) NB_TRY(add_origin(scene, group->file, error));
    const NbSnapshotContext *context = nb_origin_of(scene, group);
    if (group->species == NB_UNSET && context->group_count > 1)
        NB_TRY(keep_species(scene, index, context, error));
    return match_group(scene, index, context, error);
}

static void compare_domains(NbScene *scene, const NbOrigin *origin) {
    const NbSnapshotDomain *earlier = &origin->context.domain;
    const NbSpace *space = &scene->space;
    for (int axis = 0; axis < space->dimensions && earlier->has_domain; axis++) {
        double side = earlier->max[axis] - earlier->min[axis];
        bool periodic = nb_space_periodic(space, axis);
        if (!earlier->periodic[axis] || (periodic && fabs(nb_space_side(space, axis) - side) <= 1e-9 * side))
            continue;
        nb_text_add(&scene->warnings, "'%s' has a period of %.15g along %c, and the domain %s\n",
                    origin->path, side, nb_axis_name(axis), periodic ? "has another" : "has none");
    }
}

void nb_origins_plan(NbScene *scene, NbProblems *problems) {
    scene->given_seed = scene->seed;
    for (size_t k = 0; k < scene->groups.count && !problems->full; k++) {
        if (!nb_group_is_snapshot((const NbGroup *)scene->groups.items + k)) continue;
        NbError error;
        NbStatus status = take_group(scene, k, &error);
        if (status != NB_OK) nb_error_prefix(&error, "particles.%zu.file", k);
        nb_problems_note(problems, status, &error);
    }
    for (const NbOrigin *origin = scene->origins; origin; origin = origin->next)
        compare_domains(scene, origin);
}

bool nb_snapshots_wrap(NbList groups, const NbBox *domain, int axis) {
    const NbGroup *group = groups.items, *end = group + groups.count;
    while (group < end && !nb_group_is_snapshot(group)) group++;
    NbSnapshotDomain earlier = {0};
    return group < end && nb_snapshot_read_domain(group->file, &earlier, &(NbError){0}) == NB_OK &&
           earlier.periodic[axis] && earlier.min[axis] == domain->min[axis] &&
           earlier.max[axis] == domain->max[axis];
}
