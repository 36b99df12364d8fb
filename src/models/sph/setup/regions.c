#include "models/sph/setup/regions.h"

#include "models/sph/setup/flood_cells.h"

double nb_region_distance(const NbScene *scene, size_t index, const double point[3]) {
    const NbRegion *region = &scene->regions[index];
    if (nb_group_is_listed((const NbGroup *)scene->groups.items + index)) return INFINITY;
    const NbFlood *flood = &nb_water_of(scene)->floods[index];
    if (flood->wet) return (nb_flood_covers(flood, &scene->space, point) ? -1 : 1) * scene->scale.spacing;
    return nb_region_is_primitive(region) ? nb_piece_distance(&region->piece, &scene->space, point)
                                          : nb_body_distance(&region->body, point);
}

static NbBox box_of(const NbScene *scene, size_t index) {
    const NbRegion *region = &scene->regions[index];
    const NbFlood *flood = &nb_water_of(scene)->floods[index];
    if (nb_group_is_listed((const NbGroup *)scene->groups.items + index)) return NB_EMPTY_BOX;
    NbBox box = region->piece.box;
    for (int axis = 0; axis < 3 && flood->wet; axis++) {
        box.min[axis] = flood->origin[axis] + (double)flood->least[axis] * flood->pitch[axis];
        box.max[axis] = flood->origin[axis] + (double)(flood->most[axis] + 1) * flood->pitch[axis];
    }
    return nb_box_grown(box, 1e-3 * scene->scale.spacing);
}

NbStatus nb_regions_index(NbScene *scene, NbError *error) {
    NbBox *boxes = nb_arena_allocate(&scene->arena, scene->groups.count, sizeof *boxes);
    if (!boxes) return nb_fail_memory(error);
    for (size_t k = 0; k < scene->groups.count; k++) boxes[k] = box_of(scene, k);
    return nb_box_tree_build(&nb_water_of(scene)->region_tree, &scene->space, boxes, scene->groups.count,
                             &scene->arena, error);
}

typedef struct {
    const NbScene *scene;
    size_t end;
} FirstGroups;

static double distance_if_among(const void *user, size_t index, const double point[3]) {
    const FirstGroups *groups = user;
    return index < groups->end ? nb_region_distance(groups->scene, index, point) : INFINITY;
}

double nb_regions_distance(const NbScene *scene, size_t end, const double point[3]) {
    return nb_box_tree_nearest(&nb_water_of(scene)->region_tree, point, scene->scale.spacing,
                               distance_if_among, &(FirstGroups){scene, end})
        .distance;
}
