/* One direction of a contact, in the solver. */
#pragma once

#include "solids/bodies/contacts.h"

/* Of the first solid's point, from the second's if that is loose. */
static inline double nb_contact_speed(const NbContact *contact, const NbContactRow *row) {
    const NbMover *a = contact->movers[0], *b = contact->movers[1];
    double speed = nb_dot(a->velocity, row->direction) + nb_dot(a->spin, row->moments[0]);
    return b ? speed - nb_dot(b->velocity, row->direction) - nb_dot(b->spin, row->moments[1]) : speed;
}

/* Gives the size of the change. */
static inline double nb_contact_set_impulse(NbContact *contact, NbContactRow *row, double impulse) {
    double change = impulse - row->impulse;
    row->impulse = impulse;
    for (int side = 0; side < 2 && contact->movers[side]; side++, change = -change) {
        NbMover *mover = contact->movers[side];
        nb_add_scaled(mover->spin, change, row->spins[side], mover->spin);
        for (int axis = 0; axis < 3; axis++)
            mover->velocity[axis] += change * mover->inverse_mass[axis] * row->direction[axis];
    }
    return fabs(change);
}

/* Gives the speed that a unit of impulse gives the contact, along the same direction. */
static inline double nb_contact_prepare_row(const NbContact *contact, NbContactRow *row) {
    double mobility = 0;
    for (int side = 0; side < 2 && contact->movers[side]; side++) {
        const NbMover *mover = contact->movers[side];
        nb_cross(contact->arms[side], row->direction, row->moments[side]);
        nb_matrix_times(&mover->inverse_inertia, row->moments[side], row->spins[side]);
        mobility += nb_dot(row->moments[side], row->spins[side]);
        for (int axis = 0; axis < 3; axis++)
            mobility += mover->inverse_mass[axis] * row->direction[axis] * row->direction[axis];
    }
    return mobility;
}
