/* A mooring line: point masses, joined by segments that only pull. docs/mooring_lines.md has the method. */
#pragma once

#include "solids/solid.h"

enum { NB_MAX_LINES = 256, NB_USUAL_SEGMENTS = 40, NB_MAX_SEGMENTS = 1000, NB_BED_FACES = 3 };

/* In m/s^2. It gives a line its scales of time and force, whatever the scene's own gravity. */
#define NB_LINE_GRAVITY 9.81

typedef struct {
    const char *name, *solid, *to_solid;
    NbVector at, to;
    double length, mass_per_length, diameter, axial_stiffness, axial_damping;
    double drag, axial_drag, added_mass, friction;
    int64_t segments;
} NbLineKeys;

/* The water at a node. */
typedef struct {
    double depth; /* negative above the surface */
    double density, velocity[3], acceleration[3];
    double is_sampled; /* or else it is inferred from the next nodes */
} NbNodeWater;

/* A plane that stands for the bed near a node, where normal . position = offset. */
typedef struct {
    double normal[3], offset, velocity[3];
} NbBedFace;

static inline double nb_face_gap(const NbBedFace *face, const double position[3]) {
    return nb_dot(face->normal, position) - face->offset;
}

/* All doubles, so that it is saved as a row. */
typedef struct {
    double position[3]; /* from the line's origin, since a stiff line needs all the digits */
    double velocity[3];
    double last_move[3], last_gain[3]; /* of its position and its velocity, in the last step */
    double length, tension;            /* of the segment to the next node; the first is at rest */
    NbNodeWater water;
    NbBedFace faces[NB_BED_FACES];
    double face_count;
    double last_eye[3], has_looked; /* where it last saw the bed from, outside it */
    double leeway;                  /* how far it may go before the bed is looked for again */
    double bearing;                 /* the force with which the bed holds it up */
} NbLineNode;

/* A free solid holds its end by a stiff link, so that the solid never feels more than its own step can
 * follow. Any other end has no stiffness here, and is held exactly. */
typedef struct {
    size_t solid;    /* or NB_NO_SOLID */
    double point[3]; /* as the solid was drawn */
    double stiffness, damping;
    double preload[3]; /* the link's force on the solid while the node is at the point */
} NbLineEnd;

/* All doubles, likewise. */
typedef struct {
    double force[3]; /* on the solid, now */
    double pull[3];  /* the same, for the solid's next kick */
    double place[3]; /* of its point, from the line's origin */
} NbLineEndState;

typedef struct {
    const NbScene *scene;
    const NbLineKeys *keys;
    double origin[3], up[3]; /* the second is zero without gravity */
    double axial_stiffness;
    NbLineEnd ends[2]; /* the first is at the first node, and is tied to `solid` */
    size_t crossed[2]; /* solids that it passes through, or NB_NO_SOLID */

    size_t segments;
    NbLineNode *nodes; /* one more than the segments */
    NbLineEndState held[2];
    double last_dt; /* 0 before the first step */
} NbLine;

static inline double nb_line_segment(const NbLine *line) {
    return line->keys->length / (double)line->segments;
}

/* In air. */
static inline double nb_line_weight(const NbLineKeys *keys) {
    return keys->mass_per_length * keys->length * NB_LINE_GRAVITY;
}

/* That of a pendulum of its length, for a radian. */
static inline double nb_line_time_scale(const NbLineKeys *keys) {
    return sqrt(keys->length / NB_LINE_GRAVITY);
}

static inline double nb_line_longest_substep(const NbLineKeys *keys) {
    return 0.002 * nb_line_time_scale(keys);
}

static inline NbLineNode *nb_line_end_node(const NbLine *line, int end) {
    return &line->nodes[end ? line->segments : 0];
}

/* In the domain's coordinates. */
static inline void nb_line_node_place(const NbLine *line, size_t index, double place[3]) {
    nb_add_scaled(line->origin, 1, line->nodes[index].position, place);
}

/* Gives the radius of a ball round the nodes from `first` to before `end`, and its center in the domain. */
static inline double nb_line_enclose(const NbLine *line, size_t first, size_t end, double center[3]) {
    NbBox box = NB_EMPTY_BOX;
    for (size_t k = first; k < end; k++) nb_box_include(&box, line->nodes[k].position);
    nb_box_center(&box, center);
    nb_add_scaled(line->origin, 1, center, center);
    return nb_box_diagonal(&box) / 2;
}

/* The lines of a scene as they start, or those of a run. */
typedef struct {
    NbLine *items;
    size_t count;
} NbLines;

extern const NbModule nb_lines_module;

static inline NbLines *nb_lines_of(const NbScene *scene) {
    return nb_scene_part(scene, &nb_lines_module);
}

static inline NbShortText nb_line_label(const NbLine *line) {
    size_t index = (size_t)(line->keys - (const NbLineKeys *)line->scene->lines.items);
    return nb_item_label("lines", index, line->keys->name);
}
