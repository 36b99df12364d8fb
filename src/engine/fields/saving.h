/* The mobile particles in a checkpoint. Each state field is saved under its own name, so that a checkpoint
 * does not depend on their order, or on which others a later nbsim has. */
#pragma once

#include "base/state.h"
#include "engine/fields/store.h"

/* Adds this rank's. */
void nb_particles_save(const NbStore *store, NbState *state);

/* Fills a frame that has only its fields set, with memory that belongs to the state. A field that was not
 * saved gets its starting value. */
void nb_particles_restore(NbFrame *frame, NbState *state);

/* Saves or restores an array that is on the device, from a number of bytes into a buffer. */
void nb_buffer_state(NbBuffer *buffer, size_t offset, NbState *state, const char *group, NbArray shape);

/* A run may begin to keep the travel when it is resumed, and that then starts from zero. */
bool nb_particles_have_travel(const NbState *state);
