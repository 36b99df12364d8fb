/* Inlets and outlets: their keys, and the faces and buffers that those describe. */
#pragma once

#include "models/sph/openings/abi.h"
#include "models/sph/openings/prescribed.h"
#include "models/sph/water.h"

/* The columns of an upright face that lie above one another. All those of any other face are one line. */
typedef struct {
    double foot, top; /* of what is open; the same if nothing is */
    size_t root;      /* its lowest open column */
} NbFaceLine;

/* A buffer is a lattice of columns along the face's normal. */
typedef struct {
    const char *name;
    const NbOpeningKeys *keys;
    NbPrescribed given;
    NbBox face;      /* that of a flow ends at a constant level */
    int axis;        /* of its normal */
    double inward;   /* 1 or -1 */
    int64_t rows[3]; /* of its buffer */
    double pitch[3];
    NbBox lattice;          /* the part of the face that the columns cover */
    bool is_upright;        /* gravity points down its face */
    bool follows_stage;     /* its flow goes through as much of the face as the water before it covers */
    bool has_surface;       /* a constant level cuts its face */
    bool brings_water;      /* at some time */
    NbPoint sample;         /* the kind of particle that it brings */
    NbDeviceOpening device; /* at the start */

    /* Once the solids are known. */
    bool *is_open; /* for each column */
    NbFaceLine *lines;
    bool starts_gently;   /* its speed matters more than its first layer's volume */
    double head_start;    /* by which its first particles stand forward */
    double area;          /* that is open */
    double carrying_area; /* at the start: its flow over the speed at its profile's peak */
    double top_speed;     /* of the mean over the face, if it is prescribed */
    double mean_share;    /* of its profile's peak */
} NbOpening;

typedef struct {
    NbOpening *items;
    size_t count;
    size_t line_count; /* of all */
    bool are_closed;   /* they all set flows, in a vessel that is full and sealed */
} NbOpenings;

extern const NbTable *const nb_opening_tables[];
extern const NbModule nb_openings_module;

static inline NbOpenings *nb_openings_of(const NbScene *scene) {
    return nb_scene_part(scene, &nb_openings_module);
}

void nb_openings_plan(NbScene *scene, NbProblems *problems);

NbShortText nb_opening_label(const NbScene *scene, const NbOpening *opening);

/* Whether a point is behind the face, and within a margin of the buffer's sides and back. */
bool nb_opening_encloses(const NbScene *scene, const NbOpening *opening, const double point[3],
                         double margin);

/* The opening whose buffer has room at this point, or NULL. */
const NbOpening *nb_opening_around(const NbScene *scene, const double point[3]);

NbBox nb_opening_buffer(const NbScene *scene, const NbOpening *opening);

/* A level as the kernels take it. */
float nb_opening_height(const NbScene *scene, const NbOpening *opening, double level);

/* Makes a parabolic profile fit a level, which may be NaN. */
void nb_opening_shape_profile(const NbScene *scene, const NbOpening *opening, double level,
                              NbDeviceOpening *device);

/* Whether air can come in by some opening. */
bool nb_openings_vent(const NbScene *scene);

/* The axis along which an upright face's lines lie side by side; in 2D that is z. */
static inline int nb_opening_across(const NbScene *scene, const NbOpening *opening) {
    return 3 - opening->axis - (scene->space.dimensions - 1);
}

/* Where a layer of its buffer starts, along its axis. */
static inline double nb_opening_layer(const NbOpening *opening, int64_t layer) {
    return opening->face.min[opening->axis] -
           opening->inward * ((double)layer + 0.5) * opening->pitch[opening->axis];
}

/* Downward, along the last axis. */
static inline double nb_opening_gravity(const NbScene *scene) {
    return -scene->scale.gravity[scene->space.dimensions - 1];
}
