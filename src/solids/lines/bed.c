#include "solids/lines/bed.h"

#include "geometry/normals.h"

/* Over the length of a segment, or the spacing if that is less. */
#define SINKAGE 0.002

/* In sinkages: how far a face may be from the bed that it stands for, and how far a node slides on trust. */
#define FACE_TOLERANCE 0.05
#define LEAST_LEEWAY 0.5

/* Two faces whose normals have a larger product are the same. */
#define SAME_NORMAL 0.9999

double nb_bed_sinkage(const NbLine *line) {
    return SINKAGE * fmin(nb_line_segment(line), line->scene->scale.spacing);
}

double nb_bed_reach(const NbLine *line) {
    return fmax(nb_line_segment(line), line->keys->length / NB_USUAL_SEGMENTS);
}

static bool is_bed(const NbLine *line, size_t solid) {
    return !line->scene->solids[solid].motion.is_free && solid != line->crossed[0] &&
           solid != line->crossed[1];
}

static double moment_of(const NbLine *line) {
    return nb_line_longest_substep(line->keys) / 20;
}

NbBed nb_bed_at(const NbLine *line, double time, NbMovingBed *room) {
    NbBed bed = {line, room};
    double center[3], radius = NAN;
    for (size_t k = 0; k < line->scene->solid_count; k++) {
        const NbSolid *solid = &line->scene->solids[k];
        if (!is_bed(line, k) || !nb_motion_displaces(&solid->motion)) continue;
        if (isnan(radius)) radius = nb_line_enclose(line, 0, line->segments + 1, center);
        NbTransform now = nb_motion_pose(&solid->motion, time);
        if (nb_solid_posed_distance(solid, &now, center) > radius + 2 * nb_bed_reach(line)) continue;
        room[bed.moving_count++] =
            (NbMovingBed){k, now, nb_motion_pose(&solid->motion, time + moment_of(line))};
    }
    return bed;
}

static double distance_if_in_place(const void *user, size_t index, const double point[3]) {
    const NbBed *bed = user;
    const NbSolid *solid = &bed->line->scene->solids[index];
    if (!is_bed(bed->line, index) || (bed->moving && nb_motion_displaces(&solid->motion))) return INFINITY;
    return nb_solid_start_distance(solid, point);
}

NbNearestItem nb_bed_nearest(const NbBed *bed, const double point[3], double within) {
    const NbScene *scene = bed->line->scene;
    const NbSpace *space = &scene->space;
    NbNearestItem nearest = nb_box_tree_nearest(&scene->solid_tree, point, within, distance_if_in_place, bed);
    for (size_t k = 0; k < bed->moving_count; k++) {
        const NbMovingBed *moving = &bed->moving[k];
        double distance = nb_solid_posed_distance(&scene->solids[moving->solid], &moving->now, point);
        if (distance < nearest.distance) nearest = (NbNearestItem){distance, moving->solid};
    }
    for (int axis = 0; axis < space->dimensions; axis++) {
        if (space->boundary[axis] != NB_REFLECT) continue;
        double distance = fmin(point[axis] - space->box.min[axis], space->box.max[axis] - point[axis]);
        if (distance < nearest.distance) nearest = (NbNearestItem){distance, NB_NO_SOLID};
    }
    return nearest;
}

static double distance_to_bed(const void *user, const double point[3]) {
    const NbBed *bed = user;
    return nb_bed_nearest(bed, point, 4 * nb_bed_reach(bed->line)).distance;
}

void nb_bed_normal(const NbBed *bed, const double point[3], double normal[3]) {
    NbDistanceField field = {distance_to_bed, bed, bed->line->scene->space.dimensions};
    nb_central_normal(field, FACE_TOLERANCE * nb_bed_sinkage(bed->line), point, normal);
}

/* ---- Faces ---- */

static void find_velocity(const NbBed *bed, size_t solid, const double point[3], double velocity[3]) {
    for (size_t k = 0; k < bed->moving_count; k++) {
        if (bed->moving[k].solid != solid) continue;
        double later[3];
        nb_transform_undo(&bed->moving[k].now, point, later);
        nb_transform_apply(&bed->moving[k].next, later, later);
        for (int axis = 0; axis < 3; axis++)
            velocity[axis] = (later[axis] - point[axis]) / moment_of(bed->line);
    }
}

static double gap_to(const NbBedFace *face, const NbLineNode *node) {
    return nb_dot(face->normal, node->position) - face->offset;
}

/* Whether the bed is still there, where the node would meet the face. */
static bool is_backed(const NbBed *bed, const NbBedFace *face, const NbLineNode *node,
                      const double place[3]) {
    double foot[3];
    nb_add_scaled(place, -gap_to(face, node), face->normal, foot);
    return fabs(distance_to_bed(bed, foot)) < FACE_TOLERANCE * nb_bed_sinkage(bed->line);
}

/* The nearest face comes first. Earlier ones stay while they are backed, which holds a node in a corner. */
static void renew_faces(const NbBed *bed, NbLineNode *node, const double place[3], NbNearestItem nearest) {
    NbBedFace faces[NB_BED_FACES] = {0};
    nb_bed_normal(bed, place, faces->normal);
    faces->offset = nb_dot(faces->normal, node->position) - nearest.distance;
    find_velocity(bed, nearest.item, place, faces->velocity);
    size_t count = nb_length(faces->normal) > 0;
    for (size_t k = 0; k < (size_t)node->face_count && count < NB_BED_FACES; k++) {
        const NbBedFace *old = &node->faces[k];
        if (nb_dot(old->normal, faces->normal) < SAME_NORMAL && is_backed(bed, old, node, place))
            faces[count++] = *old;
    }
    for (size_t k = 0; k < NB_BED_FACES; k++) node->faces[k] = faces[k];
    node->face_count = (double)count;
}

void nb_bed_follow(const NbBed *bed, NbLine *line) {
    double sinkage = nb_bed_sinkage(line), reach = 2 * nb_bed_reach(line);
    for (size_t k = 1; k < line->segments; k++) {
        NbLineNode *node = &line->nodes[k];
        if (node->leeway > 0 && bed->moving_count == 0) continue;
        double place[3], known = INFINITY;
        nb_line_node_place(line, k, place);
        NbNearestItem nearest = nb_bed_nearest(bed, place, reach);
        for (size_t n = 0; n < (size_t)node->face_count; n++)
            known = fmin(known, gap_to(&node->faces[n], node));
        if (nearest.distance >= reach)
            node->face_count = 0;
        else if (fabs(nearest.distance - known) > FACE_TOLERANCE * sinkage)
            renew_faces(bed, node, place, nearest);
        node->leeway = bed->moving_count > 0 ? 0 : fmax(nearest.distance / 2, LEAST_LEEWAY * sinkage);
    }
}
