/* The state of a run, as named arrays. Each part of a run has one function that both saves and restores its
 * own, so that the two cannot drift apart. */
#pragma once

#include "base/arena.h"
#include "base/array.h"
#include "base/error.h"

/* The one group of which each rank has only its own rows. */
#define NB_PARTICLE_GROUP "particles"

typedef struct NbStateEntry {
    const char *group;
    NbArray array;
    int64_t crc32; /* that its file gave */
    struct NbStateEntry *next;
} NbStateEntry;

/* Starts as {0}. The first failure is remembered, so that a caller need check only once, at the end. */
typedef struct {
    bool restoring;
    NbStateEntry *first, *last;
    NbArena arena;
    NbStatus status;
    NbError error;
} NbState;

/* A member of a struct that is saved: a number, or an array of them. */
typedef struct {
    const char *name;
    size_t offset, bytes;
    NbElement element;
} NbStateField;

#define NB_MEMBER(Struct, member) (((Struct *)0)->member)
#define NB_SAVED(name, Struct, member)                                                                       \
    {                                                                                                        \
        name, offsetof(Struct, member), sizeof NB_MEMBER(Struct, member),                                    \
            NB_ELEMENT_OF(&NB_MEMBER(Struct, member))                                                        \
    }
#define NB_SAVED_ARRAY(name, Struct, member)                                                                 \
    {                                                                                                        \
        name, offsetof(Struct, member), sizeof NB_MEMBER(Struct, member),                                    \
            NB_ELEMENT_OF(NB_MEMBER(Struct, member))                                                         \
    }

/* Copies the members into the state, or out of it. `fields` ends with {0}. */
void nb_state_fields(NbState *state, const char *group, const NbStateField *fields, void *values);

/* The same for an array of a known shape. */
void nb_state_values(NbState *state, const char *group, const NbArray *shape, void *values);

/* For what has no fixed length. When saving, adds an array of this shape and gives its room to fill; when
 * restoring, gives the saved one and sets `rows`. NULL after a failure. */
void *nb_state_array(NbState *state, const char *group, NbArray *shape);

bool nb_state_holds(const NbState *state, const char *group, const char *name);

/* Saves the text and returns it; or returns the saved one, which lives as long as the state. Never NULL. */
const char *nb_state_text(NbState *state, const char *group, const char *name, const char *text);

/* Remembers the failure, if it is the first. */
void nb_state_note(NbState *state, NbStatus status, const NbError *error);
NbStatus nb_state_status(const NbState *state, NbError *error);
void nb_state_free(NbState *state);
