#include "scene/scene.h"

#include <stdio.h>

void *nb_scene_part(const NbScene *scene, const NbModule *module) {
    for (size_t k = 0; k < scene->module_count; k++) {
        if (scene->modules[k] == module) return scene->parts[k];
    }
    return NULL;
}

NbShortText nb_item_label(const char *list, size_t index, const char *name) {
    NbShortText label;
    if (name && *name) {
        snprintf(label.text, sizeof label.text, "%s.%zu (%.68s)", list, index, nb_excerpt(name).text);
    } else {
        snprintf(label.text, sizeof label.text, "%s.%zu", list, index);
    }
    return label;
}

NbStatus nb_require_in_domain(const NbSpace *space, const double point[3], const char *what, NbError *error) {
    int axis = nb_space_axis_outside(space, point);
    if (axis < 0) return NB_OK;
    if (space->boundary[axis] == NB_OPEN) {
        return nb_fail(error, NB_BAD_INPUT,
                       "%s %s is over %.3g from domain.min along %c, the limit at this radius", what,
                       nb_point(point, space->dimensions).text, nb_space_farthest(space, axis),
                       nb_axis_name(axis));
    }
    return nb_fail(error, NB_BAD_INPUT,
                   "%s %s is outside the domain, which spans %.15g to %.15g along %c; move it or enlarge the "
                   "domain",
                   what, nb_point(point, space->dimensions).text, space->box.min[axis], space->box.max[axis],
                   nb_axis_name(axis));
}

NbStatus nb_scene_make_body(NbScene *scene, const NbVariant *shape, const char *label, double spacing,
                            NbBody *body, NbError *error) {
    NbShell shell = {scene->space.dimensions, (int)ceil(scene->space.radius / spacing - 1e-9), spacing};
    return nb_body_create(
        body, shape,
        &(NbBuildContext){&scene->space, shell, label, &scene->notes, &scene->arena, scene->device}, error);
}

void nb_scene_add_extent(NbScene *scene, NbShortText label, size_t count, NbBox box) {
    int dimensions = scene->space.dimensions;
    nb_text_add(&scene->extents, "%s: %zu particles", label.text, count);
    if (box.min[0] <= box.max[0])
        nb_text_add(&scene->extents, ", from %s to %s", nb_point(box.min, dimensions).text,
                    nb_point(box.max, dimensions).text);
    nb_text_add(&scene->extents, "\n");
}
