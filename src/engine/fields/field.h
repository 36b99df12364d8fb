/* What each particle has besides its position, velocity, id and species. A field is one row of a table, from
 * which its memory, sorting, ghosts, checkpoints, snapshots and kernel accessors all follow. */
#pragma once

#include "base/array.h"
#include "base/error.h"
#include "base/keys.h"
#include "base/random.h"
#include "engine/abi.h"

typedef enum {
    NB_STATE,     /* goes with its particle from step to step; a rule has it as self->state.NAME */
    NB_ON_DEMAND, /* a stage computes it when it is to be shown, into self->derived.NAME */
    NB_VIEW,      /* the host computes it from the rest when it is to be shown */
} NbFieldRole;

typedef struct NbFrame NbFrame;

/* Every value that is stored has 32 bits. Only a field that is on demand may be of integers. */
typedef struct {
    const char *name;
    NbFieldRole role;
    NbElement type; /* NB_F32 or NB_I32; or NB_F64 for a view of a point, which only the mobile set has */
    size_t width;   /* 1; 3 for a vector; or NB_RECORD_WIDTH for hidden state that is loaded all at once */
    const char *unit;
    bool is_hidden;     /* from snapshots and from Python */
    bool is_for_solids; /* a view that the mobile set lacks */
    NbNumbers start;    /* of state: one number, or a list with one for each species; by default 0 */

    const void *context; /* for the functions */
    float (*view)(const void *context, const NbFrame *frame, int set, size_t index);
    NbStatus (*check)(const void *context, double value, NbError *error); /* of one that a program writes */
    float (*draw)(const void *context, size_t species, NbRandom *random); /* in place of `start` */
    void (*view_point)(const void *context, const NbFrame *frame, size_t index, double point[3]);

    size_t word; /* its place among those of its role, which nb_fields_add sets */
} NbField;

enum { NB_MAX_FIELDS = 96, NB_RECORD_WIDTH = 4 };

/* Starts as {0}. */
typedef struct {
    NbField rows[NB_MAX_FIELDS];
    size_t count;
    size_t words[NB_VIEW]; /* that a particle has of each role */
    bool keeps_travel;     /* each particle's displacement since the start, through periodic faces */
} NbFields;

NbStatus nb_fields_add(NbFields *fields, NbField field, NbError *error);

/* Whether snapshots of this set have it. */
static inline bool nb_field_is_shown(const NbField *field, int set) {
    return !field->is_hidden &&
           (set == NB_SOLID ? field->role != NB_ON_DEMAND && !field->view_point : !field->is_for_solids);
}

/* Or NULL. */
const NbField *nb_fields_find(const NbFields *fields, const char *name);

/* Put the starting values of a species among a particle's state fields: of one field, and of all. */
void nb_field_start(const NbField *field, size_t species, float *state);
void nb_fields_start(const NbFields *fields, size_t species, float *state);

/* A field that starts at random is NaN after those. This draws such values, once a particle has its id. */
void nb_fields_draw(const NbFields *fields, size_t species, uint64_t seed, uint64_t id, float *state);

/* Declares ParticleState and DerivedFields for the kernels. */
void nb_fields_declare(NbText *source, const NbFields *fields);
