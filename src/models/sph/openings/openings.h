/* Inlets and outlets: their keys, and the faces and buffers that those describe. */
#pragma once

#include "models/sph/openings/abi.h"
#include "models/sph/water.h"

/* An inlet or an outlet. */
typedef struct {
    const char *name, *group;
    NbVector min, max, velocity, direction;
    double level, ramp;
    int profile;
    bool round;
} NbOpeningKeys;

typedef struct {
    const char *name;
    const NbOpeningKeys *keys;
    NbBox face;
    int axis;        /* of its normal */
    double inward;   /* 1 or -1 */
    int64_t rows[3]; /* of its buffer */
    double pitch[3];
    NbBox wet;      /* the part of the face that the buffer starts behind */
    double flow;    /* inward, if it is prescribed */
    double area;    /* that is open */
    NbPoint sample; /* the kind of particle that it brings */
    NbDeviceOpening device;
} NbOpening;

typedef struct {
    NbOpening *items;
    size_t count;
} NbOpenings;

extern const NbTable *const nb_opening_tables[];
extern const NbModule nb_openings_module;

static inline NbOpenings *nb_openings_of(const NbScene *scene) {
    return nb_scene_part(scene, &nb_openings_module);
}

void nb_openings_plan(NbScene *scene, NbProblems *problems);

/* The opening whose buffer has room at this point, or NULL. */
const NbOpening *nb_opening_around(const NbScene *scene, const double point[3]);

/* Whether air can come in by some opening. */
bool nb_openings_vent(const NbScene *scene);
