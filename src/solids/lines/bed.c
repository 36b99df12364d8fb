#include "solids/lines/bed.h"

#include "geometry/normals.h"

#include <string.h>

/* Over the length of a segment, or the spacing if that is less. */
#define SINKAGE 0.002

/* In sinkages: how far a face may be from the bed that it stands for; how far a node slides on trust; and
 * from how far off its faces it looks. */
#define FACE_TOLERANCE 0.05
#define LEAST_LEEWAY 0.5
#define STANDOFF 1.0

/* Two faces whose normals have a larger product are the same. */
#define SAME_NORMAL 0.9999

double nb_bed_sinkage(const NbLine *line) {
    return SINKAGE * fmin(nb_line_segment(line), line->scene->scale.spacing);
}

double nb_bed_reach(const NbLine *line) {
    return fmax(nb_line_segment(line), line->keys->length / NB_USUAL_SEGMENTS);
}

static bool is_bed(const NbLine *line, size_t solid) {
    const NbSolid *own = &line->scene->solids[solid];
    return !own->motion.is_free && !own->elastic && solid != line->crossed[0] && solid != line->crossed[1];
}

static double moment_of(const NbLine *line) {
    return nb_line_longest_substep(line->keys) / 20;
}

NbBed nb_bed_at(const NbLine *line, const NbBodies *bodies, double time, NbMovingBed *room) {
    NbBed bed = {line, room};
    double center[3], radius = NAN;
    for (size_t k = 0; k < line->scene->solid_count; k++) {
        const NbSolid *solid = &line->scene->solids[k];
        if (!is_bed(line, k) || !nb_motion_displaces(&solid->motion)) continue;
        if (isnan(radius)) radius = nb_line_enclose(line, 0, line->segments + 1, center);
        NbTransform now = nb_bodies_pose(bodies, k, time);
        if (nb_solid_posed_distance(solid, &now, center) > radius + 2 * nb_bed_reach(line)) continue;
        room[bed.moving_count++] = (NbMovingBed){k, now, nb_bodies_pose(bodies, k, time + moment_of(line))};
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

/* Points here count from the line's origin. */
static NbNearestItem nearest_to(const NbBed *bed, const double point[3]) {
    double place[3];
    nb_add_scaled(bed->line->origin, 1, point, place);
    return nb_bed_nearest(bed, place, 2 * nb_bed_reach(bed->line));
}

/* Whether the bed is still there, where the point would meet the face. */
static bool is_backed(const NbBed *bed, const NbBedFace *face, const double point[3]) {
    double foot[3];
    nb_add_scaled(point, -nb_face_gap(face, point), face->normal, foot);
    return nearest_to(bed, foot).distance < FACE_TOLERANCE * nb_bed_sinkage(bed->line);
}

/* The nearest face comes first. Earlier ones stay while they are backed, which holds a node in a corner. */
static void renew_faces(const NbBed *bed, NbLineNode *node, const double eye[3], NbNearestItem nearest) {
    NbBedFace faces[NB_BED_FACES] = {0};
    double place[3];
    nb_add_scaled(bed->line->origin, 1, eye, place);
    nb_bed_normal(bed, place, faces->normal);
    faces->offset = nb_dot(faces->normal, eye) - nearest.distance;
    find_velocity(bed, nearest.item, place, faces->velocity);
    size_t count = nb_length(faces->normal) > 0;
    for (size_t k = 0; k < (size_t)node->face_count && count < NB_BED_FACES; k++) {
        const NbBedFace *old = &node->faces[k];
        if (nb_dot(old->normal, faces->normal) < SAME_NORMAL && is_backed(bed, old, eye))
            faces[count++] = *old;
    }
    memcpy(node->faces, faces, sizeof faces);
    node->face_count = (double)count;
}

/* A node looks from just clear of its faces. From where it has sunk to, it would find the seam between a
 * floor and a block that stands on it, and slip in. */
static void find_eye(const NbLineNode *node, double standoff, double eye[3]) {
    enum { SWEEPS = 3 };
    size_t count = (size_t)node->face_count;
    memcpy(eye, node->position, sizeof node->position);
    for (size_t k = 0; k < (count > 1 ? SWEEPS * count : count); k++) {
        const NbBedFace *face = &node->faces[k % count];
        nb_add_scaled(eye, fmax(standoff - nb_face_gap(face, eye), 0), face->normal, eye);
    }
}

/* Takes a point in the bed back to where it went in, on its way from one outside. */
static void back_out(const NbBed *bed, const double from[3], double point[3]) {
    double way[3], outside = 0, inside = 1;
    nb_subtract(point, from, way);
    while ((inside - outside) * nb_length(way) > FACE_TOLERANCE * nb_bed_sinkage(bed->line)) {
        double middle = (inside + outside) / 2;
        nb_add_scaled(from, middle, way, point);
        *(nearest_to(bed, point).distance < 0 ? &inside : &outside) = middle;
    }
    nb_add_scaled(from, outside, way, point);
}

/* Gives whether the node's eye was clear of the bed. */
static bool look(const NbBed *bed, NbLineNode *node) {
    double sinkage = nb_bed_sinkage(bed->line), eye[3], known = INFINITY;
    find_eye(node, STANDOFF * sinkage, eye);
    NbNearestItem nearest = nearest_to(bed, eye);
    bool is_clear = nearest.distance > 0;
    node->leeway = bed->moving_count > 0 ? 0 : fmax(nearest.distance / 2, LEAST_LEEWAY * sinkage);
    if (is_clear) {
        memcpy(node->last_eye, eye, sizeof eye);
        node->has_looked = true;
    } else if (node->has_looked != 0 && nearest_to(bed, node->last_eye).distance > 0) {
        back_out(bed, node->last_eye, eye);
        nearest = nearest_to(bed, eye);
    }
    for (size_t k = 0; k < (size_t)node->face_count; k++)
        known = fmin(known, nb_face_gap(&node->faces[k], eye));
    if (nearest.distance >= 2 * nb_bed_reach(bed->line))
        node->face_count = 0;
    else if (fabs(nearest.distance - known) > FACE_TOLERANCE * sinkage)
        renew_faces(bed, node, eye, nearest);
    return is_clear;
}

void nb_bed_follow(const NbBed *bed, NbLine *line) {
    for (NbLineNode *node = line->nodes + 1; node < line->nodes + line->segments; node++) {
        if (node->leeway > 0 && bed->moving_count == 0) continue;
        for (int tries = 0; tries < NB_BED_FACES && !look(bed, node);) tries++;
    }
}
